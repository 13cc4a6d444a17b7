//! `TASK` and the tables that describe its rows: kernels, copies and events.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::strings::StringTable;
use super::tasks::Tasks;
use crate::import::ascend::hardware::{Role, main_device};
use crate::import::ascend::host_calls::{Launches, copy_direction};
use crate::import::ascend::specs::{
    RawSpec, as_id, drives_collective, has_unified_cores, in_graph, is_collective,
};
use crate::import::id_map::IdMap;
use crate::import::parts::cite;
use crate::model::{
    CopyDirection, Distinct, Kernel, Kernels, Level, MemoryCopy, Nanos, Part, Rank, RowId, Span, SpecId,
    StrId, StreamEvent, row_id,
};
use crate::source::{Database, DbRow, InputFile, Integers};

row_id!(DescriptionId);

/// Name, type, core and state; shapes, types and formats in and out; blocks and mixed blocks.
type Description = Integers<12>;

fn read_descriptions(db: &Database) -> (Distinct<DescriptionId, Description>, IdMap<DescriptionId>) {
    let columns = [
        "name",
        "opType",
        "taskType",
        "opState",
        "inputShapes",
        "inputDataTypes",
        "inputFormats",
        "outputShapes",
        "outputDataTypes",
        "outputFormats",
        // Where `blockNum` exists, `blockDim` means something else.
        "blockNum|blockDim|block_dim",
        "mixBlockNum|mixBlockDim|mix_block_dim",
        "globalTaskId",
    ];
    let (mut distinct, mut of_task) = (Distinct::default(), IdMap::default());
    of_task.reserve_dense(db.expected_rows("TASK"));
    db.scan("COMPUTE_TASK_INFO", &columns, |row| {
        if let Some(task) = row.integer(12) {
            of_task.insert(task, distinct.intern(row.integers(0)));
        }
    });
    (distinct, of_task)
}

/// What a task is looked up in.
struct Tables<'a> {
    strings: &'a StringTable,
    launches: &'a Launches,
    descriptions: Distinct<DescriptionId, Description>,
    described: IdMap<DescriptionId>,
    copy_details: FxHashMap<i64, (Option<u64>, Option<CopyDirection>)>,
    copy_name: StrId,
}

/// One device's tasks, held apart from the rank until the device is known to be the right one.
#[derive(Default)]
struct Work<'a> {
    tasks: Tasks,
    /// Their specs are places in `specs`.
    kernels: Kernels,
    kernel_ids: Vec<i64>,
    specs: Vec<RawSpec<'a>>,
    /// `None` for a kernel that only drives a collective.
    spec_places: FxHashMap<(DescriptionId, Option<u32>, bool), Option<SpecId>>,
    roles: FxHashMap<Option<u32>, Option<Role>>,
    copies: Vec<MemoryCopy>,
    events: Vec<StreamEvent>,
    drivers: u64,
    typed: bool,
    device: Option<u32>,
    rows: Nanos,
}

/// More than any host has. The tasks of further devices are not kept.
const MOST_DEVICES: usize = 64;

impl<'a> Work<'a> {
    /// Goes through `TASK` once, and returns the work of the rank's device.
    fn read(db: &Database, tables: &Tables<'a>, rank: &mut Rank) -> Self {
        let columns = [
            "startNs",
            "endNs",
            "globalTaskId",
            "taskType",
            "streamId",
            "connectionId",
            "modelId",
            "deviceId",
        ];
        let (mut works, mut rows) = (Vec::<Self>::new(), BTreeMap::new());
        let is_named = |device: Option<u32>| device.is_some() && device == rank.setup.device.index;
        let expected = db.expected_rows("TASK");
        db.scan("TASK", &columns, |row| {
            let (start, end, id) = match (row.integer(0), row.integer(1), row.integer(2)) {
                (Some(start), Some(end), Some(id)) if start <= end => (start, end, id),
                _ => return rank.repairs.add("bad-event-time", 1),
            };
            let device = row.integer(7).and_then(as_id);
            let place = works.iter().position(|work| work.device == device).unwrap_or(works.len());
            if place == works.len() {
                rows.insert(device, 0);
                let is_settled = place >= MOST_DEVICES || works.iter().any(|work| is_named(work.device));
                if is_settled && !is_named(device) {
                    return;
                }
                works.push(Self { device, ..Self::default() });
                if place == 0 {
                    works[0].reserve(expected, tables.described.len());
                }
            }
            works[place].add(id, Span::new(start, end), row, tables);
        });
        rows.extend(works.iter().map(|work| (work.device, work.rows)));
        let device = main_device(rank, &rows);
        rank.setup.device.index = device.or(rank.setup.device.index);
        works.into_iter().find(|work| work.device == device).unwrap_or_default()
    }

    fn reserve(&mut self, tasks: usize, kernels: usize) {
        self.tasks.reserve(tasks);
        self.kernels.reserve(kernels);
        let _ = self.kernel_ids.try_reserve(kernels);
    }

