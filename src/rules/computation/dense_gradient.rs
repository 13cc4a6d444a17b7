//! Embedding tables whose gradient is as large as the table, though a step touches few of the rows.

use super::cases::{Case, Cases, frame_of};
use super::unfused_optimizer::is_in_optimizer;
use crate::analysis::passes::calls_of;
use crate::model::{
    CallKind, DataType, Idiom, Kernel, KernelId, OpKind, Problem, Rank, RowId, Tensor, product,
};
use crate::rules::prelude::*;
use crate::rules::priority::COMPUTATION_FLOOR;
use crate::rules::wording::missing_data;

pub(crate) static RULE: Rule =
    Rule::per_rank("dense-gradient", Family::Computation, check).needing(&[Need::Timeline]);

/// A table has at least this many times the rows that a step can touch.
const SPARSE: u64 = 8;
/// A sparse gradient needs no sorting, but its rows are still copied and added.
const SCATTER_SAVING: f64 = 0.5;
/// Without shapes: zeroing is one pass over the tables, and an update makes up to about this many.
const UPDATE_PASSES: f64 = 8.0;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &*facts.rank;
    if !rank.trains() {
        return Err(NoFinding::NotApplicable(text!("recomputation.no-backward")));
    }
    let mut calls = calls_of(facts, Idiom::DenseGradient);
    if facts.has(Capability::FrameworkOperators) && !rank.host.kind.contains(&CallKind::Operator) {
        return Err(missing_data("need.host-calls", facts.profiler()));
    }
    let is_fill = |kernel: &KernelId| rank.operator_of(*kernel).kind == OpKind::Fill;
    let time = |kernel: KernelId| rank.kernels.duration[kernel.index()];
    let zeroing = total(calls.iter().flatten().copied().filter(is_fill).map(time)) as f64;
    let has_shapes = Need::Shapes.check(facts);
    if has_shapes.is_ok() {
        calls.retain(|call| table(rank, call).is_some_and(|table| !is_tied(facts, table)));
    } else if !calls.is_empty() && zeroing < facts.computing() as f64 * COMPUTATION_FLOOR {
        has_shapes?;
    }
    let tables: Vec<&[u64]> = calls.iter().filter_map(|call| table(rank, call)).collect();
    let updates: Vec<KernelId> = updates(facts).filter(|_| !calls.is_empty()).collect();
    let on_lists = match tables.iter().map(|table| product(table.iter().copied()) as f64).sum::<f64>() {
        0.0 => zeroing * UPDATE_PASSES / total(updates.iter().copied().map(time)).max(1) as f64,
        rows => rows / (rows + other_parameters(facts)),
    };
    let is_table = |kernel: KernelId| {
        let operator = rank.operator_of(kernel);
        let looks_up = matches!(operator.kind, OpKind::Index | OpKind::Embedding);
        !looks_up && operator.inputs.first().is_some_and(|first| tables.contains(&&first.dims[..]))
    };
    let is_list = |&kernel: &KernelId| {
        rank.operator_of(kernel).inputs.first().is_none_or(|first| first.dims.is_empty())
    };
    let scatter = |&kernel: &KernelId| (kernel, if is_fill(&kernel) { 1.0 } else { SCATTER_SAVING });
    let sweeps = facts.kernels_of(|_| !tables.is_empty()).map(|(id, _)| id).filter(|&id| is_table(id));
    let mut shares: Vec<(KernelId, f64)> = sweeps.map(|kernel| (kernel, 1.0)).collect();
    shares.extend(calls.iter().flatten().map(scatter));
    shares.extend(updates.iter().copied().filter(is_list).map(|kernel| (kernel, on_lists)));
    shares.sort_by_key(|&(kernel, _)| kernel);
    shares.dedup_by_key(|&mut (kernel, _)| kernel);
    let cases = Cases::new(&RULE, facts, Case::of_shares(facts, claims, shares))?;
    let title = text!("dense-gradient.title", share = cases.share());
    let confidence = Confidence::likely_if(!tables.is_empty());
    let mut draft =
        cases.draft(title, confidence, "computation.work", |case| Value::word(case.row.kind.name()));
    draft.explanation.push(text!("dense-gradient.explanation"));
    let rows = tables.iter().filter_map(|table| table.first()).max();
    draft.evidence.extend(
        rows.map(|&rows| Evidence::new(text!("dense-gradient.rows"), rows).citing(rank, Part::Kernels)),
    );
    let frame = frame_of(facts, calls.iter().flatten().next().copied());
    draft.experiments.push(Experiment::model("dense-gradient.model", &[]).at(frame));
    Ok(draft)
}

/// The shape of the gradient that `call` makes, if it has far more rows than indices.
fn table<'a>(rank: &'a Rank, call: &[KernelId]) -> Option<&'a [u64]> {
    let operators = call.iter().map(|&kernel| rank.operator_of(kernel));
    let tensors = operators.flat_map(|operator| operator.inputs.iter().chain(&operator.outputs));
    let is_index = |tensor: &&Tensor| matches!(tensor.dtype, Some(DataType::Int32 | DataType::Int64));
    let indices = tensors.clone().filter(is_index).map(Tensor::elements).max()?;
    let largest = tensors.filter(|tensor| tensor.dims.len() == 2).max_by_key(|tensor| tensor.elements())?;
    (largest.dims[0] >= indices.saturating_mul(SPARSE)).then_some(&largest.dims[..])
}

fn gemms(facts: &RankFacts) -> impl Iterator<Item = ([u64; 3], u64)> {
    facts.operators().rows.iter().filter_map(|row| {
        match facts.rank.operators[row.id].workload.as_ref()?.problem {
            Problem::MatMul { batch: 1, m, n, k, .. } => Some(([m, n, k], row.times.count)),
            _ => None,
        }
    })
}

/// A table that is also an output head's weight has a dense gradient in any case.
fn is_tied(facts: &RankFacts, table: &[u64]) -> bool {
    gemms(facts).any(|(sizes, _)| table.iter().all(|size| sizes.contains(size)))
}

/// The elements of the linear layers' weights, once for each step. Each is the smallest tensor of three GEMMs.
fn other_parameters(facts: &RankFacts) -> f64 {
    let weight = |[m, n, k]: [u64; 3]| [[m, n], [n, k], [m, k]].map(product).into_iter().min().unwrap_or(0);
    gemms(facts).map(|(sizes, count)| weight(sizes) as f64 * count as f64 / 3.0).sum()
}

fn updates(facts: &RankFacts) -> impl Iterator<Item = KernelId> {
    let rank = &*facts.rank;
    let is_update = move |(id, kernel): &(KernelId, Kernel)| {
        matches!(rank.operator_of(*id).kind, OpKind::MultiTensor | OpKind::FusedOptimizer)
            || is_in_optimizer(rank, kernel)
    };
    facts.kernels_of(|_| rank.shows(Idiom::DenseGradient)).filter(is_update).map(|(id, _)| id)
}
