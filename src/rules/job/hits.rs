//! Finds the operations that are flagged, run on a slow link or in a slow group, or are too small.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Hit, Mode};
use super::slow_pairs::Pair;
use super::thresholds::{FAR_BELOW, MARGIN, SLOWER_THAN_LIKE};
use crate::analysis::communication::speed::Speed;
use crate::analysis::communication::{Cluster, Instance, Record};
use crate::analysis::statistics::{median, ratio};
use crate::finding::GroupRole;
use crate::model::LinkKind;

/// A transfer that takes this long has timed out and been sent again.
const TIMEOUT: f64 = 4e9;
/// A larger packet takes longer to move than to set up, so if it is slow, its link is.
const SETUP_BOUND: u64 = 2_500_000;
/// Without links, a tensor up to this size counts as small.
const SMALL_PAYLOAD: f64 = 4e6;
/// An operation is mostly setup from this many times the time that its data needs.
const SETUP_HEAVY: f64 = 2.0;
/// A collective moves its data at most this many times.
const PASSES: f64 = 2.0;

/// The records of operations that are not wait-caused.
pub(super) fn judged<'a>(cluster: &'a Cluster) -> impl Iterator<Item = (usize, &'a Record<'a>)> + Clone {
    let records = cluster.records.iter().enumerate();
    records.filter(|(_, record)| !cluster.instances[record.instance].is_wait_caused())
}

/// Operations with a retry or relay flag, and those that stall as only a timeout does.
pub(super) fn flagged(cluster: &Cluster) -> Vec<Hit> {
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
        let by_like = instance
            .typical
            .filter(|time| mode == Mode::Retry && SLOWER_THAN_LIKE * time < record.transfer());
        let by_links = cluster.speeds(record).map(|speed| speed.usual).reduce(|a, b| a + b);
        let rate = cluster.interconnect.rate(LinkKind::Rdma, record.op.kind);
        let by_size = record.op.payload.zip(rate).map(|(bytes, rate)| bytes / rate);
        let healthy = by_like.or(by_links.map(|time| MARGIN * time)).or(by_size).unwrap_or(0.0);
        let excess = (record.transfer() - healthy).max(over_usual.unwrap_or(0.0));
        Some(Hit::new(cluster, place, mode, excess, speed))
    };
    judged(cluster).filter_map(hit).collect()
}

/// Spreads each slow pair's excess over its sender's operations in that group.
pub(super) fn on_slow_pairs(cluster: &Cluster, pairs: &[Pair]) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut seen = BTreeSet::new();
    for pair in pairs.iter().filter(|pair| seen.insert((pair.source, pair.group))) {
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
pub(super) fn on_slow_groups(cluster: &Cluster) -> Vec<Hit> {
    let mut times: BTreeMap<_, BTreeMap<usize, Vec<&Instance>>> = BTreeMap::new();
    let comparable =
        |instance: &&Instance| instance.complete && !instance.is_wait_caused() && cluster.links.is_empty();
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

/// An operation on little data, whose time is mostly setup.
pub(super) fn small(cluster: &Cluster, place: usize) -> Option<Hit> {
    let record = &cluster.records[place];
    let instance = &cluster.instances[record.instance];
    let traffic = cluster.traffic(record);
    let bytes = match traffic.iter().map(|row| row.packet_bytes).max() {
        Some(packet) => (packet <= SETUP_BOUND
            && traffic.iter().all(|row| cluster.interconnect.is_small(row.link, row.packet_bytes)))
        .then_some(packet as f64),
        None => record.op.payload.filter(|bytes| *bytes <= SMALL_PAYLOAD),
    };
    let moving = PASSES * bytes? / cluster.interconnect.least_rate(record.op.kind)?;
    // Where waiting cannot be told apart, the quicker runs of the same size show the transfer.
    let time = match instance.transfer {
        Some(_) => record.transfer(),
        None => record.transfer().min(instance.typical?),
    };
    (time > SETUP_HEAVY * moving).then(|| Hit::new(cluster, place, Mode::SmallPackets, time - moving, None))
}

/// Links run side by side, so the operation gains at most what its own time would shrink by.
pub(super) fn excess(record: &Record, summed_over_links: f64, slowdown: f64) -> f64 {
    summed_over_links.min(record.transfer() * (1.0 - 1.0 / slowdown)).max(0.0)
}
