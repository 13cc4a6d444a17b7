//! How far reading has come.

use serde::{Deserialize, Serialize};

/// Bytes read within the current stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// What is being read.
    pub stage: Stage,
    /// Never more than `total_bytes`.
    pub done_bytes: u64,
    /// The size of the files that this stage reads.
    pub total_bytes: u64,
}

/// The stages of opening, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Telling what each file is.
    #[default]
    Recognising,
    /// Every rank's summaries.
    Summaries,
    /// The events of the ranks that the evidence points at.
    Events,
    /// Hardware counters.
    Counters,
    /// Nothing is read while the rules run, before a revision or the final report. The bytes stay as they were.
    Diagnosing,
    /// A query's result is being written. Both figures are its size so far.
    Exporting,
}
