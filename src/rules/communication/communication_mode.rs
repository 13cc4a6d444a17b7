//! The place where collectives are orchestrated does not suit their size.

use super::fault::Mode;
use super::time;
use super::transfer_draft::{draft, need_link_detail, overall_speed};
use crate::finding::{Confidence, Experiment, ExperimentPath};
use crate::model::Orchestration;
use crate::rules::job::Job;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Orchestration.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, claims: &Claims) -> RuleResult {
    need_link_detail(job)?;
    let cluster = &job.cluster;
    if let Some(fault) = job.transfers.fault(Mode::Orchestration) {
        let speed = overall_speed(fault);
        let size = speed.map(|speed| Value::Bytes(speed.packet_bytes() as u64));
        let bandwidth = speed.map(|speed| Value::Bandwidth(speed.bandwidth()));
        let mut draft = draft(
            RULE.name,
            job,
            fault,
            text!("communication-mode.title-large", size = size, bandwidth = bandwidth),
        );
        draft.experiments.push(Experiment::new(ExperimentPath::Model, "communication-mode.to-engines", &[]));
        return Ok(draft);
    }
    if cluster.records.iter().all(|record| record.op.orchestration.is_none()) {
        return Err(NoFinding::MissingData(text!("communication-mode.unknown")));
    }
    // Where the host orchestrates, merging is the cure, and `small-packets` says so.
    let on_device_cpu =
        |record: usize| cluster.records[record].op.orchestration == Some(Orchestration::DeviceCpu);
    let small = job.transfers.fault(Mode::SmallPackets).filter(|fault| {
        fault.has_many(cluster)
            && 2 * fault.hits.iter().filter(|hit| on_device_cpu(hit.record)).count() > fault.hits.len()
    });
    let fault = small.ok_or_else(|| NoFinding::Passed(text!("communication-mode.passed")))?;
    let mut draft =
        draft(RULE.name, job, fault, text!("communication-mode.title-small", cost = time(fault.cost)));
    (draft.confidence, draft.explanation) = (Confidence::Possible, vec![text!("communication-mode.small")]);
    // The same time as `small-packets` has claimed.
    draft.caused_by = Some(Mode::SmallPackets.rule()).filter(|rule| claims.finding(rule).is_some());
    draft.claim.communication.clear();
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "communication-mode.to-vector-cores", &[]));
    Ok(draft)
}
