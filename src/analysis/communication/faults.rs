//! Sorts slow transfers into fault modes, and works out what each mode costs.
//!
//! An operation that is wait-caused is never judged. Of the others each gets the most specific mode that fits.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::links::{Pair, slow_pairs};
use super::speed::{Speed, anchor, is_small};
use super::{Cluster, Instance, Share};
use crate::analysis::statistics::{largest, median, quantile, ratio};
use crate::model::{CollectiveKind, LinkKind, Orchestration, RankId};

/// A transfer that takes this long has timed out and been sent again.
pub(crate) const TIMEOUT: f64 = 4e9;
/// With no other evidence, a link is slow from this many times its usual time.
pub(crate) const FAR_BELOW: f64 = 1.9;
/// Contention slows a transfer by no more than this.
const MOST_CONTENTION: f64 = 5.0;
/// An operation overlaps computation from this share of its transfers.
const OVERLAPPED: f64 = 0.3;
/// Fewer small operations a step are not worth merging.
pub(crate) const MANY_SMALL: f64 = 8.0;
/// A larger packet takes longer to move than to set up, so if it is slow, its link is.
const SETUP_BOUND: u64 = 2_500_000;
/// Without links, a tensor up to this size counts as small.
const SMALL_PAYLOAD: f64 = 4e6;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Retry,
    Relay,
    SlowLink,
    Misaligned,
    Contention,
    /// Vector cores move payloads that are too large for them.
    Orchestration,
    Congestion,
    SmallPackets,
}

/// One rank's part in one operation, found slow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub share: usize,
    pub mode: Mode,
    /// The time that the operation would be shorter by.
    pub excess: f64,
    pub speed: Option<Speed>,
}

#[derive(Debug)]
pub(crate) struct Fault {
    pub mode: Mode,
    /// Largest excess first.
    pub hits: Vec<Hit>,
    pub worst_hit: RankId,
    /// The exposed part of the excess on that rank.
    pub cost: f64,
}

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
    /// The usual transfer time of each kind and size of operation that ran at least three times.
    typical: FxHashMap<Likeness, f64>,
}

type Likeness = (CollectiveKind, u64, u32, bool);

impl Cluster<'_> {
    fn likeness(&self, instance: &Instance) -> Option<Likeness> {
        let moved =
            |share: &Share| self.traffic(share).iter().map(|row| row.bytes()).reduce(u64::saturating_add);
        let payload = self.shares_of(instance).find_map(|share| share.op.payload);
        let size =
            payload.map(|bytes| bytes as u64).or_else(|| self.shares_of(instance).filter_map(moved).max())?;
        Some((
            self.shares[self.places(instance)[0]].op.kind,
            size,
            self.groups[instance.group].size,
            payload.is_some(),
        ))
    }

    /// The time of an instance apart from known waiting, on its fastest rank.
    pub fn net_time(&self, instance: &Instance) -> f64 {
        instance
            .transfer
            .unwrap_or_else(|| self.shares_of(instance).map(Share::transfer).fold(f64::MAX, f64::min))
    }

    /// The transfer time of the quicker operations of the same kind and size.
    pub fn typical(&self, instance: &Instance) -> Option<f64> {
        self.transfers.typical.get(&self.likeness(instance)?).copied()
    }

    pub fn speeds(&self, share: &Share) -> impl Iterator<Item = Speed> {
        Speed::of(self.traffic(share), share.op.kind)
    }

    /// The shares of operations that are not wait-caused.
    pub fn judged(&self) -> impl Iterator<Item = (usize, &Share<'_>)> + Clone {
        self.shares.iter().enumerate().filter(|(_, share)| !self.instances[share.instance].wait_caused)
    }
}

