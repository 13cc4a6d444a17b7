//! The operations examined in depth: the list, and one of them in full.

use slowstep::report::{Communication, FaultMode, Gate, RankBar, SelectedOp, Timing};

use super::across_ranks::across_ranks;
use super::chooser::chooser;
use super::overviews::group_label;
use crate::prelude::*;
use crate::views::timeline::show_on_timeline;
use crate::views::verdict::{confidence_name, evidence_list};

pub(super) fn selected(communication: &Arc<Communication>, rank: Option<u32>) -> AnyView {
    let late = |op: &SelectedOp| (!op.late_ranks.is_empty()).then(|| Value::Ranks(op.late_ranks.clone()));
    let on_rank = |op: &SelectedOp| Some(Value::Duration(bar_of(op, rank?)?.duration_us));
    let table = DataTable::new(t!("selected.title"), &communication.selected)
        .column(t!("column.name"), |op| Value::Name(op.name.clone()))
        .column(t!("tab.verdict"), |op| Cell::tag(gate(op.verdict).0, gate(op.verdict).1))
        .column(&t!("communication.on-rank", rank = rank.map(Value::Rank)), on_rank)
        .column(t!("column.max"), |op| Value::Duration(op.timing.max_us))
        .column(t!("selected.min"), |op| Value::Duration(op.timing.min_us))
        .column(t!("selected.late"), late)
        .column(t!("column.group"), |op| group_label(communication, op.group))
        .column(t!("column.step"), |op| op.step.map(|step| Value::Id(step.into())));
    // Not by its place, which another search or rank changes.
    let identity = |op: &SelectedOp| (op.name.clone(), op.group, op.step, op.timing.max_us);
    let picked = remembered("communication.operation", Lasts::Files, None);
    let (listed, shown) = (communication.clone(), communication.clone());
    let chosen = memo(move || {
        listed.selected.iter().position(|op| picked.with(|it| *it == Some(identity(op)))).unwrap_or(0)
    });
    let pick = {
        let communication = communication.clone();
        move |index: usize| picked.set(Some(identity(&communication.selected[index])))
    };
    let table = table.on_pick(Signal::derive(move || Some(chosen.get())), pick);
    let table = (!communication.selected.is_empty()).then(|| block("short", vec![table.view()]));
    let can_choose = !use_shell().is_saved() && !communication.candidates.is_empty();
    let chooser = can_choose.then(|| chooser(communication));
    let list = vec![sentences("note", &communication.selection), table.into_any(), chooser.into_any()];
    let in_full = live(move || shown.selected.get(chosen.get()).map(|op| in_full(op, rank)));
    vec![card(t!("selected.title"), list), in_full].into_any()
}

fn bar_of(op: &SelectedOp, rank: u32) -> Option<&RankBar> {
    op.bars.iter().find(|bar| bar.rank == rank && !bar.inferred)
}

fn gate(verdict: Gate) -> (&'static str, &'static str) {
    match verdict {
        Gate::WaitCaused => ("high", t!("gate.wait-caused")),
        Gate::RealTransferSlowSuspected => ("high", t!("gate.slow-transfer")),
        Gate::InsufficientEvidence => ("low", t!("gate.insufficient")),
        Gate::Normal => ("medium", t!("gate.normal")),
    }
}

fn in_full(op: &SelectedOp, rank: Option<u32>) -> AnyView {
    let (class, verdict) = gate(op.verdict);
    let marks =
        vec![tag(class, verdict), note(op.confidence.map_or("", confidence_name)), note(&op.reason.text)];
    let mut parts = vec![
        row(marks),
        sentences("", &op.explanation),
        across_ranks(op, rank),
        row(show_me(op, rank).into_iter().collect()),
    ];
    if !op.faults.is_empty() {
        parts.extend([
            subheading(t!("selected.faults")),
            facts("checks", op.faults.iter().map(fault).collect()),
        ]);
    }
    if !op.mode.is_empty() {
        parts.extend([subheading(t!("selected.mode")), bullets(&op.mode)]);
    }
    let (timing, evidence) = (op.timing.clone(), op.evidence.clone());
    parts.push(fold(t!("finding.evidence").to_owned(), move || {
        block("stack close", vec![timing_figures(&timing), evidence_list(&evidence)])
    }));
    block("operation", vec![card(&op.name, parts)])
}

/// The picked rank, or else the one that spent longest in it, beside the one that it waited for.
fn show_me(op: &SelectedOp, rank: Option<u32>) -> Option<AnyView> {
    let (shell, &Timing { longest_rank, shortest_rank, .. }) = (use_shell(), &op.timing);
    let own = rank
        .and_then(|rank| bar_of(op, rank))
        .or(bar_of(op, longest_rank))
        .filter(|bar| shell.has_events(bar.rank))?;
    let range = own.own_start_us.map(|start| (start, start + own.duration_us))?;
    let beside = [op.late_ranks.first().copied().unwrap_or(shortest_rank), longest_rank];
    let href = show_on_timeline(shell.route_now(), own.rank, range, &beside);
    Some(link("button", t!("finding.show-me"), href))
}

fn fault(fault: &FaultMode) -> (&str, AnyView) {
    let symptom =
        vec![tag("medium", confidence_name(fault.confidence)), " ".into_any(), prose(&fault.symptom.text)];
    (&fault.rule, vec![block("symptom", symptom), paragraph("", &fault.caveat.text)].into_any())
}

fn timing_figures(timing: &Timing) -> AnyView {
    let on = |us: f64, rank: u32| {
        Some(word(t!("selected.on", time = Value::Duration(us), rank = Value::Rank(rank))))
    };
    let pairs = vec![
        (t!("selected.ranks"), Some(Value::Count(timing.rank_count.into()))),
        (t!("column.max"), on(timing.max_us, timing.longest_rank)),
        (t!("selected.min"), on(timing.min_us, timing.shortest_rank)),
        (t!("selected.earliest"), timing.earliest_rank.map(Value::Rank)),
        (t!("selected.latest"), timing.latest_rank.map(Value::Rank)),
        (t!("selected.start-span"), timing.start_span_us.map(Value::Duration)),
        (t!("selected.end-span"), timing.end_span_us.map(Value::Duration)),
        (t!("selected.max-wait"), timing.max_wait_us.map(Value::Duration)),
    ];
    figures("figures", pairs)
}
