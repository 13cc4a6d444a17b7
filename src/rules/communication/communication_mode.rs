//! The place where collectives are orchestrated does not suit their size.

use super::transfer::{draft, need_ascend, overall_speed};
use super::{floored, time};
use crate::analysis::communication::faults::Mode;
use crate::analysis::job::JobFacts;
use crate::finding::{Confidence, Experiment, ExperimentPath};
use crate::model::Orchestration;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "communication-mode", family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &JobFacts, _: &Claims) -> RuleResult {
    need_ascend(job)?;
    let cluster = &job.cluster;
    if let Some(fault) = cluster.transfers.fault(Mode::Orchestration) {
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
        return floored(job, draft);
    }
    if cluster.shares.iter().all(|share| share.op.orchestration.is_none()) {
        return Err(NoFinding::MissingData(text!("communication-mode.unknown")));
    }
    // Where the host orchestrates, merging is the cure, and `small-packets` says so.
    let on_device_cpu =
        |share: usize| cluster.shares[share].op.orchestration == Some(Orchestration::DeviceCpu);
    let small = cluster.transfers.fault(Mode::SmallPackets).filter(|fault| {
        cluster.has_many_small(fault)
            && 2 * fault.hits.iter().filter(|hit| on_device_cpu(hit.share)).count() > fault.hits.len()
    });
    let fault = small.ok_or_else(|| NoFinding::Passed(text!("communication-mode.passed")))?;
    let mut draft =
        draft(RULE.name, job, fault, text!("communication-mode.title-small", cost = time(fault.cost)));
    (draft.confidence, draft.explanation) = (Confidence::Possible, vec![text!("communication-mode.small")]);
    // The same time as `small-packets` has claimed.
    draft.claim.communication.clear();
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "communication-mode.to-vector-cores", &[]));
    floored(job, draft)
}
