//! A transfer timed out and was sent again.

use super::transfer_draft::{confidence, flagged, flagged_draft};
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Retry.rule(), Family::Transfer, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    let fault = flagged(job, Mode::Retry, |op| op.retried)?;
    let has_flag = confidence(job, &fault.hits[0]) == Confidence::Measured;
    let mut draft = flagged_draft(job, fault, if has_flag { "retry.title" } else { "retry.title-stall" });
    draft.explanation.push(text!(if has_flag { "retry.flagged" } else { "retry.inferred" }));
    Ok(draft)
}
