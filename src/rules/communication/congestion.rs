//! Many large transfers run far below their links' bandwidth, and nothing more specific explains it.

use super::fault::Mode;
use super::transfer_draft::{counter_check, draft, found, link_name, need_traffic, op_count, overall_speed};
use crate::finding::{Experiment, ExperimentPath};
use crate::rules::job::Job;
use crate::rules::{Claims, Family, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule =
    Rule { name: Mode::Congestion.rule(), family: Family::Transfer, needs: &[], check: Scope::Job(check) };

/// Fewer slow operations are no pattern.
const FEWEST_OPS: usize = 3;

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_traffic(job)?;
    let cluster = &job.cluster;
    let fault = found(job, Mode::Congestion, || text!("congestion.passed"))?;
    let count = op_count(cluster, fault);
    let Some(speed) = overall_speed(fault).filter(|_| count >= FEWEST_OPS) else {
        return Err(NoFinding::Passed(text!("congestion.isolated", count = count)));
    };
    let [bandwidth, usual] = [speed.bandwidth(), speed.usual_bandwidth()].map(Value::Bandwidth);
    let title = text!(
        "congestion.title",
        count = count,
        link = link_name(speed.link),
        bandwidth = bandwidth,
        usual = usual
    );
    let mut draft = draft(RULE.name, job, fault, title);
    draft.explanation.push(text!(if job.transfers.is_bursty {
        "congestion.bursty"
    } else {
        "congestion.steady"
    }));
    draft.experiments.push(Experiment::new(
        ExperimentPath::Measure,
        "congestion.counters",
        &counter_check(job, fault.worst_hit),
    ));
    Ok(draft)
}
