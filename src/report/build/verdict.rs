//! Tells the report's story in a sentence or two.

use super::step_sentences;
use crate::analysis::job::JobFacts;
use crate::model::Capability;
use crate::report::{Check, Confidence, FileUse, Finding, GainBasis, Outcome, Report};
use crate::rules::memory::is_about_memory;
use crate::rules::{Limits, is_about_data};
use crate::text::{Text, Value, text};

/// A sentence names this many pipes, or lost files beside the first.
const MOST_NAMED: usize = 3;
/// From this share of kernels without an operator, a category is named in place of a type.
const MOSTLY_UNATTRIBUTED: f64 = 0.5;
/// From this share of computation, a category's advice is the job's.
const LEADING: f64 = 0.5;

pub(super) fn verdict(job: &JobFacts, report: &Report, warning: Option<Text>) -> Vec<Text> {
    let mut story = story(job, report, warning);
    let is_lone = report.computation.as_ref().is_some_and(|it| it.operators.len() == 1)
        && story.iter().any(|line| line.key == "verdict.largest-part");
    if let Some(pipes) = pipe_use(report).filter(|_| is_lone || job.has(Capability::IsolatedKernels)) {
        story.retain(|line| {
            !matches!(&*line.key, "verdict.unrated" | "verdict.largest-part" | "verdict.lead")
        });
        story.push(pipes);
    }
    lost_input(report).into_iter().chain(story).collect()
}

/// Whoever profiles a kernel by itself asks which pipe limits it.
fn pipe_use(report: &Report) -> Option<Text> {
    let kernel = report.computation.as_ref()?.operators.first().filter(|row| !row.pipes.is_empty())?;
    let mut pipes: Vec<_> = kernel.pipes.iter().collect();
    pipes.sort_by(|one, other| other.1.total_cmp(one.1));
    let pipe = |(pipe, &ratio): (&String, &f64)| {
        text!("computation.pipe-ratio", pipe = text!(format!("pipe.{pipe}")), ratio = Value::Ratio(ratio))
    };
    let pipes: Vec<Text> = pipes.into_iter().take(MOST_NAMED).map(pipe).collect();
    let (name, time) = (Value::name(&kernel.name), Value::Duration(kernel.mean_us));
    Some(text!("verdict.pipe-use", name = name, time = time, pipes = pipes))
}

/// Whatever else is said rests on the part that was read.
fn lost_input(report: &Report) -> Option<Text> {
    let lost: Vec<&FileUse> = report.coverage.lost_files().collect();
    let (first, others) = lost.split_first()?;
    // The note of a partly read file also says what it supplied, which is beside the point here.
    let cause = first.message.args.get("cause").filter(|_| first.partial).cloned();
    let (file, why) = (Value::path(&first.path), cause.unwrap_or_else(|| first.message.clone().into()));
    if others.is_empty() {
        return Some(text!("verdict.lost-file", file = file, why = why));
    }
    let named: Vec<Value> = others.iter().take(MOST_NAMED).map(|file| Value::path(&file.path)).collect();
    let key = if others.len() > MOST_NAMED { "verdict.lost-many" } else { "verdict.lost-files" };
    Some(text!(key, file = file, why = why, count = lost.len(), others = named))
}

fn story(job: &JobFacts, report: &Report, warning: Option<Text>) -> Vec<Text> {
    let causes: Vec<&Finding> =
        report.findings.iter().filter(|finding| !is_about_data(&finding.rule)).collect();
    let is_whole = report.coverage.lost_files().next().is_none();
    let warning = warning.map(|title| text!("verdict.warning", title = title));
    if report.ranks.is_empty() && report.computation.is_none() && report.communication.is_none() {
        // Only a whole input shows that nothing was captured.
        let is_sound = is_whole && warning.is_none();
        let nothing = text!(if is_sound { "verdict.no-device-data" } else { "verdict.no-device-data-read" });
        return warning.into_iter().chain([nothing]).collect();
    }
    let told: Vec<Text> = match (warning, causes.split_first()) {
        // The step time of a flawed capture would mislead.
        (Some(warning), first) => {
            let first = first.map(|(first, _)| cause(report, first)).or_else(|| largest_type(report));
            return [warning].into_iter().chain(first).collect();
        }
        (None, Some((first, others))) => {
            // The largest impact can rest on weak evidence, and must not hide a surer cause.
            let surer = others.iter().find(|other| other.priority > first.priority);
            [first].into_iter().chain(surer).map(|finding| cause(report, finding)).collect()
        }
        (None, None) => {
            let more = [unrated_kernels(report), largest_type(report), lead(report)];
            [nothing_found(job, report, is_whole)].into_iter().chain(more.into_iter().flatten()).collect()
        }
    };
    [step_sentences::opening(report), told, step_sentences::closing(report)].concat()
}

