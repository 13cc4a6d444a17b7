//! Lays out a step by module and by source line, and its use of the device.

use super::chart::{Chart, Frame};
use super::{Block, cells};
use crate::report::{Model, Module, ModuleKind, Report};
use crate::text::{Text, Value, text};

/// A table has the largest rows, down to this share of the step. The flame graph goes down to the second.
const MOST_ROWS: usize = 30;
const WORTH_A_ROW: f64 = 0.01;
const WORTH_A_FRAME: f64 = 0.002;
/// An operator that is this share of its module says nothing more.
const ALL: f64 = 0.95;

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(model) = &report.model else { return Vec::new() };
    let mut blocks = vec![Block::Heading(3, text!("model.title", rank = Value::Rank(model.rank)))];
    blocks.extend(model.notes.iter().cloned().map(Block::Paragraph));
    blocks.push(flame(model));
    blocks.push(table(model, text!("model.by-module"), "model.module", &model.modules));
    blocks.push(table(model, text!("model.by-line"), "model.line", &model.lines));
    blocks.extend(device_use(model).map(Block::Paragraph));
    blocks.push(Block::List(model.utilisation.basis.clone()));
    blocks
}

/// Where a healthy job's time goes, and how near the limit it is.
pub(super) fn summary(model: &Model) -> [Block; 2] {
    let row = |(parent, part): (Option<&Module>, &Module)| {
        cells![
            "model.module" => parent.map_or(title(part), |parent| text!("model.inside", parent = title(parent), row = title(part)).into()),
            "time" => Value::Duration(part.total_us()),
            "share" => Value::Ratio(part.total_us() / model.total_us),
        ]
    };
    let sentence = device_use(model).or_else(|| model.utilisation.basis.first().cloned());
    [
        Block::table(text!("model.main-parts"), model.main_parts().into_iter().map(row)),
        sentence.map_or(Block::List(Vec::new()), Block::Paragraph),
    ]
}

fn device_use(model: &Model) -> Option<Text> {
    let own = &model.utilisation;
    let figures = [
        ("model.mfu", own.mfu),
        ("model.bandwidth", own.bandwidth_use),
        ("model.at-limit", own.at_limit_share),
    ];
    let figures: Vec<Text> = figures
        .into_iter()
        .filter_map(|(key, share)| Some(text!(key, share = Value::Ratio(share?))))
        .collect();
    (!figures.is_empty()).then(|| text!("model.use", figures = figures))
}

fn title(row: &Module) -> Value {
    match row.usual_us {
        Some(usual) => text!("model.odd", row = row.title(), usual = Value::Duration(usual)).into(),
        None if row.repeats > 1 => {
            text!("model.repeated", row = row.title(), count = u64::from(row.repeats)).into()
        }
        None => row.title(),
    }
}

pub(crate) fn indented(title: Value, depth: u32) -> Value {
    const DEEPEST: u32 = 24;
    (0..depth.min(DEEPEST)).fold(title, |row, _| text!("model.within", row = row).into())
}

fn table(model: &Model, caption: Text, column: &str, rows: &[Module]) -> Block {
    let rows = rows.iter().filter(|row| row.kind != ModuleKind::Kernel);
    let mut times: Vec<f64> = rows.clone().map(Module::total_us).collect();
    times.sort_by(|one, other| other.total_cmp(one));
    let floor_us = times.get(MOST_ROWS).copied().unwrap_or(0.0).max(WORTH_A_ROW * model.total_us);
    // The rows above an odd one out are shown with it.
    let (mut shown, mut above) = (Vec::<&Module>::new(), Vec::<(&Module, bool)>::new());
    for row in rows {
        above.truncate(row.depth as usize);
        let is_all = above.last().is_some_and(|(parent, _)| row.total_us() > ALL * parent.total_us());
        above.push((row, false));
        if row.total_us() > floor_us && !(is_all && row.kind.is_work()) || row.usual_us.is_some() {
            shown.extend(
                above
                    .iter_mut()
                    .filter_map(|(row, is_shown)| (!std::mem::replace(is_shown, true)).then_some(*row)),
            );
        }
    }
    let has = |time: fn(&Module) -> f64| shown.iter().any(|row| time(row) > 0.0);
    let (has_backward, has_idle) = (has(|row| row.backward_us), has(|row| row.idle_us));
    let row = |row: &&Module| {
        cells![
            column => indented(title(row), row.depth),
            "share" => Value::Ratio(row.total_us() / model.total_us),
            "model.device" => Value::Duration(row.device_us),
            "model.backward" => has_backward.then_some(Value::Duration(row.backward_us)),
            "model.idle" => has_idle.then_some(Value::Duration(row.idle_us)),
            "model.launches" => row.launches.round() as u64,
        ]
    };
    Block::table(caption, shown.iter().map(row))
}

fn flame(model: &Model) -> Block {
    let frame = |row: &Module| Frame {
        depth: row.depth as usize,
        us: row.total_us(),
        title: title(row),
        class: match () {
            () if row.usual_us.is_some() => "odd",
            () if row.idle_us > row.device_us => "free",
            () if row.communication_us > row.total_us() / 2.0 => "communication",
            () if row.kind.is_work() => "computing",
            () => "module",
        },
    };
    let rows = model.modules.iter().filter(|row| row.total_us() > WORTH_A_FRAME * model.total_us);
    Block::Chart(text!("model.flame"), Chart::Flame(model.total_us, rows.map(frame).collect()))
}
