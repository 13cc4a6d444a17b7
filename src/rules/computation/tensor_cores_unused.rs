//! Matrix work in FP32, which the matrix units do far faster in 16 bits or as TF32.

use super::cases::{Case, Cases};
use super::passed;
use super::roof::{narrow_peak, narrow_time, streaming_time};
use crate::analysis::operators::OperatorFacts;
use crate::analysis::peaks::Bound;
use crate::model::{Category, DataType, OpKind, Operator};
use crate::rules::baselines::{bound, is_substantial};
use crate::rules::prelude::*;
use crate::rules::priority::COMPUTATION_FLOOR;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("tensor-cores-unused", Family::Computation, check).needing(&[Need::Operators]);

/// From this share of the matrix time, FP32 is the model's type and not one layer's.
const THROUGHOUT: f64 = 0.8;
/// Activations have half the bytes under mixed precision, and its casts take some of that back.
const ACTIVATION_SAVING: f64 = 0.35;
/// The share of its time that a kernel of unknown size keeps: as TF32, on an unknown device, and at best.
const LEFT_OF_TF32: f64 = 0.5;
const LEFT_BY_DEFAULT: f64 = 0.25;
const LEAST_LEFT: f64 = 0.1;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let operator = |row: &OperatorFacts| &facts.rank.operators[row.id];
    let time_in = |wanted: &dyn Fn(&OperatorFacts) -> bool| {
        let rows = facts.operators().rows.iter().filter(|row| row.kind.uses_matrix_units() && wanted(row));
        total(rows.map(|row| row.exposed)) as f64
    };
    let (all, wide) = (time_in(&|_| true), time_in(&|row| is_fp32(operator(row))));
    if wide == 0.0 && all > 0.0 && !facts.has(Capability::FrameworkOperators) {
        // Only a GPU kernel's name tells its type.
        Need::Shapes.check(facts)?;
    }
    // Convolutions are rounded by default. GEMMs are only where the user has chosen that precision.
    let gemms = |tf32| time_in(&|row| row.kind == OpKind::MatMul && operator(row).tf32 == Some(tf32));
    let has_chosen = gemms(true) > gemms(false);
    let is_open =
        |case: &Case| is_fp32(case.operator) && (!has_chosen || case.row.kind == OpKind::Convolution);
    let mut found: Vec<Case> = Case::open(facts, claims)
        .filter(|case| case.row.kind.uses_matrix_units() && is_open(case) && is_substantial(facts, case.row))
        .map(|case| {
            let saving = 1.0 - left(facts, &case);
            case.saving(saving)
        })
        .collect();
    // A kernel that waits for memory has no use for faster arithmetic, and stays open to other rules.
    let computes = |case: &Case| bound(case.row) != Some(Bound::Memory);
    let arithmetic = total(found.iter().filter(|case| computes(case)).map(|case| case.gain));
    if (arithmetic as f64) < facts.computing() as f64 * COMPUTATION_FLOOR {
        return Err(passed(RULE.name));
    }
    let explained = found.iter().filter(|case| computes(case)).map(|case| case.row.id).collect();
    let matrix = Cases::new(&RULE, facts, found.clone())?;
    let is_throughout = wide >= all * THROUGHOUT;
    if is_throughout {
        let activations = Case::open(facts, claims).filter(|case| follows_the_matrix_type(case.row.kind));
        found.extend(activations.map(|case| case.saving(ACTIVATION_SAVING)));
    }
    let cases = Cases::new(&RULE, facts, found)?;
    let is_rounded = matrix.worst().operator.tf32 == Some(true);
    let key = if is_rounded { "tensor-cores-unused.title-rounded" } else { "tensor-cores-unused.title" };
    let title = text!(key, subject = matrix.subject(), share = matrix.share());
    let confidence = Confidence::likely_if(facts.peaks().is_some());
    let mut draft = cases.draft(title, confidence, "computation.precision", |case| precision(case.operator));
    draft.claim.operators = explained;
    draft.explanation.push(text!("tensor-cores-unused.explanation"));
    let has = |key| facts.peaks().is_none_or(|peaks| peaks.tflops.contains_key(key));
    let how = |key: &str| for_hardware(&format!("tensor-cores-unused.{key}"), facts.hardware());
    let change = |how: Option<Text>| Experiment::model("tensor-cores-unused.model", &[("how", how.into())]);
    draft.experiments.push(match is_throughout {
        true => change(how(if has("matrix_bf16") { "bf16" } else { "fp16" })),
        false => {
            change(Some(text!("tensor-cores-unused.layer", subject = matrix.subject()))).at(matrix.frame())
        }
    });
    draft.experiments.extend((!is_rounded && has("matrix_tf32")).then(|| change(how("tf32"))));
    Ok(draft)
}

fn is_fp32(operator: &Operator) -> bool {
    operator.tf32.is_some() || operator.workload.as_ref().is_some_and(|work| work.dtype == DataType::Float32)
}

/// The share of its time that it would take in 16 bits.
fn left(facts: &RankFacts, case: &Case) -> f64 {
    let is_rounded = case.operator.tf32.unwrap_or(case.row.kind == OpKind::Convolution);
    let exact = facts.peaks().and_then(|peaks| peaks.tflops.get("matrix_fp32"));
    let by_peaks = match exact.zip(narrow_peak(facts)) {
        _ if is_rounded => LEFT_OF_TF32,
        Some((exact, narrow)) => (exact / narrow).max(LEAST_LEFT),
        None => LEFT_BY_DEFAULT,
    };
    let usual = case.row.cost.and_then(|cost| {
        Some(narrow_time(facts, case.row.kind, cost.flops)?.max(streaming_time(facts, cost.bytes / 2.0)?))
    });
    match usual.map(|time| time / case.row.times.mean()) {
        // A kernel that is slow for another reason stays so.
        Some(usual) if bound(case.row) == Some(Bound::Memory) => usual.max(LEFT_OF_TF32),
        usual => usual.unwrap_or(0.0).max(by_peaks),
    }
}

/// Mixed precision keeps layer norms, softmax, losses and the optimizer in FP32.
fn follows_the_matrix_type(kind: OpKind) -> bool {
    (kind.category() == Category::Elementwise && !matches!(kind, OpKind::MultiTensor | OpKind::Cast))
        || matches!(
            kind,
            OpKind::BatchNorm | OpKind::Pooling | OpKind::Reformat | OpKind::Transpose | OpKind::Concat
        )
}

fn precision(operator: &Operator) -> Option<Value> {
    is_fp32(operator).then(|| Value::word(if operator.tf32 == Some(true) { "TF32" } else { "FP32" }))
}
