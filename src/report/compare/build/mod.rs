//! Compares two reports. It reads nothing else, so a saved report serves as well as a profile.

mod findings;
mod noise;
mod operators;
mod run;
mod substitution;
mod types;
mod verdict;
mod warnings;
mod waterfall;

use std::collections::BTreeMap;

use super::{ComparedRun, Comparison};
use crate::report::redact::identifiers;
use crate::report::{Report, VERSION};
use crate::text::{Language, Text, Value, text};
use run::Run;

pub(crate) fn compare(base: &Report, new: &Report) -> Comparison {
    let [base_label, new_label] = labels(base, new);
    let (base, new) = (Run::of(base), Run::of(new));
    let side = |run: &Run, label| ComparedRun {
        label,
        input: run.input().to_owned(),
        identifiers: identifiers(run.report),
        rank: run.rank,
        step: run.report.step,
        step_count: run.step_count,
        step_us: run.step_us(),
        kernel_us: run.kernel_us(),
    };
    let step_times = base.step_us().zip(new.step_us());
    let totals = step_times.or(base.kernel_us().zip(new.kernel_us()));
    let types = types::pair(&base, &new, true);
    let mut comparison = Comparison {
        version: VERSION,
        language: Language::En,
        verdict: Vec::new(),
        warnings: warnings::warnings(&base, &new, &types),
        base: side(&base, base_label),
        new: side(&new, new_label),
        span_delta_us: step_times.map(|(base, new)| new - base),
        change: totals.map(|(base, new)| new / base - 1.0).filter(|change| change.is_finite()),
        noise_us: noise::margin(&base.step_times(), &new.step_times()),
        waterfall: waterfall::waterfall(&base, &new),
        changes: types.iter().map(types::TypePair::change).collect(),
        operators: operators::changes(&types, run::differ_in_vendor(&base, &new)),
        findings: findings::changes(&base, &new),
    };
    findings::discount_without_change(&mut comparison);
    findings::check_against_times(&mut comparison);
    comparison.verdict = verdict::verdict(&comparison);
    comparison
}

/// Two views of one capture are named by what tells them apart.
fn labels(base: &Report, new: &Report) -> [Text; 2] {
    let rank = |report: &Report| report.target.as_ref().map(|target| target.rank);
    let is_one_capture = is_one_capture(base, new);
    let label = |report: &Report| match (report.step, rank(report)) {
        (Some(step), _) if base.step != new.step => {
            Some(text!("compare.label.step", step = Value::Id(step.into())))
        }
        (_, Some(own)) if rank(base) != rank(new) => {
            Some(text!("compare.label.rank", rank = Value::Rank(own)))
        }
        _ => None,
    };
    match (label(base), label(new)) {
        (Some(base), Some(new)) if is_one_capture => [base, new],
        _ => [text!("compare.label.base"), text!("compare.label.new")],
    }
}

/// Goes by each rank's totals, since two reports can fold different steps. Those can come from a rank's summary
/// in one report and from its events in the other.
fn is_one_capture(base: &Report, new: &Report) -> bool {
    const ROUNDING_US: f64 = 1.0;
    let [base, new] = [base, new].map(|report| {
        let mut totals: BTreeMap<u32, (f64, f64)> = BTreeMap::new();
        for row in &report.steps {
            let (steps, computing_us) = totals.entry(row.rank).or_default();
            *steps += row.folded.max(1) as f64;
            *computing_us += row.times.computing_us;
        }
        totals
    });
    let is_same = |(base, new): (&(f64, f64), &(f64, f64))| {
        base.0 == new.0 && (base.1 - new.1).abs() < ROUNDING_US * base.0
    };
    !base.is_empty() && base.keys().eq(new.keys()) && base.values().zip(new.values()).all(is_same)
}

/// Orders by the size of the difference, largest first. The sort is stable, so ties keep their order by name.
fn sort_by_difference<T>(items: &mut [T], difference: impl Fn(&T) -> f64) {
    items.sort_by(|a, b| difference(b).abs().total_cmp(&difference(a).abs()));
}
