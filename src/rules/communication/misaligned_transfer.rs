//! Transfers whose size is no multiple of 512 bytes are slow. A suspicion only: addresses are not recorded.

use super::transfer::{TRAFFIC, draft, found, need_ascend, need_traffic, overall_speed};
use super::{cited, floored};
use crate::analysis::communication::faults::Mode;
use crate::analysis::communication::speed::ALIGNMENT;
use crate::analysis::job::JobFacts;
use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "misaligned-transfer", family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &JobFacts, _: &Claims) -> RuleResult {
    need_ascend(job)?;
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
    let worst = &cluster.shares[fault.hits[0].share];
    let mut sizes = cluster.traffic(worst).iter().map(|row| row.packet_bytes);
    if let Some(size) = sizes.find(|size| !size.is_multiple_of(ALIGNMENT)) {
        let evidence = Evidence::new(text!("misaligned-transfer.remainder", size = size), size % ALIGNMENT);
        draft.evidence.insert(0, cited(job, worst.rank, TRAFFIC, evidence));
    }
    if let Some(aligned) = cluster.transfers.aligned {
        let evidence =
            Evidence::new(text!("misaligned-transfer.aligned"), Value::Bandwidth(aligned.bandwidth()));
        draft.evidence.push(cited(job, worst.rank, TRAFFIC, evidence));
    }
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "misaligned-transfer.pad", &[]));
    floored(job, draft)
}
