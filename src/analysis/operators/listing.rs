//! Splits operators by type, so that a type's entries add up to it.
//!
//! On a GPU a type is the operator that launched a kernel. One call can hold several, as when a convolution
//! adds its bias. Rules judge the whole call.

use std::cmp::Reverse;

use super::calls::CallTimes;
use super::row::OperatorFacts;
use crate::model::{Capability, KernelId, Rank, RowId, StrId};

/// One operator's kernels of one type.
#[derive(Debug)]
pub(crate) struct Listed {
    /// The operator's place among the rows.
    pub row: usize,
    pub op_type: StrId,
    pub times: CallTimes,
    /// The kernels, where they are not all of the operator's.
    pub kernels: Option<Vec<KernelId>>,
    /// It is the operator's longest entry, which carries the cost of the whole call.
    pub is_main: bool,
    /// Its calls are those of the main entry.
    pub shares_calls: bool,
}

pub(super) fn list(rank: &Rank, rows: &[OperatorFacts]) -> Vec<Listed> {
    let mut listing: Vec<Listed> =
        rows.iter().enumerate().flat_map(|(at, row)| split(rank, at, row)).collect();
    listing.sort_by_key(|listed| Reverse(listed.times.total));
    listing
}

fn split(rank: &Rank, at: usize, row: &OperatorFacts) -> Vec<Listed> {
    // A kernel that no operator launched is listed under its whole name.
    let has_operators = rank.setup.has(Capability::FrameworkOperators);
    let type_of = |kernel: &KernelId| match rank.kernels.operator_call[kernel.index()] {
        None if has_operators => rank.spec_of(*kernel).name,
        _ => rank.spec_of(*kernel).op_type,
    };
    let entry = |op_type, times, kernels| Listed {
        row: at,
        op_type,
        times,
        kernels,
        is_main: true,
        shares_calls: false,
    };
    let first = row.kernels.first().map_or(row.op_type, type_of);
    if row.kernels.iter().all(|kernel| type_of(kernel) == first) {
        return vec![entry(first, row.times.clone(), None)];
    }
    let mut kernels = row.kernels.clone();
    kernels.sort_by_key(|kernel| &rank.strings[type_of(kernel)]);
    let parts = kernels.chunk_by(|one, next| type_of(one) == type_of(next));
    let mut parts: Vec<Listed> =
        parts.map(|part| entry(type_of(&part[0]), CallTimes::of(rank, part), Some(part.to_vec()))).collect();
    parts.sort_by_key(|part| Reverse(part.times.total));
    let shares_calls = parts.iter().map(|part| part.times.count).sum::<u64>() > row.times.count;
    for part in &mut parts[1..] {
        (part.is_main, part.shares_calls) = (false, shares_calls);
    }
    parts
}
