//! The order of gravity of flaws in the data, and which flaw opens the verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::Family;
use crate::text::Text;

/// Gravest first: a flaw comes before those that it can cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Gravity {
    /// The file that should hold the device's work was read only in part.
    CutRecording,
    /// A database lacks a table that the others need.
    MissingTable,
    NoDeviceData,
    /// Work is listed twice, or several processes are listed as one.
    Duplicates,
    /// Work was launched and is not on record.
    LostWork,
    /// Many times cannot be true.
    FalseTimes,
    /// Our figures and the profiler's own summary disagree.
    Contradiction,
    /// From here on, a flaw opens the verdict only if a finding rests on it, or if there is no finding.
    Clocks,
    /// Counters, start times or a lesser file are lost.
    LostDetail,
    /// Some ranks lack steps or kernels.
    PartialRanks,
    MissingRanks,
    /// A few rows were repaired. This never opens the verdict.
    StrayRows,
}

/// A flaw that may open the verdict.
#[derive(Debug)]
pub(crate) struct Warning {
    pub gravity: Gravity,
    /// `None` for one that the verdict has words of its own for.
    pub summary: Option<Text>,
    pub doubts: Vec<Family>,
}

/// The gravest flaw that a reader must know of, given the families of the causes that were found.
pub(super) fn opening(warnings: &[Warning], causes: &[Family]) -> Option<Text> {
    let matters = |warning: &&Warning| match warning.gravity {
        Gravity::StrayRows => false,
        gravity if gravity <= Gravity::Contradiction => true,
        _ => causes.is_empty() || causes.iter().any(|cause| warning.doubts.contains(cause)),
    };
    warnings.iter().filter(matters).min_by_key(|warning| warning.gravity)?.summary.clone()
}
