//! What the rules about slow transfers share.

use std::collections::BTreeSet;

use super::{
    MOST_ROWS, OP_TIMES, cited, claim_everywhere, group_label, missing, need_collectives, step_cell, time,
};
use crate::analysis::communication::Cluster;
use crate::analysis::communication::digest::Op;
use crate::analysis::communication::faults::{Fault, Hit, Mode};
use crate::analysis::communication::speed::Speed;
use crate::analysis::job::JobFacts;
use crate::finding::{Confidence, Evidence};
use crate::model::{LinkKind, Nanos, Part, RankId};
use crate::rules::{Draft, NoFinding};
use crate::text::{Table, Text, Value, text};

pub(crate) const TRAFFIC: &[Part] = &[Part::CollectiveSummaries, Part::CommunicationTasks];

/// `likely` takes two sources that agree. Congestion and misalignment are never more than suspicions.
pub(crate) fn confidence(cluster: &Cluster, hit: &Hit) -> Confidence {
    let (share, transfers) = (&cluster.shares[hit.share], &cluster.transfers);
    let agree = match hit.mode {
        Mode::Retry | Mode::Relay if share.op.retried == Some(true) || share.op.relayed == Some(true) => {
            return Confidence::Measured;
        }
        Mode::SlowLink => transfers.slow_pairs.first().is_some_and(|pair| pair.corroborated),
        Mode::Contention => transfers.undisturbed.is_some(),
        Mode::SmallPackets => cluster.instances[share.instance].transfer.is_some(),
        _ => false,
    };
    if agree { Confidence::Likely } else { Confidence::Possible }
}

pub(crate) fn link_name(link: LinkKind) -> Value {
    Value::word(match link {
        LinkKind::Hccs => "HCCS",
        LinkKind::Pcie => "PCIE",
        LinkKind::Sio => "SIO",
        LinkKind::Rdma => "RDMA",
        LinkKind::OnChip | LinkKind::Other => "SDMA",
    })
}

pub(super) fn need_ascend(job: &JobFacts) -> Result<(), NoFinding> {
    if job.on_gpu() { Err(NoFinding::NotApplicable(text!("need.ascend"))) } else { need_collectives(job) }
}

/// Refuses a profile without transfer sizes and times.
pub(super) fn need_traffic(job: &JobFacts) -> Result<(), NoFinding> {
    need_collectives(job)?;
    let cluster = &job.cluster;
    if cluster.shares.iter().any(|share| !cluster.traffic(share).is_empty()) {
        Ok(())
    } else {
        Err(missing(job, "links"))
    }
}

pub(super) fn found<'a>(
    job: &'a JobFacts,
    mode: Mode,
    passed: impl FnOnce() -> Text,
) -> Result<&'a Fault, NoFinding> {
    job.cluster.transfers.fault(mode).ok_or_else(|| NoFinding::Passed(passed()))
}

/// The transfers of all hits over the kind of link that the worst one used.
pub(super) fn overall_speed(fault: &Fault) -> Option<Speed> {
    let link = fault.hits.iter().find_map(|hit| hit.speed)?.link;
    fault.hits.iter().filter_map(|hit| hit.speed).filter(|speed| speed.link == link).reduce(Speed::plus)
}

pub(super) fn ranks_hit(cluster: &Cluster, fault: &Fault) -> Vec<RankId> {
    let ranks: BTreeSet<RankId> = fault.hits.iter().map(|hit| cluster.shares[hit.share].rank).collect();
    ranks.into_iter().collect()
}

pub(super) fn op_count(cluster: &Cluster, fault: &Fault) -> usize {
    fault.hits.iter().map(|hit| cluster.shares[hit.share].instance).collect::<BTreeSet<_>>().len()
}

/// A draft that blames no rank, with the figures, the table and the events of `fault`.
pub(super) fn draft(rule: &str, job: &JobFacts, fault: &Fault, title: Text) -> Draft {
    let cluster = &job.cluster;
    let mut draft =
        Draft::new(title, confidence(cluster, &fault.hits[0]), fault.worst_hit, fault.cost as Nanos);
    draft.ranks.clear();
    draft.explanation.push(text!(format!("{rule}.explanation")));
    let source = cluster.shares[fault.hits[0].share].rank;
    if let Some(speed) = overall_speed(fault)
        .filter(|_| fault.mode != Mode::SlowLink || cluster.transfers.slow_pairs.is_empty())
    {
        let bandwidth = Evidence::new(
            text!("transfer.bandwidth", link = link_name(speed.link)),
            Value::Bandwidth(speed.bandwidth()),
        );
        let usual = text!("transfer.usual", bandwidth = Value::Bandwidth(speed.usual_bandwidth()));
        let size = Evidence::new(text!("transfer.packet"), Value::Bytes(speed.packet_bytes() as u64));
        draft
            .evidence
            .extend([bandwidth.against(usual), size].map(|evidence| cited(job, source, TRAFFIC, evidence)));
    }
    let count = Evidence::new(text!("transfer.count"), op_count(cluster, fault));
    let count = count.against(text!("transfer.of-all", count = cluster.instances.len()));
    let cost = Evidence::new(text!("transfer.cost", rank = Value::Rank(fault.worst_hit)), time(fault.cost));
    draft.evidence.extend([cited(job, source, OP_TIMES, count), cited(job, fault.worst_hit, OP_TIMES, cost)]);

    let mut listed = BTreeSet::new();
    let worst =
        fault.hits.iter().filter(|hit| listed.insert(cluster.shares[hit.share].instance)).take(MOST_ROWS);
    let mut table = Table::new(
        text!("transfer.table"),
        &["operator", "step", "group", "rank", "time", "comm.excess", "bandwidth"],
    );
    for hit in worst {
        let share = &cluster.shares[hit.share];
        table.rows.push(vec![
            Value::name(cluster.name(share)),
            step_cell(share),
            group_label(cluster, share.group).into(),
            Value::Rank(share.rank),
            time(share.op.duration),
            time(hit.excess),
            hit.speed.map(|speed| Value::Bandwidth(speed.bandwidth())).into(),
        ]);
        draft.events.extend(cluster.event(share));
    }
    draft.tables.push(table);
    claim_everywhere(job, &mut draft);
    draft
}

/// The ranks whose operations carry a flag, set or not.
pub(super) fn ranks_with(cluster: &Cluster, flag: impl Fn(&Op) -> Option<bool>) -> Vec<RankId> {
    let mut ranks: Vec<RankId> =
        cluster.shares.iter().filter(|share| flag(share.op).is_some()).map(|share| share.rank).collect();
    ranks.dedup();
    ranks
}

/// The rank and device to read counters on, for `hccn_tool -i`.
pub(crate) fn counter_check(job: &JobFacts, rank: RankId) -> [(&'static str, Value); 2] {
    let device = job.digest(rank).and_then(|digest| digest.setup.device.index);
    [
        ("rank", Value::Rank(rank)),
        ("device", device.map_or_else(|| Value::word("DEVICE"), |index| Value::Id(index.into()))),
    ]
}
