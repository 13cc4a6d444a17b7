//! The job as rules see it: its facts, and the judgements of its communication that several rules share.

pub(super) mod fault;
mod hits;
pub(super) mod lateness;
pub(super) mod pipeline;
pub(super) mod slow_pairs;
pub(super) mod thresholds;
pub(super) mod transfers;
pub(super) mod waits;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use self::lateness::Lateness;
use self::pipeline::Pipeline;
use self::transfers::Transfers;
use super::examination::Examination;
use super::rule::guarded;
use crate::analysis::job::JobFacts;
use crate::analysis::replay::Replay;
use crate::model::FileOutcome;

pub(crate) struct Job<'a> {
    facts: &'a JobFacts<'a>,
    pub pipeline: Option<Pipeline>,
    pub transfers: Transfers,
    pub lateness: Lateness,
    /// Archives and job-wide files that could be read only in part.
    pub cut_files: Vec<FileOutcome>,
    /// What the job's sketches were picked from.
    pub examinations: &'a [Examination],
    replay: OnceLock<Option<Arc<Replay>>>,
}

impl<'a> Job<'a> {
    pub fn new(
        facts: &'a JobFacts<'a>,
        cut_files: Vec<FileOutcome>,
        examinations: &'a [Examination],
    ) -> Self {
        let (pipeline, transfers) = (Pipeline::of(&facts.cluster), Transfers::of(&facts.cluster));
        let lateness = Lateness::of(&facts.cluster, facts.selection, pipeline.as_ref(), &transfers);
        Self { facts, pipeline, transfers, lateness, cut_files, examinations, replay: OnceLock::new() }
    }

    pub fn replay(&self) -> Option<&Arc<Replay>> {
        self.replay.get_or_init(|| guarded(|| Replay::of(self.facts)).flatten().map(Arc::new)).as_ref()
    }
}

impl<'a> Deref for Job<'a> {
    type Target = JobFacts<'a>;

    fn deref(&self) -> &JobFacts<'a> {
        self.facts
    }
}
