//! The place where collectives are orchestrated does not suit their size.

use super::time;
use super::transfer_draft::{bandwidths, draft, found, need_link_detail};
use crate::analysis::audience::{Audience, Purpose};
use crate::analysis::communication::Record;
use crate::analysis::hardware::Generation;
use crate::model::{CollectiveKind, Orchestration};
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Orchestration.rule(), Family::Transfer, check);

fn check(job: &Job, claims: &Claims) -> RuleResult {
    need_link_detail(job)?;
    let cluster = &job.cluster;
    if let Some(fault) = job.transfers.fault(Mode::Orchestration) {
        let size = fault.speed().map(|speed| Value::Bytes(speed.packet_bytes() as u64));
        let title = text!("communication-mode.title-large", size = size, bandwidth = bandwidths(fault).0);
        return Ok(draft(job, fault, title));
    }
    if cluster.records.iter().all(|record| record.op.orchestration.is_none()) {
        return Err(NoFinding::MissingData(text!("communication-mode.unknown")));
    }
    // Where the host orchestrates, merging is the cure, and `small-packets` says so.
    let small = job.transfers.fault(Mode::SmallPackets).filter(|fault| {
        // A rank that was read from its summaries has no orchestration.
        let known = fault.hits.iter().filter_map(|hit| cluster.records[hit.record].op.orchestration);
        let on_device_cpu = known.clone().filter(|&place| place == Orchestration::DeviceCpu);
        fault.has_many(cluster) && 2 * on_device_cpu.count() > known.count()
    });
    let Some(fault) = small else {
        // Neither small operations nor the vector cores' transfers can pass without a known rate.
        if cluster.interconnect.least_rate(CollectiveKind::Other).is_none() {
            return Err(NoFinding::MissingData(text!("links.no-rate")));
        }
        let passed = text!("communication-mode.passed");
        let on_vector_cores = |record: &Record| record.op.orchestration == Some(Orchestration::VectorCores);
        if cluster.records.iter().any(on_vector_cores) {
            found(job, Mode::Orchestration, passed.clone())?;
        }
        return Err(NoFinding::Passed(passed));
    };
    let sends = fault.hits.iter().filter(|hit| cluster.records[hit.record].op.kind.is_point_to_point());
    if !has_quicker_mode(Audience::of(job)) || 2 * sends.count() > fault.hits.len() {
        return Err(NoFinding::NotApplicable(text!("communication-mode.no-other-mode")));
    }
    let mut draft = draft(job, fault, text!("communication-mode.title-small", cost = time(fault.cost)));
    (draft.confidence, draft.explanation) = (Confidence::Possible, vec![text!("communication-mode.small")]);
    // The same time as `small-packets` has claimed.
    draft.caused_by = Some(Mode::SmallPackets.rule()).filter(|rule| claims.finding(rule).is_some());
    draft.job_claim.communication = 0;
    draft.experiments = vec![Experiment::model("communication-mode.to-vector-cores", &[])];
    Ok(draft)
}

/// A 950 has an engine for collectives. An A2 or A3 has the vector cores, in inference only.
fn has_quicker_mode(audience: Audience) -> bool {
    match audience.generation {
        Some(Generation::Ascend950) => true,
        Some(Generation::A2 | Generation::A3) | None => audience.habits.purpose != Some(Purpose::Training),
        Some(_) => false,
    }
}
