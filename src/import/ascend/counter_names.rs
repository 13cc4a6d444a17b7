//! The hardware counters that the analysis uses, by their Ascend names.

use crate::model::Counter::{self, *};
use crate::model::{CounterSlot, KernelId, Rank};

/// Rounding can carry a ratio a little past 1. Far past it, the counter wrapped or was misread.
const LARGEST_RATIO: f64 = 1.25;

/// Parts of the names in the other metric sets.
const OTHER_METRICS: [&str; 8] = ["aic_", "aiv_", "_ratio", "_rate", "_fops", "_bw", "_datas", "_cache_"];

pub(super) fn is_metric(name: &str) -> bool {
    matches!(name.strip_suffix("_extra").unwrap_or(name), "total_cycles" | "cube_utilization(%)")
        || !name.contains("_time") && OTHER_METRICS.iter().any(|word| name.contains(word))
}

#[derive(Clone, Copy)]
pub(super) struct Metric {
    counter: Counter,
    slots: [CounterSlot; 2],
    scale: f64,
    largest: f64,
}

impl Metric {
    /// Names without a prefix come from chips with one kind of core, whose pipes serve both kinds of work.
    pub fn named(name: &str, rank: &mut Rank) -> Option<Self> {
        let name = is_metric(name).then(|| name.strip_suffix("_extra").unwrap_or(name))?;
        let counters = match name {
            "aic_mac_ratio" | "mac_ratio" => [MatrixCompute; 2],
            "aic_scalar_ratio" => [MatrixScalar; 2],
            "aic_mte1_ratio" | "mte1_ratio" => [MatrixFeed; 2],
            "aic_mte2_ratio" => [MatrixLoad; 2],
            "aic_fixpipe_ratio" | "aic_mte3_ratio" | "fixpipe_ratio" => [MatrixStore; 2],
            "aiv_vec_ratio" | "vec_ratio" => [VectorCompute; 2],
            "aiv_scalar_ratio" => [VectorScalar; 2],
            "aiv_mte2_ratio" => [VectorLoad; 2],
            "aiv_mte3_ratio" => [VectorStore; 2],
            "scalar_ratio" => [MatrixScalar, VectorScalar],
            "mte2_ratio" => [MatrixLoad, VectorLoad],
            "mte3_ratio" => [MatrixStore, VectorStore],
            "aic_total_cycles" | "total_cycles" => [MatrixCycles; 2],
            "aiv_total_cycles" => [VectorCycles; 2],
            "cube_utilization(%)" => {
                return Some(Self { scale: 0.01, ..Self::of([MatrixOccupancy; 2], rank) });
            }
            _ => [Other(rank.strings.intern(name)); 2],
        };
        Some(Self::of(counters, rank))
    }

    fn of(counters: [Counter; 2], rank: &mut Rank) -> Self {
        let is_ratio = !matches!(counters[0], MatrixCycles | VectorCycles | Other(_));
        Self {
            counter: counters[0],
            slots: counters.map(|counter| rank.counters.slot(counter)),
            scale: 1.0,
            largest: if is_ratio { LARGEST_RATIO } else { f64::INFINITY },
        }
    }

    pub fn is_among(self, known: &[Counter]) -> bool {
        known.contains(&self.counter)
    }

    /// Of several values for one counter, the largest stands, in whatever order they come.
    pub fn record(&self, rank: &mut Rank, kernel: KernelId, value: f64) {
        let value = value * self.scale;
        if value < 0.0 || value > self.largest {
            return rank.repairs.add("impossible-counter", 1);
        }
        let [first, second] = self.slots;
        rank.counters.raise(kernel, first, value as f32);
        if second != first {
            rank.counters.raise(kernel, second, value as f32);
        }
    }
}
