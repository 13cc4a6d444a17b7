//! A draft as a digest carries it: without its claims, which later rules on the node have already taken in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RULES;
use super::claims::Family;
use super::draft::Draft;
use super::statement::divided;
use crate::analysis::replay::{Change, Edit};
use crate::analysis::sketch::Sketched;
use crate::finding::{Confidence, Evidence, Experiment};
use crate::model::{Nanos, Span};
use crate::text::{Holds, Table, Text, text};

/// The fields mean what [`Draft`]'s do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct KeptDraft {
    title: Text,
    job_title: Option<Text>,
    confidence: Confidence,
    impact: Nanos,
    /// The parts of its change in the rehearsal, each with whether it is to kernels. Empty for a bound.
    pub parts: Vec<(u16, bool)>,
    sizes: [f32; 2],
    per_sample: bool,
    is_remainder: bool,
    blames_rank: bool,
    #[schemars(extend("x-holds" = Holds::Keyword))]
    caused_by: Option<String>,
    risky: bool,
    explanation: Vec<Text>,
    evidence: Vec<Evidence>,
    tables: Vec<Table>,
    experiments: Vec<Experiment>,
    events: Vec<Span>,
}

impl KeptDraft {
    pub fn of(draft: &Draft) -> Self {
        Self {
            title: draft.title.clone(),
            job_title: draft.job_title.clone(),
            confidence: draft.confidence,
            impact: draft.impact,
            parts: Vec::new(),
            sizes: [draft.change.cautious, draft.change.hopeful],
            per_sample: draft.change.per_sample,
            is_remainder: draft.is_remainder,
            blames_rank: !draft.ranks.is_empty(),
            caused_by: draft.caused_by.map(str::to_owned),
            risky: draft.risky,
            explanation: draft.explanation.clone(),
            evidence: draft.evidence.clone(),
            tables: draft.tables.clone(),
            experiments: draft.experiments.clone(),
            events: draft.events.iter().take(super::statement::MOST_EVENTS).map(|event| event.1).collect(),
        }
    }

    pub fn is_sound(&self) -> bool {
        self.tables.iter().all(|table| table.rows.iter().all(|row| row.len() == table.columns.len()))
    }

    /// Over the selected steps, which take `scale` times as long as those on the node.
    pub fn draft(&self, family: Family, sketched: &Sketched, scale: f64) -> Draft {
        let (kept, rank) = (self.clone(), sketched.sketch.rank);
        let restated = |title: &Text| divided(title, family, 1.0 / scale);
        let edit = |&(part, in_kernels): &(u16, bool)| Edit::Rehearsed { part, in_kernels };
        let ([cautious, hopeful], per_sample) = (kept.sizes, kept.per_sample);
        let mut explanation = kept.explanation;
        explanation.extend((scale != 1.0).then(|| text!("digest.other-steps")));
        Draft {
            job_title: kept.job_title.as_ref().map(restated),
            change: Change { edits: kept.parts.iter().map(edit).collect(), cautious, hopeful, per_sample },
            is_remainder: kept.is_remainder,
            ranks: Vec::from_iter(kept.blames_rank.then_some(rank)),
            caused_by: RULES
                .iter()
                .map(|rule| rule.name)
                .find(|name| kept.caused_by.as_deref() == Some(name)),
            risky: kept.risky,
            explanation,
            evidence: kept.evidence,
            tables: kept.tables,
            experiments: kept.experiments,
            events: kept.events.into_iter().map(|span| (rank, span)).collect(),
            ..Draft::new(restated(&kept.title), kept.confidence, rank, sketched.scaled(kept.impact))
        }
    }
}