impl Transfers {
    pub fn of(cluster: &Cluster) -> Self {
        let mut transfers =
            Self { typical: typical_times(cluster), pairs: cluster.judged_pairs(), ..Self::default() };
        transfers.take_baselines(cluster);
        let mut hits = transfers.flagged(cluster);
        // A resent or relayed transfer slows its whole group, and its link's totals.
        let explained: BTreeSet<usize> = hits.iter().map(|hit| cluster.shares[hit.share].instance).collect();
        let spoilt: BTreeSet<usize> =
            explained.iter().map(|&instance| cluster.instances[instance].group).collect();
        transfers.slow_pairs = slow_pairs(cluster, &transfers.pairs);
        transfers.slow_pairs.retain(|pair| !spoilt.contains(&pair.group));
        hits.extend(transfers.on_slow_pairs(cluster));
        hits.extend(transfers.slow_groups(cluster));
        let slow_groups: BTreeSet<usize> = transfers.slow_pairs.iter().map(|pair| pair.group).collect();
        let open = cluster
            .judged()
            .filter(|(_, share)| !explained.contains(&share.instance) && !slow_groups.contains(&share.group));
        let distinct: BTreeSet<_> = transfers.pairs.iter().map(|pair| (pair.link, pair.ends())).collect();
        let mut pair_counts: BTreeMap<LinkKind, usize> = BTreeMap::new();
        distinct.iter().for_each(|(link, _)| *pair_counts.entry(*link).or_default() += 1);
        let mut small = Vec::new();
        for (place, share) in open {
            let slowest =
                largest(cluster.speeds(share).filter(Speed::is_slow), |speed| speed.time - speed.usual);
            let found = slowest.and_then(|speed| {
                let mode = transfers.mode(share, &speed, pair_counts.get(&speed.link) == Some(&1))?;
                Some(Hit {
                    share: place,
                    mode,
                    excess: excess(share, speed.time - speed.usual, speed.slowdown()),
                    speed: Some(speed),
                })
            });
            match found {
                Some(hit) => hits.push(hit),
                None => small.extend(transfers.small(cluster, place)),
            }
        }
        for &hit in hits.iter().chain(&small) {
            let kept =
                transfers.by_instance.entry((cluster.shares[hit.share].instance, hit.mode)).or_insert(hit);
            *kept = if hit.excess > kept.excess { hit } else { *kept };
        }
        hits.extend(small);
        hits.sort_by_key(|hit| (hit.mode, hit.share));
        transfers.faults =
            hits.chunk_by(|a, b| a.mode == b.mode).filter_map(|hits| fault(cluster, hits)).collect();
        transfers
    }

