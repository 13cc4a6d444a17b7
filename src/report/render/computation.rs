//! Lays out the target rank's computation: four overviews, then the operators and sequences worth a look.

use super::Block;
use crate::model::brief_shapes;
use crate::report::{Computation, OperatorGroup, OperatorRow, Report, Sequence, StreamUse};
use crate::text::{Table, Text, Value, text};

/// Rows beyond this many, or under this share of kernel time, are left to the JSON.
const MOST_ROWS: usize = 10;
const SMALLEST_SHARE: f64 = 0.005;

pub(crate) fn sections(report: &Report) -> Vec<Block> {
    let Some(computation) = &report.computation else { return Vec::new() };
    let word = |name: &str| Value::word(name);
    let name = |name: &str| Value::name(name);
    let category = |name: &str| text!(format!("computation.category.{name}")).into();
    let mut blocks = vec![
        Block::Heading(3, text!("computation.title", rank = Value::Rank(computation.rank))),
        Block::Paragraph(text!(
            "computation.overview",
            kernels = computation.kernel_count,
            time = Value::Duration(computation.kernel_us),
            types = computation.op_types.iter().map(|group| group.folded.max(1)).sum::<u64>()
        )),
    ];
    blocks.extend(computation.types_inferred.then(|| Block::Paragraph(text!("computation.types-inferred"))));
    blocks.extend([
        groups(computation, "category", &computation.categories, category),
        groups(computation, "type", &computation.op_types, name),
        groups(computation, "computation.core", &computation.cores, word),
    ]);
    let names = |groups: &[OperatorGroup]| {
        groups.iter().take(MOST_ROWS).map(|group| group.name.clone()).collect::<Vec<_>>()
    };
    if names(&computation.top_operators) != names(&computation.op_types) {
        blocks.push(groups(computation, "name", &computation.top_operators, name));
    }
    blocks.extend([streams(&computation.streams), operators(computation)]);
    let shown = notable(computation, &computation.operators, |row| row.total_us);
    let beats_peak = shown.iter().any(|row| row.efficiency.is_some_and(|efficiency| efficiency > 1.0));
    blocks.extend(beats_peak.then(|| Block::Paragraph(text!("computation.over-peak"))));
    if computation.operators.iter().any(|row| row.flops.is_some()) {
        let peaks = computation.peaks.as_ref();
        blocks.push(Block::Paragraph(
            peaks.map_or_else(|| text!("peaks.unknown"), |peaks| peaks.description.clone()),
        ));
    }
    blocks.push(sequences(computation));
    blocks
}

fn share(computation: &Computation, time_us: f64) -> Option<f64> {
    (computation.call_us() > 0.0).then(|| time_us / computation.call_us())
}

fn notable<'a, T>(computation: &Computation, rows: &'a [T], time_us: fn(&T) -> f64) -> Vec<&'a T> {
    let matters = |row: &&T| share(computation, time_us(row)).is_none_or(|share| share >= SMALLEST_SHARE);
    rows.iter().filter(matters).take(MOST_ROWS).collect()
}

fn groups(
    computation: &Computation,
    column: &str,
    groups: &[OperatorGroup],
    label: impl Fn(&str) -> Value,
) -> Block {
    // A short list is shown whole, so that it adds up.
    let shown = if groups.len() <= MOST_ROWS {
        groups.iter().collect()
    } else {
        notable(computation, groups, |group| group.total_us)
    };
    let rows = shown.into_iter().map(|group| {
        vec![
            label(&group.name),
            group.count.into(),
            Value::Duration(group.total_us),
            share(computation, group.total_us).map(Value::Ratio).into(),
            Value::Duration(group.mean_us),
            group.max_us.map(Value::Duration).into(),
        ]
    });
    let title = text!(format!("computation.by.{}", column.trim_start_matches("computation.")));
    Block::Table(Table::new(title, &[column, "count", "total", "share", "mean", "max"]).with_rows(rows))
}

fn streams(streams: &[StreamUse]) -> Block {
    let time = |time_us: f64| Value::from((time_us > 0.0).then_some(Value::Duration(time_us)));
    let is_recorded = streams.iter().any(|row| row.stream.is_some());
    let rows = streams.iter().filter(|_| is_recorded).take(MOST_ROWS).map(|row| {
        vec![
            row.stream.map(|stream| Value::Id(stream.into())).into(),
            text!(format!("computation.role.{}", row.role)).into(),
            row.kernel_count.into(),
            time(row.kernel_us),
            time(row.communication_us),
            time(row.copy_us),
            row.wait_us.map(time).into(),
        ]
    });
    let columns = [
        "stream",
        "computation.role",
        "computation.kernels",
        "computation.computing",
        "computation.communication",
        "computation.copies",
        "computation.waits",
    ];
    Block::Table(Table::new(text!("computation.by.stream"), &columns).with_rows(rows))
}

fn operators(computation: &Computation) -> Block {
    let row = |row: &OperatorRow| {
        vec![
            // A GPU operator lists its kernels, and its own name is the one that a reader knows.
            Value::name(if row.kernels.is_empty() { &row.op_type } else { &row.name }),
            shapes(row),
            row.count.into(),
            Value::Duration(row.total_us),
            row.spread.map(Value::Ratio).into(),
            bound(row),
            row.efficiency.map(Value::Ratio).into(),
            busiest_pipe(row).into(),
        ]
    };
    let has_detail = computation.operators.iter().any(|row| row.shapes.is_some() || !row.pipes.is_empty());
    let rows =
        notable(computation, &computation.operators, |row| row.total_us).into_iter().filter(|_| has_detail);
    let columns = [
        "type",
        "shapes",
        "count",
        "total",
        "computation.spread",
        "computation.bound",
        "efficiency",
        "computation.pipe",
    ];
    Block::Table(Table::new(text!("computation.by.shape"), &columns).with_rows(rows.map(row)))
}

pub(super) fn shapes(row: &OperatorRow) -> Value {
    match row.folded {
        0 => row.shapes.as_deref().map(|shapes| Value::word(brief_shapes(shapes))).into(),
        count => text!("fold.shapes", count = count).into(),
    }
}

/// A saved report can name a bound that this release does not know.
pub(super) fn bound(row: &OperatorRow) -> Value {
    let known = row.bound.as_deref().filter(|bound| ["compute", "memory"].contains(bound));
    known.map(|bound| text!(format!("computation.bound.{bound}"))).into()
}

fn busiest_pipe(row: &OperatorRow) -> Option<Text> {
    let (pipe, ratio) = row.pipes.iter().max_by(|one, other| one.1.total_cmp(other.1))?;
    Some(text!("computation.pipe-ratio", pipe = text!(format!("pipe.{pipe}")), ratio = Value::Ratio(*ratio)))
}

fn sequences(computation: &Computation) -> Block {
    let row = |sequence: &Sequence| {
        vec![
            sequence.label.clone().into(),
            sequence.op_types.iter().map(Value::name).collect::<Vec<_>>().into(),
            sequence.count.into(),
            Value::Duration(sequence.total_us),
            sequence.replacement.clone().into(),
        ]
    };
    let rows =
        notable(computation, &computation.sequences, |sequence| sequence.total_us).into_iter().map(row);
    let columns =
        ["computation.sequence", "computation.operators", "count", "total", "computation.replacement"];
    Block::Table(Table::new(text!("computation.by.sequence"), &columns).with_rows(rows))
}
