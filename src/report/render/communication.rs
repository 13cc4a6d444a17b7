//! The communication report's eight sections.

use super::Block;
use super::communication_csv::FILE_NAMES;
use super::findings::{confidence, evidence};
use crate::report::{Communication, Gate, Report, SelectedOp};
use crate::text::{Table, Text, Value, text};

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

fn label(section: &Communication, group: usize) -> Value {
    section.groups.get(group).map(|group| group.label.clone()).into()
}

fn cut_table(title: Text, columns: &[&str], rows: impl ExactSizeIterator<Item = Vec<Value>>) -> Vec<Block> {
    let count = rows.len();
    let table = (count > 0).then(|| Block::Table(Table::new(title, columns).with_rows(rows.take(MOST_ROWS))));
    let more = (count > MOST_ROWS)
        .then(|| Block::Paragraph(text!("communication.more-rows", count = count - MOST_ROWS)));
    table.into_iter().chain(more).collect()
}

fn groups(section: &Communication) -> Vec<Block> {
    let rows = section.group_overview.iter().map(|row| {
        vec![
            label(section, row.group),
            Value::name(&row.op_type),
            row.op_count.into(),
            Value::Ratio(row.share),
            Value::Duration(row.total_us),
            Value::Duration(row.mean_us),
            row.max_us.map(Value::Duration).into(),
            row.wait_us.map(Value::Duration).into(),
            row.algorithm_bandwidth.map(Value::Bandwidth).into(),
            row.bus_bandwidth.map(Value::Bandwidth).into(),
        ]
    });
    let columns = [
        "group",
        "type",
        "count",
        "share",
        "total",
        "mean",
        "max",
        "comm.wait",
        "comm.algorithm-bandwidth",
        "comm.bus-bandwidth",
    ];
    cut_table(text!("communication.table.groups"), &columns, rows)
}

fn links(section: &Communication) -> Vec<Block> {
    let rows = section.link_overview.iter().map(|row| {
        vec![
            label(section, row.group),
            Value::word(row.link.label()),
            Value::Bytes(row.bytes),
            Value::Duration(row.time_us),
            row.bandwidth.map(Value::Bandwidth).into(),
            row.pair_count.into(),
            row.low_bandwidth_rows.into(),
        ]
    });
    let columns = ["group", "comm.link", "size", "time", "bandwidth", "comm.pairs", "comm.low-rows"];
    cut_table(text!("communication.table.links"), &columns, rows)
}

fn step(op: &SelectedOp) -> Value {
    op.step.map(|step| Value::Id(step.into())).into()
}

fn selection(section: &Communication) -> Block {
    let rows = section.selected.iter().map(|op| {
        let times = [op.timing.total_us, op.timing.max_us].map(Value::Duration);
        [Value::name(&op.name), step(op), label(section, op.group)]
            .into_iter()
            .chain(times)
            .chain([op.reason.clone().into()])
            .collect()
    });
    let columns = ["operator", "step", "group", "total", "max", "comm.reason"];
    Block::Table(Table::new(text!("communication.table.selected"), &columns).with_rows(rows))
}

fn gate(section: &Communication) -> Vec<Block> {
    if section.selected.is_empty() {
        return Vec::new();
    }
    let rows = section.selected.iter().map(|op| {
        let timing = &op.timing;
        let ranks =
            [Some(timing.longest_rank), Some(timing.shortest_rank), timing.earliest_rank, timing.latest_rank];
        let verdict =
            [Value::name(&op.name), Value::word(op.verdict.name()), op.confidence.map(confidence).into()];
        verdict.into_iter().chain(ranks.map(|rank| rank.map(Value::Rank).into())).collect()
    });
    let columns = [
        "operator",
        "comm.verdict",
        "comm.confidence",
        "comm.longest",
        "comm.shortest",
        "comm.earliest",
        "comm.latest",
    ];
    let line = |op: &SelectedOp| {
        let sentences = op
            .explanation
            .iter()
            .cloned()
            .reduce(|first, next| text!("communication.sentences", first = first, next = next));
        let source =
            op.evidence.iter().take(3).filter_map(|evidence| evidence.source.as_ref()?.table.as_deref());
        let mut source: Vec<Value> = source.map(Value::word).collect();
        source.dedup();
        let key = if source.is_empty() { "communication.op-line" } else { "communication.op-line-cited" };
        text!(key, name = Value::name(&op.name), sentences = sentences, source = source)
    };
    let table = Table::new(text!("communication.table.gate"), &columns).with_rows(rows);
    vec![Block::Table(table), Block::List(section.selected.iter().map(line).collect())]
}

fn fault_modes(op: &SelectedOp) -> Vec<Block> {
    let title = text!("communication.table.evidence", name = Value::name(&op.name));
    let faults = op.faults.iter().map(|fault| {
        let (symptom, caveat) = (fault.symptom.clone(), fault.caveat.clone());
        text!(
            "communication.fault-line",
            rule = Value::word(&fault.rule),
            confidence = confidence(fault.confidence),
            symptom = symptom,
            caveat = caveat
        )
    });
    let unexplained = op.explanation.last().filter(|_| op.faults.is_empty()).cloned();
    vec![
        evidence(title, &op.evidence),
        Block::List(faults.chain(unexplained).chain(op.mode.iter().cloned()).collect()),
    ]
}
