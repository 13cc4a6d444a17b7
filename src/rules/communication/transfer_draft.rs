//! What the rules about slow transfers share.

use std::collections::BTreeSet;

use super::{MOST_ROWS, OP_TIMES, cited, group_label, missing, need_collectives, step_cell, time};
use crate::analysis::communication::digest::Op;
use crate::finding::Link;
use crate::model::{CollectiveKind, LinkKind};
use crate::rules::job::fault::{Fault, Hit, Mode};
use crate::rules::needs::need_capability;
use crate::rules::prelude::*;

pub(super) const TRAFFIC: &[Part] = &[Part::CollectiveSummaries, Part::CommunicationTasks];

/// `likely` takes two sources that agree. Congestion and misalignment are never more than suspicions.
pub(super) fn confidence(job: &Job, hit: &Hit) -> Confidence {
    let cluster = &job.cluster;
    let (record, transfers) = (&cluster.records[hit.record], &job.transfers);
    let agree = match hit.mode {
        Mode::Retry | Mode::Relay if record.op.is_retried_or_relayed() => return Confidence::Measured,
        Mode::SlowLink => transfers.slow_pairs.first().is_some_and(|pair| pair.corroborated),
        Mode::Contention => transfers.undisturbed.is_some(),
        Mode::SmallPackets => cluster.instances[record.instance].transfer.is_some(),
        _ => false,
    };
    Confidence::likely_if(agree)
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
    let has_traffic = cluster.records.iter().any(|record| !cluster.traffic(record).is_empty());
    if has_traffic { Ok(()) } else { Err(missing(job, "links")) }
}

/// The fault of this mode. Without one its rule passes, unless some link has no healthy rate to be held against.
pub(super) fn found<'a>(job: &'a Job, mode: Mode, passed: Text) -> Result<&'a Fault, NoFinding> {
    let links = &job.cluster.interconnect;
    job.transfers.fault(mode).ok_or_else(|| match job.cluster.unrated_link() {
        Some((link, rate)) => NoFinding::MissingData(text!(
            "links.unrated",
            link = link_name(link),
            bandwidth = Value::Bandwidth(rate)
        )),
        None if links.is_assumed() => {
            let [in_server, network] = [LinkKind::Hccs, LinkKind::Rdma]
                .map(|link| links.rate(link, CollectiveKind::Other).map(Value::Bandwidth));
            NoFinding::Passed(text!(
                "links.passed",
                note = passed,
                in_server = in_server,
                network = network,
                basis = links.basis()
            ))
        }
        None => NoFinding::Passed(passed),
    })
}

/// The fault's bandwidth, and the usual one.
pub(super) fn bandwidths(fault: &Fault) -> (Option<Value>, Option<Value>) {
    let speed = fault.speed().map(|speed| (speed.bandwidth(), speed.usual_bandwidth()));
    speed.map(|(own, usual)| (Value::Bandwidth(own), Value::Bandwidth(usual))).unzip()
}

/// What to try against a mode that shows on `rank`.
pub(super) fn experiment(job: &Job, mode: Mode, rank: RankId) -> Experiment {
    // The counters are read with `hccn_tool -i`, which takes the device's index.
    let index = job.digest(rank).and_then(|digest| digest.setup.device.index);
    let device = index.map_or_else(|| Value::word("DEVICE"), |index| Value::Id(index.into()));
    let port = [("rank", Value::Rank(rank)), ("device", device)];
    match mode {
        Mode::Retry => Experiment::measure("retry.counters", &port),
        Mode::Relay => Experiment::measure("relay.counters", &port),
        Mode::Congestion => Experiment::measure("congestion.counters", &port),
        Mode::SlowLink => Experiment::measure("slow-link.test", &[("ranks", Value::Ranks(vec![rank]))]),
        Mode::Misaligned => Experiment::model("misaligned-transfer.pad", &[]),
        Mode::Contention => Experiment::model("bandwidth-contention.separate", &[]),
        Mode::Orchestration => Experiment::model("communication-mode.to-engines", &[]),
        Mode::SmallPackets => Experiment::model("small-packets.merge", &[]),
    }
}

/// A draft that blames no rank, with the figures, the table, the events and the experiment of `fault`.
pub(super) fn draft(job: &Job, fault: &Fault, title: Text) -> Draft {
    let (cluster, source) = (&job.cluster, fault.hits[0].rank);
    let mut draft =
        Draft::job_wide(title, confidence(job, &fault.hits[0]), fault.worst_hit, fault.cost as Nanos);
    draft.explanation.push(text!(format!("{}.explanation", fault.mode.rule())));
    let shows_pairs = fault.mode == Mode::SlowLink && !job.transfers.slow_pairs.is_empty();
    if let Some(speed) = fault.speed().filter(|_| !shows_pairs) {
        let (own, usual) = bandwidths(fault);
        let bandwidth = Evidence::new(text!("transfer.bandwidth", link = link_name(speed.link)), own);
        let usual = text!("transfer.usual", bandwidth = usual);
        let bandwidth =
            bandwidth.against(text!("links.usual", usual = usual, basis = cluster.interconnect.basis()));
        let size = Evidence::new(text!("transfer.packet"), Value::Bytes(speed.packet_bytes() as u64));
        draft.evidence.extend([bandwidth, size].map(|evidence| cited(job, source, TRAFFIC, evidence)));
    }
    let count = Evidence::new(text!("transfer.count"), fault.op_count());
    let count = count.against(text!("transfer.of-all", count = cluster.instances.len()));
    let cost = Evidence::new(text!("transfer.cost", rank = Value::Rank(fault.worst_hit)), time(fault.cost));
    draft.evidence.extend([cited(job, source, OP_TIMES, count), cited(job, fault.worst_hit, OP_TIMES, cost)]);

    let mut listed = BTreeSet::new();
    let columns = ["operator", "step", "group", "rank", "time", "comm.excess", "bandwidth"];
    let mut table = Table::new(text!("transfer.table"), &columns);
    for hit in fault.hits.iter().filter(|hit| listed.insert(hit.instance)).take(MOST_ROWS) {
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
    let inspected = if fault.mode == Mode::Congestion { fault.worst_hit } else { source };
    draft.experiments.push(experiment(job, fault.mode, inspected));
    draft.change.edits.push(Edit::Transfers(fault.hits.iter().map(|hit| (hit.record, hit.excess)).collect()));
    draft.job_claim.communication = draft.impact;
    draft
}

/// The fault of a mode that operations have a flag for.
pub(super) fn flagged<'a>(
    job: &'a Job,
    mode: Mode,
    flag: fn(&Op) -> Option<bool>,
) -> Result<&'a Fault, NoFinding> {
    need_link_detail(job)?;
    let with_flag = job.cluster.records.iter().filter(|record| flag(record.op).is_some());
    let mut ranks: Vec<RankId> = with_flag.map(|record| record.rank).collect();
    ranks.dedup();
    job.transfers.fault(mode).ok_or_else(|| match ranks[..] {
        [] => NoFinding::MissingData(text!("transfer.needs-flags")),
        _ => NoFinding::Passed(text!(format!("{}.passed", mode.rule()), ranks = Value::Ranks(ranks))),
    })
}

/// A draft that blames the ranks whose operations are flagged.
pub(super) fn flagged_draft(job: &Job, fault: &Fault, key: &str) -> Draft {
    let ranks = Value::Ranks(fault.ranks());
    let title = text!(key, count = fault.op_count(), ranks = ranks, cost = time(fault.cost));
    Draft { ranks: fault.ranks(), ..draft(job, fault, title) }
}
