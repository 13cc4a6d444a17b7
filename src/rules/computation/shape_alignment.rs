//! Matrix kernels that run below par on a dimension that does not fit the hardware's tiles.

use super::cases::{Case, Cases};
use super::passed;
use crate::analysis::hardware::Tiling;
use crate::model::{Idiom, OpKind, Problem, Tensor};
use crate::rules::baselines::{Band, efficiency_evidence, is_substantial, pipe_evidence, utilisation};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("shape-alignment", Family::Computation, check).needing(&[Need::Operators]);

/// Padding a shorter dimension would add more work than it saves.
const SHORTEST: u64 = 64;
const FEWEST_TILES: u64 = 4;
/// What an aligned kernel reaches; above a band's usual figure, since odd shapes cost even good kernels.
const ALIGNED_GAIN: f64 = 1.1;
/// Kernels for unaligned operands load an element or two at a time, and take about three times as long.
const SAVING_BY_NAME: f64 = 2.0 / 3.0;
/// An unaligned dimension this long is a vocabulary, which is best padded to a whole tile.
const VOCABULARY: u64 = 20_000;
const TILE: u64 = 64;

struct Misfit {
    dim: u64,
    multiple: u64,
    /// It breaks the fragments themselves, not just the fastest path.
    is_severe: bool,
}

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    if let Err(missing) = Need::Shapes.check(facts) {
        return by_name(facts, claims).map_err(|_| missing);
    }
    let candidates = Case::open(facts, claims).filter(|case| is_substantial(facts, case.row));
    let misfits: Vec<(Misfit, Case)> =
        candidates.filter_map(|case| Some((misfit(facts, &case)?, case))).collect();
    if !misfits.is_empty() && misfits.iter().all(|(_, case)| utilisation(case.row).is_none()) {
        return Err(NoFinding::MissingData(text!("peaks.unknown")));
    }
    let slowed = misfits.into_iter().filter_map(|(misfit, case)| {
        let (band, achieved) = (Band::of(facts, case.row), utilisation(case.row)?);
        let aligned = Band { good: (band.good * ALIGNED_GAIN).min(1.0), ..band };
        let limit = if misfit.is_severe { band.good } else { band.floor };
        (achieved < limit).then(|| case.saving(aligned.headroom(achieved)))
    });
    let cases = Cases::new(&RULE, facts, slowed)?;
    let worst = cases.worst();
    let padding = |case: &Case| {
        let Misfit { dim, multiple, .. } = misfit(facts, case)?;
        Some(Value::word(format!("{dim} → {}", dim.checked_next_multiple_of(multiple)?)))
    };
    let misfit = misfit(facts, worst).ok_or_else(|| passed(RULE.name))?;
    let (dim, multiple) = (Value::word(misfit.dim.to_string()), misfit.multiple);
    let title = text!("shape-alignment.title", name = cases.worst_name(), dim = dim, multiple = multiple);
    let mut draft =
        cases.draft(title, Confidence::likely_if(misfit.is_severe), "computation.padding", padding);
    draft.explanation.push(text!("shape-alignment.explanation"));
    draft.evidence.extend(efficiency_evidence(facts, worst.row));
    draft.evidence.extend(pipe_evidence(facts, worst.row));
    let how = match misfit.dim.checked_next_multiple_of(TILE).filter(|_| misfit.dim >= VOCABULARY) {
        Some(padded) => text!("shape-alignment.vocabulary", padded = Value::word(padded.to_string())),
        None => text!("shape-alignment.how", change = padding(worst)),
    };
    draft.experiments = vec![cases.change_model(Some(how)), cases.tune_kernel()];
    Ok(draft)
}

/// Without shapes, the kernel that the library picked shows it.
fn by_name(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let picked = facts.kernels_of(|spec| facts.rank.is(spec.name, Idiom::UnalignedMatMul));
    let cases =
        Cases::new(&RULE, facts, Case::of_shares(facts, claims, picked.map(|(id, _)| (id, SAVING_BY_NAME))))?;
    let title = text!("shape-alignment.title-by-name", name = cases.worst_name(), share = cases.share());
    let mut draft = cases.draft(title, Confidence::Likely, "computation.padding", |_| Value::Unknown);
    draft.explanation.push(text!("shape-alignment.explanation"));
    draft.experiments.push(cases.change_model(Some(text!("shape-alignment.unsized"))));
    Ok(draft)
}

/// The length of the dimension that lies contiguous in memory.
fn contiguous(tensor: &Tensor) -> Option<u64> {
    let axis = tensor.strides.iter().rposition(|&stride| stride == 1);
    axis.map_or(tensor.dims.last(), |axis| tensor.dims.get(axis)).copied()
}

/// The worst-fitting of the dimensions that lie contiguous in memory.
fn misfit(facts: &RankFacts, case: &Case) -> Option<Misfit> {
    let operands = || case.operator.inputs.iter().filter(|tensor| tensor.dims.len() > 1);
    let (tiling, width) = (Tiling::of(facts.hardware()?), operands().next()?.dtype?.bytes());
    let problem = case.operator.workload.as_ref().map(|workload| &workload.problem);
    let (dims, lengths, tile) = match (case.row.kind, problem) {
        (_, Some(&Problem::MatMul { m, n, k, .. } | &Problem::GroupedMatMul { m, n, k, .. })) => {
            // A weight's gradient takes its left operand transposed, with the layer's width as M.
            let transposed = operands().next().and_then(contiguous).filter(|&length| length == m);
            (
                [k, n].into_iter().chain(transposed).collect(),
                vec![],
                tiling.fast_path.map(|(row_bytes, _)| (row_bytes / width) as u64),
            )
        }
        (_, Some(Problem::Attention(sizes))) => (
            vec![sizes.key_dim, sizes.value_dim],
            vec![sizes.query_length, sizes.key_length],
            tiling.fast_path.map(|(_, tile)| tile),
        ),
        (OpKind::MatMul | OpKind::Attention, None) => {
            (operands().take(2).filter_map(|tensor| tensor.dims.last().copied()).collect(), vec![], None)
        }
        _ => return None,
    };
    let unaligned = |dims: &[u64], multiple: u64, shortest: u64, is_severe| {
        let dim = dims.iter().copied().find(|&dim| dim >= shortest && dim % multiple.max(1) != 0)?;
        Some(Misfit { dim, multiple, is_severe })
    };
    unaligned(&dims, tiling.fragment, SHORTEST, true)
        .or_else(|| unaligned(&[dims, lengths].concat(), tile?, FEWEST_TILES * tile?, false))
}
