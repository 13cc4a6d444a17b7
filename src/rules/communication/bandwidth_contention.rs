//! Transfers slow down while kernels that read much memory run beside them.

use super::fault::Mode;
use super::transfer_draft::{draft, found, need_traffic, overall_speed};
use super::{cited, missing};
use crate::analysis::statistics::median;
use crate::finding::{Evidence, Experiment, ExperimentPath};
use crate::model::Part;
use crate::rules::job::Job;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Contention.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_traffic(job)?;
    let cluster = &job.cluster;
    if cluster.records.iter().all(|record| record.op.overlap.is_none()) {
        return Err(missing(job, "timeline"));
    }
    let fault = found(job, Mode::Contention, || text!("bandwidth-contention.passed"))?;
    let speed = overall_speed(fault);
    let alone = job.transfers.undisturbed.map(|alone| Value::Bandwidth(alone.bandwidth()));
    let usual = alone.clone().or(speed.map(|speed| Value::Bandwidth(speed.usual_bandwidth())));
    let bandwidth = speed.map(|speed| Value::Bandwidth(speed.bandwidth()));
    let mut draft = draft(
        RULE.name,
        job,
        fault,
        text!("bandwidth-contention.title", bandwidth = bandwidth, usual = usual),
    );
    let overlaps =
        fault.hits.iter().filter_map(|hit| Some(cluster.records[hit.record].op.overlap?.beside_heavy));
    let beside = Evidence::new(text!("bandwidth-contention.beside"), median(overlaps).map(Value::Ratio));
    draft.evidence.push(cited(job, fault.worst_hit, &[Part::Kernels], beside));
    match alone {
        Some(alone) => draft.evidence.push(cited(
            job,
            fault.worst_hit,
            super::transfer_draft::TRAFFIC,
            Evidence::new(text!("bandwidth-contention.alone"), alone),
        )),
        None => draft.explanation.push(text!("bandwidth-contention.no-baseline")),
    }
    draft.experiments.push(Experiment::new(ExperimentPath::Model, "bandwidth-contention.separate", &[]));
    Ok(draft)
}
