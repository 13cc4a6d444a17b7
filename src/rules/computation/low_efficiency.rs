//! Matrix kernels far below what the device can compute.

use super::cases::{Case, Cases};
use super::{change_model, passed, tune_kernel};
use crate::rules::baselines::{
    Band, FEW_CHANNELS, SATURATED, bound, efficiency_evidence, few_tiles, has_pipes, is_substantial,
    need_baseline, pipe_evidence, utilisation,
};

use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::{Bound, PeakOrigin};
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Confidence, Evidence};
use crate::model::{Category, Counter, OpKind, Problem};
use crate::rules::{Claims, Family, Need, Rule, RuleResult, Scope};
use crate::text::{Text, Value, text};

pub(in crate::rules) static RULE: Rule = Rule {
    name: "low-efficiency",
    family: Family::Computation,
    needs: &[Need::Operators],
    check: Scope::Rank(check),
};

/// Attention hands tiles from core to core, so its pipes top out lower.
const ATTENTION_SATURATED: f64 = 0.75;

/// Calls of one shape that differ by more than this are disturbed by something else.
const UNSTEADY: f64 = 0.25;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    need_baseline(facts)?;
    let slow = Case::open(facts, claims).filter(|case| is_judged(facts, case.row)).filter_map(|case| {
        let (band, achieved) = (Band::of(facts, case.row), utilisation(case.row)?);
        let shown = Value::Ratio(case.row.efficiency().unwrap_or(achieved));
        (achieved < band.floor).then(|| case.saving(band.headroom(achieved)).noting(shown))
    });
    let cases = Cases::new(facts, slow).ok_or_else(|| passed(RULE.name))?;
    let (worst, row) = (cases.worst(), cases.worst().row);
    let title =
        text!("low-efficiency.title", name = worst.title_name(facts), efficiency = worst.detail.clone());
    let is_device_known = facts.peaks().is_some_and(|peaks| peaks.origin != PeakOrigin::Assumed);
    let is_confirmed = row.roofline.is_some() && (is_device_known || has_pipes(row));
    let mut draft = cases.draft(
        title,
        if is_confirmed { Confidence::Likely } else { Confidence::Possible },
        "efficiency",
    );
    draft.explanation.push(text!("low-efficiency.explanation"));
    draft.explanation.extend(shape_hint(facts, worst));
    draft
        .explanation
        .extend(facts.peaks().filter(|_| row.roofline.is_some()).map(|peaks| peaks.description()));
    draft.evidence.extend(efficiency_evidence(facts, row));
    draft.evidence.extend(pipe_evidence(facts, row));
    let spread = row.times.spread.filter(|&spread| spread > UNSTEADY);
    draft
        .evidence
        .extend(spread.map(|spread| Evidence::new(text!("low-efficiency.spread"), Value::Ratio(spread))));
    let how = match row.kind.category() {
        Category::Attention => "attention",
        Category::Convolution => "convolution",
        _ => "gemm",
    };
    let how = text!(format!("low-efficiency.how.{how}"));
    draft.experiments =
        vec![tune_kernel(facts, cases.subject()), change_model(RULE.name, cases.subject(), Some(how))];
    Ok(draft)
}

/// Kernels that wait for memory, or already fill a pipe, are not inefficient.
fn is_judged(facts: &RankFacts, row: &OperatorFacts) -> bool {
    let is_attention = row.kind == OpKind::Attention;
    let limit = if is_attention { ATTENTION_SATURATED } else { SATURATED };
    let working = [Counter::MatrixFeed, Counter::MatrixLoad, Counter::MatrixStore, Counter::VectorCompute];
    let is_saturated = working.into_iter().any(|pipe| row.counter(pipe).is_some_and(|ratio| ratio >= limit));
    // A fused collective's time holds waiting, and decoding attention has no matrix work to speak of.
    let is_modelled =
        row.kind != OpKind::MatMulWithCommunication && row.cost.is_some_and(|cost| cost.on_matrix_units);
    is_modelled
        && !is_saturated
        && is_substantial(facts, row)
        && (is_attention || bound(row) != Some(Bound::Memory))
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
