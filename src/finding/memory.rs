//! How full the device's memory gets, what fills it, and what is wrong with that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Confidence, EventRange, Evidence, Experiment, Priority};
use crate::text::{Holds, Table, Text, Value};

/// Device memory over the whole recording, whatever steps are selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Memory {
    /// The rank that the figures are of: the selected one, else one with a finding, else the fullest.
    pub rank: u32,
    /// The most that tensors held at once.
    pub peak_allocated_bytes: u64,
    /// The most that the allocator had taken from the device, with its cache.
    pub peak_reserved_bytes: u64,
    /// The device's memory; null where the profile does not tell.
    pub capacity_bytes: Option<u64>,
    /// How much more could safely be allocated at the peak; null where that is not known.
    pub headroom_bytes: Option<u64>,
    /// What each steady step adds, a leak or not; null where the steps do not tell.
    pub growth_bytes_per_step: Option<u64>,
    /// How full it gets and with what, in a few sentences.
    pub summary: Vec<Text>,
    /// Gravest first.
    pub findings: Vec<MemoryFinding>,
    /// What is alive at the peak.
    pub peak: MemoryPeak,
    /// Every rank whose memory was read, ascending.
    pub ranks: Vec<RankMemory>,
    /// What this input cannot show of memory.
    pub notes: Vec<Text>,
}

/// A problem with memory. It is sized in bytes, and has no gain in time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryFinding {
    /// The rule's name, such as `memory-leak`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// The text of `message`.
    pub title: String,
    /// The finding in one line.
    pub message: Text,
    /// How soon it ends the job.
    pub priority: Priority,
    /// How sure it is.
    pub confidence: Confidence,
    /// What a leak adds in a step, what fragmentation wastes, or the request that failed.
    pub bytes: u64,
    /// The ranks that show it.
    pub ranks: Vec<u32>,
    /// What is going on, in a few sentences.
    pub explanation: Vec<Text>,
    /// The figures behind it.
    pub evidence: Vec<Evidence>,
    /// The code that holds the memory.
    pub tables: Vec<Table>,
    /// What to try, best first.
    pub experiments: Vec<Experiment>,
    /// Where it shows on the timeline.
    pub events: Vec<EventRange>,
}

/// The moment at which most is allocated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryPeak {
    /// On the clock of the rank's curve.
    pub at_us: f64,
    /// The profiler's step at that moment.
    pub step: Option<u32>,
    /// The operator whose allocation makes the peak.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub operator: Option<String>,
    /// The line of code that does.
    pub line: Option<String>,
    /// They add up to the peak; largest first.
    pub roles: Vec<RoleBytes>,
    /// The largest holders by line, module and operator, and the vendor's components.
    pub tables: Vec<Table>,
    /// A flame graph: each role, its code from the outside in, then the operator. A frame follows its parent.
    pub frames: Vec<MemoryFrame>,
}

/// What an allocation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MemoryRole {
    /// Made while the model was built, loaded or moved to the device.
    Parameters,
    /// Made in a backward pass, and alive after it.
    Gradients,
    /// Made by the optimizer, and never freed.
    OptimizerState,
    /// Made in a forward pass, and kept for the backward pass.
    Activations,
    /// Freed within the pass that made it.
    Temporaries,
    /// Anything else that is never freed: buffers, caches, workspaces and leaks.
    Kept,
    /// Made before the recording began.
    Earlier,
    /// The profile does not tell.
    Unknown,
}

/// One role's part of the peak.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RoleBytes {
    /// Which role.
    pub role: MemoryRole,
    /// What it is called.
    pub label: Text,
    /// Its size.
    pub bytes: u64,
    /// Of the peak.
    pub share: f64,
}

/// One frame of the flame graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryFrame {
    /// From 0, which is a role.
    pub depth: u32,
    /// The role that it lies under.
    pub role: MemoryRole,
    /// A role, a line of code, a module or an operator.
    pub name: Value,
    /// With all that lies under it.
    pub bytes: u64,
}

/// One rank's memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RankMemory {
    /// The rank.
    pub rank: u32,
    /// The most that tensors held at once.
    pub peak_allocated_bytes: u64,
    /// The most that the allocator had taken from the device.
    pub peak_reserved_bytes: u64,
    /// The device's memory; null where the profile does not tell.
    pub capacity_bytes: Option<u64>,
    /// Null beyond the 16 fullest ranks, and for a snapshot without a history.
    pub curve: Option<MemoryCurve>,
}

/// The lowest and the highest point of equal numbers of events, so that no peak is lost. The lists are in step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryCurve {
    /// What its times count from.
    pub clock: MemoryClock,
    /// Ascending.
    pub at_us: Vec<f64>,
    /// Held by tensors.
    pub allocated_bytes: Vec<u64>,
    /// Taken from the device.
    pub reserved_bytes: Vec<u64>,
    /// When the last request that failed was made.
    pub failed_at_us: Option<f64>,
}

/// What a curve's times count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MemoryClock {
    /// The rank's first device work, as on its timeline.
    Timeline,
    /// The first event of its own.
    Own,
    /// The input has no times, so a microsecond stands for one event.
    Events,
}
