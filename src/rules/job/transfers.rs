//! Sorts slow transfers into fault modes.
//!
//! An operation that is wait-caused is never judged. Of the others each gets the most specific mode that fits.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Fault, Hit, Mode, fault};
use super::slow_pairs::{Pair, judged_pairs, slow_pairs};
use super::thresholds::{FAR_BELOW, MARGIN, SLOWER_THAN_LIKE};
use crate::analysis::communication::speed::Speed;
use crate::analysis::communication::{Cluster, Instance, Record};
use crate::analysis::statistics::{largest, median, quantile, ratio};
use crate::finding::GroupRole;
use crate::model::{LinkKind, Orchestration};

/// A transfer that takes this long has timed out and been sent again.
const TIMEOUT: f64 = 4e9;
/// With no other evidence, a network link is slow from this many times its usual time.
const NETWORK_FAR_BELOW: f64 = 1.9;
/// Contention slows a transfer by no more than this.
const MOST_CONTENTION: f64 = 5.0;
/// An operation overlaps computation from this share of its transfers.
const OVERLAPPED: f64 = 0.3;
/// A larger packet takes longer to move than to set up, so if it is slow, its link is.
const SETUP_BOUND: u64 = 2_500_000;
/// Without links, a tensor up to this size counts as small.
const SMALL_PAYLOAD: f64 = 4e6;
/// Speeds vary widely when this share of the transfers, at either end, differ by `BURSTY`.
const TAIL: f64 = 0.1;
/// The factor between the slow and the fast end.
const BURSTY: f64 = 1.15;
/// An operation runs alone when under this share of its transfers overlap heavy kernels.
const ALONE: f64 = 0.1;
/// An operation is mostly setup from this many times the time that its data needs.
const SETUP_HEAVY: f64 = 2.0;
/// A collective moves its data at most this many times.
const PASSES: f64 = 2.0;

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

/// The records of operations that are not wait-caused.
fn judged<'a>(cluster: &'a Cluster) -> impl Iterator<Item = (usize, &'a Record<'a>)> + Clone {
    let records = cluster.records.iter().enumerate();
    records.filter(|(_, record)| !cluster.instances[record.instance].is_wait_caused())
}

impl Transfers {
    pub fn of(cluster: &Cluster) -> Self {
        let mut transfers = Self { pairs: judged_pairs(cluster), ..Self::default() };
        transfers.take_baselines(cluster);
        let mut hits = Self::flagged(cluster);
        // A resent or relayed transfer slows its whole group, and its link's totals.
        let explained: BTreeSet<usize> = hits.iter().map(|hit| hit.instance).collect();
        let flagged_groups: BTreeSet<usize> =
            explained.iter().map(|&instance| cluster.instances[instance].group).collect();
        transfers.slow_pairs = slow_pairs(cluster, &transfers.pairs);
        transfers.slow_pairs.retain(|pair| !flagged_groups.contains(&pair.group));
        hits.extend(transfers.on_slow_pairs(cluster));
        hits.extend(Self::slow_groups(cluster));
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
            hits.extend(slow.or_else(|| Self::small(cluster, place)));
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
        let large = || {
            let speeds = judged(cluster)
                .flat_map(|(_, record)| cluster.speeds(record).map(move |speed| (record, speed)));
            speeds.filter(|(_, speed)| !speed.is_small())
        };
        let on_host = || large().filter(|(_, speed)| speed.link != LinkKind::Rdma);
        let alone = on_host()
            .filter(|(record, _)| record.op.overlap.is_some_and(|overlap| overlap.beside_heavy < ALONE));
        self.undisturbed = alone.map(|(_, speed)| speed).reduce(Speed::plus);
        self.aligned =
            on_host().map(|(_, speed)| speed).filter(|speed| !speed.is_unaligned()).reduce(Speed::plus);
        let network =
            || large().filter(|(_, speed)| speed.link == LinkKind::Rdma).map(|(_, speed)| speed.slowdown());
        self.is_bursty = quantile(network(), TAIL)
            .zip(quantile(network(), 1.0 - TAIL))
            .is_some_and(|(low, high)| high > BURSTY * low);
    }

    /// Operations with a retry or relay flag, and those that stall as only a timeout does.
    fn flagged(cluster: &Cluster) -> Vec<Hit> {
        let hit = |(place, record): (usize, &Record)| {
            let instance = &cluster.instances[record.instance];
            let speed = cluster.speeds(record).next();
            let over_usual = speed.map(|speed| excess(record, speed.excess(), speed.slowdown()));
            let stalls = |speed: Speed| speed.link == LinkKind::Rdma && speed.excess() > TIMEOUT;
            let none_retried = || cluster.records_of(instance).all(|other| other.op.retried != Some(true));
            let mode = match (record.op.retried, record.op.relayed) {
                (Some(true), _) => Mode::Retry,
                (_, Some(true)) => Mode::Relay,
                (None, _) if speed.is_some_and(stalls) && none_retried() => Mode::Retry,
                _ => return None,
            };
            // The healthy time: by comparable operations, or by its links one after another, or by its tensor's size.
            let by_like = cluster
                .typical(instance)
                .filter(|time| mode == Mode::Retry && SLOWER_THAN_LIKE * time < record.transfer());
            let by_links = cluster.speeds(record).map(|speed| speed.usual).reduce(|a, b| a + b);
            let rate = cluster.interconnect.rate(LinkKind::Rdma, record.op.kind);
            let by_size = record.op.payload.map(|bytes| bytes / rate);
            let healthy = by_like.or(by_links.map(|time| MARGIN * time)).or(by_size).unwrap_or(0.0);
            let excess = (record.transfer() - healthy).max(over_usual.unwrap_or(0.0));
            Some(Hit::new(cluster, place, mode, excess, speed))
        };
        judged(cluster).filter_map(hit).collect()
    }

