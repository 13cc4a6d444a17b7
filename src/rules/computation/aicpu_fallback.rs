//! Operators that run on the device's general-purpose CPU.

use super::cases::{Case, Cases};
use super::{change_model, passed};
use crate::analysis::rank_facts::RankFacts;
use crate::finding::{Confidence, Evidence};
use crate::model::{Capability, CoreClass, DataType, OpKind};
use crate::rules::{Claims, Family, Need, NoFinding, Rule, RuleResult, Scope};
use crate::text::{Text, Value, text};

pub(in crate::rules) static RULE: Rule = Rule {
    name: "aicpu-fallback",
    family: Family::Computation,
    needs: &[Need::Capability(Capability::Cores), Need::Operators],
    check: Scope::Rank(check),
};

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    if facts.operators().rows.iter().all(|row| row.core.is_none()) {
        return Err(NoFinding::MissingData(text!("aicpu-fallback.no-cores")));
    }
    let on_cpu = Case::including_device_cpu(facts, claims).into_iter();
    let on_cpu = on_cpu.filter(|case| case.row.core_class() == Some(CoreClass::DeviceCpu));
    let explained = on_cpu.map(|case| {
        let reason = reason(facts, &case);
        case.noting(reason)
    });
    let cases = Cases::new(facts, explained).ok_or_else(|| passed(RULE.name))?;
    let title = text!("aicpu-fallback.title", subject = cases.subject(), share = cases.share());
    let mut draft = cases.draft(title, Confidence::Measured, "computation.reason");
    draft.explanation.push(text!("aicpu-fallback.explanation"));
    let longest = cases.iter().filter_map(|case| case.row.times.longest).max();
    draft
        .evidence
        .extend(longest.map(|time| Evidence::new(text!("aicpu-fallback.longest"), Value::nanos(time))));
    draft.experiments.push(change_model(RULE.name, cases.subject(), None));
    Ok(draft)
}

/// The usual cause, as far as the operator's kind and first input show it.
fn reason(facts: &RankFacts, case: &Case) -> Option<Text> {
    let is_wide = |dtype| matches!(dtype, Some(DataType::Float64 | DataType::Int64));
    let wide = case
        .operator
        .inputs
        .iter()
        .take(1)
        .chain(&case.operator.outputs)
        .find(|tensor| is_wide(tensor.dtype));
    match (case.row.kind, wide.and_then(|tensor| tensor.dtype_name)) {
        (OpKind::Index, _) => Some(text!("aicpu-fallback.reason.indexing")),
        (_, Some(name)) => {
            Some(text!("aicpu-fallback.reason.dtype", dtype = Value::word(&facts.rank.strings[name])))
        }
        (OpKind::Copy, _) => Some(text!("aicpu-fallback.reason.strided")),
        _ => None,
    }
}
