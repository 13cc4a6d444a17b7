//! Communication time by group and type of operation.

use std::collections::BTreeMap;

use super::{Cluster, RankView, Record};
use crate::analysis::statistics::{ratio, us};
use crate::finding::GroupOverview;
use crate::model::{Capability, CollectiveKind, RankId};

/// The groups that the report lists, and where.
pub(crate) struct GroupOrder {
    /// The job's indices, costliest first.
    pub order: Vec<usize>,
    places: BTreeMap<usize, usize>,
}

impl GroupOrder {
    pub fn of(cluster: &Cluster) -> Self {
        let mut times: BTreeMap<usize, f64> = cluster.links.iter().map(|row| (row.group, 0.0)).collect();
        for record in &cluster.records {
            *times.entry(record.group).or_default() += record.op.duration;
        }
        for view in &cluster.ranks {
            for total in &view.digest.communication.totals {
                *times.entry(view.group_of(None)).or_default() += total.time;
            }
        }
        let mut order: Vec<usize> = times.keys().copied().collect();
        order.sort_by(|a, b| times[b].total_cmp(&times[a]));
        Self { places: order.iter().copied().zip(0..).collect(), order }
    }

    pub fn of_group(&self, group: usize) -> usize {
        self.places[&group]
    }
}

#[derive(Default)]
struct Sum {
    ops: u64,
    records: u64,
    time: f64,
    by_rank: BTreeMap<RankId, f64>,
    longest: Option<f64>,
    wait: Option<f64>,
    /// Of the operations whose size and transfer time are both known.
    bytes: f64,
    bus_bytes: f64,
    transfer: f64,
}

pub(crate) fn by_group(cluster: &Cluster, places: &GroupOrder, chosen: Option<RankId>) -> Vec<GroupOverview> {
    let mut sums: BTreeMap<(usize, &str), Sum> = BTreeMap::new();
    for instance in &cluster.instances {
        let mut counted = None;
        for record in cluster.records_of(instance) {
            let op_type = cluster.op_type(record);
            let sum = sums.entry((places.of_group(record.group), op_type)).or_default();
            // A send and its receive are one instance of two types.
            sum.ops += u64::from(counted.replace(op_type) != Some(op_type));
            sum.records += 1;
            sum.time += record.op.duration;
            *sum.by_rank.entry(record.rank).or_default() += record.op.duration;
            sum.longest = Some(sum.longest.unwrap_or(0.0).max(record.op.duration));
            sum.wait = record.wait.map(|wait| wait + sum.wait.unwrap_or(0.0)).or(sum.wait);
            // Where links are not recorded, these rates stand in for the link overview.
            let has_links = cluster.ranks[record.view].digest.setup.has(Capability::LinkTraffic);
            let members = f64::from(cluster.groups[instance.group].size);
            if let Some((bytes, transfer)) =
                tensor_bytes(cluster, record).zip(instance.transfer).filter(|_| !has_links && members > 1.0)
            {
                sum.bytes += bytes;
                sum.bus_bytes += bytes * bus_factor(record.op.kind, members);
                sum.transfer += transfer;
            }
        }
    }
    for view in &cluster.ranks {
        for total in &view.digest.communication.totals {
            let sum = sums.entry((places.of_group(view.group_of(None)), &total.op_type)).or_default();
            sum.ops = sum.ops.max(total.count);
            sum.records = sum.records.saturating_add(total.count);
            sum.time += total.time;
            *sum.by_rank.entry(view.digest.id).or_default() += total.time;
            sum.longest = total.longest.into_iter().chain(sum.longest).reduce(f64::max);
        }
    }
    let all: f64 = sums.values().map(|sum| sum.time).sum();
    let row = |((group, op_type), sum): ((usize, &str), Sum)| GroupOverview {
        group,
        op_type: op_type.to_owned(),
        op_count: sum.ops,
        total_us: us(sum.time),
        per_rank_us: ratio(sum.time, sum.by_rank.len() as f64).map(us),
        chosen_rank_us: chosen.and_then(|rank| sum.by_rank.get(&rank)).copied().map(us),
        share: ratio(sum.time, all).unwrap_or(0.0),
        mean_us: us(ratio(sum.time, sum.records as f64).unwrap_or(0.0)),
        max_us: sum.longest.map(us),
        wait_us: sum.wait.map(us),
        algorithm_bandwidth: ratio(sum.bytes, sum.transfer),
        bus_bandwidth: ratio(sum.bus_bytes, sum.transfer),
    };
    let mut rows: Vec<GroupOverview> = sums.into_iter().map(row).collect();
    rows.sort_by(|a, b| b.total_us.total_cmp(&a.total_us));
    rows
}

/// The size of the whole tensor, where a profiler counts only one rank's shard of it too.
pub(crate) fn tensor_bytes(cluster: &Cluster, record: &Record) -> Option<f64> {
    let is_shard = matches!(record.op.kind, CollectiveKind::AllGather | CollectiveKind::ReduceScatter)
        && cluster.ranks[record.view].digest.setup.has(Capability::ShardPayloads);
    Some(record.op.payload? * if is_shard { f64::from(cluster.groups[record.group].size) } else { 1.0 })
}

/// Turns algorithm bandwidth into the rate on a link, which can be compared across group sizes.
pub(crate) fn bus_factor(kind: CollectiveKind, members: f64) -> f64 {
    match kind {
        CollectiveKind::AllReduce => 2.0 * (members - 1.0) / members,
        CollectiveKind::AllGather | CollectiveKind::ReduceScatter | CollectiveKind::AllToAll => {
            (members - 1.0) / members
        }
        _ => 1.0,
    }
}

/// A rank's exposed waiting and transfer, if they can be told apart in most of its exposed communication.
pub(crate) fn exposed_split(cluster: &Cluster, view: &RankView) -> Option<(f64, f64)> {
    let records = || cluster.records_on(view).iter();
    let exposed: f64 = records().map(|record| record.exposed).sum();
    let unsplit = records().filter(|record| cluster.instances[record.instance].transfer.is_none());
    let unsplit: f64 = unsplit.map(|record| record.exposed).sum();
    let wait: f64 = records().map(|record| record.exposed_wait).sum();
    (records().next().is_some() && unsplit <= exposed - unsplit).then_some((wait, exposed - wait))
}
