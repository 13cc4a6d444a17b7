//! Peak memory in two runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::Text;

/// One figure of memory in both runs, each over its whole recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryChange {
    /// Which figure.
    pub figure: MemoryFigure,
    /// What it is called.
    pub label: Text,
    /// In the baseline.
    pub base_bytes: u64,
    /// In the new run.
    pub new_bytes: u64,
    /// The difference in words.
    pub change: Text,
}

/// A figure of a report's `memory`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MemoryFigure {
    /// `peak_allocated_bytes`.
    PeakAllocated,
    /// `peak_reserved_bytes`.
    PeakReserved,
    /// `growth_bytes_per_step`.
    Growth,
}
