//! Where each rank's time went, by rank and by step.

mod columns;
mod lineup;
mod parts;
mod steps;

pub(super) use lineup::Lineup;
use lineup::Role;
pub(super) use parts::{time_legend, time_parts};
use slowstep::requests::ListSteps;

use crate::prelude::*;

const MOST_IN_HALF_THE_WIDTH: usize = 64;

#[component]
pub(super) fn Ranks(report: Arc<Report>) -> impl IntoView {
    if report.ranks.is_empty() {
        return empty(t!("ranks.untimed"));
    }
    let roles = Role::present_in(&report);
    let chosen = RwSignal::new(0);
    let titles: Vec<_> = roles.iter().map(|role| role.title()).collect();
    let grouping = (roles.len() > 1).then(|| switch(t!("ranks.group-by"), &titles, chosen));
    let bars = {
        let report = report.clone();
        live(move || Lineup::by(&report, roles[chosen.get()]).detailed())
    };
    let is_small = report.coverage.ranks.len().max(report.coverage.steps.len()) <= MOST_IN_HALF_THE_WIDTH;
    let by_step = (report.coverage.steps.len() > 1).then(|| {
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
        {card(t!("ranks.by-rank"), vec![about, grouping.into_any(), bars])}
        {by_step}
        {card(t!("ranks.figures"), vec![table(&report)])}
    }
    .into_any()
}

fn table(report: &Arc<Report>) -> AnyView {
    let any_copies = report.ranks.iter().any(|row| row.times.exposed_copy_us > 0.0);
    let any_lead_in = report.ranks.iter().any(|row| row.times.lead_in_us > 0.0);
    let place = |rank| lineup::communication_of(report, rank);
    let table = DataTable::new(t!("ranks.figures"), &report.ranks)
        .column(t!("column.rank"), |row| Value::Rank(row.rank))
        .column(t!("role.stage"), |row| place(row.rank)?.pp_index.map(|stage| Value::Id(stage.into())))
        .column(t!("column.total"), |row| Value::Duration(row.times.wall_us()))
        .column(t!("part.computing"), |row| Value::Duration(row.times.computing_us))
        .column(t!("part.communication"), |row| Value::Duration(row.times.exposed_communication_us))
        .column(t!("ranks.of-which-waiting"), |row| place(row.rank)?.exposed_wait_us.map(Value::Duration))
        .column(t!("part.copies"), |row| any_copies.then_some(Value::Duration(row.times.exposed_copy_us)))
        .column(t!("part.idle"), |row| Value::Duration(row.times.free_us))
        .column(t!("part.preparing"), |row| any_lead_in.then_some(Value::Duration(row.times.lead_in_us)))
        .column(t!("ranks.caused-wait"), |row| place(row.rank)?.caused_wait_us.map(Value::Duration));
    let target =
        report.target.as_ref().and_then(|target| report.ranks.iter().position(|row| row.rank == target.rank));
    let (shell, report) = (use_shell(), report.clone());
    let pick = move |row: usize| shell.go(|route| route.rank = Some(report.ranks[row].rank));
    table.on_pick(Signal::stored(target), pick).view()
}
