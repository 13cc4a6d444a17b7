//! Communication time by group and type of operation.

use std::collections::BTreeMap;

use super::fault_modes::bus_factor;
use super::{Places, us};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::ratio;
use crate::report::GroupOverview;

#[derive(Default)]
struct Sum {
    ops: u64,
    records: u64,
    time: f64,
    longest: Option<f64>,
    wait: Option<f64>,
    /// Of the operations whose size and transfer time are both known.
    bytes: f64,
    bus_bytes: f64,
    transfer: f64,
}

pub(super) fn by_group(job: &JobFacts, places: &Places) -> Vec<GroupOverview> {
    let (cluster, on_gpu) = (&job.cluster, job.on_gpu());
    let mut sums: BTreeMap<(usize, &str), Sum> = BTreeMap::new();
    for instance in &cluster.instances {
        let mut counted = None;
        for share in cluster.shares_of(instance) {
            let op_type = cluster.ranks[share.view].digest.communication.op_type(share.op);
            let sum = sums.entry((places.of_group(share.group), op_type)).or_default();
            // A send and its receive are one instance of two types.
            sum.ops += u64::from(counted.replace(op_type) != Some(op_type));
            sum.records += 1;
            sum.time += share.op.duration;
            sum.longest = Some(sum.longest.unwrap_or(0.0).max(share.op.duration));
            sum.wait = share.wait.map(|wait| wait + sum.wait.unwrap_or(0.0)).or(sum.wait);
            // A GPU trace records no links, so these rates stand in for the link overview.
            let members = f64::from(cluster.groups[instance.group].size);
            if let Some((bytes, transfer)) =
                share.op.payload.zip(instance.transfer).filter(|_| on_gpu && members > 1.0)
            {
                sum.bytes += bytes;
                sum.bus_bytes += bytes * bus_factor(share.op.kind, members);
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
            sum.longest = total.longest.into_iter().chain(sum.longest).reduce(f64::max);
        }
    }
    let all: f64 = sums.values().map(|sum| sum.time).sum();
    let row = |((group, op_type), sum): ((usize, &str), Sum)| GroupOverview {
        group,
        op_type: op_type.to_owned(),
        op_count: sum.ops,
        total_us: us(sum.time),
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
