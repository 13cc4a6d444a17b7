//! Compares two reports. It reads nothing else, so a saved report can stand in for a profile.

mod alike;
mod credit;
mod findings;
mod loops;
pub(super) mod memory;
mod modules;
mod noise;
mod operators;
mod phases;
mod run;
mod step;
mod substitution;
mod tables;
mod types;
mod verdict;
mod warnings;
mod waterfall;

use std::collections::BTreeMap;

use super::{ComparedRun, Comparison};
use crate::report::redact::identifiers;
use crate::report::{Report, VERSION};
use crate::text::{Language, Text, Value, text};
use alike::Alike;
pub(crate) use alike::Side;
pub(crate) use phases::steady as steady_phases;
use run::Run;
use step::Step;
pub(crate) use tables::needs_narrowing;

pub(crate) fn compare(base: &Side, new: &Side) -> Comparison {
    let (given, alike) = ([base.report, new.report], Alike::of(base, new));
    let [base_label, new_label] = labels(given[0], given[1]);
    let [base, new] = alike.runs();
    let step_times = base.step_us().zip(new.step_us());
    let totals = step_times.or(base.kernel_us().zip(new.kernel_us()));
    let types = types::pair(&base, &new, true);
    let samples = base.sample.as_ref().zip(new.sample.as_ref()).filter(|_| new.loops == 1.0);
    let noise = samples.and_then(|(base, new)| noise::between(base, new));
    let [base_span_us, new_span_us] = alike::as_recorded(given[0], given[1]).map(|run| run.step_us());
    let mut warnings = warnings::warnings(&base, &new, &types);
    let [modules, lines] =
        modules::changes(&base, &new).map_err(|why| warnings.push(why)).unwrap_or_default();
    let mut comparison = Comparison {
        version: VERSION,
        language: Language::En,
        verdict: Vec::new(),
        warnings,
        base: compared_run(&base, base_label),
        new: compared_run(&new, new_label),
        step_delta_us: difference(typical_us(given[0], &base), typical_us(given[1], &new)),
        span_delta_us: difference(base_span_us, new_span_us),
        change: totals.map(|(base, new)| new / base - 1.0).filter(|change| change.is_finite()),
        noise_us: noise.as_ref().map(|noise| noise.margin_us),
        loop_ratio: Some(new.loops).filter(|&loops| loops != 1.0),
        phases: if base.step.is_some() && new.loops == 1.0 {
            phases::shared(given[0], given[1])
        } else {
            Vec::new()
        },
        waterfall: waterfall::waterfall(&base, &new),
        changes: types.iter().map(types::TypePair::change).collect(),
        operators: operators::changes(&types, run::differ_in_vendor(&base, &new)),
        modules,
        lines,
        findings: findings::changes(&base, &new),
        memory: Vec::new(),
    };
    credit::check(&mut comparison);
    comparison.verdict = verdict::verdict(&comparison, noise.as_ref(), &types);
    memory::add(&mut comparison, given[0], given[1]);
    comparison
}

fn compared_run(run: &Run, label: Text) -> ComparedRun {
    let step = run.step.as_ref();
    ComparedRun {
        label,
        input: run.input().to_owned(),
        identifiers: identifiers(run.report),
        rank: run.rank,
        step: run.report.step,
        phase: step.map(|step| step.phase),
        step_count: run.step_count,
        step_us: run.step_us(),
        between_us: run.between_us,
        batch: step.and_then(|step| step.mean.batch),
        tokens: step.and_then(|step| step.mean.tokens),
        kernel_us: run.kernel_us(),
        mfu: modules::model(run).and_then(|(model, _)| model.utilisation.mfu),
    }
}

/// The compared phase's step as the `given` report states it, which a narrower one may do for another rank.
fn typical_us(given: &Report, run: &Run) -> Option<f64> {
    match run.step.as_ref().filter(|_| run.loops == 1.0) {
        Some(step) => Some(Step::of(given, Some(step.phase))?.mean.us),
        None => run.step_us(),
    }
}

fn difference(base: Option<f64>, new: Option<f64>) -> Option<f64> {
    Some(new? - base?)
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
