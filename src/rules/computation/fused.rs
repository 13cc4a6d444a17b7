//! What would be left of a sequence's time once it is fused.

use super::roof::{narrow_time, streaming_time};
use crate::analysis::sequences::Remains;
use crate::model::{DataType, KernelId, OpKind, Rank, RowId, Tensor};
use crate::rules::prelude::*;

/// A backward kernel reads the gradient as well as the forward's input.
const BACKWARD_PASSES: f64 = 1.5;
/// Fused attention computes the scores again for its backward pass: five GEMMs in place of four.
const BACKWARD_GEMMS: f64 = 1.25;

/// The share of the time of both halves that fusing saves.
pub(super) fn saving(
    facts: &RankFacts,
    remains: Remains,
    forward: &[KernelId],
    backward: &[KernelId],
) -> f64 {
    let rank = &*facts.rank;
    let left = match remains {
        Remains::Share(share) => return 1.0 - share,
        Remains::Gemms => time(rank, gemms(rank, forward)),
        Remains::Attention => attention(facts, forward, 1.0) + attention(facts, backward, BACKWARD_GEMMS),
        Remains::Longest(count) => call_times(rank, forward).iter().rev().take(count).sum(),
        Remains::Passes(count) => {
            let one = pass_time(facts, forward).map(|time| time * f64::from(count));
            sweep(rank, forward, one) + sweep(rank, backward, one.map(|time| time * BACKWARD_PASSES))
        }
    };
    (1.0 - left / time(rank, forward.iter().chain(backward).copied()).max(1.0)).max(0.0)
}

fn time(rank: &Rank, kernels: impl Iterator<Item = KernelId>) -> f64 {
    total(kernels.map(|kernel| rank.kernels.duration[kernel.index()])) as f64
}

fn calls<'a>(rank: &'a Rank, kernels: &'a [KernelId]) -> impl Iterator<Item = &'a [KernelId]> {
    let call = |kernel: &KernelId| rank.kernels.operator_call[kernel.index()];
    kernels.chunk_by(move |one, next| call(one).is_some() && call(one) == call(next))
}

/// Shortest first.
fn call_times(rank: &Rank, kernels: &[KernelId]) -> Vec<f64> {
    let mut times: Vec<f64> = calls(rank, kernels).map(|call| time(rank, call.iter().copied())).collect();
    times.sort_by(f64::total_cmp);
    times
}

fn gemms<'a>(rank: &'a Rank, kernels: &'a [KernelId]) -> impl Iterator<Item = KernelId> {
    kernels.iter().copied().filter(|&kernel| rank.operator_of(kernel).kind == OpKind::MatMul)
}

/// No longer than the separate GEMMs, which also write and read the scores.
fn attention(facts: &RankFacts, kernels: &[KernelId], work: f64) -> f64 {
    let rank = &*facts.rank;
    let gemms: Vec<KernelId> = gemms(rank, kernels).collect();
    let cost = |call: &[KernelId]| facts.operators().row_of(rank.kernels.spec[call[0].index()])?.cost;
    let flops: Option<f64> = calls(rank, &gemms).map(|call| Some(cost(call)?.flops * work)).sum();
    let fused = flops.and_then(|flops| narrow_time(facts, OpKind::Attention, flops));
    fused.unwrap_or(f64::MAX).min(time(rank, gemms.into_iter()))
}

/// One read of the largest tensor, in the narrowest of its types.
fn pass_time(facts: &RankFacts, kernels: &[KernelId]) -> Option<f64> {
    let inputs = kernels.iter().flat_map(|&kernel| &facts.rank.operator_of(kernel).inputs);
    let values = inputs.filter(|tensor| tensor.dtype >= Some(DataType::Float8));
    let elements = values.clone().map(Tensor::elements).max().filter(|&elements| elements > 0)?;
    let bytes = values.filter(|tensor| tensor.elements() == elements).map(Tensor::bytes).min()?;
    streaming_time(facts, bytes as f64)
}

/// The fused kernel takes no less than the shortest call, and no more than the longest.
fn sweep(rank: &Rank, kernels: &[KernelId], modelled: Option<f64>) -> f64 {
    let times = call_times(rank, kernels);
    let Some((&shortest, &longest)) = times.first().zip(times.last()) else { return 0.0 };
    modelled.map_or(longest, |time| time.max(shortest).min(longest))
}
