//! Many large transfers run far below their links' bandwidth, and nothing more specific explains it.

use super::transfer_draft::{bandwidths, draft, found, link_name, need_traffic};
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Congestion.rule(), Family::Transfer, check);

/// Fewer slow operations are no pattern.
const FEWEST_OPS: usize = 3;

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_traffic(job)?;
    let fault = found(job, Mode::Congestion, text!("congestion.passed"))?;
    let count = fault.op_count();
    let Some(speed) = fault.speed().filter(|_| count >= FEWEST_OPS) else {
        return Err(NoFinding::Passed(text!("congestion.isolated", count = count)));
    };
    let (link, (bandwidth, usual)) = (link_name(speed.link), bandwidths(fault));
    let title = text!("congestion.title", count = count, link = link, bandwidth = bandwidth, usual = usual);
    let mut draft = draft(job, fault, title);
    let pattern = if job.transfers.is_bursty { "congestion.bursty" } else { "congestion.steady" };
    draft.explanation.push(text!(pattern));
    Ok(draft)
}
