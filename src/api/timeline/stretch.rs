//! What a stretch of the timeline holds.

use serde::{Deserialize, Serialize};

use super::{BarKind, EventPlace};

/// The sums over one stretch. An event that reaches past its ends counts with the part inside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// Start and end, on the shared axis.
    pub range_us: (f64, f64),
    /// In the timeline's order.
    pub ranks: Vec<RankMeasurement>,
}

/// One rank's part in a stretch. Its five times add up to the stretch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankMeasurement {
    /// The global rank.
    pub rank: u32,
    /// A kernel runs.
    pub computing_us: f64,
    /// A collective runs, and no kernel.
    pub exposed_communication_us: f64,
    /// Only a copy runs, where the profiler counts that as work.
    pub exposed_copy_us: f64,
    /// Nothing runs.
    pub idle_us: f64,
    /// The rank's kernels were not recorded for this part.
    pub unrecorded_us: f64,
    /// Those that occur, the device's first.
    pub kinds: Vec<KindSum>,
}

/// The events of one kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KindSum {
    /// The kind.
    pub kind: BarKind,
    /// Of all of them.
    pub sum: EventSum,
    /// By the telling part of their names, longest first. Collectives go by their kernel or type.
    pub names: Vec<(String, EventSum)>,
    /// How many shorter names are left out.
    pub names_omitted: usize,
}

/// Some events, added up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventSum {
    /// How many.
    pub count: u64,
    /// Their summed time. Host calls nest, so their overlap counts once.
    pub total_us: f64,
    /// The part of the stretch in which at least one of them runs.
    pub share: f64,
    /// Where the longest is drawn.
    pub longest: Option<EventPlace>,
}