    /// Spreads each slow pair's excess over its sender's operations in that group.
    fn on_slow_pairs(&self, cluster: &Cluster) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut seen = BTreeSet::new();
        for pair in self.slow_pairs.iter().filter(|pair| seen.insert((pair.source, pair.group))) {
            let Some(view) = cluster.rank(pair.source) else { continue };
            let own = || view.records.clone().filter(|&place| cluster.records[place].group == pair.group);
            let transfer: f64 = own().map(|place| cluster.records[place].transfer()).sum();
            let extra = ratio(pair.time * (1.0 - 1.0 / pair.slowdown()), transfer).unwrap_or(0.0);
            for place in own() {
                let record = &cluster.records[place];
                if !cluster.instances[record.instance].is_wait_caused() {
                    let excess = excess(record, extra * record.transfer(), pair.slowdown());
                    let speed = cluster.speeds(record).find(|speed| speed.link == pair.link);
                    hits.push(Hit::new(cluster, place, Mode::SlowLink, excess, speed));
                }
            }
        }
        hits
    }

    /// Without links, a group is slow when its operations all take longer than the same ones in other groups.
    fn slow_groups(cluster: &Cluster) -> Vec<Hit> {
        let mut times: BTreeMap<_, BTreeMap<usize, Vec<&Instance>>> = BTreeMap::new();
        let comparable = |instance: &&Instance| {
            instance.complete && !instance.is_wait_caused() && cluster.links.is_empty()
        };
        for instance in cluster.instances.iter().filter(comparable) {
            let role = cluster.layout.roles[instance.group].filter(|role| *role != GroupRole::Pp);
            let like = cluster.likeness(instance).filter(|like| like.1 as f64 > SMALL_PAYLOAD);
            if let Some(key) = role.zip(like) {
                times.entry(key).or_default().entry(instance.group).or_default().push(instance);
            }
        }
        let mut hits = Vec::new();
        for groups in times.values().filter(|groups| groups.len() > 1) {
            let quickest = |instances: &Vec<&Instance>| {
                instances.iter().map(|instance| cluster.net_time(instance)).fold(f64::MAX, f64::min)
            };
            let Some(usual) = median(groups.values().map(quickest)) else { continue };
            let slow = groups.values().filter(|own| own.len() > 1 && quickest(own) > FAR_BELOW * usual);
            let is_flagged =
                |instance| cluster.records_of(instance).any(|record| record.op.is_retried_or_relayed());
            for &place in
                slow.flatten().filter(|instance| !is_flagged(instance)).flat_map(|instance| &instance.places)
            {
                let excess = cluster.records[place].transfer() - usual;
                hits.push(Hit::new(cluster, place, Mode::SlowLink, excess, None));
            }
        }
        hits
    }

    fn mode(&self, record: &Record, speed: &Speed, is_only_pair: bool) -> Option<Mode> {
        let is_network = speed.link == LinkKind::Rdma;
        // A baseline that is just as slow clears what sets the operation apart from it.
        let faster = |baseline: Option<Speed>| {
            baseline.is_none_or(|other| MARGIN * other.slowdown() < speed.slowdown())
        };
        let overlapped = record.op.overlap.is_some_and(|overlap| overlap.beside_heavy >= OVERLAPPED);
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

    /// An operation on little data, whose time is mostly setup.
    fn small(cluster: &Cluster, place: usize) -> Option<Hit> {
        let record = &cluster.records[place];
        let instance = &cluster.instances[record.instance];
        let traffic = cluster.traffic(record);
        let bytes = match traffic.iter().map(|row| row.packet_bytes).max() {
            Some(packet) => (packet <= SETUP_BOUND
                && traffic.iter().all(|row| cluster.interconnect.is_small(row.link, row.packet_bytes)))
            .then_some(packet as f64),
            None => record.op.payload.filter(|bytes| *bytes <= SMALL_PAYLOAD),
        };
        let moving = PASSES * bytes? / cluster.interconnect.rate(LinkKind::Hccs, record.op.kind);
        let typical = cluster.typical(instance);
        // Where waiting cannot be told apart, the quicker runs of the same size show the transfer.
        let time = match instance.transfer {
            Some(_) => record.transfer(),
            None => record.transfer().min(typical?),
        };
        (time > SETUP_HEAVY * moving)
            .then(|| Hit::new(cluster, place, Mode::SmallPackets, time - moving, None))
    }
}

/// Links run side by side, so the operation gains at most what its own time would shrink by.
fn excess(record: &Record, summed_over_links: f64, slowdown: f64) -> f64 {
    summed_over_links.min(record.transfer() * (1.0 - 1.0 / slowdown)).max(0.0)
}