    fn add(&mut self, id: i64, span: Span, row: &DbRow, tables: &Tables<'a>) {
        let (kind, stream) = (row.integer(3).and_then(as_id), row.integer(4).and_then(as_id));
        let task_type = || tables.strings.get(kind.map(i64::from));
        let launch = || tables.launches.of(row.integer(5));
        self.rows += 1;
        self.tasks.add(id, span, kind);
        if let Some(description) = tables.described.get(id) {
            let from_graph = in_graph(row.integer(6));
            let spec = *self.spec_places.entry((description, kind, from_graph)).or_insert_with(|| {
                let raw = tables.spec(description, task_type(), from_graph);
                self.typed |= raw.op_type.is_some();
                let communicates =
                    is_collective(raw.name, raw.core) || raw.name.is_some_and(drives_collective);
                (!communicates).then(|| {
                    self.specs.push(raw);
                    SpecId::from_index(self.specs.len() - 1)
                })
            });
            let Some(spec) = spec else { return self.drivers += 1 };
            let (start, duration, launch) = (span.start, span.duration(), launch());
            self.kernel_ids.push(id);
            self.kernels.push(Kernel { start, duration, stream, spec, launch, operator_call: None });
            return;
        }
        match (
            *self.roles.entry(kind).or_insert_with(|| task_type().map(|name| Role::of(name, name))),
            stream,
        ) {
            (Some(Role::Event(kind)), Some(stream)) => self.events.push(StreamEvent { span, stream, kind }),
            (Some(Role::Copy), _) => {
                let (bytes, direction) = tables.copy_details.get(&id).copied().unwrap_or_default();
                let (name, launch) = (tables.copy_name, launch());
                self.copies.push(MemoryCopy { span, stream, name, direction, bytes, pageable: None, launch });
            }
            _ => {}
        }
    }
}

impl<'a> Tables<'a> {
    fn spec(&self, description: DescriptionId, task_type: Option<&'a str>, from_graph: bool) -> RawSpec<'a> {
        let cells = &self.descriptions[description];
        let text = |column: usize| self.strings.get(cells.get(column));
        RawSpec {
            name: text(0),
            op_type: text(1),
            // At Level0 the task's type is the only hint of its core.
            core: text(2).or(task_type),
            state: text(3),
            inputs: [4, 5, 6].map(text),
            outputs: [7, 8, 9].map(text),
            blocks: cells.get(10),
            mixed_blocks: cells.get(11),
            from_graph,
            unified: false,
        }
    }
}

/// Returns every task's time, and each kernel's `globalTaskId`.
pub(super) fn read(
    db: &Database,
    strings: &StringTable,
    launches: &Launches,
    file: &InputFile,
    rank: &mut Rank,
) -> (Tasks, Vec<i64>) {
    let (descriptions, described) = read_descriptions(db);
    let (copy_details, copy_name) = (read_copy_details(db), rank.strings.intern("MEMCPY_ASYNC"));
    let tables = Tables { strings, launches, descriptions, described, copy_details, copy_name };
    let Work { tasks, mut kernels, kernel_ids, specs, copies, events, drivers, typed, .. } =
        Work::read(db, &tables, rank);
    let unified = rank.setup.device.name.as_deref().is_some_and(has_unified_cores);
    let specs: Vec<SpecId> = specs.into_iter().map(|raw| RawSpec { unified, ..raw }.intern(rank)).collect();
    kernels.spec.iter_mut().for_each(|spec| *spec = specs[spec.index()]);
    (rank.kernels, rank.copies, rank.stream_events) = (kernels, copies, events);
    rank.repairs.add("collective-driver", drivers);
    if !rank.kernels.is_empty() {
        rank.setup.level.get_or_insert(if typed { Level::One } else { Level::Zero });
    }
    cite(rank, Part::Kernels, file.path(), "TASK, COMPUTE_TASK_INFO");
    cite(rank, Part::Copies, file.path(), "TASK");
    cite(rank, Part::StreamEvents, file.path(), "TASK");
    (tasks.finish(), kernel_ids)
}

/// Each copy's size and direction, by task.
fn read_copy_details(db: &Database) -> FxHashMap<i64, (Option<u64>, Option<CopyDirection>)> {
    let mut directions = FxHashMap::default();
    db.scan("ENUM_MEMCPY_OPERATION", &["id", "name"], |row| {
        directions.extend(row.integer(0).zip(row.text(1).and_then(|name| copy_direction(&name))));
    });
    let mut details = FxHashMap::default();
    db.scan("MEMCPY_INFO", &["globalTaskId", "size", "memcpyOperation"], |row| {
        let bytes = row.integer(1).and_then(|size| size.try_into().ok());
        let direction = row.integer(2).and_then(|id| directions.get(&id).copied());
        details.extend(row.integer(0).map(|task| (task, (bytes, direction))));
    });
    details
}
