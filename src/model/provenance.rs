//! Where the model's tables came from, and what had to be repaired on the way.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Holds, Text};

/// A part of a rank that one file supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Part {
    StepTotals,
    Kernels,
    /// The launches, streams or cores of kernels that another file lists.
    KernelLinks,
    Counters,
    Copies,
    StreamEvents,
    Clock,
    HostCalls,
    HostTotals,
    OperatorTotals,
    Collectives,
    CollectiveSummaries,
    CollectiveTotals,
    CommunicationTasks,
    Links,
    Environment,
    /// Allocated and reserved bytes over time.
    Memory,
    Allocations,
    MemoryComponents,
    /// All of those, with call stacks and the allocator's own state.
    MemorySnapshot,
}

impl Part {
    pub fn is_device_work(self) -> bool {
        !matches!(self, Self::Clock | Self::HostCalls | Self::HostTotals | Self::Environment)
            && !self.is_memory()
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Self::Memory | Self::Allocations | Self::MemoryComponents | Self::MemorySnapshot)
    }
}

/// A file, and the table or columns within it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Origin {
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: String,
    #[schemars(extend("x-holds" = Holds::Word))]
    pub table: Option<String>,
}

/// The origin of each part that a rank has.
pub(crate) type Origins = BTreeMap<Part, Origin>;

/// Counts of skipped rows and repaired values. Each kind has the message `repair.{kind}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Repairs(BTreeMap<Cow<'static, str>, u64>);

impl Repairs {
    /// Kernels whose start was moved to their producer's end. Their records are valid, so it is no repair to report.
    pub const DEPENDENT_LAUNCH: &str = "dependent-launch";

    pub fn add(&mut self, kind: &'static str, count: u64) {
        if count > 0 {
            *self.0.entry(kind.into()).or_default() += count;
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(kind, count)| *self.0.entry(kind.clone()).or_default() += count);
    }

    pub fn count(&self, kind: &str) -> u64 {
        self.0.get(kind).copied().unwrap_or(0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(kind, count)| (kind.as_ref(), *count))
    }
}

/// What became of one input file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FileOutcome {
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: String,
    pub usage: Usage,
    pub note: Text,
    /// Reading stopped at the limit on rows, not at damage.
    pub past_limit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Usage {
    Skipped,
    Used,
    /// Damaged, with what could be read used.
    Partial,
    Failed,
}
