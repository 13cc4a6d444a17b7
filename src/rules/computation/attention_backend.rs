//! A fused attention call that takes a slow path: plain operators, or a mask tensor in place of a flag.

use super::attention_mask::masked;
use super::cases::{Case, Cases, frame_of};
use super::fused::saving;
use super::fusions::fusable;
use crate::analysis::passes::calls_of;
use crate::analysis::sequences::{Fusion, Remains};
use crate::model::{DataType, Idiom, KernelId, OpKind, Rank};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("attention-backend", Family::Computation, check).needing(&[Need::Operators]);

/// One kernel replaces about ten.
const FEWER_LAUNCHES: f32 = 0.9;
/// Fused kernels take heads of a multiple of this size.
const HEAD_MULTIPLE: u64 = 8;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    match (fallback(facts, claims), masked(facts, claims)) {
        (Ok(one), Ok(other)) => Ok(if one.impact >= other.impact { one } else { other }),
        (one, other) => one.or(other),
    }
}

fn fallback(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &*facts.rank;
    let calls = calls_of(facts, Idiom::AttentionFallback);
    let mut shares: Vec<(KernelId, f64)> = Vec::new();
    for forward in &calls {
        let backward = facts.backward().half_of(rank, forward);
        let share = saving(facts, Remains::Attention, forward, &backward);
        shares.extend(forward.iter().chain(&backward).map(|&kernel| (kernel, share)));
    }
    // Without host calls, a kernel of the fallback's own softmax gives it away.
    if calls.is_empty() && rank.shows(Idiom::FallbackSoftmax) {
        let written_out = fusable(facts, claims, |fusion| fusion == Fusion::Attention);
        shares.extend(
            written_out.iter().flat_map(|sum| &sum.shares).map(|&(kernel, share)| (kernel, share.into())),
        );
    }
    shares.sort_by_key(|&(kernel, _)| kernel);
    shares.dedup_by_key(|&mut (kernel, _)| kernel);
    let cases = Cases::new(&RULE, facts, Case::of_shares(facts, claims, shares))?;
    let title = text!("attention-backend.math.title", share = cases.share());
    let confidence = if calls.is_empty() { Confidence::Likely } else { Confidence::Measured };
    let pass = |case: &Case| Value::word(case.row.kind.name());
    let mut draft = cases.draft(title, confidence, "computation.work", pass);
    draft.change.edits.push(cases.launches(FEWER_LAUNCHES));
    draft.explanation.push(text!("attention-backend.math.explanation"));
    let first = calls.first().map_or(&[][..], Vec::as_slice);
    let how = reason(rank, first).or(for_hardware("attention-backend.math.how", facts.hardware()));
    let change = Experiment::model("attention-backend.math", &[("how", how.into())]);
    draft.experiments.push(change.at(frame_of(facts, first.first().copied())));
    Ok(draft)
}

/// What the query shows. The fallback scales it first of all.
fn reason(rank: &Rank, call: &[KernelId]) -> Option<Text> {
    let scaling =
        call.iter().map(|&kernel| rank.operator_of(kernel)).find(|op| op.kind == OpKind::Multiply)?;
    let query = scaling.inputs.first()?;
    match query.dims[..] {
        [] => None,
        _ if query.dtype == Some(DataType::Float64) => Some(text!("attention-backend.math.double")),
        [_, _, _, size] => {
            (size % HEAD_MULTIPLE != 0).then(|| text!("attention-backend.math.head", size = size))
        }
        ref dims => Some(text!("attention-backend.math.dimensions", count = dims.len())),
    }
}
