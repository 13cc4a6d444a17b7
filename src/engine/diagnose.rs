//! From ranks to a report. Nothing here reads a file or keeps state.

use std::sync::Arc;

use super::store::OpenRank;
use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::selection::Selection;
use crate::model::RankId;
use crate::report::Report;
use crate::report::build::{Intake, build};
use crate::rules;

/// All that a diagnosis knows of a job.
pub(super) struct Ranks {
    /// Every rank, ascending.
    pub digests: Vec<Arc<Digest>>,
    /// The ranks whose digests were made from events.
    pub opened: Vec<RankId>,
    /// The ranks whose kernels and host calls the rules look at, the target first.
    pub examined: Vec<OpenRank>,
}

pub(super) fn diagnose(ranks: &Ranks, selection: &Selection, intake: Intake) -> Report {
    let facts = |open: &OpenRank| RankFacts::new(open.rank.clone(), open.activity.clone(), selection);
    let examined: Vec<RankFacts> = ranks.examined.iter().map(facts).collect();
    let job = JobFacts::new(&ranks.digests, &examined, selection);
    build(&job, rules::diagnose(&job, intake.cut_files(), intake.advice), intake)
}
