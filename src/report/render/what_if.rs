//! Lays out what replaying the step shows: a gain in words, the plan and the critical path.

use super::chart::{Chart, Piece};
use super::{Block, cells, findings, label};
use crate::report::{CriticalPath, Gain, PathPart, PlanStep, RankOnPath, Report, WhatIf};
use crate::text::{Text, Value, text};

/// As in "saves 8 ms a step (6 to 9 ms)".
pub(crate) fn saving((gain, is_a_step): (Gain, bool)) -> Text {
    let time = Value::Duration(gain.us);
    let time = if is_a_step { text!("layout.gain.a-step", time = time).into() } else { time };
    let key = match (gain.is_bound(), gain.per_sample) {
        (true, false) => "layout.gain.bound",
        (true, true) => "layout.gain.bound-per-sample",
        (false, _) if gain.high_us <= 0.0 => "layout.gain.none",
        (false, false) => "layout.gain.predicted",
        (false, true) => "layout.gain.predicted-per-sample",
    };
    text!(key, time = time, range = range(gain))
}

pub(super) fn gain_cell(gain: Gain) -> Value {
    let time = Value::Duration(gain.us);
    let time = if gain.is_bound() { text!("layout.gain.up-to", time = time).into() } else { time };
    if gain.per_sample { text!("layout.gain.per-sample", time = time).into() } else { time }
}

pub(super) fn range_cell(gain: Gain) -> Option<Text> {
    gain.has_range().then(|| range(gain))
}

fn range(gain: Gain) -> Text {
    text!("layout.gain.range", low = Value::Duration(gain.low_us), high = Value::Duration(gain.high_us))
}

pub(super) fn plan(report: &Report) -> Vec<Block> {
    let Some(what_if) = &report.what_if else { return Vec::new() };
    let row = |fix: Text, place: Option<usize>, step_us, limit: Option<Text>| {
        cells![
            "what-if.fix" => fix,
            "what-if.finding" => place.map(|place| place + 1),
            "what-if.step" => Value::Duration(step_us),
            "what-if.limit" => limit,
        ]
    };
    let limit = what_if.unprofiled_path.limit().map(|part| label("path", part));
    let today = row(text!("layout.path.no-fix"), None, what_if.step_us, limit);
    let places = report.planned_findings();
    let planned = |(step, &place): (&PlanStep, &Option<usize>)| {
        let rule = || text!("layout.path.rule", rule = Value::word(&step.rule));
        let fix = place.map_or_else(rule, |place| findings::headline(&report.findings[place]).clone());
        row(fix, place, step.step_us, Some(label("path", step.limit)))
    };
    let rows = [today].into_iter().chain(what_if.plan.iter().zip(&places).map(planned));
    let mut gains = places.iter().filter_map(|&place| report.findings[place?].gain);
    let per_sample = gains.any(|gain| gain.per_sample).then(|| text!("layout.path.per-sample"));
    let table = Block::table(text!("layout.path.plan"), rows.filter(|_| !what_if.plan.is_empty()));
    let notes = Block::List(per_sample.into_iter().chain(what_if.notes.iter().cloned()).collect());
    [table].into_iter().chain(plan_chart(what_if)).chain([notes]).collect()
}

fn piece((part, us): (PathPart, f64)) -> Piece {
    let class = match part {
        PathPart::Host => "host",
        PathPart::Launch => "launch",
        PathPart::Compute => "computing",
        PathPart::Communication => "communication",
        PathPart::Copy => "copies",
    };
    Piece { class, label: label("path", part), us }
}

/// Each step has the colour of what limits it.
fn plan_chart(what_if: &WhatIf) -> Option<Block> {
    let today =
        (text!("layout.path.no-fix"), vec![piece((what_if.unprofiled_path.limit()?, what_if.step_us))]);
    let planned = what_if.plan.iter().zip(1_usize..).map(|(step, number)| {
        (
            text!("chart.planned", number = number, rule = Value::word(&step.rule)),
            vec![piece((step.limit, step.step_us))],
        )
    });
    let rows = [today].into_iter().chain(planned).collect();
    (!what_if.plan.is_empty()).then(|| Block::Chart(text!("chart.plan"), Chart::Rows(rows)))
}

fn path_chart(what_if: &WhatIf) -> Option<Block> {
    let row = |title: Text, path: &CriticalPath| (title, path.parts().map(piece).into());
    let unprofiled = what_if.paths_differ().then(|| row(text!("chart.unprofiled"), &what_if.unprofiled_path));
    let rows = [row(text!("chart.recorded"), &what_if.critical_path)].into_iter().chain(unprofiled).collect();
    what_if.critical_path.limit().map(|_| Block::Chart(text!("chart.path"), Chart::Rows(rows)))
}

pub(super) fn critical_path(report: &Report) -> Vec<Block> {
    let Some(what_if) = &report.what_if else { return Vec::new() };
    let (recorded, unprofiled) = (&what_if.critical_path, &what_if.unprofiled_path);
    let row = |part: Text, us: f64, unprofiled_us: f64| {
        let share = |us: f64, path: &CriticalPath| Value::Ratio(us / path.total_us());
        let differs = what_if.paths_differ() && unprofiled.total_us() > 0.0;
        cells![
            "what-if.part" => part,
            "what-if.recorded" => Value::Duration(us),
            "share" => share(us, recorded),
            "what-if.unprofiled" => differs.then_some(Value::Duration(unprofiled_us)),
            "what-if.unprofiled-share" => differs.then(|| share(unprofiled_us, unprofiled)),
        ]
    };
    let parts = recorded.parts().into_iter().zip(unprofiled.parts());
    let parts = parts.map(|((part, us), (_, unprofiled_us))| row(label("path", part), us, unprofiled_us));
    let whole = row(text!("layout.path.whole"), recorded.total_us(), unprofiled.total_us());
    let rank = |on: &RankOnPath| {
        text!("layout.path.rank", rank = Value::Rank(on.rank), time = Value::Duration(on.us))
    };
    let ranks: Vec<Text> = what_if.notable_ranks().map(rank).collect();
    let rows = parts.chain([whole]).filter(|_| recorded.total_us() > 0.0);
    let through = (!ranks.is_empty()).then(|| Block::Paragraph(text!("layout.path.ranks", ranks = ranks)));
    let table = Block::table(text!("layout.path.title"), rows);
    path_chart(what_if).into_iter().chain([table]).chain(through).collect()
}
