//! Tells warm-up steps from steady ones. A cost that comes back later in the capture is no warm-up.

use super::stalls::{FIRST_STEPS, spends};
use super::{OneOff, Source, Stalls, StepFacts};
use crate::analysis::statistics::median;
use crate::finding::{OneOffKind, Phase};
use crate::model::{Nanos, total};

/// A step that opens the capture is warm-up when it takes this many times as long as its like.
const SLOW_START: f64 = 2.0;
/// So are a few such steps in a row from this many times, as where the profiler began with the process.
const START_UP: f64 = 10.0;

/// Gives warm-up steps their phase, and returns why each is one. At least one step stays steady.
pub(super) fn mark(
    source: Source,
    stalls: &Stalls,
    named_end: Option<Nanos>,
    steps: &mut [StepFacts],
) -> Vec<OneOff> {
    // A profiler that began at a later step has let the job warm up.
    let first_id = steps.first().and_then(|step| step.id).filter(|_| source == Source::Profiler).unwrap_or(0);
    let compiling = steps.iter().take_while(|step| spends(step, &stalls.compiling)).count();
    let recompiles = steps[compiling..].iter().any(|step| spends(step, &stalls.compiling));
    let is_first_call = first_id <= 1 && compiling <= steps.len() / 2 && !recompiles;
    let reason = |(index, step): (usize, &StepFacts)| match step.span {
        Some(span) if named_end.is_some_and(|end| span.start < end) => Some(OneOffKind::NamedWarmUp),
        _ if index < compiling && is_first_call => Some(OneOffKind::Compilation),
        _ => spends(step, &stalls.loading).then_some(OneOffKind::ModuleLoading),
    };
    let mut reasons: Vec<Option<OneOffKind>> = steps.iter().enumerate().map(reason).collect();
    // A process that is still loading kernels has only just started, and sets up its libraries too.
    let is_cold = |step: &StepFacts| {
        step.window().is_some_and(|window| stalls.loading.total_within(window) > 0)
            && step.idle() > step.wall() / 2
    };
    let is_loading = |reason: &Option<OneOffKind>| *reason == Some(OneOffKind::ModuleLoading);
    let cold = reasons.iter().take(FIRST_STEPS).rposition(is_loading).unwrap_or(0);
    let cold = cold.max(usize::from(steps.len() > 1 && first_id == 0 && is_cold(&steps[0])));
    reasons[..cold].iter_mut().for_each(|reason| *reason = reason.or(Some(OneOffKind::ModuleLoading)));
    if reasons.iter().all(Option::is_some) {
        return Vec::new();
    }
    if first_id == 0 && reasons[0].is_none() {
        reasons[0] = slow_start(&steps[0], &steps[1..], &reasons[1..], SLOW_START);
    }
    let is_start_up = |&count: &usize| {
        let is_slow = |step| slow_start(step, &steps[count..], &reasons[count..], START_UP).is_some();
        first_id == 0 && steps.len() > 3 * count && steps[..count].iter().all(is_slow)
    };
    let start_up = (2..=FIRST_STEPS).rfind(is_start_up).unwrap_or(0);
    reasons[..start_up].iter_mut().for_each(|reason| *reason = reason.or(Some(OneOffKind::SlowStart)));
    let mut kinds: Vec<OneOffKind> = reasons.iter().flatten().copied().collect();
    kinds.sort_unstable();
    kinds.dedup();
    let one_off = |kind| {
        let own =
            steps.iter().zip(&reasons).filter(|(_, reason)| **reason == Some(kind)).map(|(step, _)| step);
        OneOff {
            kind,
            time: total(own.clone().map(StepFacts::wall)),
            steps: own.filter_map(|step| step.id).collect(),
        }
    };
    let one_offs = kinds.into_iter().map(one_off).collect();
    for (step, _) in steps.iter_mut().zip(&reasons).filter(|(_, reason)| reason.is_some()) {
        step.label.phase = Phase::WarmUp;
    }
    one_offs
}

/// Why `first` takes `factor` times as long as the steady ones among the `later` steps, which have these `reasons`.
fn slow_start(
    first: &StepFacts,
    later: &[StepFacts],
    reasons: &[Option<OneOffKind>],
    factor: f64,
) -> Option<OneOffKind> {
    let later = later.iter().zip(reasons).filter(|(_, reason)| reason.is_none()).map(|(step, _)| step);
    let alike =
        later.filter(|step| (step.label.phase, step.label.graph) == (first.label.phase, first.label.graph));
    // A longer prompt takes longer.
    let alike =
        alike.filter(|step| first.label.phase == Phase::Decode || step.label.tokens == first.label.tokens);
    let usual = median(alike.clone().map(|step| step.wall() as f64))?;
    let excess = |step: &StepFacts| step.wall() as f64 - usual;
    let recurs = alike.clone().any(|step| excess(step) > excess(first) / 2.0);
    if (first.wall() as f64) < usual * factor || recurs {
        return None;
    }
    let exposed = |step: &StepFacts| step.breakdown.exposed_communication as f64;
    let waited = exposed(first) - median(alike.map(exposed))?;
    Some(if waited > excess(first) / 2.0 { OneOffKind::Skew } else { OneOffKind::SlowStart })
}
