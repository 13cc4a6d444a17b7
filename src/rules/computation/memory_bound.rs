//! Kernels whose time goes to moving data.

use super::cases::{Case, Cases};
use super::{change_model, passed, tune_kernel};
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::Bound;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Confidence, Evidence};
use crate::model::{Capability, Category, Counter, OpKind};
use crate::rules::baselines::{
    Band, SATURATED, bound, efficiency_evidence, has_pipes, is_substantial, need_baseline, need_pipes,
    pipe_evidence, traffic, utilisation,
};
use crate::rules::{Claims, Family, Need, Rule, RuleResult, Scope};
use crate::text::{Value, text};

pub(in crate::rules) static RULE: Rule = Rule {
    name: "memory-bound",
    family: Family::Computation,
    needs: &[Need::Operators],
    check: Scope::Rank(check),
};

/// Fusing a plain kernel with one neighbour saves about one pass over the data in three.
const FUSION_SAVING: f64 = 1.0 / 3.0;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_baseline(facts)?;
    if facts.has(Capability::PipeCounters) {
        need_pipes(facts)?;
    }
    let moving =
        Case::open(facts, claims).filter(|case| is_substantial(facts, case.row)).filter_map(|case| {
            let (saving, efficiency) = (saving(facts, case.row)?, case.row.efficiency());
            Some(case.saving(saving).noting(efficiency.map(Value::Ratio)))
        });
    let cases = Cases::new(facts, moving).ok_or_else(|| passed(RULE.name))?;
    let (worst, row) = (cases.worst(), cases.worst().row);
    let is_wasteful = is_far_below_roof(row);
    let title = if is_wasteful {
        text!("memory-bound.title-slow", name = worst.title_name(facts), efficiency = worst.detail.clone())
    } else {
        text!("memory-bound.title", subject = cases.subject(), share = cases.share())
    };
    let is_confirmed = row.roofline.is_some() && (is_wasteful || has_pipes(row));
    let mut draft = cases.draft(
        title,
        if is_confirmed { Confidence::Likely } else { Confidence::Possible },
        "efficiency",
    );
    draft.explanation.push(text!("memory-bound.explanation"));
    draft
        .explanation
        .extend(facts.peaks().filter(|_| row.roofline.is_some()).map(|peaks| peaks.description()));
    draft.evidence.extend(
        row.cost.map(|cost| Evidence::new(text!("kernels.intensity"), Value::Number(cost.intensity()))),
    );
    draft.evidence.extend(efficiency_evidence(facts, row));
    draft.evidence.extend(pipe_evidence(facts, row));
    draft.experiments.push(change_model(RULE.name, cases.subject(), None));
    draft.experiments.extend(is_wasteful.then(|| tune_kernel(facts, cases.subject())));
    Ok(draft)
}

fn is_far_below_roof(row: &OperatorFacts) -> bool {
    bound(row) == Some(Bound::Memory)
        && row.efficiency().is_some_and(|efficiency| efficiency < Band::BANDWIDTH.floor)
}

/// The share of its time that moving less, or moving it better, could save; `None` if memory is not its limit.
fn saving(facts: &RankFacts, row: &OperatorFacts) -> Option<f64> {
    let computes = row.counter(Counter::VectorCompute).is_some_and(|ratio| ratio >= SATURATED);
    let waits_for_memory = traffic(row).map_or(bound(row) == Some(Bound::Memory), |ratio| ratio >= SATURATED);
    if !waits_for_memory
        || computes
        || matches!(row.kind, OpKind::Attention | OpKind::MatMulWithCommunication)
    {
        return None;
    }
    if row.kind.uses_matrix_units() {
        let (band, achieved) = (Band::of(facts, row), utilisation(row)?);
        return (achieved < band.floor).then(|| band.headroom(achieved));
    }
    if is_far_below_roof(row) {
        return row.efficiency().map(|efficiency| Band::BANDWIDTH.headroom(efficiency));
    }
    // Norms, rotary embeddings and optimizers are fused already: at the roofline, nothing is left to gain.
    let is_plain =
        row.kind.category() == Category::Elementwise || matches!(row.kind, OpKind::Slice | OpKind::Concat);
    let is_fused = matches!(row.kind, OpKind::Rotary | OpKind::MultiTensor | OpKind::OtherElementwise);
    (is_plain && !is_fused).then_some(FUSION_SAVING)
}
