//! Time by step: one rank's steps in full, and one part of every step of every rank.

use slowstep::report::StepTimes;

use super::columns::{Column, column_chart};
use super::parts::{colour_key, time_parts};
use super::remembered_choice;
use crate::prelude::*;

pub(super) fn of_target(report: &Report, rows: &[StepTimes]) -> Option<AnyView> {
    let rank =
        report.target.as_ref().map(|target| target.rank).or(report.ranks.first().map(|row| row.rank))?;
    let column = |row: &StepTimes| {
        let (flagged, parts) = (row.step == report.step, time_parts(&row.times));
        Some(Column { id: row.step?, group: String::new(), flagged, parts, absence: "" })
    };
    let columns: Vec<_> = rows.iter().filter(|row| row.rank == rank).filter_map(column).collect();
    if columns.len() < 2 {
        return None;
    }
    let title = t!("ranks.by-step", rank = Value::Rank(rank));
    let key = colour_key(&mut columns.iter().flat_map(|column| &column.parts));
    let shell = use_shell();
    let pick = Box::new(move |step| shell.pick(Selection::of_steps(&[step])));
    let chart = column_chart(&title, 200.0, columns, step_name, pick);
    Some(card(&title, vec![about(t!("ranks.by-step-note"), t!("ranks.by-step-pick")), chart, key]))
}

pub(super) fn heat_map(report: &Arc<Report>, rows: &Arc<Vec<StepTimes>>) -> Option<AnyView> {
    let coverage = &report.coverage;
    // The summary of a very large job has the steps of a few ranks only.
    let ranks_with_steps = rows.chunk_by(|a, b| a.rank == b.rank).count();
    if ranks_with_steps < report.ranks.len().max(2) || coverage.steps.len() < 2 {
        return None;
    }
    let occurs = |(place, _): &(usize, Part)| rows.iter().any(|row| time_parts(&row.times)[*place].us > 0.0);
    let offered = time_parts(&rows[0].times).into_iter().enumerate().filter(occurs);
    let (places, labels): (Vec<usize>, Vec<&str>) = offered.map(|(place, part)| (place, part.label)).unzip();
    places.first()?;
    let chosen = remembered_choice("ranks.heat-part", places.len());
    let height = (coverage.steps.len() as f64 * 24.0).min(360.0) + HeatMap::MARGINS;
    let (drawn, told, picked, shell) = (rows.clone(), rows.clone(), rows.clone(), use_shell());
    let report = report.clone();
    let tip = move |index: usize| {
        let row = &told[index];
        let title = format!("{} · {}", rank_name(row.rank), row.step.map(step_name).unwrap_or_default());
        let parts = time_parts(&row.times).into_iter().filter(|part| part.us > 0.0);
        [title].into_iter().chain(parts.map(|part| part.describe(row.times.wall_us()))).collect()
    };
    let pick = move |index: usize| {
        let row = &picked[index];
        shell.go(|route| {
            (route.rank, route.selection) = (Some(row.rank), Selection::of_steps(row.step.as_slice()))
        });
    };
    let chart = Chart::new(t!("ranks.heat"), height, move |painter| {
        draw(painter, &report, &drawn, places[chosen.get()])
    });
    let parts = switch(t!("ranks.heat-part"), &labels, chosen);
    let chart = if shell.is_saved() { chart } else { chart.on_pick(pick) };
    let about = about(t!("ranks.heat-note"), t!("ranks.heat-pick"));
    Some(card(t!("ranks.heat"), vec![about, parts, chart.tip(tip).view()]))
}

/// How to read a chart, and what a click does where it does anything.
fn about(reading: &str, picking: &str) -> AnyView {
    if use_shell().is_saved() { note(reading) } else { note(&format!("{reading} {picking}")) }
}

fn draw(painter: &mut Painter, report: &Report, rows: &[StepTimes], part: usize) {
    let coverage = &report.coverage;
    let mut hue = Hue::Computing;
    let cells = rows.iter().enumerate().filter_map(|(id, row)| {
        let part = time_parts(&row.times)[part];
        hue = if matches!(part.hue, Hue::Idle | Hue::Preparing) { Hue::Muted } else { part.hue };
        let (column, line) =
            (coverage.ranks.binary_search(&row.rank), coverage.steps.binary_search(&row.step?));
        Some((column.ok()?, line.ok()?, part.us, id))
    });
    let cells = cells.collect();
    let (across, down) = ((t!("column.rank"), &*coverage.ranks), (t!("column.step"), &*coverage.steps));
    let area =
        Area::new(0.0, 0.0, painter.width.min(coverage.ranks.len() as f64 * 90.0 + 240.0), painter.height);
    HeatMap { across, down, cells, hue, label: duration }.draw(painter, area);
}
