//! `data-loading`: the device waits for the next batch.

use super::{cause, change, measure};
use crate::analysis::idle::Cause;
use crate::analysis::rank_facts::RankFacts;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};

pub(crate) static RULE: Rule =
    Rule { name: "data-loading", family: Family::Host, needs: &[], check: Scope::Rank(check) };

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::DataLoader, facts, claims)?;
    draft.experiments = vec![change("data-loading.workers"), measure("data-loading.cached")];
    Ok(draft)
}
