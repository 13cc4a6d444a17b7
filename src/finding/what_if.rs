//! What a fix would gain, and the critical path and plan that replaying the step gives.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Holds, Text};

/// The time that a fix would save of one typical step, without the profiler.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gain {
    /// The expected gain.
    pub us: f64,
    /// With a cautious size of the fix.
    pub low_us: f64,
    /// With a hopeful one.
    pub high_us: f64,
    /// How it was found.
    pub basis: GainBasis,
    /// It takes a larger batch: the step gets no shorter, and today's number of samples takes this much less.
    pub per_sample: bool,
}

/// How a gain was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GainBasis {
    /// By running the step's dependency graph with the fix made.
    Replay,
    /// The input lacks the events for that, so it is the most that a fix could save.
    Bound,
}

/// What replaying the step's dependency graph shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WhatIf {
    /// How far the unchanged graph is from the recorded step, as a share of it.
    pub error: f64,
    /// The step that the gains are taken from: without the profiler, and with a server's time between steps.
    pub step_us: f64,
    /// The critical path of a typical step, as recorded.
    pub critical_path: CriticalPath,
    /// The same without the profiler.
    pub unprofiled_path: CriticalPath,
    /// The ranks whose work the recorded path runs through, longest first. Empty for a single rank.
    pub path_ranks: Vec<RankOnPath>,
    /// The fixes in the order in which to make them.
    pub plan: Vec<PlanStep>,
    /// What the figures rest on, and where they are weak.
    pub notes: Vec<Text>,
}

/// The chain of work that decides when a step ends, by what it consists of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CriticalPath {
    /// The host's own work, while the device has nothing to run.
    pub host_us: f64,
    /// Kernels.
    pub compute_us: f64,
    /// Transfers, and waiting for ranks whose profiles are missing.
    pub communication_us: f64,
    /// Memory copies.
    pub copy_us: f64,
    /// From a launch to its task's start, and from one task to the next.
    pub launch_us: f64,
}

impl CriticalPath {
    /// Each part with its time.
    pub fn parts(&self) -> [(PathPart, f64); 5] {
        let times = [self.host_us, self.launch_us, self.compute_us, self.communication_us, self.copy_us];
        std::array::from_fn(|place| (PathPart::ALL[place], times[place]))
    }
}

/// What a stretch of the critical path consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PathPart {
    /// The host's own work.
    Host,
    /// The time that a task takes to start.
    Launch,
    /// Kernels.
    Compute,
    /// Collectives.
    Communication,
    /// Memory copies.
    Copy,
}

impl PathPart {
    /// Every part.
    pub const ALL: [Self; 5] = [Self::Host, Self::Launch, Self::Compute, Self::Communication, Self::Copy];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        ["host", "launch", "compute", "communication", "copy"][self as usize]
    }
}

/// One rank's work on the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RankOnPath {
    /// The rank.
    pub rank: u32,
    /// Its time in a typical step.
    pub us: f64,
}

/// One fix, made after those before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanStep {
    /// The finding's rule.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// The step time then. From a fix that takes a larger batch on, it is the time for today's number of samples.
    pub step_us: f64,
    /// The largest part of the critical path then.
    pub limit: PathPart,
}
