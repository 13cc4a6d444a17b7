//! `kernel_details.csv` and `op_summary*.csv`, in every generation of their headers.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::counter_names::Metric;
use super::hardware::main_device;
use super::specs::{RawSpec, as_id, drives_collective, in_graph, is_collective, is_dynamic};
use super::{supplies, timeline};
use crate::model::{
    Counter, Kernel, KernelId, KernelSpec, Level, Nanos, Part, Rank, RowId, Span, SpecId, StepId, StrId,
    StreamId, total,
};
use crate::source::{Column, Damage, InputFile, Row, RowKey, SourceError, Table, Timestamp};

const NAME: &[&str] = &["Name", "Op Name"];
const START: &[&str] = &["Start Time(us)", "Task Start Time(us)", "Task Start Time", "Start Time"];
const DURATION: &[&str] = &["Duration(us)", "Task Duration(us)"];
const CITED: &str = "Start Time(us), Duration(us)";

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

/// A collective as the kernel table lists it.
pub(super) struct CollectiveRow {
    pub name: StrId,
    pub step: Option<StepId>,
    pub start: Option<Nanos>,
    pub duration: Nanos,
    pub stream: Option<StreamId>,
    device: Option<u32>,
}

type Place = (Option<u32>, Option<StepId>);

/// What a row stands for.
#[derive(Clone, Copy)]
enum Listed {
    Kernel(SpecId),
    Collective(StrId),
    CollectiveDriver,
}

/// Gathers the slices of one export.
#[derive(Default)]
pub(super) struct KernelTable {
    /// By the cells that describe a kernel, in the slice being read.
    listed: FxHashMap<Box<[u8]>, Listed>,
    key: Vec<u8>,
    /// The device and step of each run of kernels that share them, with the run's length.
    places: Vec<(Place, usize)>,
    collectives: Vec<CollectiveRow>,
    /// The sum of the durations so far, which stands in for a start that was lost.
    elapsed: Nanos,
    typed: bool,
}

impl KernelTable {
    pub fn read(&mut self, file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
        let (mut table, columns) = Columns::open(file, rank)?;
        self.listed.clear();
        rank.kernels.reserve(table.expected_rows(file));
        while let Some(row) = table.next_row() {
            self.add(&row, &columns, rank);
        }
        if !rank.kernels.is_empty() {
            supplies(rank, Part::Kernels, file, CITED);
        }
        if rank.counters.recorded().next().is_some() {
            supplies(rank, Part::Counters, file, "*_ratio");
        }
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
            Listed::Collective(name) => {
                return self.collectives.push(CollectiveRow { name, step, start, duration, stream, device });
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
            return Listed::Collective(rank.strings.intern(name.unwrap_or("(unnamed)")));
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

    /// Settles the device, the steps and the level. Returns the collectives.
    pub fn finish(mut self, rank: &mut Rank) -> Vec<CollectiveRow> {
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
            self.collectives.retain(|row| row.device == device);
        }
        if timeline::were_rounded(&rank.kernels) {
            rank.starts_lost = true;
            self.collectives.iter_mut().for_each(|row| row.start = None);
        }
        let hull = |run| rank.kernels.spans_of(run).filter(|span| span.end > 0).reduce(Span::hull);
        let kernels = self.runs().filter_map(|((_, step), run)| Some((step, hull(run)?)));
        let collectives =
            self.collectives.iter().filter_map(|op| Some((op.step, Span::lasting(op.start?, op.duration))));
        for (step, span) in kernels.chain(collectives).filter(|(_, span)| !rank.starts_lost && span.end > 0) {
            if let Some(step) = step {
                let device = &mut rank.steps.entry(step).or_default().device;
                *device = Some(device.map_or(span, |known| known.hull(span)));
            }
        }
        if !rank.kernels.is_empty() {
            rank.setup.level.get_or_insert(if self.typed { Level::One } else { Level::Zero });
        }
        self.collectives
    }
}

/// Whether a kernel table could add to the kernels of a database.
pub(super) fn could_complete(rank: &Rank) -> bool {
    let lacks_state = rank.specs.iter().all(|(_, spec)| spec.dynamic_shape.is_none());
    let lacks_cores = rank.setup.device.matrix_cores.is_none()
        && !rank.counters.recorded().any(|counter| counter == Counter::MatrixOccupancy);
    rank.setup.level != Some(Level::Zero) && (lacks_state || lacks_cores)
}

/// Adds what databases lack to a finished rank's kernels: operator states, and counters such as occupancy.
pub(super) fn complete(file: &InputFile, rank: &mut Rank, known: &[Counter]) -> Result<Damage, SourceError> {
    let (mut table, mut columns) = Columns::open(file, rank)?;
    columns.metrics.retain(|(_, metric)| !metric.is_among(known));
    let mut stated: FxHashMap<(SpecId, bool), SpecId> = FxHashMap::default();
    let mut matched = false;
    while let Some(row) = table.next_row() {
        let Timestamp::Nanos(start) = row.timestamp(columns.start) else { continue };
        let Rank { kernels, specs, strings, .. } = rank;
        let first = kernels.start.partition_point(|&other| other < start);
        let named =
            |&index: &usize| Some(&strings[specs[kernels.spec[index]].name]) == row.text(columns.spec[0]);
        let together = (first..kernels.len()).take_while(|&index| kernels.start[index] == start);
        let Some(index) = together.take(8).find(named) else { continue };
        let spec = kernels.spec[index];
        if let (None, Some(dynamic)) =
            (specs[spec].dynamic_shape, row.text(columns.spec[3]).and_then(is_dynamic))
        {
            kernels.spec[index] = *stated.entry((spec, dynamic)).or_insert_with(|| {
                specs.intern(KernelSpec { dynamic_shape: Some(dynamic), ..specs[spec].clone() })
            });
        }
        columns.record_metrics(&row, rank, KernelId::from_index(index));
        matched = true;
    }
    if matched && rank.counters.recorded().next().is_some() {
        supplies(rank, Part::Counters, file, "*_ratio");
    }
    Ok(table.finish())
}
