//! One tree as a flame graph and as a table, with the chosen row in depth.

use std::collections::BTreeSet;

use slowstep::report::{Module, ModuleKind, Outline};

use super::detail::detail;
use super::words::{self, MEASURES, hue, launches, title};
use crate::prelude::*;

/// A row starts open from this share of the step.
const OPEN_FROM: f64 = 0.25;

pub(super) struct Rows {
    pub(super) all: Arc<Vec<Module>>,
    pub(super) outline: Arc<Outline>,
    pub(super) total_us: f64,
}

pub(super) fn explorer(
    report: &Arc<Report>,
    all: &Arc<Vec<Module>>,
    by_line: bool,
    measure: RwSignal<usize>,
    filter: RwSignal<String>,
) -> AnyView {
    let outline = Arc::new(Outline::new(all.iter().map(|row| row.depth as usize)));
    let total_us = outline.children(None).map(|top| all[top].total_us()).sum();
    let rows = Arc::new(Rows { all: all.clone(), outline, total_us });
    let state = first_state(&rows, by_line);
    let (drawn, described, report) = (rows.clone(), rows.clone(), report.clone());
    let has = |hue: Hue| all.iter().any(|row| words::hue(row) == hue);
    let colours = [
        (Hue::Computing, t!("part.computing")),
        (Hue::Communication, t!("part.communication")),
        (Hue::Copy, t!("part.copies")),
        (Hue::Idle, t!("model.mostly-idle")),
    ];
    let odd = all.iter().any(|row| row.usual_us.is_some()).then_some((Hue::Fault, t!("model.odd-one")));
    let colours = colours.into_iter().filter(|(hue, _)| has(*hue)).chain(odd);
    let panel = live(move || state.chosen.get().map(|row| detail(&report, &described, row)));
    let parts = vec![
        legend(colours.map(|(hue, name)| (hue, name, String::new()))),
        live(move || flame(&drawn, measure.get(), state)),
        block("explorer", vec![table(&rows, state, filter), block("module", vec![panel])]),
    ];
    block("stack close", parts)
}

/// It opens on the odd one out, or else on the innermost of the large rows.
fn first_state(rows: &Rows, by_line: bool) -> TreeState {
    let (all, outline) = (&rows.all, &rows.outline);
    let is_large =
        |&row: &usize| all[row].total_us() >= OPEN_FROM * rows.total_us && !all[row].kind.is_work();
    let open: BTreeSet<usize> = (0..all.len()).filter(is_large).collect();
    let excess = |row: usize| Some((row, (all[row].total_us() - all[row].usual_us?).abs()));
    let odd =
        (0..all.len()).filter_map(excess).max_by(|one, other| one.1.total_cmp(&other.1)).map(|(row, _)| row);
    let largest = std::iter::successors(Some(0), |&row| outline.children(Some(row)).find(is_large)).last();
    let name = if by_line { "model.lines" } else { "model.modules" };
    TreeState::remembered(name, rows.total_us.to_bits() ^ all.len() as u64, odd.or(largest), open)
}

fn flame(rows: &Arc<Rows>, measure: usize, state: TreeState) -> AnyView {
    let (measure, hue) = MEASURES[measure];
    if rows.all.iter().all(|row| measure(row) <= 0.0) {
        return empty(t!("model.nothing"));
    }
    let frame = |row: &Module| Frame {
        depth: row.depth as usize,
        weight: measure(row),
        label: title(row),
        figure: String::new(),
        hue: if row.usual_us.is_some() { Hue::Fault } else { hue(row) },
        strength: match row.kind {
            _ if row.usual_us.is_some() => 1.0,
            ModuleKind::Kernel | ModuleKind::Collective | ModuleKind::Copy => 1.0,
            ModuleKind::LibraryFrame | ModuleKind::Operator => 0.26,
            _ => 0.48,
        },
    };
    let (frames, rows) = (rows.all.iter().map(frame).collect(), rows.clone());
    let tip = move |place: usize| {
        let row = &rows.all[place];
        let [time, device, idle] = [row.total_us(), row.device_us, row.idle_us].map(Value::Duration);
        let share = Value::Ratio(row.total_us() / rows.total_us);
        vec![
            title(row).replace('`', "'"),
            t!("model.tip", kind = word(words::kind(row.kind)), time = time, share = share),
            t!("model.tip-parts", device = device, idle = idle, launches = launches(row.launches)),
        ]
    };
    flame_graph(t!("model.flame"), frames, state.chosen, state.zoomed, tip)
}

fn table(rows: &Arc<Rows>, state: TreeState, filter: RwSignal<String>) -> AnyView {
    type Column = (&'static str, &'static str, fn(&Module, f64) -> Cell);
    let backward: Column = (t!("model.backward"), "figure", |row, _| Value::Duration(row.backward_us).into());
    let columns: [Option<Column>; 6] = [
        Some((t!("column.name"), "text", |row, _| word(title(row)).into())),
        Some((t!("column.share"), "metered", |row, total_us| {
            let share = row.total_us() / total_us;
            Cell::meter(
                Value::Ratio(share),
                share,
                if row.usual_us.is_some() { Hue::Fault } else { hue(row) },
            )
        })),
        Some((t!("model.device"), "figure", |row, _| Value::Duration(row.device_us).into())),
        rows.all.iter().any(|row| row.backward_us > 0.0).then_some(backward),
        Some((t!("model.idle"), "figure", |row, _| Value::Duration(row.idle_us).into())),
        Some((t!("model.launches"), "figure", |row, _| launches(row.launches).into())),
    ];
    let columns: Vec<Column> = columns.into_iter().flatten().collect();
    let headings = columns
        .iter()
        .map(|&(title, class, _)| Heading { title: title.to_owned(), class, sortable: true })
        .collect();
    let (outline, rows) = (rows.outline.clone(), rows.clone());
    tree_table(t!("model.tree"), headings, outline, state, filter, move |row, column| {
        columns[column].2(&rows.all[row], rows.total_us)
    })
}
