//! `kernel_details.csv` and `op_summary*.csv`, in every generation of their headers.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::counter_names::Metric;
use super::hardware::main_device;
use super::specs::{RawSpec, as_id, drives_collective, in_graph, is_collective, is_dynamic};
use super::{communication::names, repairs};
use crate::import::parts::{Outcome, Parts, cite};
use crate::import::status;
use crate::model::{
    Collective, Counter, Kernel, KernelId, KernelSpec, Level, Nanos, Part, Rank, RowId, Span, SpecId, StepId,
    total,
};
use crate::source::{Column, InputFile, Row, RowKey, SourceError, Table, Timestamp};
use crate::text::text;

const NAME: &[&str] = &["Name", "Op Name"];
const START: &[&str] = &["Start Time(us)", "Task Start Time(us)", "Task Start Time", "Start Time"];
const DURATION: &[&str] = &["Duration(us)", "Task Duration(us)"];
/// The two rows of one collective start within this time.
const SAME_START: u64 = 100_000;

/// Reads the slices of one export.
pub(super) fn read<'a>(slices: impl Iterator<Item = &'a InputFile>, parts: &mut Parts) {
    let mut table = KernelTable::default();
    parts.outcomes.extend(slices.map(|file| (file.clone(), table.read(file, &mut parts.rank))));
    table.finish(&mut parts.rank);
    if let Some((first, _)) = parts.outcomes.first() {
        cite(&mut parts.rank, Part::Collectives, first.path(), None);
    }
}

struct Columns {
    step: Column,
    device: Column,
    model: Column,
    stream: Column,
    start: Column,
    duration: Column,
    /// Name, type, core and state; shapes, types and formats in and out; blocks and mixed blocks.
    spec: [Column; 12],
    /// Over `spec` and `model`.
    key: RowKey,
    metrics: Vec<(Column, Metric)>,
    unified: bool,
}

impl Columns {
    fn open(file: &InputFile, rank: &mut Rank) -> Result<(Table, Self), SourceError> {
        let table = Table::open(file, &[NAME, START, DURATION].concat())?;
        let spec: [&[&str]; 12] = [
            NAME,
            &["Type", "OP Type"],
            &["Accelerator Core", "Task Type", "Accelerator"],
            &["OP State"],
            &["Input Shapes"],
            &["Input Data Types"],
            &["Input Formats", "Input Format"],
            &["Output Shapes"],
            &["Output Data Types"],
            &["Output Formats", "Output Format"],
            &["Block Num", "Block Dim"],
            &["Mix Block Num", "Mix Block Dim"],
        ];
        let (spec, model) = (spec.map(|names| table.column(names)), table.column(&["Model ID"]));
        let columns = Self {
            step: table.column(&["Step Id", "Step"]),
            device: table.column(&["Device_id"]),
            model,
            stream: table.column(&["Stream ID"]),
            start: table.column(START),
            duration: table.column(DURATION),
            spec,
            key: RowKey::over(spec.into_iter().chain([model])),
            metrics: table
                .headers()
                .filter_map(|(at, name)| {
                    Some((at, Metric::named(&name.to_lowercase().replace(' ', "_"), rank)?))
                })
                .collect(),
            unified: table.column(&["total_cycles", "vec_ratio"]).is_present(),
        };
        Ok((table, columns))
    }

    fn record_metrics(&self, row: &Row, rank: &mut Rank, kernel: KernelId) {
        for (column, metric) in &self.metrics {
            if let Some(value) = row.float(*column) {
                metric.record(rank, kernel, value);
            }
        }
    }
}

type Place = (Option<u32>, Option<StepId>);

/// What a row stands for.
#[derive(Clone, Copy)]
enum Listed {
    Kernel(SpecId),
    Collective,
    CollectiveDriver,
}

/// Gathers the slices of one export.
#[derive(Default)]
struct KernelTable {
    /// By the cells that describe a kernel, in the slice being read.
    listed: FxHashMap<Box<[u8]>, Listed>,
    key: Vec<u8>,
    /// The device and step of each run of kernels that share them, with the run's length.
    places: Vec<(Place, usize)>,
    /// With their devices.
    collectives: Vec<(Option<u32>, Collective)>,
    /// The sum of the durations so far, which stands in for a start that was lost.
    elapsed: Nanos,
    typed: bool,
}

