//! `allocator-churn`: the device waits while the driver allocates and frees memory.

use super::cause;
use crate::analysis::idle::Cause;
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule = Rule::per_rank("allocator-churn", Family::Host, check);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Allocation, facts, claims)?;
    draft.experiments.extend(change_for_hardware(RULE.name, facts.hardware()));
    draft.experiments.push(Experiment::model("allocator-churn.cache", &[]));
    Ok(draft)
}
