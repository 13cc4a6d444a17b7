//! Kernels that only change a tensor's format, order or type, or rearrange its parts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cases::{Case, Cases};
use super::change_model;
use super::conversions::{Cause, channels_first_norms, classify};
use crate::analysis::sequences::SequenceKind;
use crate::model::{OpKind, StrId, Tensor};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("layout-conversion", Family::Computation, check).needing(&[Need::Operators]);

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, stats) = (&facts.rank, facts.operators());
    // A convolution on a GPU brings its own transposing kernels.
    let embedded =
        facts.kernels_of(|spec| spec.converts_layout && !rank.operators[spec.operator].kind.is_conversion());
    let embedded = Case::of_kernels(facts, claims, embedded.map(|(id, _)| (id, stats.exposed(rank, id))));
    let is_whole = |case: &Case| !embedded.iter().any(|part| part.row.id == case.row.id);
    let mut groups: BTreeMap<Cause, Vec<Case>> = BTreeMap::new();
    for case in Case::open(facts, claims).filter(is_whole).chain(embedded.iter().cloned()) {
        if let Some(cause) = classify(facts, &case) {
            groups.entry(cause).or_default().push(case.expecting(cause.expected()));
        }
    }
    let time = |cases: &[Case]| total(cases.iter().map(|case| case.time));
    groups.retain(|cause, cases| time(cases) as f64 >= facts.computing() as f64 * cause.floor());
    groups.entry(Cause::ChannelsFirst).and_modify(|cases| cases.extend(channels_first_norms(facts, claims)));
    let mut groups: Vec<(Cause, Vec<Case>)> = groups.into_iter().collect();
    groups.sort_by_key(|(_, cases)| Reverse(total(cases.iter().map(Case::expected_gain))));
    let all = Cases::new(&RULE, facts, groups.iter().flat_map(|(_, cases)| cases).cloned())?;
    let groups: Vec<(Cause, Cases)> = groups
        .into_iter()
        .filter_map(|(cause, cases)| Some((cause, Cases::new(&RULE, facts, cases).ok()?)))
        .collect();
    let (cause, first) = groups.first().ok_or_else(|| super::passed(RULE.name))?;

    let is_inside = !first.worst().row.kind.is_conversion() && first.worst().row.kind != OpKind::Copy;
    let title = match cause.own_title() {
        Some(key) => text!(key, subject = first.subject(), share = first.share()),
        None if is_inside => {
            text!("layout-conversion.title-inside", subject = all.subject(), share = all.share())
        }
        None => text!("layout-conversion.title", subject = all.subject(), share = all.share()),
    };
    let mut draft = all.draft(title, Confidence::Measured, "computation.change", |case| change(facts, case));
    // Each cause takes a change of its own, so the gain is that of the first.
    draft.change.edits = vec![Edit::Kernels(first.iter().flat_map(Case::shares).collect())];
    draft.explanation.push(text!("layout-conversion.explanation"));
    draft.explanation.extend((*cause == Cause::ChannelsFirst).then(|| text!("layout-conversion.norms")));
    let around =
        || facts.sequences().summaries.iter().filter(|summary| summary.kind == SequenceKind::Conversion);
    let count: u64 = around().map(|summary| summary.count).sum();
    if count > 0 {
        let time = Value::nanos(total(around().map(|summary| summary.total)));
        draft.evidence.push(Evidence::new(text!("layout-conversion.beside", count = count), time));
    }
    for (cause, cases) in &groups {
        let change = change_model(RULE.name, cases.subject(), cause.remedy(facts));
        // A memory format is set for the whole model.
        draft.experiments.push(change.at(cases.frame().filter(|_| *cause != Cause::ChannelsFirst)));
    }
    Ok(draft)
}

/// From which format or type to which.
fn change(facts: &RankFacts, case: &Case) -> Option<Value> {
    let (from, to) = (case.operator.inputs.first()?, case.operator.outputs.first()?);
    let differing =
        |part: fn(&Tensor) -> Option<StrId>| part(from).zip(part(to)).filter(|(from, to)| from != to);
    let (from, to) = differing(|tensor| tensor.dtype_name).or_else(|| differing(|tensor| tensor.format))?;
    Some(Value::word(format!("{} → {}", &facts.rank.strings[from], &facts.rank.strings[to])))
}
