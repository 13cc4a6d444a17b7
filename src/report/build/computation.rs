//! Builds the report's computation section.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::hardware::Model;
use crate::analysis::operators::{
    Group, LaunchSite, Listed, OperatorFacts, StreamRole, StreamTotals, stream_totals,
};
use crate::analysis::peaks::{self, Roofline};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::sequences::{SequenceKind, Summary};
use crate::model::{Counter, Rank, StrId, Tensor, micros, shapes_text};
use crate::report::fold::list_operators;
use crate::report::{Categories, Computation, OperatorGroup, OperatorRow, Peaks, Sequence, StreamUse};
use crate::text::text;

const TOP_OPERATORS: usize = 20;
/// Stacks and kernel names are long, so only the rows that someone would open carry them.
const DETAILED_ROWS: usize = 1000;
const MOST_KERNEL_NAMES: usize = 8;
const SEQUENCES_PER_KIND: usize = 8;
const SEQUENCE_FLOOR: f64 = 0.005;

pub(super) fn computation(facts: &RankFacts, categories: Option<&mut Categories>) -> Option<Computation> {
    let (rank, stats) = (&*facts.rank, facts.operators());
    let groups = |groups: Vec<Group>| groups.iter().map(group).collect();
    let mut computation = (!stats.rows.is_empty()).then(|| Computation {
        rank: rank.id,
        kernel_count: stats.kernel_count,
        kernel_us: micros(stats.kernel_time),
        copy_us: micros(stats.copy_time()),
        copies: groups(stats.copies(rank)),
        totals_only: rank.kernels.is_empty(),
        types_inferred: rank.types_inferred,
        op_types: groups(stats.by_type(rank)),
        categories: groups(stats.by_category()),
        cores: groups(stats.by_core(rank)),
        streams: streams(facts),
        top_operators: stats.by_name(rank).iter().take(TOP_OPERATORS).map(group).collect(),
        operators: Vec::new(),
        sequences: sequences(facts),
        peaks: facts.peaks().map(device_peaks),
        devices: Model::all().map(|model| model.name().to_owned()).collect(),
    })?;
    let rows = (0..).zip(&stats.listing);
    let mut named = BTreeSet::new();
    let rows = rows.map(|(at, listed)| {
        let (row, detailed) = (&stats.rows[listed.row], at < DETAILED_ROWS);
        // A short row still names a kernel that no longer row does, so that the filter finds every kernel.
        let kernels = kernel_names(rank, row, listed);
        let news = kernels.iter().filter(|name| named.insert(**name)).count();
        let kernels = kernels.into_iter().filter(|_| detailed || news > 0);
        let kernels = kernels.map(|name| rank.strings[name].to_owned()).collect();
        OperatorRow { kernels, ..operator(rank, row, listed, detailed) }
    });
    list_operators(&mut computation, rows, categories);
    Some(computation)
}

fn group(group: &Group) -> OperatorGroup {
    OperatorGroup {
        name: group.name.to_owned(),
        category: group.category.name().to_owned(),
        kind: group.kind.name(),
        count: group.times.count,
        total_us: micros(group.times.total),
        mean_us: micros(group.times.mean().round() as i64),
        max_us: group.times.longest.map(micros),
        efficiency: group.efficiency.map(rounded),
        folded: 0,
    }
}

fn streams(facts: &RankFacts) -> Vec<StreamUse> {
    let has_waits = !facts.rank.stream_events.is_empty();
    let row = |(stream, role, totals): (Option<_>, StreamRole, StreamTotals)| StreamUse {
        stream,
        role: match role {
            StreamRole::Main => "main",
            StreamRole::Auxiliary => "auxiliary",
            StreamRole::Communication => "communication",
            StreamRole::Copy => "copy",
        }
        .to_owned(),
        kernel_count: totals.kernel_count,
        kernel_us: micros(totals.kernels),
        communication_us: micros(totals.communication),
        copy_us: micros(totals.copies),
        wait_us: (has_waits && stream.is_some()).then(|| micros(totals.waits)),
    };
    stream_totals(facts, facts.operators().main_stream).into_iter().map(row).collect()
}

