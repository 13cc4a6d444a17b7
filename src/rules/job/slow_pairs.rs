//! Which pairs of ranks have a slower link than comparable pairs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::thresholds::{FAR_BELOW, MARGIN, MOST};
use crate::analysis::communication::links::sum_by_pair;
use crate::analysis::communication::{Awaited, Cluster, LinkRow};
use crate::analysis::statistics::{quantile, ratio};
use crate::model::{CollectiveKind, LinkKind, RankId};

/// Healthy links of one job differ by up to 5%.
pub(crate) const SLOW_LINK: f64 = 1.3;
/// With smaller packets a link's time is mostly setup.
const SMALLEST_PACKET: f64 = 250_000.0;
/// The slowdown that singles out a link where even the best are slow.
const SLOW_AMONG_SLOW: f64 = 2.6;
/// The baseline is this quantile from the top, since with few pairs the slow ones can be half of all.
const FASTER: f64 = 0.25;

/// All of a group's transfers from one rank to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub group: usize,
    pub source: RankId,
    pub destination: Awaited,
    pub link: LinkKind,
    pub bytes: f64,
    pub time: f64,
    /// The bandwidth of comparable pairs; `None` where there is none.
    pub baseline: Option<f64>,
    /// The opposite direction or the next hop shows the same, or the time is the sender's own copy.
    pub corroborated: bool,
    /// The absent rank before the source in its ring, where the link from that rank is the slow one.
    pub upstream: Option<RankId>,
}

impl Pair {
    pub fn bandwidth(&self) -> f64 {
        self.bytes / self.time
    }

    pub fn slowdown(&self) -> f64 {
        self.baseline.map_or(1.0, |baseline| baseline / self.bandwidth())
    }

    /// The same in both directions.
    pub fn ends(&self) -> (Awaited, Awaited) {
        let source = Awaited::Rank(self.source);
        let other = self.upstream.map_or(self.destination, Awaited::Rank);
        (source.min(other), source.max(other))
    }
}

/// The pairs whose packets are large enough to judge, each with the bandwidth of comparable pairs.
pub(super) fn judged_pairs(cluster: &Cluster) -> Vec<Pair> {
    let mut packets: FxHashMap<(usize, LinkKind), (f64, f64)> = FxHashMap::default();
    for record in &cluster.records {
        for traffic in cluster.traffic(record) {
            // Weighted by bytes, so that many tiny transfers do not hide the large ones.
            let (weighted, bytes) = packets.entry((record.group, traffic.link)).or_default();
            *weighted += traffic.bytes() as f64 * traffic.packet_bytes as f64;
            *bytes += traffic.bytes() as f64;
        }
    }
    let mut classes: BTreeMap<_, Vec<Pair>> = BTreeMap::new();
    for LinkRow { group, source, destination, link, bytes, time, .. } in sum_by_pair(&cluster.links) {
        let (baseline, corroborated, upstream) = (None, false, None);
        let pair = Pair { group, source, destination, link, bytes, time, baseline, corroborated, upstream };
        let packet = packets.get(&(group, link)).and_then(|&(weighted, bytes)| ratio(weighted, bytes));
        let packet = packet.unwrap_or(pair.bytes);
        if packet >= SMALLEST_PACKET && pair.bytes >= MOST * packet {
            let group = &cluster.groups[pair.group];
            let class = (pair.link, cluster.layout.roles[pair.group], group.size, packet.log2() as i32);
            classes.entry(class).or_default().push(pair);
        }
    }
    let mut judged = Vec::new();
    for pairs in classes.into_values() {
        let distinct: BTreeSet<_> = pairs.iter().map(Pair::ends).collect();
        let bandwidths = || pairs.iter().map(Pair::bandwidth);

        let baseline = quantile(bandwidths().map(|bandwidth| -bandwidth), FASTER).map(|bandwidth| -bandwidth);
        let baseline = baseline.filter(|_| distinct.len() > 1);
        judged.extend(pairs.iter().map(|pair| Pair { baseline, ..*pair }));
    }
    judged
}

/// The pairs that are slow by their own fault, surest first and then slowest first.
pub(super) fn slow_pairs(cluster: &Cluster, pairs: &[Pair]) -> Vec<Pair> {
    let stands_out = |pair: &&Pair| {
        // Where even the best are slow, load that comes and goes spreads the pairs widely.
        let healthy = cluster.interconnect.rate(pair.link, CollectiveKind::Other);
        let all_slow =
            pair.baseline.zip(healthy).is_some_and(|(baseline, healthy)| FAR_BELOW * baseline < healthy);
        pair.slowdown() >= if all_slow { SLOW_AMONG_SLOW } else { SLOW_LINK }
    };
    // A transfer over the network also lasts until the rank before has sent, so lateness can pass for slowness.
    let exceeds_waiting = |pair: &&Pair| {
        let records = cluster.records_on_rank(pair.source).iter().filter(|record| record.group == pair.group);
        let waits = records.filter_map(|record| Some(record.wait? - record.carried));
        pair.link != LinkKind::Rdma || pair.time * (1.0 - 1.0 / pair.slowdown()) > MARGIN * waits.sum::<f64>()
    };
    let slow: Vec<Pair> = pairs.iter().filter(stands_out).filter(exceeds_waiting).copied().collect();
    let key = |pair: &Pair| (pair.group, Awaited::Rank(pair.source), pair.destination);
    let hops: BTreeSet<_> = slow.iter().map(key).collect();
    let senders: BTreeSet<_> = hops.iter().map(|hop| (hop.0, hop.1)).collect();
    let on_network = slow.iter().filter(|pair| pair.link == LinkKind::Rdma);
    let receivers: BTreeSet<_> = on_network.map(|pair| (pair.group, pair.destination)).collect();
    let own_fault = |pair: &Pair| {
        let (group, source, destination) = key(pair);
        let both_ways = hops.contains(&(group, destination, source));
        // In a ring, a rank's time over the network includes receiving from the rank before it.
        let inherited = pair.link == LinkKind::Rdma && !both_ways && receivers.contains(&(group, source));
        let corroborated =
            both_ways || pair.link != LinkKind::Rdma || senders.contains(&(group, destination));
        let upstream = absent_predecessor(cluster, pair).filter(|_| !corroborated);
        (!inherited).then_some(Pair { corroborated, upstream, ..*pair })
    };
    let mut own: Vec<Pair> = slow.iter().filter_map(own_fault).collect();
    own.sort_by(|a, b| b.slowdown().total_cmp(&a.slowdown()));
    // The delay echoes on every second hop of a long ring, so of the hops that nothing corroborates a group
    // keeps one at most: that behind an absent rank, or else the slowest.
    own.sort_by_key(|pair| (!pair.corroborated, pair.upstream.is_none()));
    let mut explained = BTreeSet::new();
    own.retain(|pair| explained.insert(pair.group) || pair.corroborated);
    own
}

/// Had the pair's own link been slow, its destination would show it too. Rings take equal strides.
fn absent_predecessor(cluster: &Cluster, pair: &Pair) -> Option<RankId> {
    let members = &cluster.groups[pair.group].by_local;
    let destination = pair.destination.rank().filter(|&rank| cluster.rank(rank).is_some())?;
    let (own, next) = (members.binary_search(&pair.source).ok()?, members.binary_search(&destination).ok()?);
    let before = members[(2 * own + members.len() - next) % members.len()];
    cluster.rank(before).is_none().then_some(before)
}
