//! Both runs' modules as one tree: a flame graph coloured by the change, and a table.

use slowstep::report::{Comparison, ModuleChange, Outline};

use crate::prelude::*;

/// A row starts open from this share of the largest change.
const OPEN_FROM: f64 = 0.25;
/// A smaller change than this share of a row's time has no colour.
const UNCHANGED: f64 = 0.02;

fn delta(row: &ModuleChange) -> f64 {
    row.new_us - row.base_us
}

fn hue(row: &ModuleChange) -> Hue {
    match delta(row) / row.base_us.max(row.new_us) {
        UNCHANGED.. => Hue::Fault,
        change if change <= -UNCHANGED => Hue::Computing,
        _ => Hue::Idle,
    }
}

fn title(row: &ModuleChange) -> String {
    let name = show(&row.kind.title(&row.name, row.label.as_ref()));
    match row.repeats {
        (..=1, ..=1) => name,
        (base, new) if base == new || base.min(new) == 0 => format!("{name} ×{}", base.max(new)),
        (base, new) => format!("{name} ×{base} → ×{new}"),
    }
}

pub(super) fn modules(comparison: &Arc<Comparison>) -> Option<AnyView> {
    let (has_modules, has_lines) = (!comparison.modules.is_empty(), !comparison.lines.is_empty());
    let by = remembered("compare.by", Lasts::Files, 0);
    let filter = remembered("compare.filter", Lasts::Files, String::new());
    let choice = (has_modules && has_lines)
        .then(|| switch(t!("model.rows"), &[t!("model.by-module"), t!("model.by-line")], by));
    let mfu = comparison.base.mfu.zip(comparison.new.mfu);
    let mfu = mfu.map(|(base, new)| note(&format!("MFU {} → {}", percent(base), percent(new))));
    let colours = [
        (Hue::Computing, t!("model.faster")),
        (Hue::Fault, t!("model.slower")),
        (Hue::Idle, t!("model.unchanged")),
    ];
    let comparison = comparison.clone();
    let parts = vec![
        note(t!("model.changes-note")),
        row(vec![choice.into_any(), search_field(t!("model.filter"), filter), mfu.into_any()]),
        legend(colours.map(|(hue, name)| (hue, name, String::new()))),
        live(move || tree(&comparison, has_lines && (by.get() == 1 || !has_modules), filter)),
    ];
    (has_modules || has_lines).then(|| card(t!("model.changes"), parts))
}

fn tree(comparison: &Comparison, by_line: bool, filter: RwSignal<String>) -> AnyView {
    let rows = Arc::new(if by_line { comparison.lines.clone() } else { comparison.modules.clone() });
    let outline = Arc::new(Outline::new(rows.iter().map(|row| row.depth as usize)));
    let largest = rows.iter().map(|row| delta(row).abs()).fold(f64::MIN_POSITIVE, f64::max);
    let moved = (0..rows.len())
        .filter(|&row| !rows[row].kind.is_work() && delta(&rows[row]).abs() >= OPEN_FROM * largest);
    let open = moved.flat_map(|row| outline.ancestors(row).chain([row])).collect();
    let version = rows.first().map_or(0, |row| delta(row).to_bits()) ^ rows.len() as u64;
    let state =
        TreeState::remembered(if by_line { "compare.lines" } else { "compare.modules" }, version, None, open);
    // Both runs' time together, so that a row that only one has is drawn too and children fit their parent.
    let frame = |row: &ModuleChange| Frame {
        depth: row.depth as usize,
        weight: row.base_us + row.new_us,
        label: title(row),
        figure: format!(" {}", signed(delta(row))),
        hue: hue(row),
        strength: 0.2 + 0.45 * (delta(row).abs() / row.base_us.max(row.new_us)),
    };
    let described = rows.clone();
    let tip = move |place: usize| {
        let row = &described[place];
        vec![
            title(row).replace('`', "'"),
            format!("{} → {} ({})", duration(row.base_us), duration(row.new_us), signed(delta(row))),
        ]
    };
    let flame =
        flame_graph(t!("model.changes"), rows.iter().map(frame).collect(), state.chosen, state.zoomed, tip);
    let titles = [
        t!("column.name"),
        t!("compare.change"),
        &comparison.base.label.text,
        &comparison.new.label.text,
        t!("model.idle-change"),
        t!("model.launch-change"),
    ];
    let heading = |(column, title): (usize, &str)| {
        let class = match column {
            0 => "text",
            1 => "metered",
            _ => "figure",
        };
        Heading { title: title.to_owned(), class, sortable: true }
    };
    let cell = move |place: usize, column: usize| {
        let row = &rows[place];
        match column {
            0 => word(title(row)).into(),
            1 => Cell::meter(Value::Duration(delta(row)), delta(row).abs() / largest, hue(row)).signed(),
            2 => Value::Duration(row.base_us).into(),
            3 => Value::Duration(row.new_us).into(),
            4 => Cell::from(Value::Duration(row.idle_us.1 - row.idle_us.0)).signed(),
            _ => Cell::from(Value::Number((row.launches.1 - row.launches.0).round() + 0.0)).signed(),
        }
    };
    let table = tree_table(
        t!("model.changes"),
        titles.into_iter().enumerate().map(heading).collect(),
        outline,
        state,
        filter,
        cell,
    );
    block("stack close", vec![flame, table])
}