    pub fn fault(&self, mode: Mode) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.mode == mode)
    }

    fn take_baselines(&mut self, cluster: &Cluster) {
        let large = || {
            let speeds = cluster
                .judged()
                .flat_map(|(_, share)| cluster.speeds(share).map(move |speed| (share, speed)));
            speeds.filter(|(_, speed)| !speed.is_small())
        };
        let on_host = || large().filter(|(_, speed)| speed.link != LinkKind::Rdma);
        let alone =
            on_host().filter(|(share, _)| share.op.overlap.is_some_and(|overlap| overlap.beside_heavy < 0.1));
        self.undisturbed = alone.map(|(_, speed)| speed).reduce(Speed::plus);
        self.aligned =
            on_host().map(|(_, speed)| speed).filter(|speed| !speed.is_unaligned()).reduce(Speed::plus);
        let network =
            || large().filter(|(_, speed)| speed.link == LinkKind::Rdma).map(|(_, speed)| speed.slowdown());
        self.is_bursty = quantile(network(), 0.1)
            .zip(quantile(network(), 0.9))
            .is_some_and(|(low, high)| high > 1.15 * low);
    }

    /// Operations with a retry or relay flag, and those that stall as only a timeout does.
    fn flagged(&self, cluster: &Cluster) -> Vec<Hit> {
        let hit = |(place, share): (usize, &Share)| {
            let instance = &cluster.instances[share.instance];
            let typical = || cluster.likeness(instance).and_then(|like| self.typical.get(&like).copied());
            let speed = cluster.speeds(share).next();
            let over_usual = speed.map(|speed| excess(share, speed.time - speed.usual, speed.slowdown()));
            let stalls = |speed: Speed| speed.link == LinkKind::Rdma && speed.time - speed.usual > TIMEOUT;
            let mode = match (share.op.retried, share.op.relayed) {
                (Some(true), _) => Mode::Retry,
                (_, Some(true)) => Mode::Relay,
                (None, _)
                    if speed.is_some_and(stalls)
                        && cluster.shares_of(instance).all(|other| other.op.retried != Some(true)) =>
                {
                    Mode::Retry
                }
                _ => return None,
            };
            // The healthy time: by its like, or by its links one after another, or by its tensor's size.
            let by_like = typical().filter(|time| mode == Mode::Retry && *time < 0.5 * share.transfer());
            let by_links =
                cluster.speeds(share).map(|speed| speed.usual).reduce(|a, b| a + b).map(|time| 1.2 * time);
            let by_size = share.op.payload.map(|bytes| bytes / anchor(LinkKind::Rdma, share.op.kind));
            let healthy = by_like.or(by_links).or(by_size).unwrap_or(0.0);
            Some(Hit {
                share: place,
                mode,
                excess: (share.transfer() - healthy).max(over_usual.unwrap_or(0.0)),
                speed,
            })
        };
        cluster.judged().filter_map(hit).collect()
    }

    /// Spreads each slow pair's excess over its sender's operations in that group.
    fn on_slow_pairs(&self, cluster: &Cluster) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut seen = BTreeSet::new();
        for pair in self.slow_pairs.iter().filter(|pair| seen.insert((pair.source, pair.group))) {
            let Some(view) = cluster.rank(pair.source) else { continue };
            let own = || view.shares.clone().filter(|&place| cluster.shares[place].group == pair.group);
            let transfer: f64 = own().map(|place| cluster.shares[place].transfer()).sum();
            let extra = ratio(pair.time * (1.0 - 1.0 / pair.slowdown()), transfer).unwrap_or(0.0);
            for place in own().filter(|&place| !cluster.instances[cluster.shares[place].instance].wait_caused)
            {
                let share = &cluster.shares[place];
                let (excess, speed) = (
                    excess(share, extra * share.transfer(), pair.slowdown()),
                    cluster.speeds(share).find(|speed| speed.link == pair.link),
                );
                hits.push(Hit { share: place, mode: Mode::SlowLink, excess, speed });
            }
        }
        hits
    }

    /// Without links, a group is slow when its operations all take longer than the same ones in other groups.
    fn slow_groups(&self, cluster: &Cluster) -> Vec<Hit> {
        let mut times: BTreeMap<_, BTreeMap<usize, Vec<&Instance>>> = BTreeMap::new();
        let comparable =
            |instance: &&Instance| instance.complete && !instance.wait_caused && cluster.links.is_empty();
        for instance in cluster.instances.iter().filter(comparable) {
            let role =
                cluster.layout.roles[instance.group].filter(|role| *role != super::layout::Role::Pipeline);
            if let Some(key) =
                role.zip(cluster.likeness(instance).filter(|like| like.1 as f64 > SMALL_PAYLOAD))
            {
                times.entry(key).or_default().entry(instance.group).or_default().push(instance);
            }
        }
        let mut hits = Vec::new();
        for groups in times.values().filter(|groups| groups.len() > 1) {
            let quickest = |instances: &Vec<&Instance>| {
                instances.iter().map(|instance| cluster.net_time(instance)).fold(f64::MAX, f64::min)
            };
            let Some(usual) = median(groups.values().map(quickest)) else { continue };
            let slow =
                groups.values().filter(|instances| instances.len() > 1 && quickest(instances) > 1.5 * usual);
            for &place in slow.flatten().flat_map(|instance| cluster.places(instance)) {
                let share = &cluster.shares[place];
                let flagged =
                    |other: &Share| other.op.relayed == Some(true) || other.op.retried == Some(true);
                if !cluster.shares_of(&cluster.instances[share.instance]).take(64).any(flagged) {
                    hits.push(Hit {
                        share: place,
                        mode: Mode::SlowLink,
                        excess: share.transfer() - usual,
                        speed: None,
                    });
                }
            }
        }
        hits
    }

    fn mode(&self, share: &Share, speed: &Speed, is_only_pair: bool) -> Option<Mode> {
        let is_network = speed.link == LinkKind::Rdma;
        // A baseline that is just as slow clears what sets the operation apart from it.
        let faster =
            |baseline: Option<Speed>| baseline.is_none_or(|other| 1.2 * other.slowdown() < speed.slowdown());
        let overlapped = share.op.overlap.is_some_and(|overlap| overlap.beside_heavy >= OVERLAPPED);
        let far_below = speed.slowdown() >= if is_network { FAR_BELOW } else { 1.5 };
        let alone_too = self.undisturbed.is_some_and(|alone| alone.is_slow());
        match () {
            () if speed.is_unaligned()
                && faster(self.aligned)
                && (!overlapped || alone_too || self.undisturbed.is_none()) =>
            {
                Some(Mode::Misaligned)
            }
            () if !is_network
                && overlapped
                && faster(self.undisturbed)
                && speed.slowdown() <= MOST_CONTENTION =>
            {
                Some(Mode::Contention)
            }
            () if speed.is_small() => None,
            // Waiting for a rank further back in the ring is counted in the transfer.
            () if is_network && speed.time - speed.usual < share.wait.unwrap_or(0.0) - share.carried => None,
            () if far_below && share.op.orchestration == Some(Orchestration::VectorCores) => {
                Some(Mode::Orchestration)
            }
            () if is_network && self.is_bursty => Some(Mode::Congestion),
            () if far_below => Some(if is_only_pair { Mode::SlowLink } else { Mode::Congestion }),
            () => None,
        }
    }

    /// An operation on little data, whose time is mostly setup.
    fn small(&self, cluster: &Cluster, place: usize) -> Option<Hit> {
        let share = &cluster.shares[place];
        let instance = &cluster.instances[share.instance];
        let traffic = cluster.traffic(share);
        let bytes = match traffic.iter().map(|row| row.packet_bytes).max() {
            Some(packet) => (packet <= SETUP_BOUND
                && traffic.iter().all(|row| is_small(row.link, row.packet_bytes)))
            .then_some(packet as f64),
            None => share.op.payload.filter(|bytes| *bytes <= SMALL_PAYLOAD),
        };
        let moving = 2.0 * bytes? / anchor(LinkKind::Hccs, share.op.kind);
        let typical = cluster.likeness(instance).and_then(|like| self.typical.get(&like));
        // Where waiting cannot be told apart, the quicker runs of the same size show the transfer.
        let time = match instance.transfer {
            Some(_) => share.transfer(),
            None => share.transfer().min(*typical?),
        };
        (time > 2.0 * moving).then_some(Hit {
            share: place,
            mode: Mode::SmallPackets,
            excess: time - moving,
            speed: None,
        })
    }
}

