//! Transfers slow down while kernels that read much memory run beside them.

use super::transfer_draft::{TRAFFIC, bandwidths, draft, found, need_traffic};
use super::{cited, missing};
use crate::analysis::statistics::median;
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Contention.rule(), Family::Transfer, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_traffic(job)?;
    let records = &job.cluster.records;
    if records.iter().all(|record| record.op.overlap.is_none()) {
        return Err(missing(job, "timeline"));
    }
    let fault = found(job, Mode::Contention, text!("bandwidth-contention.passed"))?;
    let (bandwidth, usual) = bandwidths(fault);
    let alone = job.transfers.undisturbed.map(|alone| Value::Bandwidth(alone.bandwidth()));
    let title = text!("bandwidth-contention.title", bandwidth = bandwidth, usual = alone.clone().or(usual));
    let mut draft = draft(job, fault, title);
    let overlaps =
        fault.hits.iter().filter_map(|hit| Some(records[hit.record].op.overlap?.beside_heavy.into()));
    let beside = Evidence::new(text!("bandwidth-contention.beside"), median(overlaps).map(Value::Ratio));
    draft.evidence.push(cited(job, fault.worst_hit, &[Part::Kernels], beside));
    match alone.map(|alone| Evidence::new(text!("bandwidth-contention.alone"), alone)) {
        Some(alone) => draft.evidence.push(cited(job, fault.worst_hit, TRAFFIC, alone)),
        None => draft.explanation.push(text!("bandwidth-contention.no-baseline")),
    }
    Ok(draft)
}
