//! A rank's network traffic takes a detour through another card's port.

use super::fault::Mode;
use super::time;
use super::transfer_draft::{counter_check, draft, found, need_link_detail, op_count, ranks_hit, ranks_with};
use crate::finding::{Experiment, ExperimentPath};
use crate::rules::job::Job;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Relay.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_link_detail(job)?;
    let cluster = &job.cluster;
    let checked = ranks_with(cluster, |op| op.relayed);
    if checked.is_empty() {
        return Err(NoFinding::MissingData(text!("transfer.needs-flags")));
    }
    let fault = found(job, Mode::Relay, || text!("relay.passed", ranks = Value::Ranks(checked)))?;
    let (ranks, count) = (ranks_hit(cluster, fault), op_count(cluster, fault));
    let title =
        text!("relay.title", count = count, ranks = Value::Ranks(ranks.clone()), cost = time(fault.cost));
    let mut draft = draft(RULE.name, job, fault, title);
    let device = counter_check(job, cluster.records[fault.hits[0].record].rank);
    draft.experiments.push(Experiment::new(ExperimentPath::Measure, "relay.counters", &device));
    draft.ranks = ranks;
    Ok(draft)
}