/// Links run side by side, so the operation gains at most what its own time would shrink by.
fn excess(share: &Share, summed_over_links: f64, slowdown: f64) -> f64 {
    summed_over_links.min(share.transfer() * (1.0 - 1.0 / slowdown)).max(0.0)
}

fn typical_times(cluster: &Cluster) -> FxHashMap<Likeness, f64> {
    let mut times: FxHashMap<Likeness, Vec<f64>> = FxHashMap::default();
    for instance in &cluster.instances {
        if let Some(like) = cluster.likeness(instance) {
            times.entry(like).or_default().push(cluster.net_time(instance));
        }
    }
    let enough = times.into_iter().filter(|(_, times)| times.len() >= 3);
    enough.filter_map(|(like, times)| Some((like, quantile(times, 0.25)?))).collect()
}

/// `hits` are of one mode, by share.
fn fault(cluster: &Cluster, hits: &[Hit]) -> Option<Fault> {
    let mode = hits.first()?.mode;
    let ranks = hits.chunk_by(|a, b| cluster.shares[a.share].rank == cluster.shares[b.share].rank);
    let costs = ranks.map(|own| (cluster.shares[own[0].share].rank, exposed_excess(cluster, own)));
    let (worst_hit, cost) = largest(costs, |cost| cost.1)?;
    // The step is as long as its busiest rank's, which wins no more than it spends communicating.
    let peers = cluster.ranks.iter().filter(|view| {
        !view.shares.is_empty() && cluster.layout.stage(view.digest.id) == cluster.layout.stage(worst_hit)
    });
    let meets_all = cluster.groups.iter().any(|group| group.recorders.len() == cluster.ranks.len());
    let cost = peers.filter(|_| meets_all).map(|view| view.exposed).fold(cost, f64::min);
    let mut hits = hits.to_vec();
    hits.sort_by(|a, b| b.excess.total_cmp(&a.excess));
    Some(Fault { mode, hits, worst_hit, cost })
}

/// What one rank's step would win. A group's operations queue behind each other, so time saved in a hidden
/// one shortens the exposed ones after it; but the last cannot hide.
fn exposed_excess(cluster: &Cluster, hits: &[Hit]) -> f64 {
    let mut queues: BTreeMap<_, (f64, f64, f64)> = BTreeMap::new();
    for hit in hits {
        let share = &cluster.shares[hit.share];
        queues.entry((share.op.step, share.group)).or_default().0 += hit.excess;
    }
    let view = &cluster.ranks[cluster.shares[hits[0].share].view];
    let mut hits = hits.iter().peekable();
    for place in view.shares.clone() {
        let share = &cluster.shares[place];
        let saved = hits.next_if(|hit| hit.share == place).map_or(0.0, |hit| hit.excess);
        if let Some((_, exposed, last)) = queues.get_mut(&(share.op.step, share.group)) {
            // Waiting for a rank that finished the operation before later is part of the same slowness.
            *exposed += share.exposed_transfer() + share.carried.min(share.exposed_wait);
            *last = (share.transfer() - saved).min(share.exposed_transfer());
        }
    }
    queues.into_values().map(|(excess, exposed, last)| excess.min(exposed - last).max(0.0)).sum()
}
