//! The step as a graph of dependencies, which is run again with a change to predict its gain.
//!
//! It has two levels: every event of an examined rank, and across the job the stretches of work between each
//! rank's collectives. Times in a graph are `f64` nanoseconds from its origin.

mod change;
mod graph;
mod job;
mod path;
mod prediction;
mod profiler_cost;
mod range;
mod rank;
mod savings;

use std::sync::Arc;

pub(crate) use self::change::{Change, Edit, Fix, Size};
use self::job::JobGraph;
pub(crate) use self::path::{Parts, Segment};
pub(crate) use self::prediction::Load;
pub(crate) use self::profiler_cost::Unprofiled;
pub(crate) use self::rank::RankGraph;
use self::savings::{Anchors, Savings};
use super::job::JobFacts;
use crate::model::RankId;

/// The graphs of the selected steps. It borrows nothing, so it outlives the diagnosis.
#[derive(Debug)]
pub(crate) struct Replay {
    /// The examined ranks that have events, the target first.
    ranks: Vec<Arc<RankGraph>>,
    job: Option<JobGraph>,
    /// The step time that the user gave, over the nearest one that the graph can reach.
    correction: f64,
    /// What the estimate of the profiler's cost is multiplied by, at each [`Load`].
    loads: [f64; 3],
    /// By load, then by rank: when each node ends with nothing changed but the profiler gone.
    baselines: [Vec<Vec<f64>>; 3],
    /// By load: what the first rank saves then.
    unprofiled_savings: [Savings; 3],
    /// By rank. Empty without the job's graph.
    anchors: Vec<Anchors>,
    /// By load, then by rank: the steps' time then, as a share of the recorded one.
    bases: [Vec<f64>; 3],
    /// The user gave the step time.
    is_calibrated: bool,
}

impl Replay {
    /// `None` where no rank has a timeline.
    pub fn of(job: &JobFacts) -> Option<Self> {
        let ranks: Vec<_> = job.examined.iter().filter_map(|facts| facts.graph().cloned()).collect();
        let graph = JobGraph::of(&job.cluster, job.selection);
        if ranks.is_empty() && graph.is_none() {
            return None;
        }
        let anchors = graph.iter().flat_map(|job| ranks.iter().map(|rank| rank.anchors(job))).collect();
        let mut replay = Self {
            anchors,
            unprofiled_savings: Default::default(),
            ranks,
            job: graph,
            correction: 1.0,
            loads: [0.0; 3],
            baselines: Default::default(),
            bases: Default::default(),
            is_calibrated: false,
        };
        replay.calibrate(job);
        Some(replay)
    }

    pub fn rank(&self, id: RankId) -> Option<&RankGraph> {
        self.place(id).map(|place| &*self.ranks[place])
    }

    pub fn has(&self, id: RankId) -> bool {
        self.place(id).is_some() || self.job.as_ref().is_some_and(|job| job.chain(id).is_some())
    }

    /// The ranks and the groups of the job's graph.
    pub fn members(&self) -> (Vec<RankId>, Vec<usize>) {
        self.job.as_ref().map(JobGraph::members).unwrap_or_default()
    }

    /// A rank's time neither in kernels nor held up by a collective. A collective beside it hides it from the totals.
    pub fn starved(&self, id: RankId) -> Option<f64> {
        let job = self.job.as_ref()?;
        job.chain(id).map(|chain| chain.work(&job.graph.recorded) - chain.busy)
    }

    /// How far the unchanged graphs are from the recorded steps, as a share of those: the worse of the two levels.
    pub fn error(&self, id: RankId) -> f64 {
        let of_rank = self.rank(id).map_or(0.0, |graph| graph.error);
        self.job.as_ref().map_or(of_rank, |job| job.error.max(of_rank))
    }

    fn place(&self, id: RankId) -> Option<usize> {
        self.ranks.iter().position(|graph| graph.rank.id == id)
    }
}
