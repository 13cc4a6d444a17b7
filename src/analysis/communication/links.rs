//! What moved between each pair of ranks, and which pairs are slower than their like.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Awaited, Cluster};
use crate::analysis::selection::Selection;
use crate::analysis::statistics::{quantile, ratio};
use crate::model::{CollectiveKind, Endpoint, LinkKind, RankId};

/// Healthy links of one job differ by up to 5%.
pub(crate) const SLOW_LINK: f64 = 1.3;
/// With smaller packets a link's time is mostly setup.
const SMALLEST_PACKET: f64 = 250_000.0;

/// One step's transfers of one kind of operation over one link. Copies within a chip are left out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkRow {
    pub group: usize,
    pub kind: Option<CollectiveKind>,
    pub source: RankId,
    pub destination: Awaited,
    pub link: LinkKind,
    pub bytes: f64,
    pub time: f64,
}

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

impl Cluster<'_> {
    pub(super) fn collect_links(&mut self, selection: &Selection) {
        self.links.reserve_exact(self.ranks.iter().map(|view| view.digest.communication.links.len()).sum());
        for place in 0..self.ranks.len() {
            let (view, first) = (&self.ranks[place], self.links.len());
            let source = view.digest.id;
            for total in view.digest.communication.links.iter().filter(|total| selection.includes(total.step))
            {
                let group = view.group_of(total.group);
                let destination = match total.destination {
                    Endpoint::Local(peer) => self.member(group, Some(peer)),
                    Endpoint::Global(peer) => Awaited::Rank(peer),
                };
                if total.link != LinkKind::OnChip && total.source != total.destination && total.time > 0 {
                    let (bytes, time) = (total.bytes as f64, total.time as f64);
                    self.links.push(LinkRow {
                        group,
                        kind: total.kind,
                        source,
                        destination,
                        link: total.link,
                        bytes,
                        time,
                    });
                }
            }
            let own = &self.links[first..];
            let sends = own.iter().filter(|row| row.kind.is_some_and(CollectiveKind::is_point_to_point));
            let sends_to: BTreeSet<RankId> = sends.filter_map(|row| row.destination.rank()).collect();
            let mut pairs = sum_by_pair(own);
            pairs.retain(|pair| pair.link != LinkKind::Rdma);
            let busiest = |pairs: &[Pair]| {
                let times = || pairs.iter().map(|pair| pair.time);
                (pairs[0].group, times().fold(0.0, f64::max) / times().sum::<f64>())
            };
            self.ranks[place].busiest_link = pairs.chunk_by(|a, b| a.group == b.group).map(busiest).collect();
            self.ranks[place].sends_to = sends_to.into_iter().collect();
        }
    }

    /// The pairs whose packets are large enough to judge, each with the bandwidth of its like.
    pub(super) fn judged_pairs(&self) -> Vec<Pair> {
        let mut packets: BTreeMap<(usize, LinkKind), (f64, f64)> = BTreeMap::new();
        for share in &self.shares {
            for traffic in self.traffic(share) {
                // Weighted by bytes, so that many tiny transfers do not hide the large ones.
                let (weighted, bytes) = packets.entry((share.group, traffic.link)).or_default();
                *weighted += traffic.bytes() as f64 * traffic.packet_bytes as f64;
                *bytes += traffic.bytes() as f64;
            }
        }
        let mut classes: BTreeMap<_, Vec<Pair>> = BTreeMap::new();
        for pair in sum_by_pair(&self.links) {
            let packet =
                packets.get(&(pair.group, pair.link)).and_then(|&(weighted, bytes)| ratio(weighted, bytes));
            let packet = packet.unwrap_or(pair.bytes);
            if packet >= SMALLEST_PACKET && pair.bytes >= 0.5 * packet {
                let group = &self.groups[pair.group];
                let class = (pair.link, self.layout.roles[pair.group], group.size, packet.log2() as i32);
                classes.entry(class).or_default().push(pair);
            }
        }
        let mut judged = Vec::new();
        for pairs in classes.into_values() {
            let distinct: BTreeSet<_> = pairs.iter().map(Pair::ends).collect();
            let bandwidths = || pairs.iter().map(Pair::bandwidth);
            // The faster half, since with few pairs the slow ones can be half of all.
            let baseline =
                quantile(bandwidths().map(|bandwidth| -bandwidth), 0.25).map(|bandwidth| -bandwidth);
            let baseline = baseline.filter(|_| distinct.len() > 1);
            judged.extend(pairs.iter().map(|pair| Pair { baseline, ..*pair }));
        }
        judged
    }
}

/// By group, kind of link, source and destination.
fn sum_by_pair(rows: &[LinkRow]) -> Vec<Pair> {
    let mut pairs = FxHashMap::default();
    for &LinkRow { group, source, destination, link, bytes, time, .. } in rows {
        let empty = Pair {
            group,
            source,
            destination,
            link,
            bytes: 0.0,
            time: 0.0,
            baseline: None,
            corroborated: false,
            upstream: None,
        };
        let pair = pairs.entry((group, link, source, destination)).or_insert(empty);
        (pair.bytes, pair.time) = (pair.bytes + bytes, pair.time + time);
    }
    let mut pairs: Vec<Pair> = pairs.into_values().collect();
    pairs.sort_by_key(|pair| (pair.group, pair.link, pair.source, pair.destination));
    pairs
}

/// The pairs that are slow by their own fault, surest first and then slowest first.
pub(super) fn slow_pairs(cluster: &Cluster, pairs: &[Pair]) -> Vec<Pair> {
    let stands_out = |pair: &&Pair| {
        // Where even the best are slow, load that comes and goes spreads the pairs widely.
        let all_slow = pair
            .baseline
            .is_some_and(|baseline| 1.5 * baseline < super::speed::anchor(pair.link, CollectiveKind::Other));
        pair.slowdown() >= if all_slow { 2.0 * SLOW_LINK } else { SLOW_LINK }
    };
    // A transfer over the network also lasts until the rank before has sent, so lateness can pass for slowness.
    let exceeds_waiting = |pair: &&Pair| {
        let shares = cluster.rank(pair.source).into_iter().flat_map(|view| cluster.shares_on(view));
        let waits = shares
            .filter(|share| share.group == pair.group)
            .filter_map(|share| Some(share.wait? - share.carried));
        pair.link != LinkKind::Rdma || pair.time * (1.0 - 1.0 / pair.slowdown()) > 1.2 * waits.sum::<f64>()
    };
    let slow: Vec<Pair> = pairs.iter().filter(stands_out).filter(exceeds_waiting).copied().collect();
    let key = |pair: &Pair| (pair.group, Awaited::Rank(pair.source), pair.destination);
    let hops: BTreeSet<_> = slow.iter().map(key).collect();
    let senders: BTreeSet<_> = hops.iter().map(|hop| (hop.0, hop.1)).collect();
    let receivers: BTreeSet<_> = slow
        .iter()
        .filter(|pair| pair.link == LinkKind::Rdma)
        .map(|pair| (pair.group, pair.destination))
        .collect();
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
