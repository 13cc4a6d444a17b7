//! A transfer timed out and was sent again.

use super::fault::Mode;
use super::time;
use super::transfer_draft::{
    confidence, counter_check, draft, found, need_link_detail, op_count, ranks_hit, ranks_with,
};
use crate::finding::{Confidence, Experiment, ExperimentPath};
use crate::rules::job::Job;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Retry.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_link_detail(job)?;
    let cluster = &job.cluster;
    let checked = ranks_with(cluster, |op| op.retried);
    if checked.is_empty() && job.transfers.fault(Mode::Retry).is_none() {
        return Err(NoFinding::MissingData(text!("transfer.needs-flags")));
    }
    let fault = found(job, Mode::Retry, || text!("retry.passed", ranks = Value::Ranks(checked)))?;
    let (ranks, count) = (ranks_hit(cluster, fault), op_count(cluster, fault));
    let flagged = confidence(job, &fault.hits[0]) == Confidence::Measured;
    let key = if flagged { "retry.title" } else { "retry.title-stall" };
    let title = text!(key, count = count, ranks = Value::Ranks(ranks.clone()), cost = time(fault.cost));
    let mut draft = draft(RULE.name, job, fault, title);
    draft.explanation.push(text!(if flagged { "retry.flagged" } else { "retry.inferred" }));
    let device = counter_check(job, cluster.records[fault.hits[0].record].rank);
    draft.experiments.push(Experiment::new(ExperimentPath::Measure, "retry.counters", &device));
    draft.ranks = ranks;
    Ok(draft)
}
