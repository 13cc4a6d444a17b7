//! Kernels whose time goes to moving data.

use super::cases::{Case, Cases};
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::Bound;
use crate::model::{Category, Counter, OpKind};
use crate::rules::baselines::{
    Band, SATURATED, bound, efficiency_evidence, has_pipes, intensity_evidence, is_impossible,
    is_substantial, need_baseline, need_pipes, peaks_text, pipe_evidence, traffic, unless_unrated,
    utilisation,
};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("memory-bound", Family::Computation, check).needing(&[Need::Operators]);

/// Fusing a plain kernel with one neighbour saves about one pass over the data in three.
const FUSION_SAVING: f64 = 1.0 / 3.0;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_baseline(facts)?;
    if facts.has(Capability::PipeCounters) {
        need_pipes(facts)?;
    }
    let substantial = Case::open(facts, claims).filter(|case| is_substantial(facts, case.row));
    let moving = substantial.filter_map(|case| saving(facts, case.row).map(|share| case.saving(share)));
    let is_unrated = |row: &OperatorFacts| {
        bound(row) == Some(Bound::Memory)
            && row.efficiency().is_none()
            && !is_impossible(row)
            && !computes(row)
    };
    let cases =
        Cases::to_tune(&RULE, facts, moving).map_err(|passed| unless_unrated(facts, passed, is_unrated))?;
    let (worst, row) = (cases.worst(), cases.worst().row);
    let is_wasteful = is_far_below_peak(row);
    let efficiency = |case: &Case| case.row.efficiency().map(Value::Ratio);
    let title = if is_wasteful {
        text!("memory-bound.title-slow", name = cases.worst_name(), efficiency = efficiency(worst))
    } else {
        text!("memory-bound.title", subject = cases.subject(), share = cases.share())
    };
    let is_confirmed = row.roofline.is_some() && (is_wasteful || has_pipes(row));
    let mut draft = cases.draft(title, Confidence::likely_if(is_confirmed), "efficiency", efficiency);
    draft.explanation.push(text!("memory-bound.explanation"));
    draft.explanation.extend(peaks_text(facts, row));
    draft.evidence.extend(intensity_evidence(row));
    draft.evidence.extend(efficiency_evidence(facts, row));
    draft.evidence.extend(pipe_evidence(facts, row));
    draft.experiments.push(cases.change_model(None));
    draft.experiments.extend(is_wasteful.then(|| cases.tune_kernel()));
    Ok(draft)
}

fn computes(row: &OperatorFacts) -> bool {
    row.counter(Counter::VectorCompute).is_some_and(|ratio| ratio >= SATURATED)
}

fn is_far_below_peak(row: &OperatorFacts) -> bool {
    bound(row) == Some(Bound::Memory)
        && row.efficiency().is_some_and(|efficiency| efficiency < Band::BANDWIDTH.floor)
}

/// The share of its time that moving less, or moving it better, could save; `None` if memory is not its limit.
fn saving(facts: &RankFacts, row: &OperatorFacts) -> Option<f64> {
    let waits_for_memory = traffic(row).map_or(bound(row) == Some(Bound::Memory), |ratio| ratio >= SATURATED);
    if !waits_for_memory || computes(row) || row.kind == OpKind::Attention {
        return None;
    }
    if row.kind.uses_matrix_units() {
        let (band, achieved) = (Band::of(facts, row), utilisation(row)?);
        return (achieved < band.floor).then(|| band.headroom(achieved));
    }
    if is_far_below_peak(row) {
        return row.efficiency().map(|efficiency| Band::BANDWIDTH.headroom(efficiency));
    }
    // Norms, rotary embeddings and optimizers are fused already: at the roofline, nothing is left to gain.
    let is_plain =
        row.kind.category() == Category::Elementwise || matches!(row.kind, OpKind::Slice | OpKind::Concat);
    let is_fused = matches!(
        row.kind,
        OpKind::Rotary | OpKind::MultiTensor | OpKind::OtherElementwise | OpKind::Quantize
    );
    let has_neighbours = facts.operators().rows.len() > 1;
    (is_plain && !is_fused && has_neighbours).then_some(FUSION_SAVING)
}
