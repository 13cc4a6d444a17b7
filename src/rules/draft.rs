//! What a rule returns.

use super::claims::{Claim, JobClaim};
use crate::analysis::replay::{Change, Edit};
use crate::finding::{Citation, Confidence, Evidence, Experiment, ExperimentPath};
use crate::model::{Nanos, Origin, Part, Rank, RankId, Span};
use crate::text::{Table, Text, Value};

pub(crate) type RuleResult = Result<Draft, NoFinding>;

/// Why a rule has no finding.
#[derive(Debug)]
pub(crate) enum NoFinding {
    Passed(Text),
    /// It is there, and its impact is too small to report.
    UnderFloor(Text, Nanos),
    NotApplicable(Text),
    /// Names the file or profiler option that would supply the data.
    MissingData(Text),
    Error(Text),
}

/// A finding before the runner holds it against the floor and gives it a priority.
#[derive(Debug)]
pub(crate) struct Draft {
    pub title: Text,
    /// Replaces a title that names a rank, where the cause turns out to be the whole job's.
    pub job_title: Option<Text>,
    pub confidence: Confidence,
    /// The most that a fix could save. It stands in for the gain where `change` cannot be replayed.
    pub impact: Nanos,
    pub change: Change,
    /// It is what earlier findings leave, so it gains only what it would after their fixes.
    pub is_remainder: bool,
    /// The rank that `impact` is measured on.
    pub worst_hit: RankId,
    /// The ranks at fault.
    pub ranks: Vec<RankId>,
    /// The rank to hold them against.
    pub peer: Option<RankId>,
    /// The rule of an earlier finding that explains this one.
    pub caused_by: Option<&'static str>,
    /// The change is risky, which lowers the priority.
    pub risky: bool,
    pub explanation: Vec<Text>,
    pub evidence: Vec<Evidence>,
    pub tables: Vec<Table>,
    pub experiments: Vec<Experiment>,
    /// On each rank's own clock.
    pub events: Vec<(RankId, Span)>,
    /// Claims count only if the finding passes its floor.
    pub claim: Claim,
    pub job_claim: JobClaim,
}

impl Draft {
    /// A finding that costs `rank` up to `impact`, and is that rank's own fault unless `ranks` is changed.
    pub fn new(title: Text, confidence: Confidence, rank: RankId, impact: Nanos) -> Self {
        Self {
            title,
            job_title: None,
            confidence,
            impact,
            change: Change::default(),
            is_remainder: false,
            worst_hit: rank,
            ranks: vec![rank],
            peer: None,
            caused_by: None,
            risky: false,
            explanation: Vec::new(),
            evidence: Vec::new(),
            tables: Vec::new(),
            experiments: Vec::new(),
            events: Vec::new(),
            claim: Claim::default(),
            job_claim: JobClaim::default(),
        }
    }

    /// The same for a finding that is no rank's fault.
    pub fn job_wide(title: Text, confidence: Confidence, rank: RankId, impact: Nanos) -> Self {
        Self { ranks: Vec::new(), ..Self::new(title, confidence, rank, impact) }
    }
}

impl Change {
    pub(crate) fn of(edits: impl Into<Vec<Edit>>) -> Self {
        Self { edits: edits.into(), ..Self::default() }
    }

    /// These edits, of which only `cautious` times as much may come true, and no more can.
    pub(crate) fn at_most(edits: impl Into<Vec<Edit>>, cautious: f32) -> Self {
        Self { edits: edits.into(), cautious, hopeful: 1.0, per_sample: false }
    }
}

impl Confidence {
    pub(crate) fn likely_if(sources_agree: bool) -> Self {
        if sources_agree { Self::Likely } else { Self::Possible }
    }
}

impl Evidence {
    pub(crate) fn new(label: Text, value: impl Into<Value>) -> Self {
        Self { label, value: value.into(), reference: None, source: None }
    }

    pub(crate) fn against(self, reference: impl Into<Option<Text>>) -> Self {
        Self { reference: reference.into(), ..self }
    }

    pub(crate) fn citing(self, rank: &Rank, part: Part) -> Self {
        self.with_origin(rank.origins.get(&part))
    }

    pub(crate) fn with_origin(self, origin: Option<&Origin>) -> Self {
        Self { source: origin.map(|at| Citation { path: at.path.clone(), table: at.table.clone() }), ..self }
    }
}

impl Experiment {
    /// From the messages `{key}.change`, `{key}.expect` and `{key}.refuted`, which share `args`.
    pub(crate) fn new(kind: ExperimentPath, key: &str, args: &[(&str, Value)]) -> Self {
        let part = |name: &str| Text::new(format!("{key}.{name}"), args.to_vec());
        Self { kind, change: part("change"), expect: part("expect"), refuted_if: part("refuted") }
    }

    pub(crate) fn model(key: &str, args: &[(&str, Value)]) -> Self {
        Self::new(ExperimentPath::Model, key, args)
    }

    pub(crate) fn measure(key: &str, args: &[(&str, Value)]) -> Self {
        Self::new(ExperimentPath::Measure, key, args)
    }

    /// Says where to make the change, if the profile has a frame for it.
    pub(crate) fn at(self, frame: Option<&str>) -> Self {
        let Some(frame) = frame else { return self };
        let args = vec![("change", self.change.into()), ("frame", Value::Stack(frame.to_owned()))];
        Self { change: Text::new("experiment.at", args), ..self }
    }
}
