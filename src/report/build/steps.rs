//! Builds the typical step, the phases, the one-offs and the list of steps.

use super::StepViews;
use crate::analysis::job::JobFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::Selection;
use crate::analysis::statistics::us;
use crate::analysis::steps::summary::{by_batch, by_mode, mean_step, own_time};
use crate::analysis::steps::{OneOff, Source, StepFacts};
use crate::model::{micros, total};
use crate::report::{
    Finding, ListedStep, OneOffTime, Phase, PhaseFinding, PhaseTimes, Report, StepBasis, TypicalStep,
    json_name,
};
use crate::text::{Value, text};

const MOST_FINDINGS: usize = 3;
const MOST_LISTED: usize = 65_536;
/// A one-off is listed from one part in this many of all steps.
const WORTH_LISTING: i64 = 200;

pub(super) fn add(report: &mut Report, tables: &JobFacts, views: &StepViews) {
    let (scope, all) = (&views.scope, views.uncut.as_ref().unwrap_or(&views.scope));
    report.typical_step = typical_step(scope, views.selection, views.unprofiled);
    report.phases = phases(all, &views.by_phase);
    report.one_offs = one_offs(scope);
    report.step_list = step_list(all, views.uncut.is_none().then_some(views.selection));
    if views.uncut.is_some() {
        report.coverage.steps = report.step_list.iter().filter_map(|step| step.step).collect();
    }
    if let Some(typical) = report.typical_step.as_ref().filter(|_| tables.selection.has_all_steps())
        && (report.phases.len() > 1 || !report.one_offs.is_empty())
    {
        report.limitations.push(text!("steps.whole-tables", count = u64::from(typical.count)));
    }
    if !scope.ranks_agree && report.communication.is_some() && tables.selection.has_all_steps() {
        report.limitations.push(text!("steps.unaligned"));
    }
}

fn typical_step(scope: &Scope, selection: &Selection, unprofiled: Option<f64>) -> Option<TypicalStep> {
    let steps: Vec<&StepFacts> = scope.steps.iter().filter(|step| selection.includes_step(step)).collect();
    let phase = Scope::main_phase(steps.iter().copied());
    let serves = |phase| matches!(phase, Phase::Prefill | Phase::Decode | Phase::Mixed);
    let is_mixed =
        serves(phase) && steps.iter().any(|step| serves(step.label.phase) && step.label.phase != phase);
    let (source, mean) = (scope.rank.steps.source, mean_step(&steps)?);
    Some(TypicalStep {
        phase: if is_mixed { Phase::Mixed } else { phase },
        rank: scope.rank.id,
        count: steps.len() as u32,
        basis: match source {
            Source::Profiler | Source::Vllm | Source::Sglang | Source::Named | Source::Range => {
                StepBasis::Marked
            }
            Source::Optimizer | Source::Sampling | Source::Repetition => StepBasis::Inferred,
            Source::Stretch | Source::None => StepBasis::None,
        },
        source: match source {
            Source::None if steps.first()?.span.is_none() => text!("steps.source.totals"),
            _ => text!(format!("steps.source.{}", json_name(source).to_lowercase())),
        },
        unprofiled_us: selection.step_time.or(unprofiled.map(|share| share * mean.us * 1000.0)).map(us),
        mean,
    })
}

fn phases(scope: &Scope, findings: &[(Phase, Vec<Finding>)]) -> Vec<PhaseTimes> {
    let brief = |finding: &Finding| {
        let Finding { priority, confidence, gain, .. } = *finding;
        Some(PhaseFinding {
            rule: finding.rule.clone(),
            priority,
            confidence,
            gain,
            per_step: finding.per_step.clone()?,
        })
    };
    let phase = |name: Phase| {
        let steps: Vec<&StepFacts> = scope.steps.iter().filter(|step| step.label.phase == name).collect();
        let own = findings.iter().filter(|(phase, _)| *phase == name).flat_map(|(_, findings)| findings);
        Some(PhaseTimes {
            name,
            steps: steps.len() as u32,
            mean: mean_step(&steps)?,
            modes: by_mode(&steps),
            batches: by_batch(&steps),
            findings: own.filter_map(brief).take(MOST_FINDINGS).collect(),
        })
    };
    scope.phases().into_iter().filter_map(phase).collect()
}

fn one_offs(scope: &Scope) -> Vec<OneOffTime> {
    let floor = total(scope.steps.iter().map(StepFacts::wall)) / WORTH_LISTING;
    let mut listed: Vec<&OneOff> =
        scope.one_offs.iter().filter(|one_off| one_off.time > floor || !one_off.steps.is_empty()).collect();
    listed.sort_by_key(|one_off| std::cmp::Reverse(one_off.time));
    let describe = |OneOff { kind, time, steps }: &OneOff| {
        let key =
            format!("steps.{}.{}", if steps.is_empty() { "one-off" } else { "warm-up" }, json_name(kind));
        let own =
            scope.steps.iter().filter(|step| step.id.is_some_and(|id| steps.binary_search(&id).is_ok()));
        let stalled = Value::nanos(total(own.map(|step| step.stalled)));
        let message =
            text!(key, time = Value::nanos(*time), steps = Value::Ranks(steps.clone()), stalled = stalled);
        OneOffTime { kind: *kind, us: micros(*time), steps: steps.clone(), message }
    };
    listed.into_iter().map(describe).collect()
}

/// `selection` is `None` where a range or a stretch of time stands in for the steps.
fn step_list(scope: &Scope, selection: Option<&Selection>) -> Vec<ListedStep> {
    let origin = scope.rank.time_origin;
    let listed = |step: &StepFacts| ListedStep {
        step: step.id,
        phase: step.label.phase,
        graph: step.label.graph,
        batch: step.label.batch,
        start_us: step
            .window()
            .zip(origin)
            .map(|(window, origin)| micros(window.start.saturating_sub(origin))),
        us: micros(own_time(step)),
        between_us: micros(step.between),
        selected: selection.is_some_and(|selection| selection.includes_step(step)),
    };
    scope.steps.iter().take(MOST_LISTED).map(listed).collect()
}
