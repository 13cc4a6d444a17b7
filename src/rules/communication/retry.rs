//! A transfer timed out and was sent again.

use super::transfer::{
    confidence, counter_check, draft, found, need_ascend, op_count, ranks_hit, ranks_with,
};
use super::{floored, time};
use crate::analysis::communication::faults::Mode;
use crate::analysis::job::JobFacts;
use crate::finding::{Confidence, Experiment, ExperimentPath};
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: "retry", family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &JobFacts, _: &Claims) -> RuleResult {
    need_ascend(job)?;
    let cluster = &job.cluster;
    let checked = ranks_with(cluster, |op| op.retried);
    if checked.is_empty() && cluster.transfers.fault(Mode::Retry).is_none() {
        return Err(NoFinding::MissingData(text!("transfer.needs-flags")));
    }
    let fault = found(job, Mode::Retry, || text!("retry.passed", ranks = Value::Ranks(checked)))?;
    let (ranks, count) = (ranks_hit(cluster, fault), op_count(cluster, fault));
    let flagged = confidence(cluster, &fault.hits[0]) == Confidence::Measured;
    let key = if flagged { "retry.title" } else { "retry.title-stall" };
    let title = text!(key, count = count, ranks = Value::Ranks(ranks.clone()), cost = time(fault.cost));
    let mut draft = draft(RULE.name, job, fault, title);
    draft.explanation.push(text!(if flagged { "retry.flagged" } else { "retry.inferred" }));
    let device = counter_check(job, cluster.shares[fault.hits[0].share].rank);
    draft.experiments.push(Experiment::new(ExperimentPath::Measure, "retry.counters", &device));
    draft.ranks = ranks;
    floored(job, draft)
}
