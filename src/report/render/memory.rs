//! Lays out the section on memory.

use std::cmp::Reverse;

use super::findings::{evidence, experiment};
use super::{Block, cells, label};
use crate::report::{Memory, MemoryFinding, RankMemory, Report, RoleBytes};
use crate::text::{Value, text};

/// The JSON has them all.
const MOST_RANKS: usize = 16;

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(memory) = &report.memory else { return Vec::new() };
    let role = |part: &RoleBytes| cells!["memory.role" => part.label.clone(), "size" => Value::Memory(part.bytes), "share" => Value::Ratio(part.share)];
    let mut blocks = vec![Block::Heading(2, text!("memory.title")), Block::List(memory.summary.clone())];
    blocks.extend(memory.findings.iter().flat_map(finding));
    blocks.extend((!memory.peak.roles.is_empty()).then(|| Block::Heading(3, text!("memory.at-peak"))));
    blocks.push(Block::table(text!("memory.by.role"), memory.peak.roles.iter().map(role)));
    blocks.extend(memory.peak.tables.iter().cloned().map(Block::Table));
    blocks.extend((memory.ranks.len() > 1).then(|| ranks(memory)));
    blocks.push(Block::List(memory.notes.clone()));
    blocks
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
