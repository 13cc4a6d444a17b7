//! What the rules about slow transfers share.

use std::collections::BTreeSet;

use super::fault::{Fault, Hit, Mode};
use super::{
    MOST_ROWS, OP_TIMES, cited, claim_everywhere, group_label, missing, need_collectives, step_cell, time,
};
use crate::analysis::communication::Cluster;
use crate::analysis::communication::digest::Op;
use crate::analysis::communication::speed::Speed;
use crate::finding::{Confidence, Evidence, Link};
use crate::model::{Capability, LinkKind, Nanos, Part, RankId};
use crate::rules::job::Job;
use crate::rules::needs::need_capability;
use crate::rules::{Draft, NoFinding};
use crate::text::{Table, Text, Value, text};

pub(super) const TRAFFIC: &[Part] = &[Part::CollectiveSummaries, Part::CommunicationTasks];

/// `likely` takes two sources that agree. Congestion and misalignment are never more than suspicions.
pub(super) fn confidence(job: &Job, hit: &Hit) -> Confidence {
    let cluster = &job.cluster;
    let (record, transfers) = (&cluster.records[hit.record], &job.transfers);
    let agree = match hit.mode {
        Mode::Retry | Mode::Relay if record.op.retried == Some(true) || record.op.relayed == Some(true) => {
            return Confidence::Measured;
        }
        Mode::SlowLink => transfers.slow_pairs.first().is_some_and(|pair| pair.corroborated),
        Mode::Contention => transfers.undisturbed.is_some(),
        Mode::SmallPackets => cluster.instances[record.instance].transfer.is_some(),
        _ => false,
    };
    if agree { Confidence::Likely } else { Confidence::Possible }
}

pub(super) fn link_name(link: LinkKind) -> Value {
    Value::word(Link::from(link).label())
}

/// Refuses a kind of profile that says nothing of how its collectives move their data.
pub(super) fn need_link_detail(job: &Job) -> Result<(), NoFinding> {
    need_capability(job.has(Capability::LinkTraffic), job.profiler())?;
    need_collectives(job)
}

/// Refuses a profile without transfer sizes and times.
pub(super) fn need_traffic(job: &Job) -> Result<(), NoFinding> {
    need_collectives(job)?;
    let cluster = &job.cluster;
    if cluster.records.iter().any(|record| !cluster.traffic(record).is_empty()) {
        Ok(())
    } else {
        Err(missing(job, "links"))
    }
}

pub(super) fn found<'a>(
    job: &'a Job,
    mode: Mode,
    passed: impl FnOnce() -> Text,
) -> Result<&'a Fault, NoFinding> {
    job.transfers.fault(mode).ok_or_else(|| NoFinding::Passed(passed()))
}

/// The transfers of all hits over the kind of link that the worst one used.
pub(super) fn overall_speed(fault: &Fault) -> Option<Speed> {
    let link = fault.hits.iter().find_map(|hit| hit.speed)?.link;
    fault.hits.iter().filter_map(|hit| hit.speed).filter(|speed| speed.link == link).reduce(Speed::plus)
}

pub(super) fn ranks_hit(cluster: &Cluster, fault: &Fault) -> Vec<RankId> {
    let ranks: BTreeSet<RankId> = fault.hits.iter().map(|hit| cluster.records[hit.record].rank).collect();
    ranks.into_iter().collect()
}

pub(super) fn op_count(cluster: &Cluster, fault: &Fault) -> usize {
    fault.hits.iter().map(|hit| cluster.records[hit.record].instance).collect::<BTreeSet<_>>().len()
}

/// A draft that blames no rank, with the figures, the table and the events of `fault`.
pub(super) fn draft(rule: &str, job: &Job, fault: &Fault, title: Text) -> Draft {
    let cluster = &job.cluster;
    let mut draft = Draft::new(title, confidence(job, &fault.hits[0]), fault.worst_hit, fault.cost as Nanos);
    draft.ranks.clear();
    draft.explanation.push(text!(format!("{rule}.explanation")));
    let source = cluster.records[fault.hits[0].record].rank;
    if let Some(speed) =
        overall_speed(fault).filter(|_| fault.mode != Mode::SlowLink || job.transfers.slow_pairs.is_empty())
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
        fault.hits.iter().filter(|hit| listed.insert(cluster.records[hit.record].instance)).take(MOST_ROWS);
    let mut table = Table::new(
        text!("transfer.table"),
        &["operator", "step", "group", "rank", "time", "comm.excess", "bandwidth"],
    );
    for hit in worst {
        let record = &cluster.records[hit.record];
        table.rows.push(vec![
            Value::name(cluster.name(record)),
            step_cell(record),
            group_label(cluster, record.group).into(),
            Value::Rank(record.rank),
            time(record.op.duration),
            time(hit.excess),
            hit.speed.map(|speed| Value::Bandwidth(speed.bandwidth())).into(),
        ]);
        draft.events.extend(cluster.event(record));
    }
    draft.tables.push(table);
    claim_everywhere(job, &mut draft);
    draft
}

/// The ranks whose operations carry a flag, set or not.
pub(super) fn ranks_with(cluster: &Cluster, flag: impl Fn(&Op) -> Option<bool>) -> Vec<RankId> {
    let mut ranks: Vec<RankId> =
        cluster.records.iter().filter(|record| flag(record.op).is_some()).map(|record| record.rank).collect();
    ranks.dedup();
    ranks
}

/// The rank and device to read counters on, for `hccn_tool -i`.
pub(super) fn counter_check(job: &Job, rank: RankId) -> [(&'static str, Value); 2] {
    let device = job.digest(rank).and_then(|digest| digest.setup.device.index);
    [
        ("rank", Value::Rank(rank)),
        ("device", device.map_or_else(|| Value::word("DEVICE"), |index| Value::Id(index.into()))),
    ]
}
