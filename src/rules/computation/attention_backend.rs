//! A fused attention call that takes a slow path: plain operators, or a mask tensor in place of a flag.

use super::cases::{Case, Cases, frame_of};
use super::fused::saving;
use super::fusions::fusable;
use super::passed;
use crate::analysis::passes::calls_of;
use crate::analysis::sequences::{Fusion, Remains};
use crate::model::{AttentionProblem, DataType, Idiom, KernelId, Mask, OpKind, Problem, Rank};
use crate::rules::baselines::{Band, efficiency_evidence, is_substantial};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("attention-backend", Family::Computation, check).needing(&[Need::Operators]);

/// The part of the scores that a causal kernel computes.
const CAUSAL: f64 = 0.5;
/// Under this length a kernel has too few tiles to skip any.
const SHORTEST: u64 = 256;
/// A mask for each sample may hide padding, which a flag cannot.
const PER_SAMPLE_EXPECTED: f64 = 0.8;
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

fn masked(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let attention = || Case::open(facts, claims).filter(|case| case.row.kind == OpKind::Attention);
    if attention().next().is_some() {
        Need::Shapes.check(facts)?;
    }
    let full = attention().filter(|case| is_substantial(facts, case.row)).filter_map(|case| {
        let (mask, band) = (mask(&case)?, Band::of(facts, case.row));
        let achieved = case.row.efficiency().unwrap_or(band.good);
        let left = CAUSAL * (achieved / band.floor.midpoint(band.good)).clamp(CAUSAL, 1.0);
        let expected = if mask == Mask::Shared { 1.0 } else { PER_SAMPLE_EXPECTED };
        // The rate counts every score, so above a good kernel's the masked tiles are skipped already.
        let skips = case.row.efficiency().is_some_and(|efficiency| efficiency > band.good.max(CAUSAL));
        (!skips).then(|| case.saving(1.0 - left).expecting(expected))
    });
    let cases = Cases::new(&RULE, facts, full)?;
    let worst = cases.worst();
    let sizes = problem(worst).ok_or_else(|| passed(RULE.name))?;
    let is_shared = sizes.mask == Some(Mask::Shared);
    let title = text!("attention-backend.mask.title", length = sizes.key_length, share = cases.share());
    let confidence = Confidence::likely_if(is_shared && sizes.causal == Some(false));
    let mut draft =
        cases.draft(title, confidence, "efficiency", |case| case.row.efficiency().map(Value::Ratio));
    draft.explanation.push(text!("attention-backend.mask.explanation"));
    draft.explanation.extend((!is_shared).then(|| text!("attention-backend.mask.per-sample")));
    draft.evidence.extend(efficiency_evidence(facts, worst.row));
    let how = for_hardware("attention-backend.mask.how", facts.hardware());
    draft
        .experiments
        .push(Experiment::model("attention-backend.mask", &[("how", how.into())]).at(cases.frame()));
    Ok(draft)
}

fn problem<'a>(case: &Case<'a>) -> Option<&'a AttentionProblem> {
    match &case.operator.workload.as_ref()?.problem {
        Problem::Attention(sizes) => Some(sizes),
        _ => None,
    }
}

/// A mask that a causal flag could replace.
fn mask(case: &Case) -> Option<Mask> {
    let sizes = problem(case)?;
    let is_square = sizes.query_length == sizes.key_length && sizes.key_length >= SHORTEST;
    sizes.mask.filter(|_| is_square && sizes.causal != Some(true))
}
