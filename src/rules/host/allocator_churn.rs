//! `allocator-churn`: the device waits while the driver allocates and frees memory.

use super::callers::frame_of;
use super::cause;
use crate::analysis::idle::Cause;
use crate::analysis::loops::outermost_operator;
use crate::model::{CallId, CallKind, Idiom, RowId};
use crate::rules::prelude::*;
use crate::rules::wording::change_for_hardware;

pub(crate) static RULE: Rule = Rule::per_rank("allocator-churn", Family::Host, check);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let mut draft = cause::draft(RULE.name, Cause::Allocation, facts, claims)?;
    let rank = &*facts.rank;
    // The allocator gives memory back only inside an operator that asks for more, unless it is told to.
    let calls = facts.idle_causes().blame(Cause::Allocation).calls.iter().map(|&(call, _)| call);
    let frees: Vec<CallId> = calls.filter(|call| rank.host.kind[call.index()] == CallKind::Free).collect();
    let has_operators = rank.host.kind.contains(&CallKind::Operator);
    let is_told = |call: &&CallId| {
        rank.host.ancestry(**call).any(|(_, outer)| rank.is(outer.name, Idiom::EmptyingCache))
            || has_operators && outermost_operator(rank, **call).is_none()
    };
    let told: Vec<&CallId> = frees.iter().filter(is_told).collect();
    if let Some(&&call) = told.first().filter(|_| 2 * told.len() > frees.len()) {
        draft.experiments.push(Experiment::model("allocator-churn.emptied", &[]).at(frame_of(rank, call)));
    } else {
        draft.experiments.extend(change_for_hardware(RULE.name, facts.hardware()));
        draft.experiments.push(Experiment::model("allocator-churn.cache", &[]));
    }
    Ok(draft)
}
