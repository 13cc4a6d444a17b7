//! Many collectives move so little that their time is setup.

use super::transfer::{TRAFFIC, draft, found};
use super::{cited, floored, missing, need_collectives, time};
use crate::analysis::communication::faults::MANY_SMALL;
use crate::analysis::communication::faults::Mode;
use crate::analysis::communication::speed::{SMALL_RDMA, SMALL_SDMA};
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::median;
use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "small-packets", family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &JobFacts, _: &Claims) -> RuleResult {
    need_collectives(job)?;
    let cluster = &job.cluster;
    if cluster.shares.iter().all(|share| share.op.payload.is_none() && cluster.traffic(share).is_empty()) {
        return Err(missing(job, "sizes"));
    }
    let few = || text!("small-packets.passed", count = MANY_SMALL as u64);
    let fault = found(job, Mode::SmallPackets, few)?;
    if !cluster.has_many_small(fault) {
        return Err(NoFinding::Passed(few()));
    }
    let own = || {
        fault.hits.iter().map(|hit| &cluster.shares[hit.share]).filter(|share| share.rank == fault.worst_hit)
    };
    let packet = |share| cluster.traffic(share).iter().map(|row| row.packet_bytes as f64).reduce(f64::max);
    let size = Value::Bytes(
        median(own().filter_map(|share| packet(share).or(share.op.payload))).unwrap_or(0.0) as u64,
    );
    let title =
        text!("small-packets.title", count = own().count(), size = size.clone(), cost = time(fault.cost));
    let mut draft = draft(RULE.name, job, fault, title);
    let limits =
        text!("small-packets.limits", sdma = Value::Bytes(SMALL_SDMA), rdma = Value::Bytes(SMALL_RDMA));
    let evidence = Evidence::new(text!("small-packets.size"), size);
    let has_packets = own().any(|share| packet(share).is_some());
    let (evidence, parts) =
        if has_packets { (evidence.against(limits), TRAFFIC) } else { (evidence, super::OP_TIMES) };
    draft.evidence.insert(0, cited(job, fault.worst_hit, parts, evidence));
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "small-packets.merge", &[]));
    floored(job, draft)
}
