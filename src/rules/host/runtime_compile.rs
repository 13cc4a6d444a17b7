//! `runtime-compile`: the device waits while kernels or graphs are compiled.

use super::{cause, change, measure};
use crate::analysis::idle::Cause;
use crate::analysis::rank_facts::RankFacts;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};

pub(crate) static RULE: Rule =
    Rule { name: "runtime-compile", family: Family::Host, needs: &[], check: Scope::Rank(check) };

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Compile, facts, claims)?;
    draft.experiments =
        vec![change(&format!("runtime-compile.{}", facts.vendor())), measure("runtime-compile.later")];
    Ok(draft)
}
