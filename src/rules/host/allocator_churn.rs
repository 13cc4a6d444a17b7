//! `allocator-churn`: the device waits while the driver allocates and frees memory.

use super::{cause, change};
use crate::analysis::idle::Cause;
use crate::analysis::rank_facts::RankFacts;
use crate::rules::wording::change_for_hardware;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};

pub(crate) static RULE: Rule =
    Rule { name: "allocator-churn", family: Family::Host, needs: &[], check: Scope::Rank(check) };

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Allocation, facts, claims)?;
    draft.experiments.extend(change_for_hardware(RULE.name, facts.hardware()));
    draft.experiments.push(change("allocator-churn.cache"));
    Ok(draft)
}
