//! The operations examined in depth: the list, one of them in full, and the choice of others.

use slowstep::report::{Communication, FaultMode, Gate, SelectedOp, Timing};

use super::across_ranks::across_ranks;
use super::overviews::group_label;
use crate::prelude::*;
use crate::views::timeline::show_on_timeline;
use crate::views::verdict::{confidence_name, evidence_list};

pub(super) fn selected(communication: &Arc<Communication>) -> AnyView {
    let late = |op: &SelectedOp| (!op.late_ranks.is_empty()).then(|| Value::Ranks(op.late_ranks.clone()));
    let table = DataTable::new(t!("selected.title"), &communication.selected)
        .column(t!("column.name"), |op| Value::Name(op.name.clone()))
        .column(t!("column.group"), |op| group_label(communication, op.group))
        .column(t!("column.step"), |op| op.step.map(|step| Value::Id(step.into())))
        .column(t!("column.max"), |op| Value::Duration(op.timing.max_us))
        .column(t!("selected.min"), |op| Value::Duration(op.timing.min_us))
        .column(t!("tab.verdict"), |op| Cell::tag(gate(op.verdict).0, gate(op.verdict).1))
        .column(t!("selected.late"), late);
    let chosen = RwSignal::new(0);
    let table = table.on_pick(Signal::derive(move || Some(chosen.get())), move |index| chosen.set(index));
    let table = (!communication.selected.is_empty()).then(|| block("short", vec![table.view()]));
    let list = vec![sentences("note", &communication.selection), table.into_any(), chooser(communication)];
    let communication = communication.clone();
    let in_full = live(move || communication.selected.get(chosen.get()).map(in_full));
    vec![card(t!("selected.title"), list), in_full].into_any()
}

fn gate(verdict: Gate) -> (&'static str, &'static str) {
    match verdict {
        Gate::WaitCaused => ("high", t!("gate.wait-caused")),
        Gate::RealTransferSlowSuspected => ("high", t!("gate.slow-transfer")),
        Gate::InsufficientEvidence => ("low", t!("gate.insufficient")),
        Gate::Normal => ("medium", t!("gate.normal")),
    }
}

fn chooser(communication: &Communication) -> AnyView {
    let shell = use_shell();
    let name = RwSignal::new(String::new());
    let examine = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let names: Vec<String> =
            name.read().split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        shell.select(|options| options.op_names = names);
    };
    let suggestions: Vec<_> = communication
        .candidates
        .iter()
        .map(|op| view! { <option value=op.name.clone()></option> }.into_any())
        .collect();
    let reset = (!shell.options.read_untracked().op_names.is_empty())
        .then(|| button("", t!("selected.reset"), move || shell.select(|options| options.op_names.clear())));
    let form = view! {
        <form class="row" on:submit=examine>
            <input
                type="search"
                class="wide"
                list="operation-names"
                aria-label=t!("selected.names")
                placeholder=t!("selected.names")
                on:input=move |event| name.set(event_target_value(&event))
            />
            <datalist id="operation-names">{suggestions}</datalist>
            <button>{t!("selected.examine")}</button>
        </form>
    };
    row(vec![form.into_any(), reset.into_any()])
}

fn in_full(op: &SelectedOp) -> AnyView {
    let (class, verdict) = gate(op.verdict);
    let marks =
        vec![tag(class, verdict), note(op.confidence.map_or("", confidence_name)), note(&op.reason.text)];
    let mut parts = vec![
        row(marks),
        sentences("", &op.explanation),
        across_ranks(op),
        row(show_me(op).into_iter().collect()),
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

/// The rank that spent longest in it, beside the one that it waited for.
fn show_me(op: &SelectedOp) -> Option<AnyView> {
    let longest = op.bars.iter().find(|bar| bar.rank == op.timing.longest_rank)?;
    let range = longest.own_start_us.map(|start| (start, start + longest.duration_us))?;
    let beside = [op.late_ranks.first().copied().unwrap_or(op.timing.shortest_rank)];
    let href = show_on_timeline(use_shell().route_now(), longest.rank, range, &beside);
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
