//! Many collectives move so little that their time is setup.

use super::fault::MANY_SMALL;
use super::fault::Mode;
use super::transfer_draft::{TRAFFIC, draft, found};
use super::{cited, missing, need_collectives, time};

use crate::analysis::statistics::median;
use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::rules::job::Job;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::SmallPackets.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_collectives(job)?;
    let cluster = &job.cluster;
    if cluster.records.iter().all(|record| record.op.payload.is_none() && cluster.traffic(record).is_empty())
    {
        return Err(missing(job, "sizes"));
    }
    let few = || text!("small-packets.passed", count = MANY_SMALL);
    let fault = found(job, Mode::SmallPackets, few)?;
    if !fault.has_many(cluster) {
        return Err(NoFinding::Passed(few()));
    }
    let own = || {
        fault
            .hits
            .iter()
            .map(|hit| &cluster.records[hit.record])
            .filter(|record| record.rank == fault.worst_hit)
    };
    let packet = |record| cluster.traffic(record).iter().map(|row| row.packet_bytes as f64).reduce(f64::max);
    let size = Value::Bytes(
        median(own().filter_map(|record| packet(record).or(record.op.payload))).unwrap_or(0.0) as u64,
    );
    let title =
        text!("small-packets.title", count = own().count(), size = size.clone(), cost = time(fault.cost));
    let mut draft = draft(RULE.name, job, fault, title);
    let limits = text!(
        "small-packets.limits",
        sdma = Value::Bytes(cluster.interconnect.small_in_server),
        rdma = Value::Bytes(cluster.interconnect.small_on_network)
    );
    let evidence = Evidence::new(text!("small-packets.size"), size);
    let has_packets = own().any(|record| packet(record).is_some());
    let (evidence, parts) =
        if has_packets { (evidence.against(limits), TRAFFIC) } else { (evidence, super::OP_TIMES) };
    draft.evidence.insert(0, cited(job, fault.worst_hit, parts, evidence));
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "small-packets.merge", &[]));
    Ok(draft)
}
