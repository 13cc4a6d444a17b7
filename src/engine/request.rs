//! Reads the options' choice of steps, and refuses one that the capture does not have.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::analysis::digest::Digest;
use crate::analysis::scope::Scope;
use crate::analysis::selection::{PhaseChoice, Selection};
use crate::analysis::steps::{Cut, Source, named_ranges};
use crate::api::Options;
use crate::model::{Nanos, Rank, Span, StepId};
use crate::report::{NamedRange, Phase, Selected};
use crate::text::{Text, Value, text};

const MOST_STEPS: u64 = 1_000_000;
/// A day.
const LONGEST_STEP_US: f64 = 86_400e6;
const MOST_SUGGESTED: usize = 8;

/// The selection, without a range or a stretch of time, which [`cut`] adds once the target is known.
pub(super) fn selection(options: &Options) -> Result<Selection, Text> {
    let picks_steps = options.step.is_some() || options.steps.is_some() || options.phase.is_some();
    if [picks_steps, options.range.is_some(), options.time_us.is_some()].into_iter().filter(|&is| is).count()
        > 1
    {
        return Err(text!("error.two-selections"));
    }
    if options.time_us.is_some_and(|(from, to)| !(to - from).is_finite() || to <= from) {
        return Err(text!("error.bad-stretch"));
    }
    if options.step_time_us.is_some_and(|time| !(f64::MIN_POSITIVE..=LONGEST_STEP_US).contains(&time)) {
        return Err(text!("what-if.bad-step-time"));
    }
    let runs = runs(options)?;
    Ok(Selection {
        step_time: options.step_time_us.map(|time| time * 1000.0),
        rank: options.rank,
        steps: (!runs.is_empty()).then(|| runs.into_iter().flatten().collect()),
        phase: options.phase.as_deref().map(phase).transpose()?,
        op_names: options.op_names.clone(),
        device: options.device.clone(),
        device_spec: options.device_spec.clone(),
        ..Selection::default()
    })
}

/// `origin` is the target rank's first device work.
pub(super) fn cut(options: &Options, origin: Nanos) -> Option<Cut> {
    let at = |us: f64| origin.saturating_add((us * 1000.0) as Nanos);
    let stretch = options.time_us.map(|(from, to)| Cut::Stretch(Span::new(at(from), at(to)), origin));
    options.range.clone().map(Cut::Range).or(stretch)
}

/// What the report records of the selection, beside its `step`.
pub(super) fn selected(options: &Options) -> Option<Selected> {
    let Options { steps, phase, range, time_us, .. } = options.clone();
    Some(Selected { steps, phase, range, time_us }).filter(|selected| *selected != Selected::default())
}

fn runs(options: &Options) -> Result<Vec<RangeInclusive<StepId>>, Text> {
    let mut runs = Vec::from_iter(options.step.map(|step| step..=step));
    let Some(list) = &options.steps else { return Ok(runs) };
    let run = |piece: &str| {
        let (first, last) = piece.split_once('-').unwrap_or((piece, piece));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|run| !run.is_empty())
    };
    let listed: Option<Vec<RangeInclusive<StepId>>> = list.split(',').map(run).collect();
    runs.extend(listed.ok_or_else(|| text!("error.bad-steps", steps = Value::Secret(list.clone())))?);
    match runs.iter().map(|run| u64::from(run.end() - run.start()) + 1).sum::<u64>() {
        ..=MOST_STEPS => Ok(runs),
        _ => Err(text!("error.too-many-steps", limit = MOST_STEPS)),
    }
}

fn phase(name: &str) -> Result<PhaseChoice, Text> {
    let modes = [(":graph", Some(true)), (":eager", Some(false)), ("", None)];
    let choice = modes.into_iter().find_map(|(mode, graph)| {
        let name = name.strip_suffix(mode)?;
        Some(PhaseChoice { phase: *Phase::ALL.iter().find(|phase| phase.name() == name)?, graph })
    });
    choice.ok_or_else(|| {
        text!("error.bad-phase", phase = Value::Secret(name.into()), phases = names(Phase::ALL))
    })
}

fn names(phases: &[Phase]) -> Vec<Value> {
    phases.iter().map(|phase| Value::word(phase.name())).collect()
}

/// A run of steps may reach past the capture, but must hold one of its steps.
pub(super) fn check_steps(options: &Options, digests: &[Arc<Digest>]) -> Result<(), Text> {
    let listed = digests.iter().flat_map(|digest| digest.steps.listed());
    let steps: BTreeSet<StepId> = listed.filter_map(|step| step.id).collect();
    let unknown = runs(options)?.into_iter().find(|run| steps.range(run.clone()).next().is_none());
    match unknown.map(|run| Value::Id((*run.start()).into())) {
        Some(step) if steps.is_empty() => Err(text!("error.no-steps", step = step)),
        Some(step) => {
            Err(text!("error.no-such-step", step = step, steps = Value::Ranks(Vec::from_iter(steps))))
        }
        None => Ok(()),
    }
}

/// A phase, a range or a stretch of time must hold some of the target's device work.
pub(super) fn check_part(
    request: &Selection,
    scope: Option<&Scope>,
    (target, options): (Option<&Rank>, &Options),
) -> Result<(), Text> {
    let steps = scope.map_or(&[][..], |scope| &scope.steps);
    match (&request.cut, request.phase) {
        (None, None) => Ok(()),
        _ if steps.iter().any(|step| request.includes_step(step)) => Ok(()),
        (Some(_), _) if scope.is_none_or(|scope| scope.rank.steps.source == Source::None) => {
            Err(text!("error.no-timeline"))
        }
        (Some(Cut::Range(name)), _) => {
            let known = target.filter(|_| !options.redact && !options.redact_names).map(named_ranges);
            let counted = |range: NamedRange| {
                text!("error.range-count", name = Value::Name(range.name), count = range.count)
            };
            let known: Vec<Text> = known.into_iter().flatten().take(MOST_SUGGESTED).map(counted).collect();
            let key = if known.is_empty() { "error.no-ranges" } else { "error.no-such-range" };
            Err(text!(key, range = Value::name(name), ranges = known))
        }
        (Some(Cut::Stretch(..)), _) => Err(text!("error.empty-stretch")),
        (None, Some(_)) if steps.is_empty() => Err(text!("error.no-phases")),
        (None, Some(_)) => {
            Err(text!("error.no-such-phase", phases = names(&scope.map(Scope::phases).unwrap_or_default())))
        }
    }
}
