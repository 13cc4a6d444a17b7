//! Lays out the section on memory.

use std::cmp::Reverse;

use super::chart::{Axis, Chart, Plot};
use super::findings::{evidence, experiment};
use super::{Block, cells, label};
use crate::report::{Memory, MemoryClock, MemoryFinding, RankMemory, Report, RoleBytes};
use crate::text::{Value, text};

/// The JSON has them all.
const MOST_RANKS: usize = 16;

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(memory) = &report.memory else { return Vec::new() };
    let role = |part: &RoleBytes| cells!["memory.role" => part.label.clone(), "size" => Value::Memory(part.bytes), "share" => Value::Ratio(part.share)];
    let mut blocks = vec![Block::Heading(2, text!("memory.title")), Block::List(memory.summary.clone())];
    blocks.extend(curve(memory));
    blocks.extend(memory.findings.iter().flat_map(finding));
    blocks.extend((!memory.peak.roles.is_empty()).then(|| Block::Heading(3, text!("memory.at-peak"))));
    blocks.push(Block::table(text!("memory.by.role"), memory.peak.roles.iter().map(role)));
    blocks.extend(memory.peak.tables.iter().cloned().map(Block::Table));
    blocks.extend((memory.ranks.len() > 1).then(|| ranks(memory)));
    blocks.push(Block::List(memory.notes.clone()));
    blocks
}

fn curve(memory: &Memory) -> Option<Block> {
    let curve = memory.ranks.iter().find(|row| row.rank == memory.rank)?.curve.as_ref()?;
    let (from, to) = (*curve.at_us.first()?, *curve.at_us.last()?);
    let is_timed = curve.clock != MemoryClock::Events;
    let moment = |at: f64| if is_timed { Value::Duration(at) } else { Value::Count(at as u64) };
    // A capacity far above the curve would flatten it.
    let capacity = memory.capacity_bytes.filter(|&bytes| bytes / 4 <= memory.peak_reserved_bytes);
    let top = capacity.unwrap_or(0).max(memory.peak_reserved_bytes).max(memory.peak_allocated_bytes);
    let points =
        |bytes: &[u64]| curve.at_us.iter().zip(bytes).map(|(&at, &bytes)| (at, bytes as f64)).collect();
    let mut lines = vec![
        ("other", text!("column.memory.reserved"), points(&curve.reserved_bytes)),
        ("computing", text!("column.memory.allocated"), points(&curve.allocated_bytes)),
    ];
    lines.extend(capacity.map(|bytes| {
        ("odd", text!("column.memory.capacity"), vec![(from, bytes as f64), (to, bytes as f64)])
    }));
    let across = Axis::even(text!(if is_timed { "chart.time" } else { "chart.events" }), from, to, moment);
    let up = Axis::even(text!("memory.title"), 0.0, top as f64, |bytes| Value::Memory(bytes as u64));
    let plot = Plot { across, up, lines, dots: Vec::new() };
    Some(Block::Chart(text!("chart.memory", rank = Value::Rank(memory.rank)), Chart::Plot(Box::new(plot))))
}

fn finding(finding: &MemoryFinding) -> Vec<Block> {
    let standing = text!(
        "memory.standing",
        rule = Value::word(&finding.rule),
        priority = label("priority", finding.priority),
        confidence = label("confidence", finding.confidence)
    );
    let mut blocks = vec![Block::Heading(3, finding.message.clone()), Block::Paragraph(standing)];
    blocks.extend(finding.explanation.iter().cloned().map(Block::Paragraph));
    blocks.push(evidence(text!("layout.evidence"), &finding.evidence));
    blocks.extend(finding.tables.first().cloned().map(Block::Table));
    blocks.push(Block::List(finding.experiments.iter().map(experiment).collect()));
    blocks
}

fn ranks(memory: &Memory) -> Block {
    let mut shown: Vec<&RankMemory> = memory.ranks.iter().collect();
    shown.sort_by_key(|row| Reverse(row.peak_allocated_bytes));
    shown.truncate(MOST_RANKS);
    shown.sort_by_key(|row| row.rank);
    let key = if shown.len() < memory.ranks.len() { "memory.by.fullest-rank" } else { "memory.by.rank" };
    let row = |row: &&RankMemory| {
        cells![
            "rank" => Value::Rank(row.rank),
            "memory.allocated" => Value::Memory(row.peak_allocated_bytes),
            "memory.reserved" => Value::Memory(row.peak_reserved_bytes),
            "memory.capacity" => row.capacity_bytes.map(Value::Memory),
        ]
    };
    Block::table(text!(key, shown = shown.len(), all = memory.ranks.len()), shown.iter().map(row))
}
