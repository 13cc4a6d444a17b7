//! The communication report's eight sections.

use super::communication_csv::FILE_NAMES;
use super::findings::evidence;
use super::{Block, Cells, cells, label};
use crate::report::{Communication, Gate, Report, SelectedOp};
use crate::text::{Text, Value, text};

/// Longer overviews are cut; the CSV files have every row.
const MOST_ROWS: usize = 16;

pub(crate) fn sections(report: &Report) -> Vec<Block> {
    let Some(section) = &report.communication else { return Vec::new() };
    let heading = |key: &str| Block::Heading(3, text!(format!("communication.section.{key}")));
    let or_none = |blocks: Vec<Block>, key: &str| match blocks.is_empty() {
        true => vec![Block::Paragraph(text!(format!("communication.empty.{key}")))],
        false => blocks,
    };
    let mut blocks = vec![Block::Heading(2, text!("communication.section.title")), heading("coverage")];
    blocks.extend([Block::List(section.coverage.clone()), heading("groups")]);
    blocks.extend(or_none(groups(section), "groups"));
    blocks.push(heading("links"));
    blocks.extend(or_none(links(section), "links"));
    blocks.push(heading("selected"));
    blocks.extend(section.selection.iter().cloned().map(Block::Paragraph));
    blocks.extend([selection(section), heading("gate")]);
    blocks.extend(or_none(gate(section), "gate"));
    blocks.push(heading("faults"));
    let slow = section.selected.iter().filter(|op| op.verdict == Gate::RealTransferSlowSuspected);
    blocks.extend(or_none(slow.flat_map(fault_modes).collect(), "faults"));
    let files: Vec<Value> = FILE_NAMES.into_iter().map(Value::word).collect();
    blocks.extend([
        heading("artifacts"),
        Block::Paragraph(text!("communication.artifacts", files = files)),
        heading("next"),
    ]);
    let checks = (!section.next_checks.is_empty()).then(|| Block::List(section.next_checks.clone()));
    blocks.extend(or_none(checks.into_iter().collect(), "next"));
    blocks
}

fn group(section: &Communication, index: usize) -> Option<Text> {
    section.groups.get(index).map(|group| group.label.clone())
}

fn cut_table(title: Text, rows: impl ExactSizeIterator<Item = Cells<'static>>) -> Vec<Block> {
    let count = rows.len();
    let table = (count > 0).then(|| Block::table(title, rows.take(MOST_ROWS)));
    let more = (count > MOST_ROWS).then(|| text!("communication.more-rows", count = count - MOST_ROWS));
    table.into_iter().chain(more.map(Block::Paragraph)).collect()
}

fn groups(section: &Communication) -> Vec<Block> {
    let rows = section.group_overview.iter().map(|row| {
        cells![
            "group" => group(section, row.group),
            "type" => Value::name(&row.op_type),
            "count" => row.op_count,
            "share" => Value::Ratio(row.share),
            "comm.per-rank" => row.per_rank_us.map(Value::Duration),
            "comm.over-ranks" => (row.per_rank_us != Some(row.total_us)).then_some(Value::Duration(row.total_us)),
            "mean" => Value::Duration(row.mean_us),
            "max" => row.max_us.map(Value::Duration),
            "comm.wait" => row.wait_us.map(Value::Duration),
            "comm.algorithm-bandwidth" => row.algorithm_bandwidth.map(Value::Bandwidth),
            "comm.bus-bandwidth" => row.bus_bandwidth.map(Value::Bandwidth),
        ]
    });
    cut_table(text!("communication.table.groups"), rows)
}

fn links(section: &Communication) -> Vec<Block> {
    let rows = section.link_overview.iter().map(|row| {
        cells![
            "group" => group(section, row.group),
            "comm.link" => Value::word(row.link.label()),
            "size" => Value::Bytes(row.bytes),
            "time" => Value::Duration(row.time_us),
            "bandwidth" => row.bandwidth.map(Value::Bandwidth),
            "comm.pairs" => row.pair_count,
            "comm.low-rows" => row.low_bandwidth_rows,
        ]
    });
    cut_table(text!("communication.table.links"), rows)
}

fn selection(section: &Communication) -> Block {
    let rows = section.selected.iter().map(|op| {
        cells![
            "operator" => Value::name(&op.name),
            "step" => op.step.map(|step| Value::Id(step.into())),
            "group" => group(section, op.group),
            "total" => Value::Duration(op.timing.total_us),
            "max" => Value::Duration(op.timing.max_us),
            "comm.reason" => op.reason.clone(),
        ]
    });
    Block::table(text!("communication.table.selected"), rows)
}

fn gate(section: &Communication) -> Vec<Block> {
    if section.selected.is_empty() {
        return Vec::new();
    }
    let rows = section.selected.iter().map(|op| {
        cells![
            "operator" => Value::name(&op.name),
            "comm.verdict" => Value::word(op.verdict.name()),
            "comm.confidence" => op.confidence.map(|confidence| label("confidence", confidence)),
            "comm.longest" => Value::Rank(op.timing.longest_rank),
            "comm.shortest" => Value::Rank(op.timing.shortest_rank),
            "comm.earliest" => op.timing.earliest_rank.map(Value::Rank),
            "comm.latest" => op.timing.latest_rank.map(Value::Rank),
        ]
    });
    let line = |op: &SelectedOp| {
        let joined = |first: Text, next: Text| text!("communication.sentences", first = first, next = next);
        let sentences = op.explanation.iter().cloned().reduce(joined);
        let source =
            op.evidence.iter().take(3).filter_map(|evidence| evidence.source.as_ref()?.table.as_deref());
        let mut source: Vec<Value> = source.map(Value::word).collect();
        source.dedup();
        let key = if source.is_empty() { "communication.op-line" } else { "communication.op-line-cited" };
        text!(key, name = Value::name(&op.name), sentences = sentences, source = source)
    };
    let table = Block::table(text!("communication.table.gate"), rows);
    vec![table, Block::List(section.selected.iter().map(line).collect())]
}

fn fault_modes(op: &SelectedOp) -> Vec<Block> {
    let title = text!("communication.table.evidence", name = Value::name(&op.name));
    let faults = op.faults.iter().map(|fault| {
        text!(
            "communication.fault-line",
            rule = Value::word(&fault.rule),
            confidence = label("confidence", fault.confidence),
            symptom = fault.symptom.clone(),
            caveat = fault.caveat.clone()
        )
    });
    let unexplained = op.explanation.last().filter(|_| op.faults.is_empty()).cloned();
    let lines = faults.chain(unexplained).chain(op.mode.iter().cloned());
    vec![evidence(title, &op.evidence), Block::List(lines.collect())]
}
