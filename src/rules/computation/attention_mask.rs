//! The half of `attention-backend` that looks for a mask tensor in place of a causal flag.

use super::attention_backend::RULE;
use super::cases::{Case, Cases};
use super::passed;
use crate::analysis::passes::calls_of;
use crate::model::{AttentionProblem, Idiom, KernelId, Mask, OpKind, Problem};
use crate::rules::baselines::{Band, efficiency_evidence, is_substantial};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

/// The part of the scores that a causal kernel computes.
const CAUSAL: f64 = 0.5;
/// Under this length a kernel has too few tiles to skip any.
const SHORTEST: u64 = 256;
/// A mask for each sample may hide padding, which a flag cannot.
const PER_SAMPLE_EXPECTED: f64 = 0.8;

pub(super) fn masked(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let attention = || Case::open(facts, claims).filter(|case| case.row.kind == OpKind::Attention);
    if let Some(Err(missing)) = attention().next().map(|_| Need::Shapes.check(facts)) {
        return converts_a_mask(facts, claims).map_err(|_| missing);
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
    let mut draft = draft(facts, &cases, title, confidence);
    draft.explanation.extend((!is_shared).then(|| text!("attention-backend.mask.per-sample")));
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

/// Without shapes: the call converts a boolean mask before its attention kernel.
fn converts_a_mask(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &*facts.rank;
    let is = |kind| move |kernel: &KernelId| rank.operator_of(*kernel).kind == kind;
    let calls =
        calls_of(facts, Idiom::AttentionCall).into_iter().filter(|call| call.iter().any(is(OpKind::Mask)));
    let kernels = calls.flat_map(|call| [facts.backward().half_of(rank, &call), call].concat());
    let shares = kernels.filter(is(OpKind::Attention)).map(|kernel| (kernel, 1.0 - CAUSAL));
    let cases = Cases::new(&RULE, facts, Case::of_shares(facts, claims, shares))?;
    Ok(draft(
        facts,
        &cases,
        text!("attention-backend.mask.title-unsized", share = cases.share()),
        Confidence::Possible,
    ))
}

fn draft(facts: &RankFacts, cases: &Cases, title: Text, confidence: Confidence) -> Draft {
    let mut draft =
        cases.draft(title, confidence, "efficiency", |case| case.row.efficiency().map(Value::Ratio));
    draft.explanation.push(text!("attention-backend.mask.explanation"));
    draft.evidence.extend(efficiency_evidence(facts, cases.worst().row));
    let how = for_hardware("attention-backend.mask.how", facts.hardware());
    draft
        .experiments
        .push(Experiment::model("attention-backend.mask", &[("how", how.into())]).at(cases.frame()));
    draft
}
