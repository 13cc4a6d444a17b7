//! `runtime-compile`: the device waits while kernels or graphs are compiled.

use super::{cause, measure};
use crate::analysis::idle::Cause;
use crate::analysis::rank_facts::RankFacts;
use crate::rules::wording::change_for_hardware;
use crate::rules::{Claims, Family, Rule, RuleResult, Scope};

pub(crate) static RULE: Rule =
    Rule { name: "runtime-compile", family: Family::Host, needs: &[], check: Scope::Rank(check) };

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Compile, facts, claims)?;
    draft.experiments.extend(change_for_hardware(RULE.name, facts.hardware()));
    draft.experiments.push(measure("runtime-compile.later"));
    Ok(draft)
}
