//! Logits for every position of a prompt, of which only the last is read.

use super::cases::{Case, Cases, frame_of};
use super::passed;
use crate::model::{Category, KernelId, OpKind, Problem, Rank, RowId, Tensor};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("unused-logits", Family::Computation, check).needing(&[Need::Timeline]);

/// A GEMM with this many columns may be an output head.
const VOCABULARY: u64 = 16_384;
/// Tiled formats pad the columns by less than this.
const PADDING: u64 = 64;
/// Loading the weights takes about as long as computing this many rows, and that remains.
const WEIGHT_ROWS: u64 = 256;
/// What reads the logits reads at most one in this many.
const FEWER: u64 = 8;
const REACH: usize = 32;
/// Nanoseconds. A shorter cast is not of a whole prompt's logits.
const LONG_CAST: Nanos = 200_000;

/// An output head's GEMM and the kernels that sweep its whole result.
struct Head {
    kernels: Vec<KernelId>,
    saving: f64,
    /// The rows that are read afterwards, where shapes show it.
    read: Option<u64>,
}

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let rank = &*facts.rank;
    if rank.trains() {
        return Err(NoFinding::NotApplicable(text!("unused-logits.training")));
    }
    let has_shapes = Need::Shapes.check(facts);
    let find = if has_shapes.is_ok() { by_shapes } else { by_times };
    let gemms = facts.kernels_of(|spec| rank.operators[spec.operator].kind == OpKind::MatMul);
    let heads: Vec<Head> = gemms.filter_map(|(gemm, _)| find(rank, gemm)).collect();
    let Some(first) = heads.first() else { return has_shapes.and(Err(passed(RULE.name))) };
    let shares = heads.iter().flat_map(|head| head.kernels.iter().map(|&kernel| (kernel, head.saving)));
    let cases = Cases::new(&RULE, facts, Case::of_shares(facts, claims, shares))?;
    let title = text!("unused-logits.title", share = cases.share());
    let confidence = Confidence::likely_if(first.read.is_some());
    let mut draft =
        cases.draft(title, confidence, "computation.work", |case| Value::word(case.row.kind.name()));
    draft.explanation.push(text!("unused-logits.explanation"));
    let gemm = first.kernels.first().copied();
    if let Some(((rows, _), read)) = gemm.and_then(|gemm| sizes(rank, gemm)).zip(first.read) {
        let evidence =
            Evidence::new(text!("unused-logits.read"), read).against(text!("unused-logits.of", rows = rows));
        draft.evidence.push(evidence.citing(rank, Part::Kernels));
    }
    draft.experiments.push(Experiment::model("unused-logits.model", &[]).at(frame_of(facts, gemm)));
    Ok(draft)
}

fn sizes(rank: &Rank, gemm: KernelId) -> Option<(u64, u64)> {
    match rank.operator_of(gemm).workload.as_ref()?.problem {
        Problem::MatMul { batch: 1, m, n, .. } if n >= VOCABULARY && m > WEIGHT_ROWS => Some((m, n)),
        _ => None,
    }
}

fn by_shapes(rank: &Rank, gemm: KernelId) -> Option<Head> {
    let (rows, columns) = sizes(rank, gemm)?;
    let rows_of = |tensors: &[Tensor]| {
        let last =
            |tensor: &Tensor| tensor.dims.last().copied().filter(|last| last.abs_diff(columns) < PADDING);
        tensors.iter().filter_map(|tensor| Some(tensor.elements() / last(tensor)?)).max()
    };
    let mut kernels = vec![gemm];
    let head = |kernels, read: Option<u64>| {
        Some(Head { kernels, read, saving: 1.0 - read.unwrap_or(0).max(WEIGHT_ROWS) as f64 / rows as f64 })
    };
    for next in rank.kernels_after(gemm, REACH) {
        let operator = rank.operator_of(next);
        let selects = matches!(operator.kind, OpKind::Slice | OpKind::Index);
        let read = rows_of(&operator.outputs).filter(|_| selects).or(rows_of(&operator.inputs));
        match read {
            Some(read) if read <= rows / FEWER => return head(kernels, Some(read)),
            Some(_) if operator.kind.category() == Category::Elementwise => kernels.push(next),
            Some(_) => return None,
            // The next request begins, and nothing has read the logits on the device.
            None if operator.kind == OpKind::Index && kernels.len() == 1 => return head(kernels, None),
            None if operator.kind.uses_matrix_units() => return None,
            None => {}
        }
    }
    None
}

/// Without shapes: a long cast after a GEMM, then a choice of tokens that is far too quick to have read it all.
fn by_times(rank: &Rank, gemm: KernelId) -> Option<Head> {
    let (kind, time) =
        (|kernel| rank.operator_of(kernel).kind, |kernel: KernelId| rank.kernels.duration[kernel.index()]);
    let is_cast =
        |&kernel: &KernelId| matches!(kind(kernel), OpKind::Cast | OpKind::Copy) && time(kernel) >= LONG_CAST;
    let mut kernels: Vec<KernelId> = rank.kernels_after(gemm, REACH).take_while(is_cast).collect();
    let cast = total(kernels.iter().copied().map(time));
    let mut later =
        rank.kernels_after(*kernels.last()?, REACH).take_while(|&next| time(next) < cast / FEWER as Nanos);
    let chooses = |next| {
        matches!(kind(next), OpKind::Sampling | OpKind::Sort | OpKind::ReduceMax | OpKind::OtherReduce)
    };
    kernels.insert(0, gemm);
    later.any(chooses).then_some(Head { kernels, read: None, saving: 1.0 - 1.0 / FEWER as f64 })
}
