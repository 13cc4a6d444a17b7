//! Matrix kernels far below what the device can compute.

use super::cases::{Case, Cases};
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::{Bound, PeakOrigin, Roofline};
use crate::model::{Category, Counter, OpKind, Problem};
use crate::rules::baselines::{
    Band, FEW_CHANNELS, SATURATED, bound, efficiency_evidence, few_tiles, has_pipes, is_substantial,
    need_baseline, peaks_text, pipe_evidence, unless_unrated, utilisation,
};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("low-efficiency", Family::Computation, check).needing(&[Need::Operators]);

/// Attention hands tiles from core to core, so its pipes top out lower.
const ATTENTION_SATURATED: f64 = 0.75;
/// Calls of one shape that differ by more than this are disturbed by something else.
const UNSTEADY: f64 = 0.25;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_baseline(facts)?;
    let slow = Case::open(facts, claims).filter(|case| is_judged(facts, case.row)).filter_map(|case| {
        let (band, achieved) = (Band::of(facts, case.row), utilisation(case.row)?);
        (achieved < band.floor).then(|| case.saving(band.headroom(achieved)))
    });
    let cases = Cases::to_tune(&RULE, facts, slow)
        .map_err(|passed| unsized_work(facts).unwrap_or_else(|| unless_unrated(facts, passed, is_unrated)))?;
    let (worst, row) = (cases.worst(), cases.worst().row);
    let efficiency = |case: &Case| case.row.efficiency().or(utilisation(case.row)).map(Value::Ratio);
    let title = text!("low-efficiency.title", name = cases.worst_name(), efficiency = efficiency(worst));
    let is_device_known = facts.peaks().is_some_and(|peaks| peaks.origin != PeakOrigin::Assumed);
    let is_confirmed = row.roofline.is_some() && (is_device_known || has_pipes(row));
    let mut draft = cases.draft(title, Confidence::likely_if(is_confirmed), "efficiency", efficiency);
    draft.explanation.push(text!("low-efficiency.explanation"));
    draft.explanation.extend(shape_hint(facts, worst));
    draft.explanation.extend(peaks_text(facts, row));
    draft.evidence.extend(efficiency_evidence(facts, row));
    draft.evidence.extend(pipe_evidence(facts, row));
    let spread = row.times.spread.filter(|&spread| spread > UNSTEADY).map(Value::Ratio);
    draft.evidence.extend(spread.map(|spread| Evidence::new(text!("low-efficiency.spread"), spread)));
    let how = match row.kind.category() {
        Category::Attention => "attention",
        Category::Convolution => "convolution",
        _ => "gemm",
    };
    let how = text!(format!("low-efficiency.how.{how}"));
    draft.experiments = vec![cases.tune_kernel(), cases.change_model(Some(how))];
    Ok(draft)
}

/// Kernels that wait for memory, or already fill a pipe, are not inefficient.
fn is_judged(facts: &RankFacts, row: &OperatorFacts) -> bool {
    let is_attention = row.kind == OpKind::Attention;
    let limit = if is_attention { ATTENTION_SATURATED } else { SATURATED };
    let working = [Counter::MatrixFeed, Counter::MatrixLoad, Counter::MatrixStore, Counter::VectorCompute];
    let is_saturated = working.into_iter().any(|pipe| row.counter(pipe).is_some_and(|ratio| ratio >= limit));
    // Decoding attention has no matrix work to speak of.
    let is_modelled = row.cost.is_some_and(|cost| cost.on_matrix_units);
    is_modelled
        && !is_saturated
        && is_substantial(facts, row)
        && (bound(row) != Some(Bound::Memory) || (is_attention && row.efficiency().is_some()))
}

/// A few operators with shapes say nothing of the rest, such as the kernels replayed from a graph.
fn unsized_work(facts: &RankFacts) -> Option<NoFinding> {
    let matrix = || facts.operators().rows.iter().filter(|row| row.kind.uses_matrix_units());
    let unsized_rows = matrix().filter(|row| row.cost.is_none() && utilisation(row).is_none());
    let (time, all) = (total(unsized_rows.map(|row| row.exposed)), total(matrix().map(|row| row.exposed)));
    (time > all / 2).then(|| NoFinding::MissingData(text!("peaks.no-sizes", share = Value::share(time, all))))
}

fn is_unrated(row: &OperatorFacts) -> bool {
    let is_refuted = row.roofline.as_ref().is_some_and(Roofline::refutes_cost);
    row.kind.uses_matrix_units() && (is_refuted || (row.cost.is_some() && utilisation(row).is_none()))
}

fn shape_hint(facts: &RankFacts, case: &Case) -> Option<Text> {
    match &case.operator.workload.as_ref()?.problem {
        Problem::Convolution(problem) if problem.transposed => Some(text!("low-efficiency.transposed")),
        Problem::Convolution(problem) => {
            let channels = *problem.weight_dims.get(1)?;
            (channels < FEW_CHANNELS).then(|| text!("low-efficiency.few-channels", channels = channels))
        }
        problem => few_tiles(facts, problem).map(|tiles| text!("low-efficiency.few-tiles", tiles = tiles)),
    }
}