impl KernelTable {
    fn read(&mut self, file: &InputFile, rank: &mut Rank) -> Outcome {
        let (mut table, columns) = Columns::open(file, rank)?;
        self.listed.clear();
        rank.kernels.reserve(table.expected_rows(file));
        while let Some(row) = table.next_row() {
            self.add(&row, &columns, rank);
        }
        cite(rank, Part::Kernels, file.path(), "Start Time(us), Duration(us)");
        cite(rank, Part::Counters, file.path(), "*_ratio");
        Ok(table.finish())
    }

    fn add(&mut self, row: &Row, columns: &Columns, rank: &mut Rank) {
        let timed = match (row.timestamp(columns.start), row.micros_as_ns(columns.duration)) {
            (Timestamp::Missing, _) if columns.start.is_present() => None,
            (Timestamp::Nanos(start), Some(duration @ 0..)) => Some((Some(start), duration)),
            (_, Some(duration @ 0..)) => Some((None, duration)),
            _ => None,
        };
        let Some((start, duration)) = timed else { return rank.repairs.add("bad-event-time", 1) };
        rank.starts_lost |= start.is_none();
        let id = |column| row.integer(column).and_then(as_id);
        let (device, step, stream) = (id(columns.device), id(columns.step), id(columns.stream));
        let spec = match self.listed(row, columns, rank) {
            Listed::Kernel(spec) => spec,
            Listed::Collective => {
                let name = row.text(columns.spec[0]).unwrap_or("(unnamed)");
                let named = names::collective(&mut rank.strings, name, start, duration);
                return self.collectives.push((device, Collective { step, stream, ..named }));
            }
            Listed::CollectiveDriver => return rank.repairs.add("collective-driver", 1),
        };
        let start = start.unwrap_or(self.elapsed);
        self.elapsed = self.elapsed.saturating_add(duration.max(1));
        let kernel = Kernel { start, duration, stream, spec, launch: None, operator_call: None };
        let kernel = rank.kernels.push(kernel);
        match self.places.last_mut() {
            Some((place, length)) if *place == (device, step) => *length += 1,
            _ => self.places.push(((device, step), 1)),
        }
        columns.record_metrics(row, rank, kernel);
    }

    fn listed(&mut self, row: &Row, columns: &Columns, rank: &mut Rank) -> Listed {
        columns.key.write(row, &mut self.key);
        if let Some(&listed) = self.listed.get(&self.key[..]) {
            return listed;
        }
        let (name, core) = (row.text(columns.spec[0]), row.text(columns.spec[2]));
        if name.is_some_and(drives_collective) {
            return Listed::CollectiveDriver;
        }
        if is_collective(name, core) {
            return Listed::Collective;
        }
        let listed = Listed::Kernel(self.spec(row, columns, rank));
        *self.listed.entry(self.key[..].into()).or_insert(listed)
    }

    fn spec(&mut self, row: &Row, columns: &Columns, rank: &mut Rank) -> SpecId {
        let cells = columns.spec.map(|column| row.text(column));
        let from_graph = in_graph(row.integer(columns.model));
        self.typed |= cells[1].is_some();
        let raw = RawSpec {
            name: cells[0],
            op_type: cells[1],
            core: cells[2],
            state: cells[3],
            inputs: [cells[4], cells[5], cells[6]],
            outputs: [cells[7], cells[8], cells[9]],
            blocks: row.integer(columns.spec[10]),
            mixed_blocks: row.integer(columns.spec[11]),
            from_graph,
            unified: columns.unified,
        };
        raw.intern(rank)
    }

