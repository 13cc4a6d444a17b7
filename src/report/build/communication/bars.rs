//! One operation's timing across its ranks.

use std::collections::BTreeSet;

use super::us;
use crate::analysis::communication::{Cluster, Instance, Share};
use crate::analysis::statistics::largest;
use crate::report::{RankBar, Timing};

const MOST_BARS: usize = 64;

pub(super) fn timing(cluster: &Cluster, instance: &Instance) -> Timing {
    let shares = || cluster.shares_of(instance);
    let longest = cluster.longest(instance);
    let shortest = largest(shares(), |share| -share.op.duration).unwrap_or(longest);
    let starts = || shares().filter_map(|share| Some((share.rank, cluster.start(share)?)));
    let span = |times: Vec<f64>| {
        Some(us(times.iter().copied().reduce(f64::max)? - times.into_iter().reduce(f64::min)?))
    };
    let waits = || shares().filter_map(|share| share.wait);
    Timing {
        rank_count: shares().count() as u32,
        total_us: us(shares().map(|share| share.op.duration).sum()),
        max_us: us(longest.op.duration),
        min_us: us(shortest.op.duration),
        total_wait_us: waits().reduce(|a, b| a + b).map(us),
        max_wait_us: waits().reduce(f64::max).map(us),
        min_wait_us: waits().reduce(f64::min).map(us),
        start_span_us: span(starts().map(|start| start.1).collect()),
        end_span_us: span(shares().filter_map(|share| cluster.end(share)).collect()),
        longest_rank: longest.rank,
        shortest_rank: shortest.rank,
        earliest_rank: largest(starts(), |start| -start.1).map(|start| start.0),
        latest_rank: largest(starts(), |start| start.1).map(|start| start.0),
    }
}

pub(super) fn bars(cluster: &Cluster, instance: &Instance, timing: &Timing) -> Vec<RankBar> {
    let shares = || cluster.shares_of(instance);
    // Without starts, the ends are what lines up.
    let start = |share: &Share| {
        cluster.start(share).filter(|_| timing.earliest_rank.is_some()).unwrap_or(-share.op.duration)
    };
    let origin = shares().map(start).fold(f64::MAX, f64::min);
    let key_ranks =
        [Some(timing.longest_rank), Some(timing.shortest_rank), timing.earliest_rank, timing.latest_rank];
    let every = (timing.rank_count as usize).div_ceil(MOST_BARS);
    let shown = shares()
        .enumerate()
        .filter(|(place, share)| place % every == 0 || key_ranks.contains(&Some(share.rank)));
    let bar = |(_, share): (usize, &Share)| RankBar {
        rank: share.rank,
        inferred: false,
        start_us: us(start(share) - origin),
        duration_us: us(share.op.duration),
        wait_us: share.wait.map(us),
        waits_for: share.awaited.rank(),
        own_start_us: share.op.start.map(us),
    };
    let mut bars: Vec<RankBar> = shown.map(bar).collect();
    if let Some(absent) = instance.absent_wait {
        let witness = &cluster.shares[absent.witness];
        let last_arrival = witness.wait.unwrap_or(0.0);
        let arrivals = witness.op.tasks.iter().flat_map(|tasks| &tasks.arrivals);
        let arrivals =
            arrivals.map(|wait| (cluster.member(instance.group, wait.peer), wait.time.min(last_arrival)));
        let mut drawn: BTreeSet<u32> = shares().map(|share| share.rank).collect();
        for (who, arrival) in [(absent.awaited, last_arrival)].into_iter().chain(arrivals) {
            let Some(rank) = who.rank().filter(|rank| drawn.insert(*rank)) else { continue };
            bars.push(RankBar {
                rank,
                inferred: true,
                start_us: us(start(witness) - origin + arrival),
                duration_us: us(witness.op.duration - arrival),
                wait_us: Some(us(last_arrival - arrival)),
                waits_for: absent.awaited.rank().filter(|_| who != absent.awaited),
                own_start_us: None,
            });
        }
    }
    bars.sort_by_key(|bar| bar.rank);
    bars
}
