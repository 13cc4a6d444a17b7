//! Lays out the target rank's computation: four overviews, then the operators and sequences worth a look.

use super::{Block, cells};
use crate::model::brief_shapes;
use crate::report::{Computation, OperatorGroup, OperatorRow, Report, StreamUse};
use crate::text::{Text, Value, text};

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
    let shown = notable(computation, &computation.operators, |row| row.total_us);
    blocks.extend([streams(&computation.streams), operators(computation, &shown)]);
    blocks.extend(super::roofline::chart(computation));
    let beats_peak = shown.iter().any(|row| row.over_peak || row.efficiency > Some(1.0));
    blocks.extend(beats_peak.then(|| Block::Paragraph(text!("computation.over-peak"))));
    if computation.operators.iter().any(|row| row.flops.is_some()) {
        let peaks = computation.peaks.as_ref().map(|peaks| peaks.description.clone());
        blocks.push(Block::Paragraph(peaks.unwrap_or_else(|| text!("peaks.unknown"))));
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
        cells![
            column => label(&group.name),
            "count" => group.count,
            "total" => Value::Duration(group.total_us),
            "share" => share(computation, group.total_us).map(Value::Ratio),
            "mean" => Value::Duration(group.mean_us),
            "max" => group.max_us.map(Value::Duration),
        ]
    });
    Block::table(text!(format!("computation.by.{}", column.trim_start_matches("computation."))), rows)
}

fn streams(streams: &[StreamUse]) -> Block {
    let time = |time_us: f64| (time_us > 0.0).then_some(Value::Duration(time_us));
    let is_recorded = streams.iter().any(|row| row.stream.is_some());
    let rows = streams.iter().filter(|_| is_recorded).take(MOST_ROWS).map(|row| {
        cells![
            "stream" => row.stream.map(|stream| Value::Id(stream.into())),
            "computation.role" => text!(format!("computation.role.{}", row.role)),
            "computation.kernels" => row.kernel_count,
            "computation.computing" => time(row.kernel_us),
            "computation.communication" => time(row.communication_us),
            "computation.copies" => time(row.copy_us),
            "computation.waits" => row.wait_us.and_then(time),
        ]
    });
    Block::table(text!("computation.by.stream"), rows)
}

fn operators(computation: &Computation, shown: &[&OperatorRow]) -> Block {
    let has_detail = computation.operators.iter().any(|row| row.shapes.is_some() || !row.pipes.is_empty());
    let rows = shown.iter().filter(|_| has_detail).map(|row| {
        cells![
            // A GPU operator lists its kernels, and its own name is the one that a reader knows.
            "type" => Value::name(if row.kernels.is_empty() { &row.op_type } else { &row.name }),
            "shapes" => shapes(row),
            "count" => row.count,
            "total" => Value::Duration(row.total_us),
            "computation.spread" => row.spread.map(Value::Ratio),
            "computation.bound" => bound(row),
            "efficiency" => row.efficiency.map(Value::Ratio),
            "computation.pipe" => busiest_pipe(row),
        ]
    });
    Block::table(text!("computation.by.shape"), rows)
}

pub(super) fn shapes(row: &OperatorRow) -> Value {
    match row.folded {
        0 => row.shapes.as_deref().map(|shapes| Value::word(brief_shapes(shapes))).into(),
        count => text!("fold.shapes", count = count).into(),
    }
}

pub(super) fn bound(row: &OperatorRow) -> Option<Text> {
    Text::known(format!("computation.bound.{}", row.bound.as_ref()?))
}

fn busiest_pipe(row: &OperatorRow) -> Option<Text> {
    let (pipe, ratio) = row.pipes.iter().max_by(|one, other| one.1.total_cmp(other.1))?;
    Some(text!("computation.pipe-ratio", pipe = text!(format!("pipe.{pipe}")), ratio = Value::Ratio(*ratio)))
}

fn sequences(computation: &Computation) -> Block {
    let shown = notable(computation, &computation.sequences, |sequence| sequence.total_us);
    let rows = shown.into_iter().map(|sequence| {
        cells![
            "computation.sequence" => sequence.label.clone(),
            "computation.operators" => Value::List(sequence.op_types.iter().map(Value::name).collect()),
            "count" => sequence.count,
            "total" => Value::Duration(sequence.total_us),
            "computation.replacement" => sequence.replacement.clone(),
        ]
    });
    Block::table(text!("computation.by.sequence"), rows)
}
