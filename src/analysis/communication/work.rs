//! A rank's kernels in brief, to tell a rank that runs the same work slower from one that has more work.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::statistics::{median, ratio};
use crate::model::{OpKind, Rank, RowId, all_shapes};
use crate::text::Holds;

const MOST_KERNELS: usize = 64;
/// A median of fewer says little.
const FEWEST_SHARED: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Work {
    /// The costliest kernels outside expert layers, by their type and shapes: count and time.
    #[schemars(extend("x-holds" = Holds::Name))]
    kernels: BTreeMap<String, (u64, f64)>,
    pub experts: f64,
    pub total: f64,
}

/// One kind of kernel in a step of a rank, and of its peer.
pub(crate) struct Excess<'a> {
    /// `None` for the expert layers.
    pub op_type: Option<&'a str>,
    pub shapes: &'a str,
    pub calls: [Option<f64>; 2],
    pub times: [f64; 2],
}

impl Excess<'_> {
    pub fn time(&self) -> f64 {
        self.times[0] - self.times[1]
    }
}

impl Work {
    pub fn of(rank: &Rank) -> Option<Self> {
        let mut by_spec = vec![(0_u64, 0.0); rank.specs.len()];
        for (spec, duration) in rank.kernels.spec.iter().zip(&rank.kernels.duration) {
            let (count, time) = &mut by_spec[spec.index()];
            (*count, *time) = (*count + 1, *time + *duration as f64);
        }
        let mut work = Self { kernels: BTreeMap::new(), experts: 0.0, total: 0.0 };
        for ((_, spec), (count, time)) in rank.specs.iter().zip(by_spec) {
            let operator = &rank.operators[spec.operator];
            match operator.kind {
                // Their time includes waiting for other ranks.
                OpKind::Communication | OpKind::MatMulWithCommunication | OpKind::Scheduler => continue,
                OpKind::GroupedMatMul | OpKind::Moe => work.experts += time,
                _ => {
                    let key = format!("{} {}", &rank.strings[spec.op_type], all_shapes(&operator.inputs));
                    let sum = work.kernels.entry(key).or_default();
                    *sum = (sum.0 + count, sum.1 + time);
                }
            }
            work.total += time;
        }
        let mut kernels: Vec<_> = std::mem::take(&mut work.kernels).into_iter().collect();
        kernels.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        work.kernels = kernels.into_iter().take(MOST_KERNELS).collect();
        (work.total > 0.0).then_some(work)
    }

    /// To this share of the capture's steps.
    pub fn scale(&mut self, share: f64) {
        for (count, time) in self.kernels.values_mut() {
            (*count, *time) = ((*count as f64 * share).ceil() as u64, *time * share);
        }
        (self.experts, self.total) = (self.experts * share, self.total * share);
    }

    /// Its kernels beside those of `peer`, by how much longer they take. Each has its own number of `steps`.
    pub fn excess(&self, steps: f64, (peer, peer_steps): (&Self, f64)) -> Vec<Excess<'_>> {
        // A kernel that is not on a full list may be among its cheap ones, unless one call would put it there.
        let cheapest = peer.kernels.values().map(|&(_, time)| time).fold(f64::MAX, f64::min);
        let absent =
            |a_call: f64| (peer.kernels.len() < MOST_KERNELS || a_call > 2.0 * cheapest).then_some(0.0);
        let kernels = self.kernels.iter().map(|(key, &(count, time))| {
            let ((op_type, shapes), theirs) =
                (key.rsplit_once(' ').unwrap_or((key, "")), peer.kernels.get(key));
            Excess {
                op_type: Some(op_type),
                shapes,
                calls: [
                    Some(count as f64 / steps),
                    theirs.map(|theirs| theirs.0 as f64 / peer_steps).or(absent(time / count as f64)),
                ],
                times: [time / steps, theirs.map_or(0.0, |theirs| theirs.1 / peer_steps)],
            }
        });
        let times = [self.experts / steps, peer.experts / peer_steps];
        let mut rows: Vec<Excess> =
            kernels.chain([Excess { op_type: None, shapes: "", calls: [None; 2], times }]).collect();
        rows.sort_by(|one, other| other.time().total_cmp(&one.time()));
        rows
    }

    /// How many times as long as on `peer` the kernels take that both run equally often.
    pub fn pace(&self, peer: &Self) -> Option<f64> {
        let shared = self.kernels.iter().filter_map(|(key, (count, time))| {
            let (_, peer_time) = peer.kernels.get(key).filter(|(peer_count, _)| peer_count == count)?;
            ratio(*time, *peer_time)
        });
        let paces: Vec<f64> = shared.collect();
        (paces.len() >= FEWEST_SHARED.min(self.kernels.len())).then(|| median(paces)).flatten()
    }
}
