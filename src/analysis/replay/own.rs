//! An examined rank's own level of the replay: from its events, or as it was rehearsed on its node.

use std::fmt::Debug;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{Edit, Fix, Size};
use super::graph::Weights;
use super::job::JobGraph;
use super::savings::{Anchors, Savings};
use super::{Load, Parts, RankGraph};
use crate::model::RankId;

/// How well a rank's graph stands for its steps. Each figure is a share of those.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fit {
    /// The unchanged graph against the recorded steps.
    pub error: f64,
    /// The steps that it holds.
    pub coverage: f64,
    /// The profiler's stalls, and loading that happens once.
    pub one_off: f64,
    /// How far the estimate of the profiler's cost may be off. `None` where there is nothing to estimate it from.
    pub doubt: Option<f64>,
}

/// Only the fixes to its own rank count, and the profiler's cost is taken out.
pub(super) trait OwnLevel: Debug + Send + Sync {
    fn rank(&self) -> RankId;

    fn fit(&self) -> Fit;

    fn graph(&self) -> Option<&RankGraph>;

    fn holds(&self, edit: &Edit) -> bool;

    /// The steps' time, as a share of the recorded one.
    fn length(&self, fixes: &[&Fix], size: Size, load: Load) -> f64;

    fn path(&self, fixes: &[&Fix]) -> Parts;

    /// With the profiler's cost.
    fn recorded_path(&self) -> Parts;

    /// What the profiler's absence saves.
    fn unprofiled(&self, job: &JobGraph, load: Load) -> Savings;

    /// What each fix saves after those before it.
    fn savings(&self, job: &JobGraph, fixes: &[&Fix], size: Size, load: Load) -> Vec<Savings>;
}

#[derive(Debug)]
pub(super) struct FromEvents {
    graph: Arc<RankGraph>,
    /// Empty without the job's graph.
    anchors: Anchors,
    /// What the estimate of the profiler's cost is multiplied by, at each [`Load`].
    loads: [f64; 3],
    /// By load: when each node ends with nothing changed but the profiler gone.
    baselines: [Vec<f64>; 3],
}

/// One run of a rank's graph.
pub(super) struct Run {
    pub weights: Weights,
    pub ends: Vec<f64>,
}

impl FromEvents {
    pub fn new(graph: Arc<RankGraph>, job: Option<&JobGraph>, loads: [f64; 3]) -> Self {
        let anchors = job.map(|job| graph.anchors(job)).unwrap_or_default();
        let baselines = loads.map(|load| graph.graph.run(&graph.weights(load, std::iter::empty())));
        Self { graph, anchors, loads, baselines }
    }

    pub fn run(&self, fixes: &[&Fix], size: Size, load: Load) -> Run {
        let own =
            || fixes.iter().filter(|fix| fix.rank == self.rank()).flat_map(|fix| fix.edits(size, false));
        let weights = self.graph.weights(self.loads[load as usize], own());
        let ends = match own().next() {
            Some(_) => self.graph.graph.run(&weights),
            None => self.baselines[load as usize].clone(),
        };
        Run { weights, ends }
    }

    pub fn saved_by(&self, job: &JobGraph, run: &Run, load: Load) -> Savings {
        self.graph.savings(job, &self.anchors, &self.baselines[load as usize], &run.ends)
    }
}

impl OwnLevel for FromEvents {
    fn rank(&self) -> RankId {
        self.graph.rank.id
    }

    fn fit(&self) -> Fit {
        self.graph.fit()
    }

    fn graph(&self) -> Option<&RankGraph> {
        Some(&self.graph)
    }

    fn holds(&self, edit: &Edit) -> bool {
        self.graph.represents(edit)
    }

    fn length(&self, fixes: &[&Fix], size: Size, load: Load) -> f64 {
        let Run { weights, ends } = self.run(fixes, size, load);
        self.graph.length(&weights.work, &ends)
    }

    fn path(&self, fixes: &[&Fix]) -> Parts {
        self.graph.path_parts(&self.run(fixes, Size::Expected, Load::Expected))
    }

    fn recorded_path(&self) -> Parts {
        let weights = self.graph.graph.recorded.clone();
        self.graph.path_parts(&Run { ends: self.graph.graph.run(&weights), weights })
    }

    fn unprofiled(&self, job: &JobGraph, load: Load) -> Savings {
        let recorded = self.graph.graph.run(&self.graph.graph.recorded);
        self.graph.savings(job, &self.anchors, &recorded, &self.baselines[load as usize])
    }

    fn savings(&self, job: &JobGraph, fixes: &[&Fix], size: Size, load: Load) -> Vec<Savings> {
        let mut before = None::<Vec<f64>>;
        let after = |made: usize| {
            let ends = self.run(&fixes[..made], size, load).ends;
            let earlier = before.as_ref().unwrap_or(&self.baselines[load as usize]);
            let saved = self.graph.savings(job, &self.anchors, earlier, &ends);
            before = Some(ends);
            saved
        };
        (1..=fixes.len()).map(after).collect()
    }
}
