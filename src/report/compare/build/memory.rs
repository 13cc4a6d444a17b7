//! Compares peak memory, and says so where it has moved.

use crate::report::render::{Block, cells};
use crate::report::{Comparison, Memory, MemoryChange, MemoryFigure, Report, json_name};
use crate::text::{Text, Value, text};

/// A smaller change of the peak is left out of the verdict.
const WORTH_TELLING: f64 = 0.02;

pub(super) fn add(comparison: &mut Comparison, base: &Report, new: &Report) {
    // Two selections of one rank's steps have the same memory.
    let is_one_recording = base.coverage.files == new.coverage.files && base.memory == new.memory;
    let Some((base, new)) = base.memory.as_ref().zip(new.memory.as_ref()).filter(|_| !is_one_recording)
    else {
        return;
    };
    let growth = base.growth_bytes_per_step.zip(new.growth_bytes_per_step).filter(|growth| *growth != (0, 0));
    let figures = [
        (MemoryFigure::PeakAllocated, Some((base.peak_allocated_bytes, new.peak_allocated_bytes))),
        (MemoryFigure::PeakReserved, Some((base.peak_reserved_bytes, new.peak_reserved_bytes))),
        (MemoryFigure::Growth, growth),
    ];
    comparison.memory =
        figures.into_iter().filter_map(|(figure, sizes)| Some(change(figure, sizes?))).collect();
    let MemoryChange { base_bytes, new_bytes, change, .. } = comparison.memory[0].clone();
    let is_all = comparison.change.is_none();
    if is_all {
        comparison.verdict.clear();
    }
    if is_all || base_bytes.abs_diff(new_bytes) as f64 >= base_bytes as f64 * WORTH_TELLING {
        let [base, new] = [base_bytes, new_bytes].map(Value::Memory);
        comparison.verdict.push(text!("memory.compare.verdict", base = base, new = new, change = change));
    }
    comparison.verdict.extend(only_in(base, new, "memory.compare.gone"));
    comparison.verdict.extend(only_in(new, base, "memory.compare.new"));
}

fn change(figure: MemoryFigure, (base_bytes, new_bytes): (u64, u64)) -> MemoryChange {
    let direction = match new_bytes.cmp(&base_bytes) {
        std::cmp::Ordering::Less => "less",
        std::cmp::Ordering::Equal => "same",
        std::cmp::Ordering::Greater => "more",
    };
    let change =
        text!(format!("memory.compare.{direction}"), size = Value::Memory(base_bytes.abs_diff(new_bytes)));
    MemoryChange {
        figure,
        label: text!(format!("memory.{}", json_name(figure))),
        base_bytes,
        new_bytes,
        change,
    }
}

fn only_in(own: &Memory, other: &Memory, key: &str) -> Option<Text> {
    let only = own.findings.iter().filter(|finding| other.findings.iter().all(|it| it.rule != finding.rule));
    let rules: Vec<Value> = only.map(|finding| Value::word(&finding.rule)).collect();
    (!rules.is_empty()).then(|| text!(key, rules = rules))
}

pub(crate) fn table(comparison: &Comparison) -> Block {
    let row = |row: &MemoryChange| {
        cells![
            "compare.metric" => row.label.clone(),
            "compare.base" => Value::Memory(row.base_bytes),
            "compare.new" => Value::Memory(row.new_bytes),
            "compare.change" => row.change.clone(),
        ]
    };
    Block::table(text!("memory.compare.table"), comparison.memory.iter().map(row))
}
