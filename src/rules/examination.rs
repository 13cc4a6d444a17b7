//! What the rules on one rank's events find on its node, for the job's diagnosis to weigh as if they had run there.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::{Claims, Family};
use super::draft::{Draft, NoFinding, RuleResult};
use super::job::Job;
use super::kept_draft::KeptDraft;
use super::priority::STEP_FLOOR;
use super::rule::{Rule, guarded};
use super::trust::OwnFlaws;
use super::{Jobs, RULES, judge};
use crate::analysis::replay::{Change, Choice, Edit, Fix, Rehearsal, Replay};
use crate::analysis::sketch::{Sketch, Sketched};
use crate::finding::{Check, Outcome};
use crate::model::{Nanos, RankId, micros};
use crate::text::{Holds, Text, text};

/// A fix that all stages of a pipeline share can gain the job twice what it gains one rank.
const NEAR_FLOOR: f64 = STEP_FLOOR / 2.0;

/// Over the steady steps of one phase.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Examination {
    pub sketch: Sketch,
    pub(super) flaws: OwnFlaws,
    results: Vec<Kept>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Kept {
    #[schemars(extend("x-holds" = Holds::Keyword))]
    rule: String,
    /// Where it has one that may pass its floor in the job.
    draft: Option<KeptDraft>,
    outcome: Outcome,
    why: Text,
    /// Of one that is under its floor.
    impact: Option<Nanos>,
}

/// A draft as the runner saw it.
struct Seen {
    draft: KeptDraft,
    change: Change,
    /// For a remainder, the rules whose fixes it is taken after.
    causes: Option<Vec<&'static str>>,
}

impl Examination {
    /// `jobs` have one rank, which is examined.
    pub fn of(jobs: Jobs) -> Option<Self> {
        let steady = jobs.steady.unwrap_or(jobs.whole);
        let (facts, mut seen) = (steady.target()?, BTreeMap::new());
        let mut watch = |rule: &Rule, draft: &Draft, claims: &Claims| {
            if rule.is_local {
                let fixed = claims.found.iter().filter(|found| found.fix.is_some()).map(|found| found.rule);
                let (change, causes) = (draft.change.clone(), draft.is_remainder.then(|| fixed.collect()));
                seen.insert(rule.name, Seen { draft: KeptDraft::of(draft), change, causes });
            }
        };
        let checks = judge(jobs, &Job::new(jobs.whole, Vec::new(), &[]), &mut watch).checks;
        let local = || RULES.iter().zip(&checks).filter(|(rule, _)| rule.is_local);
        let least = NEAR_FLOOR * micros(facts.wall.max(facts.computing()));
        for (rule, check) in local() {
            let is_near = check.impact_us.is_some_and(|impact| impact >= least);
            if check.outcome != Outcome::Finding && !is_near {
                seen.remove(rule.name);
            }
        }
        let rehearsal = guarded(|| {
            let (parts, fixes, others) = divide(&mut seen, facts.rank.id, &Replay::of(steady)?);
            Rehearsal::of(steady, &parts, &fixes, &others)
        });
        let kept = |(rule, check): (&&Rule, &Check)| Kept {
            rule: rule.name.to_owned(),
            draft: seen.remove(rule.name).map(|seen| seen.draft),
            outcome: check.outcome,
            why: check.message.clone(),
            impact: check.impact_us.map(|us| (us * 1000.0).round() as Nanos),
        };
        let capture = Job::new(jobs.capture.unwrap_or(jobs.whole), Vec::new(), &[]);
        Some(Self {
            results: local().map(kept).collect(),
            flaws: OwnFlaws::of(&capture, capture.target()?),
            sketch: Sketch::of(facts, rehearsal.flatten()),
        })
    }

    pub fn is_sound(&self) -> bool {
        self.results.iter().flat_map(|kept| &kept.draft).all(KeptDraft::is_sound)
    }

    pub(super) fn result(&self, rule: &Rule, sketched: &Sketched) -> RuleResult {
        let lacking = |key: &str| NoFinding::MissingData(text!(key));
        let kept = self.results.iter().find(|kept| kept.rule == rule.name);
        let kept = kept.ok_or_else(|| lacking("digest.older"))?;
        let why = kept.why.clone();
        // The rules on the data look at the whole capture, whatever is selected.
        let scale = if rule.family == Family::Trust { Some(1.0) } else { sketched.scale };
        Err(match (&kept.draft, kept.outcome, scale) {
            (None, Outcome::NotApplicable, _) => NoFinding::NotApplicable(why),
            (None, Outcome::MissingData, _) => NoFinding::MissingData(why),
            (.., None) => lacking("digest.needs-events"),
            (Some(draft), _, Some(scale)) => return Ok(draft.draft(rule.family, sketched, scale)),
            (None, Outcome::Passed, _) => match kept.impact {
                Some(impact) => NoFinding::UnderFloor(why, sketched.scaled(impact)),
                None => NoFinding::Passed(why),
            },
            (None, ..) => NoFinding::Error(why),
        })
    }
}

/// Numbers the parts of the changes that can be replayed: a change's kernels, and the rest of it. Returns those, each
/// fix's choice of them, and the choices that a remainder's gain takes.
fn divide(
    seen: &mut BTreeMap<&str, Seen>,
    rank: RankId,
    replay: &Replay,
) -> (Vec<Fix>, Vec<Choice>, Vec<Choice>) {
    let mut parts = Vec::new();
    for Seen { draft, change, .. } in seen.values_mut() {
        let whole = Fix { change: std::mem::take(change), rank, reach: None };
        if whole.edits_level(true) || !replay.can_predict(&whole) {
            continue;
        }
        let (kernels, rest): (Vec<Edit>, _) =
            whole.change.edits.iter().cloned().partition(Edit::is_in_kernels);
        for (edits, in_kernels) in [(kernels, true), (rest, false)].into_iter().filter(|it| !it.0.is_empty())
        {
            draft.parts.push((parts.len() as u16, in_kernels));
            parts.push(Fix { change: Change { edits, ..whole.change }, rank, reach: None });
        }
    }
    let own = |seen: &Seen| seen.draft.parts.iter().map(|part| part.0).collect::<Choice>();
    let mut others = Vec::new();
    for (remainder, causes) in seen.values().filter_map(|seen| Some((seen, seen.causes.as_ref()?))) {
        let earlier = causes.iter().filter_map(|rule| seen.get(rule)).flat_map(|cause| &cause.draft.parts);
        let before: Choice = earlier.filter(|(_, in_kernels)| !in_kernels).map(|part| part.0).collect();
        others.extend([&before | &own(remainder), before]);
    }
    (parts, seen.values().map(own).filter(|fix| !fix.is_empty()).collect(), others)
}
