//! A rank's network traffic takes a detour through another card's port.

use super::transfer_draft::{flagged, flagged_draft};
use crate::rules::job::fault::Mode;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::Relay.rule(), Family::Transfer, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    Ok(flagged_draft(job, flagged(job, Mode::Relay, |op| op.relayed)?, "relay.title"))
}
