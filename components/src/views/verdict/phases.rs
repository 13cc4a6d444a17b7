//! How the steps were found, each phase with its figures and findings, and the one-offs.

use slowstep::report::{MeanStep, Phase, PhaseFinding, PhaseTimes, StepBasis, StepGroup, TypicalStep};

use super::finding::priority_name;
use crate::prelude::*;
use crate::views::ranks::{parts_legend, step_parts};

pub(super) fn phases(report: &Report) -> Option<AnyView> {
    let typical = report.typical_step.as_ref()?;
    let title = match report.coverage.ranks.len() {
        1 => t!("steps.title").to_owned(),
        _ => t!("steps.title-on-rank", rank = Value::Rank(typical.rank)),
    };
    // A capture of one step has nothing to add to the verdict's figures.
    let phases = report.phases.iter().filter(|_| report.step_list.len() > 1);
    let mut parts = vec![note(&typical.source.text)];
    parts.extend(phases.map(|own| phase(own, typical, report.phases.len() > 1)));
    if !report.one_offs.is_empty() {
        let lines = report.one_offs.iter().map(|one_off| prose(&one_off.message.text)).collect();
        let about =
            vec![subheading(t!("steps.one-offs")), note(t!("steps.one-offs-note")), list("bullets", lines)];
        parts.push(block("phase one-offs", about));
    }
    (parts.len() > 1 || typical.basis != StepBasis::Marked).then(|| card(&title, parts))
}

fn phase(phase: &PhaseTimes, typical: &TypicalStep, has_others: bool) -> AnyView {
    // Its findings are on the screen already, and its bar is worth repeating only beside others.
    let is_shown = phase.mean == typical.mean;
    let mut parts = group(phase.name, None, phase.steps, &phase.mean, has_others || !is_shown);
    let mode = |mode: &StepGroup| block("mode", group(phase.name, mode.graph, mode.steps, &mode.mean, true));
    parts.extend(phase.modes.iter().map(mode));
    if !phase.batches.is_empty() {
        let batches = phase.batches.clone();
        parts
            .push(fold(format!("{} · {}", t!("steps.by-batch"), batches.len()), move || by_batch(&batches)));
    }
    if !is_shown && !phase.findings.is_empty() {
        parts.push(list(
            "phase-findings",
            phase.findings.iter().map(|one| finding(phase.name, one)).collect(),
        ));
    }
    block("phase", parts)
}

fn group(phase: Phase, graph: Option<bool>, steps: u32, mean: &MeanStep, has_bar: bool) -> Vec<AnyView> {
    let spread = &mean.spread;
    let several = |value: Value| (steps > 1).then_some(value);
    let range = format!("{} – {}", duration(spread.shortest_us), duration(spread.longest_us));
    let numbers = vec![
        (t!("steps.count"), Some(Value::Count(steps.into()))),
        (t!("steps.time"), Some(Value::Duration(mean.us))),
        (t!("steps.median"), several(Value::Duration(spread.median_us))),
        (t!("steps.spread"), several(word(range))),
        (t!("steps.between"), (mean.between_us > 0.0).then_some(Value::Duration(mean.between_us))),
        (t!("steps.batch"), batch(mean)),
        (t!("steps.token"), mean.token_us.map(Value::Duration)),
        (t!("steps.rate"), rate(mean)),
    ];
    let name = view! {
        <h3>{swatch(Hue::of_phase(phase))} <a href=address(phase, graph)>{group_name(phase, graph)}</a></h3>
    };
    let mut shown = vec![name.into_any(), figures("figures", numbers)];
    if has_bar {
        let parts = step_parts(&mean.breakdown);
        shown.extend([stacked_bar(&parts, mean.period_us()), parts_legend(&parts)]);
    }
    shown
}

fn by_batch(batches: &[StepGroup]) -> AnyView {
    DataTable::new(t!("steps.by-batch"), batches)
        .column(t!("steps.batch"), |group| batch(&group.mean))
        .column(t!("steps.count"), |group| Value::Count(group.steps.into()))
        .column(t!("steps.time"), |group| Value::Duration(group.mean.us))
        .column(t!("steps.token"), |group| group.mean.token_us.map(Value::Duration))
        .column(t!("steps.rate"), |group| rate(&group.mean))
        .view()
}

fn batch(mean: &MeanStep) -> Option<Value> {
    mean.batch.map(|batch| Value::Count(batch.into()))
}

fn rate(mean: &MeanStep) -> Option<Value> {
    mean.tokens_per_second.map(|rate| Value::Count(rate.round() as u64))
}

fn finding(phase: Phase, finding: &PhaseFinding) -> AnyView {
    let (class, priority) = priority_name(finding.priority);
    let gain = super::gain::sentence((finding.stated_gain(), true));
    view! {
        {tag(class, priority)}
        <span><a href=address(phase, None)>{prose(&finding.per_step.message.text)}</a> <small>" · " {gain}</small></span>
    }
    .into_any()
}

/// A saved report cannot select another phase.
fn address(phase: Phase, graph: Option<bool>) -> Option<String> {
    let shell = use_shell();
    (!shell.is_saved()).then(|| shell.route_now().selecting(Selection::of_phase(phase, graph)).href())
}
