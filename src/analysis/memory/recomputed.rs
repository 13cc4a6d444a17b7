//! How much more memory a job would need without activation checkpointing.

use std::collections::BTreeMap;

use crate::model::{CallKind, KernelId, Pass, Rank, RowId, Span};

/// Up to this many other kernels can lie inside one layer's recomputation.
const INTERLEAVED: usize = 4;

/// What the layers of one backward pass keep from running `kernels` again. `None` where that cannot be told.
pub(crate) fn recomputed_bytes(rank: &Rank, kernels: &[KernelId]) -> Option<u64> {
    let memory = &rank.memory;
    let passes: Vec<_> = memory.runs().into_iter().filter(|run| run.pass == Pass::Backward).collect();
    let mut kernels = kernels.to_vec();
    kernels.sort_unstable();
    let operator = |kernel: &KernelId| {
        let mut calls = rank.host.ancestry(rank.kernels.launch[kernel.index()]?);
        calls.find(|(_, call)| call.kind == CallKind::Operator).map(|(_, call)| call.span())
    };
    let mut kept: BTreeMap<usize, u64> = BTreeMap::new();
    for layer in kernels.chunk_by(|one, next| next.index() - one.index() <= INTERLEAVED + 1) {
        let Some(span) = layer.iter().filter_map(operator).reduce(Span::hull) else { continue };
        let rise = memory.at(span.end).allocated.saturating_sub(memory.at(span.start).allocated);
        let sum = kept.entry(passes.partition_point(|pass| pass.first <= span.end)).or_default();
        *sum = sum.saturating_add(rise);
    }
    // A pipeline's first stage holds one micro-batch for each stage.
    let in_flight = rank.setup.parallelism.pipeline.unwrap_or(1).max(1);
    kept.into_values()
        .max()
        .filter(|&bytes| bytes > 0 && !passes.is_empty())
        .map(|bytes| bytes.saturating_mul(in_flight.into()))
}
