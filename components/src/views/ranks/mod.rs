//! Where each rank's time went, by rank and by step.

mod columns;
mod lineup;
mod parts;
mod steps;

use lineup::{Lineup, Role};
pub(super) use parts::{parts_legend, step_parts, time_parts};
use slowstep::requests::ListSteps;

use crate::prelude::*;

const MOST_OVERVIEW_ROWS: usize = 8;
const MOST_DETAILED_ROWS: usize = 16;
const MOST_IN_HALF_THE_WIDTH: usize = 64;

#[component]
pub(super) fn Ranks(report: Arc<Report>) -> impl IntoView {
    if report.ranks.is_empty() {
        return empty(t!("ranks.untimed"));
    }
    let roles = Role::present_in(&report);
    let chosen = remembered_choice("ranks.grouping", roles.len());
    let titles: Vec<_> = roles.iter().map(|role| role.title()).collect();
    let grouping = (roles.len() > 1).then(|| switch(t!("ranks.group-by"), &titles, chosen));
    let bars = {
        let report = report.clone();
        live(move || Lineup::by(&report, roles[chosen.get()]).view(MOST_DETAILED_ROWS, 280.0))
    };
    let is_small = report.coverage.ranks.len().max(report.coverage.steps.len()) <= MOST_IN_HALF_THE_WIDTH;
    // Under a range or a stretch of time the rows are its calls, which are no steps to select.
    let has_steps = report.coverage.steps.len() > 1 && !Selection::in_report(&report).is_cut();
    let by_step = has_steps.then(|| {
        let report = report.clone();
        remote(|| Some(ListSteps {})).view(move |rows| {
            let charts: Vec<_> = [steps::of_target(&report, rows), steps::heat_map(&report, rows)]
                .into_iter()
                .flatten()
                .collect();
            (!charts.is_empty()).then(|| block(if is_small { "halves" } else { "stack" }, charts)).into_any()
        })
    });
    let about = sentences("note", report.target.as_ref().map_or(&[], |target| &target.reasons));
    view! {
        {card(t!("ranks.by-rank"), vec![extent(&report), about, grouping.into_any(), bars])}
        {by_step}
        {card(t!("ranks.figures"), vec![table(&report)])}
    }
    .into_any()
}

/// The ranks side by side, for the verdict; `None` for a job of one.
pub(super) fn lineup(report: &Report) -> Option<AnyView> {
    let lineup =
        Some(Lineup::of(report)).filter(|lineup| !lineup.is_one_rank() && !report.ranks.is_empty())?;
    Some(card(t!("ranks.by-rank"), vec![extent(report), lineup.view(MOST_OVERVIEW_ROWS, 170.0)]))
}

/// One of `count` choices, of which another capture or rank may have fewer.
fn remembered_choice(name: &'static str, count: usize) -> RwSignal<usize> {
    let chosen = remembered(name, Lasts::Files, 0);
    if chosen.get_untracked() >= count {
        chosen.set(0);
    }
    chosen
}

/// These figures are sums, unlike the verdict's.
fn extent(report: &Report) -> AnyView {
    note(if Selection::in_report(report).is_empty() {
        t!("ranks.whole-capture")
    } else {
        t!("ranks.selected-part")
    })
}

fn table(report: &Arc<Report>) -> AnyView {
    let any_communication = report.ranks.iter().any(|row| row.attributed().exposed_communication_us > 0.0);
    let any_copies = report.ranks.iter().any(|row| row.attributed().exposed_copy_us > 0.0);
    let any_lead_in = report.ranks.iter().any(|row| row.attributed().lead_in_us > 0.0);
    let place = |rank| lineup::communication_of(report, rank);
    let table = DataTable::new(t!("ranks.figures"), &report.ranks)
        .column(t!("column.rank"), |row| Value::Rank(row.rank))
        .column(t!("role.stage"), |row| place(row.rank)?.pp_index.map(|stage| Value::Id(stage.into())))
        .column(t!("column.total"), |row| Value::Duration(row.attributed().wall_us()))
        .column(t!("part.computing"), |row| Value::Duration(row.attributed().computing_us))
        .column(t!("part.communication"), |row| {
            any_communication.then_some(Value::Duration(row.attributed().exposed_communication_us))
        })
        .column(t!("ranks.of-which-waiting"), |row| place(row.rank)?.exposed_wait_us.map(Value::Duration))
        .column(t!("part.copies"), |row| {
            any_copies.then_some(Value::Duration(row.attributed().exposed_copy_us))
        })
        .column(t!("part.idle"), |row| Value::Duration(row.attributed().free_us))
        .column(t!("part.preparing"), |row| {
            any_lead_in.then_some(Value::Duration(row.attributed().lead_in_us))
        })
        .column(t!("ranks.caused-wait"), |row| place(row.rank)?.caused_wait_us.map(Value::Duration));
    let target =
        report.target.as_ref().and_then(|target| report.ranks.iter().position(|row| row.rank == target.rank));
    let (shell, report) = (use_shell(), report.clone());
    if shell.is_saved() {
        return table.view();
    }
    let pick = move |row: usize| shell.go(|route| route.rank = Some(report.ranks[row].rank));
    table.on_pick(Signal::stored(target), pick).view()
}
