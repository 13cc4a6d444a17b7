//! One operation's timing across its ranks.

use std::collections::BTreeSet;

use crate::analysis::communication::{Cluster, Instance, Record};
use crate::analysis::statistics::{largest, us};
use crate::finding::{RankBar, Timing};

const MOST_BARS: usize = 64;

pub(super) fn timing(cluster: &Cluster, instance: &Instance) -> Timing {
    let records = || cluster.records_of(instance);
    let longest = cluster.longest(instance);
    let shortest = largest(records(), |record| -record.op.duration).unwrap_or(longest);
    let starts = || records().filter_map(|record| Some((record.rank, cluster.start(record)?)));
    let span = |times: Vec<f64>| {
        Some(us(times.iter().copied().reduce(f64::max)? - times.into_iter().reduce(f64::min)?))
    };
    let waits = || records().filter_map(|record| record.wait);
    Timing {
        rank_count: records().count() as u32,
        total_us: us(records().map(|record| record.op.duration).sum()),
        max_us: us(longest.op.duration),
        min_us: us(shortest.op.duration),
        total_wait_us: waits().reduce(|a, b| a + b).map(us),
        max_wait_us: waits().reduce(f64::max).map(us),
        min_wait_us: waits().reduce(f64::min).map(us),
        start_span_us: span(starts().map(|start| start.1).collect()),
        end_span_us: span(records().filter_map(|record| cluster.end(record)).collect()),
        longest_rank: longest.rank,
        shortest_rank: shortest.rank,
        earliest_rank: largest(starts(), |start| -start.1).map(|start| start.0),
        latest_rank: largest(starts(), |start| start.1).map(|start| start.0),
    }
}

/// `chosen` is a rank that the sample of a large group must not leave out.
pub(super) fn bars(
    cluster: &Cluster,
    instance: &Instance,
    timing: &Timing,
    chosen: Option<u32>,
) -> Vec<RankBar> {
    let records = || cluster.records_of(instance);
    // Without starts, the ends are what lines up.
    let start = |record: &Record| {
        cluster.start(record).filter(|_| timing.earliest_rank.is_some()).unwrap_or(-record.op.duration)
    };
    let origin = records().map(start).fold(f64::MAX, f64::min);
    let key_ranks = [
        Some(timing.longest_rank),
        Some(timing.shortest_rank),
        timing.earliest_rank,
        timing.latest_rank,
        chosen,
    ];
    let every = (timing.rank_count as usize).div_ceil(MOST_BARS);
    let shown = records()
        .enumerate()
        .filter(|(place, record)| place % every == 0 || key_ranks.contains(&Some(record.rank)));
    let bar = |(_, record): (usize, &Record)| RankBar {
        rank: record.rank,
        inferred: false,
        start_us: us(start(record) - origin),
        duration_us: us(record.op.duration),
        wait_us: record.wait.map(us),
        waits_for: record.awaited.rank(),
        own_start_us: record.op.start.map(us),
    };
    let mut bars: Vec<RankBar> = shown.map(bar).collect();
    if let Some(absent) = instance.absent_wait {
        let witness = &cluster.records[absent.witness];
        let last_arrival = witness.wait.unwrap_or(0.0);
        let arrivals = witness.op.tasks.iter().flat_map(|tasks| &tasks.arrivals);
        let arrivals =
            arrivals.map(|wait| (cluster.member(instance.group, wait.peer), wait.time.min(last_arrival)));
        let mut drawn: BTreeSet<u32> = records().map(|record| record.rank).collect();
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
