//! `TASK` and the tables that describe its rows: kernels, copies and events.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::StringTable;
use crate::import::ascend::hardware::{Role, main_device};
use crate::import::ascend::host_calls::{Launches, copy_direction};
use crate::import::ascend::specs::{
    RawSpec, as_id, drives_collective, has_unified_cores, in_graph, is_collective,
};
use crate::import::ascend::supplies;
use crate::import::id_map::IdMap;
use crate::model::{
    CallId, CopyDirection, Distinct, Kernel, Level, MemoryCopy, Nanos, Part, Rank, Span, StreamEvent,
    StreamId, row_id,
};
use crate::source::{Database, InputFile};

row_id!(ClassId);

/// A row of `TASK`. There are three for each kernel, so it is kept small.
pub(in crate::import::ascend) struct Task {
    /// `globalTaskId`. Replays of a graph repeat it.
    pub id: i64,
    pub span: Span,
    pub class: ClassId,
    launch: Option<CallId>,
}

/// What many tasks have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::import::ascend) struct Class {
    /// The string id of `taskType`.
    pub kind: Option<u32>,
    stream: Option<StreamId>,
    from_graph: bool,
}

/// The tasks of the rank's device.
pub(in crate::import::ascend) struct Tasks {
    pub rows: Vec<Task>,
    pub classes: Distinct<ClassId, Class>,
}

pub(super) fn read_tasks(db: &Database, launches: &Launches, rank: &mut Rank) -> Tasks {
    let columns =
        ["startNs", "endNs", "globalTaskId", "taskType", "streamId", "connectionId", "modelId", "deviceId"];
    let mut devices: BTreeMap<Option<u32>, Vec<Task>> = BTreeMap::new();
    let mut classes = Distinct::default();
    db.scan("TASK", &columns, |row| match (row.integer(0), row.integer(1), row.integer(2)) {
        (Some(start), Some(end), Some(id)) if start <= end => {
            let class = classes.intern(Class {
                kind: row.integer(3).and_then(as_id),
                stream: row.integer(4).and_then(as_id),
                from_graph: in_graph(row.integer(6)),
            });
            let task = Task { id, span: Span::new(start, end), class, launch: launches.of(row.integer(5)) };
            devices.entry(row.integer(7).and_then(as_id)).or_default().push(task);
        }
        _ => rank.repairs.add("bad-event-time", 1),
    });
    let device = main_device(rank, &devices.iter().map(|(id, tasks)| (*id, tasks.len() as Nanos)).collect());
    rank.setup.device.index = device.or(rank.setup.device.index);
    Tasks { rows: devices.remove(&device).unwrap_or_default(), classes }
}

row_id!(DescriptionId);

/// Name, type, core and state; shapes, types and formats in and out; blocks and mixed blocks.
type Description = [Option<i64>; 12];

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
    db.scan("COMPUTE_TASK_INFO", &columns, |row| {
        if let Some(task) = row.integer(12) {
            of_task.insert(task, distinct.intern(std::array::from_fn(|column| row.integer(column))));
        }
    });
    (distinct, of_task)
}

pub(super) fn read_work(
    db: &Database,
    strings: &StringTable,
    tasks: &Tasks,
    file: &InputFile,
    rank: &mut Rank,
) {
    let (descriptions, described) = read_descriptions(db);
    let copy_details = read_copy_details(db);
    let unified = rank.setup.device.name.as_deref().is_some_and(has_unified_cores);
    let mut specs = FxHashMap::default();
    let mut roles = FxHashMap::default();
    let mut typed = false;
    for task in &tasks.rows {
        let &Task { span, launch, .. } = task;
        let Class { kind, stream, from_graph } = tasks.classes[task.class];
        let task_type = || strings.get(kind.map(i64::from));
        if let Some(description) = described.get(task.id) {
            let spec = *specs.entry((description, kind, from_graph)).or_insert_with(|| {
                let cells: &Description = &descriptions[description];
                let text = |column: usize| strings.get(cells[column]);
                typed |= text(1).is_some();
                let raw = RawSpec {
                    name: text(0),
                    op_type: text(1),
                    // At Level0 the task's type is the only hint of its core.
                    core: text(2).or_else(task_type),
                    state: text(3),
                    inputs: [4, 5, 6].map(text),
                    outputs: [7, 8, 9].map(text),
                    blocks: cells[10],
                    mixed_blocks: cells[11],
                    from_graph,
                    unified,
                };
                let communicates =
                    is_collective(raw.name, raw.core) || raw.name.is_some_and(drives_collective);
                (!communicates).then(|| raw.intern(rank))
            });
            let Some(spec) = spec else {
                rank.repairs.add("collective-driver", 1);
                continue;
            };
            let (start, duration) = (span.start, span.duration());
            let task = task.id as u64;
            rank.kernels.push(Kernel { start, duration, stream, spec, launch, operator_call: None, task });
            continue;
        }
        let role = roles.entry(kind).or_insert_with(|| task_type().map(|name| Role::of(name, name)));
        match (*role, stream) {
            (Some(Role::Event(kind)), Some(stream)) => {
                rank.stream_events.push(StreamEvent { span, stream, kind })
            }
            (Some(Role::Copy), _) => {
                let (bytes, direction) = copy_details.get(&task.id).copied().unwrap_or_default();
                let name = rank.strings.intern("MEMCPY_ASYNC");
                rank.copies.push(MemoryCopy { span, stream, name, direction, bytes, pageable: None, launch });
            }
            _ => {}
        }
    }
    if !rank.kernels.is_empty() {
        supplies(rank, Part::Kernels, file, "TASK, COMPUTE_TASK_INFO");
        rank.setup.level.get_or_insert(if typed { Level::One } else { Level::Zero });
    }
    for (part, empty) in
        [(Part::Copies, rank.copies.is_empty()), (Part::StreamEvents, rank.stream_events.is_empty())]
    {
        if !empty {
            supplies(rank, part, file, "TASK");
        }
    }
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
