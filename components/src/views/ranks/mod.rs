//! Where each rank's time went, by rank and by step.

mod columns;
mod lineup;
mod parts;
mod steps;

use std::sync::Arc;

use leptos::prelude::*;
pub(super) use lineup::Lineup;
use lineup::Role;
pub(super) use parts::{time_legend, time_parts};
use slowstep::report::{Report, Value};
use slowstep::requests::ListSteps;

use crate::reactive::live;
use crate::remote::remote;
use crate::shell::use_shell;
use crate::widgets::{DataTable, block, card, empty, sentences, switch};
use crate::words::t;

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
    let titles = [
        t!("column.rank"),
        t!("role.stage"),
        t!("column.total"),
        t!("part.computing"),
        t!("part.communication"),
        t!("ranks.of-which-waiting"),
        t!("part.copies"),
        t!("part.idle"),
        t!("part.preparing"),
        t!("ranks.caused-wait"),
    ];
    let mut table = DataTable::new(t!("ranks.figures"), &titles);
    let any_copies = report.ranks.iter().any(|row| row.times.exposed_copy_us > 0.0);
    let any_lead_in = report.ranks.iter().any(|row| row.times.lead_in_us > 0.0);
    for row in &report.ranks {
        let (times, place) = (&row.times, lineup::communication_of(report, row.rank));
        let durations = [
            Some(times.wall_us()),
            Some(times.computing_us),
            Some(times.exposed_communication_us),
            place.and_then(|place| place.exposed_wait_us),
            any_copies.then_some(times.exposed_copy_us),
            Some(times.free_us),
            any_lead_in.then_some(times.lead_in_us),
            place.and_then(|place| place.caused_wait_us),
        ];
        let stage = place.and_then(|place| place.pp_index).map(|stage| Value::Id(stage.into()));
        let values = [Some(Value::Rank(row.rank)), stage]
            .into_iter()
            .chain(durations.map(|us| us.map(Value::Duration)));
        table.push_values(values.collect());
    }
    let target =
        report.target.as_ref().and_then(|target| report.ranks.iter().position(|row| row.rank == target.rank));
    let (shell, report) = (use_shell(), report.clone());
    table
        .on_pick(Signal::stored(target), move |row| {
            shell.go(|route| route.rank = Some(report.ranks[row].rank))
        })
        .view()
}
