//! Transfers whose size is no multiple of 512 bytes are slow. A suspicion only: addresses are not recorded.

use super::cited;
use super::fault::Mode;
use super::transfer_draft::{TRAFFIC, draft, found, need_link_detail, need_traffic, overall_speed};

use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::rules::job::Job;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Misaligned.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_link_detail(job)?;
    need_traffic(job)?;
    let cluster = &job.cluster;
    let fault = found(job, Mode::Misaligned, || text!("misaligned-transfer.passed"))?;
    let speed = overall_speed(fault);
    let [bandwidth, usual] =
        [speed.map(|speed| speed.bandwidth()), speed.map(|speed| speed.usual_bandwidth())];
    let title = text!(
        "misaligned-transfer.title",
        bandwidth = bandwidth.map(Value::Bandwidth),
        usual = usual.map(Value::Bandwidth)
    );
    let mut draft = draft(RULE.name, job, fault, title);
    let worst = &cluster.records[fault.hits[0].record];
    let mut sizes = cluster.traffic(worst).iter().map(|row| row.packet_bytes);
    if let Some(size) = sizes.find(|size| !size.is_multiple_of(cluster.interconnect.alignment)) {
        let evidence = Evidence::new(
            text!("misaligned-transfer.remainder", size = size),
            size % cluster.interconnect.alignment,
        );
        draft.evidence.insert(0, cited(job, worst.rank, TRAFFIC, evidence));
    }
    if let Some(aligned) = job.transfers.aligned {
        let evidence =
            Evidence::new(text!("misaligned-transfer.aligned"), Value::Bandwidth(aligned.bandwidth()));
        draft.evidence.push(cited(job, worst.rank, TRAFFIC, evidence));
    }
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "misaligned-transfer.pad", &[]));
    Ok(draft)
}
