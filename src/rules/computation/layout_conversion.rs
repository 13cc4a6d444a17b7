//! Kernels that only change a tensor's format, order or type.

use std::collections::BTreeMap;

use super::cases::{Case, Cases};
use crate::analysis::sequences::SequenceKind;
use crate::model::{OpKind, StrId, Tensor};
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

pub(crate) static RULE: Rule =
    Rule::per_rank("layout-conversion", Family::Computation, check).needing(&[Need::Operators]);

/// A kind of conversion under this share of computation is a cheap one-off.
const KIND_FLOOR: f64 = 0.02;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, stats) = (&facts.rank, facts.operators());
    let whole = Case::open(facts, claims).filter(|case| case.row.kind.is_conversion());
    // A convolution on a GPU brings its own transposing kernels.
    let embedded =
        facts.kernels_of(|spec| spec.converts_layout && !rank.operators[spec.operator].kind.is_conversion());
    let embedded =
        Case::of_kernels(facts, claims, embedded.map(|(id, _)| (id, stats.exposed(&facts.rank, id))));
    let all: Vec<Case> = whole.chain(embedded).collect();
    let mut by_kind: BTreeMap<OpKind, Nanos> = BTreeMap::new();
    for case in &all {
        let time = by_kind.entry(kind(case)).or_default();
        *time = time.saturating_add(case.time);
    }
    let floor = facts.computing() as f64 * KIND_FLOOR;
    by_kind.retain(|_, time| *time as f64 >= floor);
    let material = all.into_iter().filter(|case| by_kind.contains_key(&kind(case)));
    let cases = Cases::new(&RULE, facts, material)?;

    let is_inside = !cases.worst().row.kind.is_conversion() && cases.worst().row.kind != OpKind::Copy;
    let key = if is_inside { "layout-conversion.title-inside" } else { "layout-conversion.title" };
    let title = text!(key, subject = cases.subject(), share = cases.share());
    let mut draft =
        cases.draft(title, Confidence::Measured, "computation.change", |case| change(facts, case));
    draft.explanation.push(text!("layout-conversion.explanation"));
    let around =
        || facts.sequences().summaries.iter().filter(|summary| summary.kind == SequenceKind::Conversion);
    let count: u64 = around().map(|summary| summary.count).sum();
    if count > 0 {
        let time = Value::nanos(total(around().map(|summary| summary.total)));
        draft.evidence.push(Evidence::new(text!("layout-conversion.beside", count = count), time));
    }
    let mut kinds: Vec<(OpKind, Nanos)> = by_kind.into_iter().collect();
    kinds.sort_by_key(|(_, time)| -time);
    for (kind, _) in kinds {
        let how = for_hardware(&format!("layout-conversion.how.{}", kind.name()), facts.hardware());
        draft.experiments.push(cases.change_model(how));
    }
    Ok(draft)
}

fn kind(case: &Case) -> OpKind {
    match case.row.kind {
        kind if kind.is_conversion() => kind,
        OpKind::Convolution | OpKind::BatchNorm | OpKind::Pooling => OpKind::Reformat,
        _ => OpKind::Transpose,
    }
}

/// From which format or type to which.
fn change(facts: &RankFacts, case: &Case) -> Option<Value> {
    let (from, to) = (case.operator.inputs.first()?, case.operator.outputs.first()?);
    let differing =
        |part: fn(&Tensor) -> Option<StrId>| part(from).zip(part(to)).filter(|(from, to)| from != to);
    let (from, to) = differing(|tensor| tensor.dtype_name).or_else(|| differing(|tensor| tensor.format))?;
    Some(Value::word(format!("{} → {}", &facts.rank.strings[from], &facts.rank.strings[to])))
}
