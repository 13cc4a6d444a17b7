//! Operators that run on the device's general-purpose CPU.

use super::cases::{Case, Cases};
use crate::analysis::operators::OperatorFacts;
use crate::model::{CoreClass, DataType, OpKind};
use crate::rules::prelude::*;
use crate::rules::priority::COMPUTATION_FLOOR;

pub(crate) static RULE: Rule = Rule::per_rank("aicpu-fallback", Family::Computation, check)
    .needing(&[Need::Capability(Capability::Cores), Need::Operators]);

/// The same work still takes some time on the compute cores.
const EXPECTED: f64 = 0.85;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let on_cpu = Case::including_device_cpu(facts, claims).into_iter();
    let on_cpu = on_cpu.filter(|case| case.row.core_class() == Some(CoreClass::DeviceCpu));
    let on_cpu: Vec<Case> = on_cpu.collect();
    // Without recorded cores, some fallbacks show in their names and the others do not show at all.
    let is_by_name = |row: &OperatorFacts| matches!(row.core_class(), None | Some(CoreClass::DeviceCpu));
    let is_slight =
        total(on_cpu.iter().map(|case| case.time)) as f64 <= facts.computing() as f64 * COMPUTATION_FLOOR;
    if is_slight && facts.operators().rows.iter().all(is_by_name) {
        return Err(NoFinding::MissingData(text!("aicpu-fallback.no-cores")));
    }
    let cases = Cases::new(&RULE, facts, on_cpu.into_iter().map(|case| case.expecting(EXPECTED)))?;
    let title = text!("aicpu-fallback.title", subject = cases.subject(), share = cases.share());
    let mut draft =
        cases.draft(title, Confidence::Measured, "computation.reason", |case| reason(facts, case));
    draft.explanation.push(text!("aicpu-fallback.explanation"));
    let longest = cases.iter().filter_map(|case| case.row.times.longest).max().map(Value::nanos);
    draft.evidence.extend(longest.map(|time| Evidence::new(text!("aicpu-fallback.longest"), time)));
    draft.experiments.push(cases.change_model(None));
    Ok(draft)
}

/// The usual cause, as far as the operator's kind and first input show it.
fn reason(facts: &RankFacts, case: &Case) -> Option<Text> {
    let is_wide = |dtype| matches!(dtype, Some(DataType::Float64 | DataType::Int64));
    let mut tensors = case.operator.inputs.iter().take(1).chain(&case.operator.outputs);
    let wide = tensors.find(|tensor| is_wide(tensor.dtype));
    match (case.row.kind, wide.and_then(|tensor| tensor.dtype_name)) {
        (OpKind::Index, _) => Some(text!("aicpu-fallback.reason.indexing")),
        (_, Some(name)) => {
            Some(text!("aicpu-fallback.reason.dtype", dtype = Value::word(&facts.rank.strings[name])))
        }
        (OpKind::Copy, _) => Some(text!("aicpu-fallback.reason.strided")),
        _ => None,
    }
}
