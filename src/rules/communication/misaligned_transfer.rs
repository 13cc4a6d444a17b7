//! Transfers whose size is no multiple of 512 bytes are slow. A suspicion only: addresses are not recorded.

use super::cited;
use super::transfer_draft::{TRAFFIC, bandwidths, draft, found, need_link_detail, need_traffic};
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Misaligned.rule(), Family::Transfer, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_link_detail(job)?;
    need_traffic(job)?;
    let (cluster, alignment) = (&job.cluster, job.cluster.interconnect.alignment);
    let fault = found(job, Mode::Misaligned, text!("misaligned-transfer.passed"))?;
    let (bandwidth, usual) = bandwidths(fault);
    let mut draft =
        draft(job, fault, text!("misaligned-transfer.title", bandwidth = bandwidth, usual = usual));
    let worst = &cluster.records[fault.hits[0].record];
    let mut sizes = cluster.traffic(worst).iter().map(|row| row.packet_bytes);
    if let Some(size) = sizes.find(|size| !size.is_multiple_of(alignment)) {
        let evidence = Evidence::new(text!("misaligned-transfer.remainder", size = size), size % alignment);
        draft.evidence.insert(0, cited(job, worst.rank, TRAFFIC, evidence));
    }
    if let Some(aligned) = job.transfers.aligned.map(|aligned| Value::Bandwidth(aligned.bandwidth())) {
        let evidence = Evidence::new(text!("misaligned-transfer.aligned"), aligned);
        draft.evidence.push(cited(job, worst.rank, TRAFFIC, evidence));
    }
    Ok(draft)
}