fn operator(rank: &Rank, row: &OperatorFacts, listed: &Listed, detailed: bool) -> OperatorRow {
    let (operator, times, roofline) =
        (&rank.operators[row.id], &listed.times, row.roofline.as_ref().filter(|_| listed.is_main));
    let cost = row.cost.filter(|_| listed.is_main);
    let name = |id: StrId| rank.strings[id].to_owned();
    let per_input = |cell: fn(&Tensor) -> Option<StrId>| {
        let cells: Vec<&str> =
            operator.inputs.iter().map(|input| cell(input).map_or("", |id| &rank.strings[id])).collect();
        Some(cells.join(";").trim_end_matches(';').to_owned()).filter(|list| !list.is_empty())
    };
    let calls_per_nano = row.times.calls_per_nano.filter(|_| !roofline.is_some_and(Roofline::refutes_cost));
    let rate = |amount: Option<f64>| Some(rounded(amount? * calls_per_nano?));
    let site = row.longest_kernel.map(|kernel| LaunchSite::of(rank, kernel)).unwrap_or_default();
    let (pipes, counters) = counters(rank, row);
    OperatorRow {
        name: name(operator.name),
        op_type: name(listed.op_type),
        shares_calls: listed.shares_calls,
        kind: row.kind.name(),
        category: row.kind.category().name().to_owned(),
        backward: operator.backward,
        count: times.count,
        total_us: micros(times.total),
        mean_us: micros(times.mean().round() as i64),
        median_us: times.median.map(|median| micros(median.round() as i64)),
        min_us: times.shortest.map(micros),
        max_us: times.longest.map(micros),
        spread: times.spread.map(rounded),
        histogram: times.histogram.clone(),
        shapes: shapes_text(&operator.inputs),
        output_shapes: shapes_text(&operator.outputs),
        dtypes: per_input(|input| input.dtype_name),
        formats: per_input(|input| input.format),
        arguments: super::arguments::arguments(operator, &rank.strings),
        sizes: super::arguments::sizes(operator),
        core: row.core.map(|core| name(core.name)),
        blocks: row.blocks,
        pipes,
        counters,
        flops: cost.map(|cost| cost.flops),
        mask_unknown: cost.is_some_and(|cost| cost.mask_unknown),
        cost_is_upper_bound: cost.is_some_and(|cost| cost.is_upper_bound),
        bytes: cost.map(|cost| cost.bytes),
        intensity: cost.map(|cost| rounded(cost.intensity())),
        tflops: rate(cost.map(|cost| cost.flops / 1e3)),
        gb_per_s: rate(cost.map(|cost| cost.bytes)),
        peak: roofline.and_then(|roofline| roofline.peak.clone()),
        bound: roofline.and_then(Roofline::sure_bound).map(|bound| bound.name().to_owned()),
        efficiency: roofline.and_then(Roofline::rated_efficiency).map(rounded),
        over_peak: roofline.is_some_and(Roofline::beats_peak),
        kernels: Vec::new(),
        framework_op: site.framework_op.map(str::to_owned),
        stack: detailed.then(|| site.stack()).flatten(),
        folded: 0,
    }
}

/// The pipes and the other counters. The unused side of the chip reads 0 and is left out.
fn counters(rank: &Rank, row: &OperatorFacts) -> (BTreeMap<String, f64>, BTreeMap<String, f64>) {
    let (mut pipes, mut others) = (BTreeMap::new(), BTreeMap::new());
    for &(counter, value) in row.counters.iter().filter(|(_, value)| *value != 0.0) {
        match (counter, Counter::PIPES.iter().find(|(pipe, _)| *pipe == counter)) {
            (Counter::Other(name), _) => others.insert(rank.strings[name].to_owned(), rounded(value)),
            (_, Some((_, name))) => pipes.insert((*name).to_owned(), rounded(value)),
            _ => None,
        };
    }
    (pipes, others)
}

/// The names that differ from the operator's own, in the order in which they first run.
fn kernel_names(rank: &Rank, row: &OperatorFacts, listed: &Listed) -> Vec<StrId> {
    let mut seen = BTreeSet::from([rank.operators[row.id].name]);
    let kernels = listed.kernels.as_ref().unwrap_or(&row.kernels);
    let names = kernels.iter().map(|kernel| rank.spec_of(*kernel).name).filter(|&name| seen.insert(name));
    names.take(MOST_KERNEL_NAMES).collect()
}

fn sequences(facts: &RankFacts) -> Vec<Sequence> {
    let floor = facts.operators().kernel_time as f64 * SEQUENCE_FLOOR;
    let is_notable = |summary: &&Summary| {
        summary.total as f64 >= floor && (summary.kind != SequenceKind::Repeated || summary.count > 2)
    };
    let mut listed: BTreeMap<String, usize> = BTreeMap::new();
    let has_room = |sequence: &Sequence| {
        let count = listed.entry(sequence.kind.clone()).or_default();
        *count += 1;
        *count <= SEQUENCES_PER_KIND
    };
    let summaries = facts.sequences().summaries.iter().filter(is_notable);
    summaries.map(|summary| sequence(&facts.rank, summary)).filter(has_room).collect()
}

fn sequence(rank: &Rank, summary: &Summary) -> Sequence {
    let plain = |kind| (kind, text!(format!("sequence.{kind}")), None);
    let (kind, label, replacement) = match summary.kind {
        SequenceKind::Fusable(fusion) => ("fusable", fusion.label(), fusion.replacement(rank.setup.hardware)),
        SequenceKind::Conversion => plain("conversion"),
        SequenceKind::ShortRun => plain("short-run"),
        SequenceKind::Repeated => plain("repeated"),
    };
    Sequence {
        kind: kind.to_owned(),
        label,
        op_types: summary.op_types.iter().map(|&name| rank.strings[name].to_owned()).collect(),
        stream: summary.stream,
        count: summary.count,
        total_us: micros(summary.total),
        replacement,
    }
}

fn device_peaks(peaks: &peaks::Peaks) -> Peaks {
    Peaks {
        device: peaks.device.clone(),
        basis: peaks.basis.name().to_owned(),
        origin: peaks.origin.name().to_owned(),
        description: peaks.description(),
        source: peaks.source.map(str::to_owned),
        gb_per_s: peaks.bandwidth().unwrap_or(0.0),
        tflops: peaks.tflops.iter().map(|(key, &rate)| (key.clone(), rounded(rate))).collect(),
    }
}

/// Six significant digits, or a whole number: more would be noise, and would fill a report of 100,000 rows.
fn rounded(value: f64) -> f64 {
    let scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(20);
    let scale = scales.take_while(|scale| (value * scale).abs() < 1e6).last().unwrap_or(1.0);
    (value * scale).round() / scale
}
