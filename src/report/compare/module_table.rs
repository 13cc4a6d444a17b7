//! Lays out the modules whose time moved.

use super::{Comparison, ModuleChange};
use crate::report::render::model::indented;
use crate::report::render::{Block, cells};
use crate::report::{ModuleKind, Outline};
use crate::text::{Value, text};

const MOST_ROWS: usize = 20;
/// A smaller difference than this share of the baseline is left to the JSON.
const WORTH_A_ROW: f64 = 0.005;

pub(super) fn blocks(comparison: &Comparison) -> Vec<Block> {
    let rows = if comparison.modules.is_empty() { &comparison.lines } else { &comparison.modules };
    let moved = |place: &usize| (rows[*place].new_us - rows[*place].base_us).abs();
    let floor_us = WORTH_A_ROW * rows.iter().filter(|row| row.depth == 0).map(|row| row.base_us).sum::<f64>();
    let mut largest: Vec<usize> = (0..rows.len())
        .filter(|place| rows[*place].kind != ModuleKind::Kernel && moved(place) > floor_us)
        .collect();
    largest.sort_by(|one, other| moved(other).total_cmp(&moved(one)));
    let outline = Outline::new(rows.iter().map(|row| row.depth as usize));
    let with_ancestors =
        largest.into_iter().take(MOST_ROWS).flat_map(|place| outline.ancestors(place).chain([place]));
    let shown: std::collections::BTreeSet<usize> = with_ancestors.collect();
    let row = |row: &ModuleChange| {
        cells![
            "model.module" => indented(title(row), row.depth),
            "compare.base" => Value::Duration(row.base_us),
            "compare.new" => Value::Duration(row.new_us),
            "compare.change" => Value::Duration(row.new_us - row.base_us),
        ]
    };
    let mfu = comparison.base.mfu.zip(comparison.new.mfu);
    let mfu =
        mfu.map(|(base, new)| text!("model.mfu-change", base = Value::Ratio(base), new = Value::Ratio(new)));
    let table = Block::table(text!("model.changes"), shown.into_iter().map(|place| row(&rows[place])));
    mfu.map(Block::Paragraph).into_iter().chain([table]).collect()
}

fn title(row: &ModuleChange) -> Value {
    let (title, (base, new)) = (row.kind.title(&row.name, row.label.as_ref()), row.repeats);
    match base.max(new) {
        0 | 1 => title,
        most if base == new || base.min(new) == 0 => {
            text!("model.repeated", row = title, count = u64::from(most)).into()
        }
        _ => text!("model.repeats-changed", row = title, base = u64::from(base), new = u64::from(new)).into(),
    }
}