    /// Each place with its kernels.
    fn runs(&self) -> impl Iterator<Item = (Place, Range<usize>)> + '_ {
        self.places.iter().scan(0, |end, &(place, length)| {
            *end += length;
            Some((place, *end - length..*end))
        })
    }

    /// Settles the device, the steps, the level and the collectives.
    fn finish(mut self, rank: &mut Rank) {
        let mut time: BTreeMap<Option<u32>, Nanos> = BTreeMap::new();
        for ((device, _), run) in self.runs() {
            let sum = time.entry(device).or_default();
            *sum = sum.saturating_add(total(rank.kernels.duration[run].iter().copied()));
        }
        let device = main_device(rank, &time);
        rank.setup.device.index = device.or(rank.setup.device.index);
        if time.len() > 1 {
            let is_own: Vec<bool> =
                self.runs().flat_map(|(place, run)| run.map(move |_| place.0 == device)).collect();
            rank.retain_kernels(|kernel, _| is_own[kernel.index()]);
            self.places.retain(|(place, _)| place.0 == device);
            self.collectives.retain(|(on, _)| *on == device);
        }
        if repairs::were_rounded(&rank.kernels) {
            rank.starts_lost = true;
            self.collectives.iter_mut().for_each(|(_, op)| op.start = None);
        }
        let hull = |run| rank.kernels.spans_of(run).filter(|span| span.end > 0).reduce(Span::hull);
        let kernels = self.runs().filter_map(|((_, step), run)| Some((step, hull(run)?)));
        let collectives = self.collectives.iter().filter_map(|(_, op)| Some((op.step, op.span()?)));
        for (step, span) in kernels.chain(collectives).filter(|(_, span)| !rank.starts_lost && span.end > 0) {
            if let Some(step) = step {
                let device = &mut rank.steps.entry(step).or_default().device;
                *device = Some(device.map_or(span, |known| known.hull(span)));
            }
        }
        if !rank.kernels.is_empty() {
            rank.setup.level.get_or_insert(if self.typed { Level::One } else { Level::Zero });
        }
        repairs::drop_unstamped(rank);
        rank.communication.collectives = self.collectives.into_iter().map(|(_, op)| op).collect();
        if !rank.starts_lost {
            drop_repeated_collectives(rank);
        }
    }
}

/// Some versions list an operation twice: without a stream, and on the stream that ran it.
fn drop_repeated_collectives(rank: &mut Rank) {
    let ops = &mut rank.communication.collectives;
    let listed = ops.len();
    ops.sort_by_key(|op| (op.name, op.start, op.stream));
    ops.dedup_by(|again, first| {
        let twin = again.name == first.name && again.stream.is_some() != first.stream.is_some();
        let gap = again.start.zip(first.start).map(|(again, first)| again.abs_diff(first));
        twin && gap.is_some_and(|gap| gap <= SAME_START.min(first.duration as u64))
    });
    ops.sort_by_key(|op| op.start);
    rank.repairs.add("collective-listed-twice", (listed - ops.len()) as u64);
}

/// Whether a kernel table could add to the kernels of a database.
pub(super) fn could_complete(Parts { rank, known, .. }: &Parts) -> bool {
    let lacks_state = rank.specs.iter().all(|(_, spec)| spec.dynamic_shape.is_none());
    let lacks_cores = known.setup.device.matrix_cores.is_none()
        && !known.counters.recorded().any(|counter| counter == Counter::MatrixOccupancy);
    known.setup.level.or(rank.setup.level) != Some(Level::Zero) && (lacks_state || lacks_cores)
}

/// Finds what databases lack of the known kernels: operator states, and counters such as occupancy.
pub(super) fn complete(slices: &[InputFile], parts: &mut Parts) {
    if !could_complete(parts) {
        return;
    }
    parts.links.spec = parts.known.kernels.spec.clone();
    for file in slices {
        let outcome = complete_from(file, parts).map(|damage| (text!("ascend.completed"), damage));
        status::record_for(&mut parts.rank, file, outcome);
    }
}

fn complete_from(file: &InputFile, Parts { rank, known, links, .. }: &mut Parts) -> Outcome {
    let (mut table, mut columns) = Columns::open(file, rank)?;
    let (kernels, recorded) = (known.kernels, known.counters.recorded().collect::<Vec<_>>());
    columns.metrics.retain(|(_, metric)| !metric.is_among(&recorded));
    let mut stated: FxHashMap<(SpecId, bool), SpecId> = FxHashMap::default();
    while let Some(row) = table.next_row() {
        let Timestamp::Nanos(start) = row.timestamp(columns.start) else { continue };
        let Rank { specs, strings, .. } = rank;
        let first = kernels.start.partition_point(|&other| other < start);
        let named =
            |&index: &usize| Some(&strings[specs[kernels.spec[index]].name]) == row.text(columns.spec[0]);
        let together = (first..kernels.len()).take_while(|&index| kernels.start[index] == start);
        let Some(index) = together.take(8).find(named) else { continue };
        let spec = links.spec[index];
        if let (None, Some(dynamic)) =
            (specs[spec].dynamic_shape, row.text(columns.spec[3]).and_then(is_dynamic))
        {
            links.spec[index] = *stated.entry((spec, dynamic)).or_insert_with(|| {
                specs.intern(KernelSpec { dynamic_shape: Some(dynamic), ..specs[spec].clone() })
            });
        }
        columns.record_metrics(&row, rank, KernelId::from_index(index));
    }
    cite(rank, Part::Counters, file.path(), "*_ratio");
    Ok(table.finish())
}
