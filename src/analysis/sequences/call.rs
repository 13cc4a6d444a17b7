//! A stream's kernels as operator calls.

use std::cmp::Reverse;

use crate::model::{Idiom, KernelId, Nanos, OpKind, Operator, Rank, RowId, StrId, total};

/// One operator call on a stream.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub kernels: &'a [KernelId],
    pub operator: &'a Operator,
    pub kind: OpKind,
    pub op_type: StrId,
    pub idiom: Option<Idiom>,
    pub duration: Nanos,
}

/// A call of several kernels is named after the longest.
pub(super) fn calls<'a>(rank: &'a Rank, kernels: &'a [KernelId]) -> Vec<Call<'a>> {
    let host_call = |kernel: &KernelId| rank.kernels.operator_call[kernel.index()];
    let duration = |kernel: &KernelId| rank.kernels.duration[kernel.index()];
    let call = |kernels: &'a [KernelId]| {
        let spec = rank.spec_of(*kernels.iter().min_by_key(|kernel| Reverse(duration(kernel)))?);
        let (operator, duration) = (&rank.operators[spec.operator], total(kernels.iter().map(duration)));
        let idiom = rank.idioms.get(&spec.name).copied();
        Some(Call { kernels, operator, kind: operator.kind, op_type: spec.op_type, idiom, duration })
    };
    let same_call =
        |one: &KernelId, next: &KernelId| host_call(one).is_some() && host_call(one) == host_call(next);
    let mut calls = Vec::with_capacity(kernels.len());
    calls.extend(kernels.chunk_by(same_call).filter_map(call));
    calls
}

pub(super) fn time_of(calls: &[Call]) -> Nanos {
    total(calls.iter().map(|call| call.duration))
}
