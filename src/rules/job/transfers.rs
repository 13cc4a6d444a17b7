//! Sorts slow transfers into fault modes.
//!
//! An operation that is wait-caused is never judged. Of the others each gets the most specific mode that fits.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Fault, Hit, Mode, fault};
use super::hits::{excess, flagged, judged, on_slow_groups, on_slow_pairs, small};
use super::slow_pairs::{Pair, judged_pairs, slow_pairs};
use super::thresholds::{FAR_BELOW, MARGIN};
use crate::analysis::communication::speed::Speed;
use crate::analysis::communication::{Cluster, Record};
use crate::analysis::statistics::{largest, quantile};
use crate::model::{LinkKind, Orchestration};

/// With no other evidence, a network link is slow from this many times its usual time.
const NETWORK_FAR_BELOW: f64 = 1.9;
/// Contention slows a transfer by no more than this.
const MOST_CONTENTION: f64 = 5.0;
/// An operation overlaps computation from this share of its transfers.
const OVERLAPPED: f64 = 0.3;
/// Speeds vary widely when this share of the transfers, at either end, differ by `BURSTY`.
const TAIL: f64 = 0.1;
/// The factor between the slow and the fast end.
const BURSTY: f64 = 1.15;
/// An operation runs alone when under this share of its transfers overlap heavy kernels.
const ALONE: f64 = 0.1;

#[derive(Debug, Default)]
pub(crate) struct Transfers {
    pub faults: Vec<Fault>,
    /// Every pair that could be judged, and the slow ones, surest first.
    pub pairs: Vec<Pair>,
    pub slow_pairs: Vec<Pair>,
    /// The modes found in each instance, each with its largest hit.
    pub by_instance: BTreeMap<(usize, Mode), Hit>,
    /// Transfers within a server that overlap no heavy computation, and those of aligned size.
    pub undisturbed: Option<Speed>,
    pub aligned: Option<Speed>,
    /// Transfers of one size vary widely in speed, as under load that comes and goes.
    pub is_bursty: bool,
}

impl Transfers {
    pub fn of(cluster: &Cluster) -> Self {
        let mut transfers = Self { pairs: judged_pairs(cluster), ..Self::default() };
        transfers.take_baselines(cluster);
        let mut hits = flagged(cluster);
        // A resent or relayed transfer slows its whole group, and its link's totals.
        let explained: BTreeSet<usize> = hits.iter().map(|hit| hit.instance).collect();
        let flagged_groups: BTreeSet<usize> =
            explained.iter().map(|&instance| cluster.instances[instance].group).collect();
        transfers.slow_pairs = slow_pairs(cluster, &transfers.pairs);
        transfers.slow_pairs.retain(|pair| !flagged_groups.contains(&pair.group));
        hits.extend(on_slow_pairs(cluster, &transfers.slow_pairs));
        hits.extend(on_slow_groups(cluster));
        let slow_groups: BTreeSet<usize> = transfers.slow_pairs.iter().map(|pair| pair.group).collect();
        let open = judged(cluster).filter(|(_, record)| {
            !explained.contains(&record.instance) && !slow_groups.contains(&record.group)
        });
        let distinct: BTreeSet<_> = transfers.pairs.iter().map(|pair| (pair.link, pair.ends())).collect();
        let mut pair_counts: BTreeMap<LinkKind, usize> = BTreeMap::new();
        distinct.iter().for_each(|(link, _)| *pair_counts.entry(*link).or_default() += 1);
        for (place, record) in open {
            let slowest = largest(cluster.speeds(record).filter(Speed::is_slow), Speed::excess);
            let slow = slowest.and_then(|speed| {
                let mode = transfers.mode(record, &speed, pair_counts.get(&speed.link) == Some(&1))?;
                let excess = excess(record, speed.excess(), speed.slowdown());
                Some(Hit::new(cluster, place, mode, excess, Some(speed)))
            });
            hits.extend(slow.or_else(|| small(cluster, place)));
        }
        for &hit in &hits {
            let kept = transfers.by_instance.entry((hit.instance, hit.mode)).or_insert(hit);
            *kept = if hit.excess > kept.excess { hit } else { *kept };
        }
        hits.sort_by_key(|hit| (hit.mode, hit.record));
        transfers.faults =
            hits.chunk_by(|a, b| a.mode == b.mode).filter_map(|hits| fault(cluster, hits)).collect();
        transfers
    }

    pub fn fault(&self, mode: Mode) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.mode == mode)
    }

    fn take_baselines(&mut self, cluster: &Cluster) {
        let add = |sum: &mut Option<Speed>, speed| *sum = Some(sum.map_or(speed, |sum| sum.plus(speed)));
        let mut slowdowns = Vec::new();
        for (_, record) in judged(cluster) {
            for speed in cluster.speeds(record).filter(|speed| !speed.is_small()) {
                if speed.link == LinkKind::Rdma {
                    slowdowns.push(speed.slowdown());
                    continue;
                }
                if record.op.overlap.is_some_and(|overlap| f64::from(overlap.beside_heavy) < ALONE) {
                    add(&mut self.undisturbed, speed);
                }
                if !speed.is_unaligned() {
                    add(&mut self.aligned, speed);
                }
            }
        }
        let [low, high] = [TAIL, 1.0 - TAIL].map(|share| quantile(slowdowns.iter().copied(), share));
        self.is_bursty = low.zip(high).is_some_and(|(low, high)| high > BURSTY * low);
    }

    fn mode(&self, record: &Record, speed: &Speed, is_only_pair: bool) -> Option<Mode> {
        let is_network = speed.link == LinkKind::Rdma;
        // A baseline that is just as slow clears what sets the operation apart from it.
        let faster = |baseline: Option<Speed>| {
            baseline.is_none_or(|other| MARGIN * other.slowdown() < speed.slowdown())
        };
        let overlapped =
            record.op.overlap.is_some_and(|overlap| f64::from(overlap.beside_heavy) >= OVERLAPPED);
        let far_below = speed.slowdown() >= if is_network { NETWORK_FAR_BELOW } else { FAR_BELOW };
        let is_slow_alone = !overlapped || self.undisturbed.is_none_or(|alone| alone.is_slow());
        let is_misaligned = speed.is_unaligned() && faster(self.aligned) && is_slow_alone;
        let is_contended = overlapped && faster(self.undisturbed) && speed.slowdown() <= MOST_CONTENTION;
        let on_vector_cores = record.op.orchestration == Some(Orchestration::VectorCores);
        match () {
            () if is_misaligned => Some(Mode::Misaligned),
            () if !is_network && is_contended => Some(Mode::Contention),
            () if speed.is_small() => None,
            // Waiting for a rank further back in the ring is counted in the transfer.
            () if is_network && speed.excess() < record.wait.unwrap_or(0.0) - record.carried => None,
            () if far_below && on_vector_cores => Some(Mode::Orchestration),
            () if is_network && self.is_bursty => Some(Mode::Congestion),
            () if far_below => Some(if is_only_pair { Mode::SlowLink } else { Mode::Congestion }),
            () => None,
        }
    }
}