/// Passed checks alone do not show that a job is fast.
fn nothing_found(job: &JobFacts, report: &Report, is_whole: bool) -> Text {
    let of_time = || report.checks.iter().filter(|check| !is_about_memory(&check.rule));
    let count = |outcome| of_time().filter(|check| check.outcome == outcome).count();
    let (passed, unchecked) = (count(Outcome::Passed), count(Outcome::MissingData) + count(Outcome::Error));
    let steady =
        report.model.as_ref().and_then(|model| Some(Limits { share: model.utilisation.at_limit_share? }));
    let limits = steady.or_else(|| job.target().map(Limits::of)).filter(|_| is_whole);
    let key = match (limits.as_ref().map(Limits::are_near), unchecked) {
        (Some(true), 0) => "verdict.clean",
        (Some(true), _) => "verdict.near-limits",
        (Some(false), 0) => "verdict.no-cause",
        _ => "verdict.clean-so-far",
    };
    text!(
        key,
        passed = passed,
        unchecked = unchecked,
        share = limits.map(|limits| Value::Ratio(limits.share))
    )
}

/// What helps the largest category, which is where any gain has to come from.
fn lead(report: &Report) -> Option<Text> {
    let category =
        report.categories.as_ref()?.analyses.first().filter(|category| category.share >= LEADING)?;
    Some(text!(
        "verdict.lead",
        category = category.label.clone(),
        advice = category.advice.first()?.model.clone()
    ))
}

/// A busy device with no finding is not yet a fast one when its kernels could not be rated.
fn unrated_kernels(report: &Report) -> Option<Text> {
    let unrated = |check: &&Check| check.rule == "low-efficiency" && check.outcome == Outcome::MissingData;
    let check = report.checks.iter().find(unrated).filter(|_| report.computation.is_some())?;
    Some(text!("verdict.unrated", reason = check.message.clone()))
}

/// With nothing to blame, a reader still wants to know what the computation consists of.
fn largest_type(report: &Report) -> Option<Text> {
    let computation = report.computation.as_ref().filter(|computation| computation.call_us() > 0.0)?;
    // Kernels replayed from a graph have no operator to name, only a category.
    let replayed = report.categories.as_ref().filter(|categories| {
        categories.unattributed.as_ref().is_some_and(|part| part.share > MOSTLY_UNATTRIBUTED)
    });
    let (name, time) = match replayed.and_then(|categories| categories.analyses.first()) {
        Some(category) => (category.label.clone().into(), category.total_us),
        None => computation.op_types.first().map(|largest| (Value::name(&largest.name), largest.total_us))?,
    };
    let share = Value::Ratio((time / computation.call_us()).min(1.0));
    Some(text!("verdict.largest-part", name = name, share = share))
}

fn cause(report: &Report, finding: &Finding) -> Text {
    let certainty = match finding.confidence {
        Confidence::Measured => "measured",
        Confidence::Likely => "likely",
        Confidence::Possible => "possible",
    };
    let title = finding.per_step.as_ref().map_or(&finding.message, |own| &own.message);
    let impact_us = finding.per_step.as_ref().map_or(finding.impact_us, |own| own.us);
    let (impact, share) = (Value::Duration(impact_us), finding.step_share.map(Value::Ratio));
    let gain = match (finding.gain.filter(|gain| gain.basis == GainBasis::Replay), share) {
        (Some(gain), Some(share)) => {
            let [time, low, high] = [gain.us, gain.low_us, gain.high_us].map(Value::Duration);
            let key = match report.gain_of(finding) {
                _ if gain.per_sample => "verdict.gain-per-sample",
                Some((_, false)) => "verdict.gain-in-all",
                _ => "verdict.gain-predicted",
            };
            text!(key, time = time, low = low, high = high, share = share)
        }
        (_, Some(share)) if impact_us < finding.impact_us => {
            text!("verdict.gain-a-step", impact = impact, share = share)
        }
        (_, Some(share)) => text!("verdict.gain-and-share", impact = impact, share = share),
        (_, None) => text!("verdict.gain", impact = impact),
    };
    text!(format!("verdict.{certainty}"), title = title.clone(), gain = gain)
}
