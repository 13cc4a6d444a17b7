//! What recorded a profile, and what such a recording can show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Picks peak rates, tile sizes and the wording of advice about kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Hardware {
    Ascend,
    Gpu,
}

/// Picks the wording of advice about what to capture next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Profiler {
    /// CANN's profiler, run by itself or through a framework.
    Msprof,
    /// PyTorch's profiler.
    Kineto,
    /// NVIDIA's Nsight Systems.
    Nsight,
    /// AMD's rocmProfileData.
    Rpd,
    /// AMD's rocprofv3.
    Rocprof,
    /// JAX's profiler.
    Xla,
}

/// Picks the wording of advice about the user's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Framework {
    PyTorch,
    MindSpore,
    Jax,
}

/// What a kind of capture can show, or what its figures mean. A given capture may still lack the data:
/// without the capability a rule is not applicable, and without the data it is missing data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Capability {
    /// A kernel belongs to the framework operator that launched it, and one call can launch several.
    /// Otherwise each kernel is an operator of its own, known by its type.
    FrameworkOperators,
    /// Copies count as busy time, and towards the operator that launched them.
    CopiesAreWork,
    /// A step lasts until the next one begins. Otherwise it runs from its first device work to its last.
    ContinuousSteps,
    /// Payloads of an all-gather or a reduce-scatter are one rank's shard, not the whole tensor.
    ShardPayloads,
    /// The host synchronises on every collective, so its waits repeat the communication time.
    HostWaitsForCollectives,
    /// Host calls are recorded so densely that a long gap in them suggests a pause of the interpreter.
    DenseHostCalls,
    /// The profiler writes its own breakdown of each step.
    StepTotals,
    /// The profiler records at one of several [`Level`](super::Level)s.
    Levels,
    /// How busy each pipe of a core is.
    PipeCounters,
    /// Which kind of core a kernel ran on, and on how many.
    Cores,
    /// The core clock over time.
    ClockSamples,
    /// The job's environment variables.
    Environment,
    /// What each collective sent over which link, and how it was orchestrated.
    LinkTraffic,
    /// The vendor has an advisor whose output can be checked.
    Advisor,
    /// Each kernel was run and measured by itself, so there is no timeline and no step.
    IsolatedKernels,
}

impl Hardware {
    /// The last part of a message key whose advice depends on the hardware.
    pub fn key(self) -> &'static str {
        match self {
            Self::Ascend => "ascend",
            Self::Gpu => "gpu",
        }
    }
}

impl Profiler {
    /// The last part of a message key whose advice depends on the profiler.
    pub fn key(self) -> &'static str {
        match self {
            Self::Msprof => "ascend",
            Self::Kineto | Self::Nsight | Self::Rpd | Self::Rocprof | Self::Xla => "gpu",
        }
    }

    /// What narrows such a message further, in turn. Without these it is worded for PyTorch's profiler.
    pub fn variants(self) -> &'static [&'static str] {
        match self {
            Self::Msprof | Self::Kineto => &[],
            Self::Nsight => &["nsight"],
            Self::Rpd => &["rocm", "rpd"],
            Self::Rocprof => &["rocm"],
            Self::Xla => &["xla"],
        }
    }
}

/// What is true of every capture that one profiler makes on one kind of hardware.
#[derive(Debug)]
pub(crate) struct Producer {
    pub hardware: Hardware,
    pub profiler: Profiler,
    /// Where the profiler serves only one.
    pub framework: Option<Framework>,
    pub capabilities: &'static [Capability],
}
