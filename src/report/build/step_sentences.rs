//! The verdict's sentences about the typical step, the other phases and the one-offs.

use crate::report::{MeanStep, Phase, PhaseTimes, Report, StepBasis, TypicalStep, json_name};
use crate::text::{Text, Value, text};

/// A part of the step is named from this share of it.
const WORTH_NAMING: f64 = 0.01;
/// A one-off, or the profiler's cost, is named from this share of the typical steps' time.
const WORTH_A_SENTENCE: f64 = 0.1;

/// How long a step takes and where its time goes; then its rate of tokens, where the trace shows one.
pub(super) fn opening(report: &Report) -> Vec<Text> {
    let Some(typical) = &report.typical_step else { return Vec::new() };
    let mean = &typical.mean;
    let has_gap = mean.between_us > mean.us * WORTH_NAMING;
    let sentence = text!(
        if has_gap { "verdict.step-and-gap" } else { "verdict.step" },
        subject = subject(report, typical),
        time = Value::Duration(mean.us),
        gap = Value::Duration(mean.between_us),
        period = Value::Duration(mean.period_us()),
        parts = parts(mean)
    );
    let differs = |us: &f64| (us / mean.us - 1.0).abs() > WORTH_A_SENTENCE;
    let unprofiled = typical.unprofiled_us.filter(differs).map(|us| match has_gap {
        true => text!("verdict.unprofiled-with-gap", time = Value::Duration(us * mean.period_us() / mean.us)),
        false => text!("verdict.unprofiled", time = Value::Duration(us)),
    });
    [sentence].into_iter().chain(rate(mean)).chain(unprofiled).collect()
}

fn subject(report: &Report, typical: &TypicalStep) -> Text {
    let selection = report.selection.as_ref();
    let (range, count) = (selection.and_then(|selected| selected.range.as_ref()), u64::from(typical.count));
    let phase = text!(format!("steps.kind.{}", json_name(typical.phase)));
    let covered = || report.step_list.iter().filter(|step| step.selected);
    let key = match typical.basis {
        _ if range.is_some() => "range",
        _ if selection.is_some_and(|selected| selected.time_us.is_some()) => "stretch",
        StepBasis::None => "capture",
        _ if count == 1 && (report.step.is_some() || report.step_list.len() > 1) => "chosen",
        _ if count == 1 => "only",
        _ if covered().any(|step| step.phase != typical.phase) => "several",
        StepBasis::Inferred => "inferred",
        _ => "marked",
    };
    let subject = text!(
        format!("verdict.subject.{key}"),
        phase = phase,
        count = count,
        range = range.map(Value::name),
        step = covered().find_map(|step| step.step).map(|step| Value::Id(step.into()))
    );
    match report.coverage.ranks.len() {
        1 => subject,
        _ => text!("verdict.subject.on-rank", subject = subject, rank = Value::Rank(typical.rank)),
    }
}

fn parts(mean: &MeanStep) -> Vec<Text> {
    let own = &mean.breakdown;
    let mut parts = [
        ("computing", own.computing_us),
        ("communication", own.exposed_communication_us),
        ("copies", own.exposed_copy_us),
        ("idle", own.idle_us),
        ("one-off", own.one_off_us),
    ];
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let named = parts
        .into_iter()
        .enumerate()
        .filter(|&(at, (_, us))| at == 0 || us > mean.period_us() * WORTH_NAMING);
    let part = |(at, (part, us)): (usize, (&str, f64))| {
        let what = text!(format!("verdict.spent.{part}"));
        text!(
            if at == 0 { "verdict.spent.first" } else { "verdict.spent.next" },
            time = Value::Duration(us),
            what = what
        )
    };
    named.map(part).collect()
}

fn rate(mean: &MeanStep) -> Option<Text> {
    let rate = Value::Count(mean.tokens_per_second?.round() as u64);
    Some(match mean.token_us.zip(mean.batch) {
        Some((us, batch)) => {
            let key =
                if mean.tokens == Some(batch.into()) { "verdict.decode-rate" } else { "verdict.mixed-rate" };
            text!(key, batch = u64::from(batch), time = Value::Duration(us), rate = rate)
        }
        None => text!("verdict.rate", tokens = Value::Count(mean.tokens?.round() as u64), rate = rate),
    })
}

/// What the typical step leaves out.
pub(super) fn closing(report: &Report) -> Vec<Text> {
    let Some(typical) = &report.typical_step else { return Vec::new() };
    if typical.phase == Phase::WarmUp {
        return vec![text!("verdict.warm-up")];
    }
    if report.step_list.iter().any(|step| step.selected && step.phase == Phase::WarmUp) {
        return vec![text!("verdict.some-warm-up")];
    }
    if report.selection.is_some() || report.step.is_some() {
        return Vec::new();
    }
    let others = report.phases.iter().filter(|phase| ![typical.phase, Phase::WarmUp].contains(&phase.name));
    let other = |phase: &PhaseTimes| {
        let name = text!(format!("label.phase.{}", json_name(phase.name)));
        text!(
            "verdict.other-phase",
            count = u64::from(phase.steps),
            phase = name,
            time = Value::Duration(phase.mean.us)
        )
    };
    let others: Vec<Text> = others.map(other).collect();
    let floor_us = WORTH_A_SENTENCE * typical.mean.period_us() * f64::from(typical.count);
    let one_off = report
        .one_offs
        .first()
        .filter(|one_off| one_off.us > floor_us)
        .map(|one_off| one_off.message.clone());
    (!others.is_empty())
        .then(|| text!("verdict.other-phases", phases = others))
        .into_iter()
        .chain(one_off)
        .collect()
}
