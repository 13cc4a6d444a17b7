//! What a step is in this job: the typical one, the phases, and the time that happens only once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Confidence, Priority};
use crate::text::{Holds, Text};

/// What a step does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Phase {
    /// It pays costs that later steps do not.
    WarmUp,
    /// It has a backward pass.
    Train,
    /// It processes prompts.
    Prefill,
    /// It generates tokens.
    Decode,
    /// Both, in one step or in a selection of steps.
    Mixed,
    /// Any other step, such as a plain forward pass.
    #[default]
    Other,
}

impl Phase {
    /// Every phase.
    pub const ALL: &[Self] =
        &[Self::WarmUp, Self::Train, Self::Prefill, Self::Decode, Self::Mixed, Self::Other];

    /// Its name in JSON and in options.
    pub fn name(self) -> &'static str {
        match self {
            Self::WarmUp => "warm-up",
            Self::Train => "train",
            Self::Prefill => "prefill",
            Self::Decode => "decode",
            Self::Mixed => "mixed",
            Self::Other => "other",
        }
    }
}

/// The mean of the steps that the findings cover: by default, the steady ones of the phase that takes most time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TypicalStep {
    /// Their phase.
    pub phase: Phase,
    /// The rank that these figures, the phases and the one-offs are of.
    pub rank: u32,
    /// How many steps are averaged.
    pub count: u32,
    /// How the steps were found.
    pub basis: StepBasis,
    /// The same in a sentence.
    pub source: Text,
    /// The step time without the profiler: as given, or else our estimate. Null where there is neither.
    #[serde(default)]
    pub unprofiled_us: Option<f64>,
    /// The figures.
    #[serde(flatten)]
    pub mean: MeanStep,
}

/// How steps were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StepBasis {
    /// The profiler or a framework marks them.
    Marked,
    /// From the kernels.
    Inferred,
    /// There is no period, so the capture, or the chosen stretch of it, counts as one step.
    None,
}

/// The mean of some steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MeanStep {
    /// The step time, as profiled.
    pub us: f64,
    /// The time from the end of a server's step range to the start of the next, which `us` leaves out.
    pub between_us: f64,
    /// How the steps differ.
    pub spread: Spread,
    /// Where `us` and `between_us` together go.
    pub breakdown: StepBreakdown,
    /// The commonest number of requests in a step.
    pub batch: Option<u32>,
    /// The tokens that a step processes.
    pub tokens: Option<f64>,
    /// How long a request waits for its next token; only for decode steps.
    pub token_us: Option<f64>,
    /// Over all requests on this rank.
    pub tokens_per_second: Option<f64>,
}

impl MeanStep {
    /// From one step's start to the next one's.
    pub fn period_us(&self) -> f64 {
        self.us + self.between_us
    }
}

/// How step times differ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Spread {
    /// The shortest step.
    pub shortest_us: f64,
    /// The median step.
    pub median_us: f64,
    /// The longest step.
    pub longest_us: f64,
    /// The standard deviation; null for one step.
    pub deviation_us: Option<f64>,
}

/// A step's time in parts that do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepBreakdown {
    /// At least one kernel is running.
    pub computing_us: f64,
    /// A collective is running and no kernel is.
    pub exposed_communication_us: f64,
    /// Only a copy is running.
    pub exposed_copy_us: f64,
    /// The device is idle, before the step's first kernel too.
    pub idle_us: f64,
    /// The device is idle because the profiler stalls or a kernel is being loaded.
    pub one_off_us: f64,
}

/// One phase of the capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseTimes {
    /// Which phase.
    pub name: Phase,
    /// How many steps it has.
    pub steps: u32,
    /// Its mean step.
    #[serde(flatten)]
    pub mean: MeanStep,
    /// Steps replayed from graphs apart from eager ones; empty unless it has both.
    pub modes: Vec<StepGroup>,
    /// Its commonest batch sizes; empty unless it has several.
    pub batches: Vec<StepGroup>,
    /// Its largest causes. Empty for warm-up, and for every phase once steps are selected.
    pub findings: Vec<PhaseFinding>,
}

/// Some of a phase's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepGroup {
    /// Whether they are replayed from graphs; null if only some are, or the capture has no graphs.
    pub graph: Option<bool>,
    /// How many they are.
    pub steps: u32,
    /// Their mean.
    #[serde(flatten)]
    pub mean: MeanStep,
}

/// A finding in brief. Selecting the phase gives all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseFinding {
    /// The rule's name.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// How much it matters.
    pub priority: Priority,
    /// How sure it is.
    pub confidence: Confidence,
    /// Its gain, with the range and how it was found.
    #[serde(default)]
    pub gain: Option<super::Gain>,
    /// What it costs a step.
    #[serde(flatten)]
    pub per_step: PerStep,
}

/// A finding in terms of one typical step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PerStep {
    /// What a fix would save of it.
    pub us: f64,
    /// The finding in one line, with its times and counts per step.
    pub message: Text,
}

/// One step of the rank, as the page's strip shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedStep {
    /// Its number; null in a capture without steps.
    pub step: Option<u32>,
    /// Its phase.
    pub phase: Phase,
    /// Whether it is replayed from graphs; null in a capture without graphs.
    pub graph: Option<bool>,
    /// Its requests.
    pub batch: Option<u32>,
    /// Its start, from the rank's first device work; null where only totals are known.
    pub start_us: Option<f64>,
    /// Its time.
    pub us: f64,
    /// The time up to the next step, on a server.
    pub between_us: f64,
    /// The findings cover it.
    pub selected: bool,
}

/// Time that a longer run would not repeat. It is never part of a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OneOffTime {
    /// What it is.
    pub kind: OneOffKind,
    /// How long it lasts, in all.
    pub us: f64,
    /// The warm-up steps that it consists of, if any.
    pub steps: Vec<u32>,
    /// The same in a sentence.
    pub message: Text,
}

/// Why time is a one-off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OneOffKind {
    /// Work that was launched before the recording began.
    Queued,
    /// A sliver of work far from the rest, with the gap between them.
    Stray,
    /// Start-up, or part of a step at either end of the capture.
    OutsideSteps,
    /// A server has nothing to do.
    NoRequests,
    /// The profiler holds up a launch to get or flush a buffer.
    ProfilerStall,
    /// The driver loads a kernel on its first use.
    ModuleLoading,
    /// The allocator gets memory that it then keeps.
    PoolGrowth,
    /// The first steps compile, or capture graphs.
    Compilation,
    /// The job's own range calls it a warm-up.
    NamedWarmUp,
    /// The first step waits for ranks whose profilers started later.
    Skew,
    /// The first step is far slower than all the others.
    SlowStart,
}

/// The ranges of one name on the host, which can be selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NamedRange {
    /// The name.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// How many there are.
    pub count: u64,
    /// Their summed time on the host.
    pub us: f64,
}
