//! A KV cache that is copied whole to add each token.

use std::collections::BTreeMap;

use super::cases::{Case, Cases};
use crate::model::{KernelId, OpKind, OperatorId, Rank, RowId};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("kv-cache-copy", Family::Computation, check).needing(&[Need::Timeline]);

/// A cache is at least this many times as long as what is added to it.
const LONGER: u64 = 8;
/// How many kernels later its attention can come, after repeating heads and building a mask.
const REACH: usize = 16;
/// Nanoseconds. Writing the new token still takes a kernel.
const WRITE: f64 = 2500.0;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &*facts.rank;
    if rank.trains() {
        return Err(NoFinding::NotApplicable(text!("kv-cache-copy.training")));
    }
    let mut known: BTreeMap<OperatorId, Option<Growth>> = BTreeMap::new();
    let joins = facts.kernels_of(|spec| rank.operators[spec.operator].kind == OpKind::Concat);
    let copies = joins.filter_map(|(id, kernel)| {
        let attends =
            |&next: &KernelId| matches!(rank.operator_of(next).kind, OpKind::Attention | OpKind::Softmax);
        let attention = rank.kernels_after(id, REACH).find(attends)?;
        let operator = rank.specs[kernel.spec].operator;
        let kept = match *known.entry(operator).or_insert_with(|| growth(rank, operator)) {
            Some(Growth { from, by }) => by as f64 / (from as f64 + by as f64),
            None => (rank.operators[operator].inputs.is_empty() && looks_like_a_cache(rank, id, attention))
                .then_some(0.0)?,
        };
        Some((id, 1.0 - kept.max(WRITE / kernel.duration.max(1) as f64)))
    });
    let cases = Cases::new(&RULE, facts, Case::of_shares(facts, claims, copies))?;
    let length = |case: &Case| growth(rank, case.row.id).map(|growth| growth.from);
    let title = text!("kv-cache-copy.title", name = cases.worst_name(), share = cases.share());
    let confidence = Confidence::likely_if(length(cases.worst()).is_some());
    let mut draft = cases.draft(title, confidence, "computation.cached", length);
    draft.explanation.push(text!("kv-cache-copy.explanation"));
    draft.experiments.push(cases.change_model(None));
    Ok(draft)
}

/// Lengths along the one dimension in which a long tensor and the short one after it differ.
#[derive(Clone, Copy)]
struct Growth {
    from: u64,
    by: u64,
}

fn growth(rank: &Rank, operator: OperatorId) -> Option<Growth> {
    let shapes = rank.operators[operator].inputs.iter().flat_map(|input| input.shapes());
    let mut tensors = shapes.filter(|shape| shape.len() > 2);
    let (old, new) = tensors.next().zip(tensors.next()).filter(|(old, new)| old.len() == new.len())?;
    let (&from, &by) = old.iter().zip(new).find(|(old, new)| old != new)?;
    (tensors.next().is_none() && from >= by.saturating_mul(LONGER)).then_some(Growth { from, by })
}

/// Without shapes: keys and values are joined one after the other, and each copy moves as many bytes as
/// the attention reads of both.
fn looks_like_a_cache(rank: &Rank, kernel: KernelId, attention: KernelId) -> bool {
    let (at, time) = (kernel.index(), &rank.kernels.duration);
    let is_twin = |other: usize| rank.kernels.spec.get(other) == rank.kernels.spec.get(at);
    (is_twin(at + 1) || at.checked_sub(1).is_some_and(is_twin)) && time[at] >= time[attention.index()] / 2
}
