//! A stream's kernels as operator calls.

use crate::model::{KernelId, Nanos, OpKind, Operator, Rank, RowId, StrId, total};

/// One operator call on a stream.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub kernels: &'a [KernelId],
    pub operator: &'a Operator,
    pub kind: OpKind,
    pub op_type: StrId,
    pub duration: Nanos,
}

pub(super) fn calls<'a>(rank: &'a Rank, mut kernels: &'a [KernelId]) -> Vec<Call<'a>> {
    let mut calls = Vec::with_capacity(kernels.len());
    while !kernels.is_empty() {
        add_call(rank, &mut kernels, &mut calls);
    }
    calls
}

/// Takes the first call's kernels.
fn add_call<'a>(rank: &'a Rank, kernels: &mut &'a [KernelId], calls: &mut Vec<Call<'a>>) {
    let (table, first) = (&rank.kernels, kernels[0].index());
    let (host_call, mut longest, mut duration, mut count) =
        (table.operator_call[first], first, table.duration[first], 1);
    while host_call.is_some()
        && let Some(next) = kernels
            .get(count)
            .map(|kernel| kernel.index())
            .filter(|&next| table.operator_call[next] == host_call)
    {
        longest = if table.duration[next] > table.duration[longest] { next } else { longest };
        (duration, count) = (duration.saturating_add(table.duration[next]), count + 1);
    }
    let (own, rest) = kernels.split_at(count);
    *kernels = rest;
    let spec = &rank.specs[table.spec[longest]];
    let operator = &rank.operators[spec.operator];
    calls.push(Call { kernels: own, operator, kind: operator.kind, op_type: spec.op_type, duration });
}

pub(super) fn time_of(calls: &[Call]) -> Nanos {
    total(calls.iter().map(|call| call.duration))
}
