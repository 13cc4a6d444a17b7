//! Device tasks as text exports list them: kernels, copies and events together, without shapes.

use rustc_hash::FxHashMap;

use super::repairs::tidy;
use super::specs::{RawSpec, core, drives_collective, is_collective};
use crate::import::devices::Work;
use crate::import::parts::{Links, Parts, cite};
use crate::model::{
    CallId, CopyDirection, Kernel, KernelSpec, Kernels, Level, MemoryCopy, Nanos, Part, Rank, Span, SpecId,
    StrId, StreamEvent, StreamEventKind, StreamId,
};
use crate::source::InputFile;

/// Older exports round the same start differently in different files.
const SAME_START: Nanos = 1000;
const MOST_CANDIDATES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Kernel,
    Copy,
    Event(StreamEventKind),
    /// Part of a collective, or the profiler's and the runtime's own bookkeeping.
    Other,
}

impl Role {
    /// A task that is no kernel is named after its type.
    pub fn of(name: &str, task_type: &str) -> Self {
        const KERNEL_TYPES: [&str; 9] =
            ["AI_", "KERNEL_", "MIX_", "AIV", "DSA", "FFTS", "STARS_COMMON", "DVPP", "SIMT"];
        match name {
            "MEMCPY_ASYNC" => Self::Copy,
            "EVENT_RECORD" | "NOTIFY_RECORD" => Self::Event(StreamEventKind::Record),
            "EVENT_WAIT" | "STREAM_WAIT_EVENT" | "NOTIFY_WAIT" => Self::Event(StreamEventKind::Wait),
            _ if name == task_type || is_collective(Some(name), None) || drives_collective(name) => {
                Self::Other
            }
            _ if KERNEL_TYPES.iter().any(|prefix| task_type.starts_with(prefix)) => Self::Kernel,
            _ => Self::Other,
        }
    }
}

pub(super) struct HardwareTask {
    pub span: Span,
    pub role: Role,
    pub name: StrId,
    pub task_type: StrId,
    pub stream: Option<StreamId>,
    pub from_graph: bool,
    pub connection: Option<i64>,
    pub launch: Option<CallId>,
    pub direction: Option<CopyDirection>,
    pub bytes: Option<u64>,
}

impl HardwareTask {
    pub fn work(&self) -> Work {
        Work::of((self.role == Role::Kernel).then(|| self.span.duration()))
    }
}

/// Finds in `tasks`, which are in order of start, the kernels or else their links, and the copies and events.
pub(super) fn add(parts: &mut Parts, file: &InputFile, table: &'static str, tasks: &[HardwareTask]) {
    let Parts { rank, known, links, .. } = parts;
    if known.starts_lost && !known.kernels.is_empty() {
        return;
    }
    // Some versions call every kernel's core `AI_CORE`, vector kernels included.
    let tells_cores = tasks.iter().any(|task| {
        matches!(&rank.strings[task.task_type], "AI_VECTOR_CORE" | "AIV_SQE")
            || rank.strings[task.task_type].starts_with("KERNEL_")
    });
    if known.wants(Part::Kernels) {
        add_kernels(rank, tasks.iter().filter(|task| task.role == Role::Kernel), tells_cores);
        tidy(rank);
    } else if link_kernels(known.kernels, tasks, tells_cores, rank, links) {
        cite(rank, Part::KernelLinks, file.path(), table);
    }
    for &HardwareTask { span, role, stream, name, direction, bytes, launch, .. } in tasks {
        match (role, stream) {
            (Role::Copy, _) => {
                rank.copies.push(MemoryCopy { span, stream, name, direction, bytes, pageable: None, launch })
            }
            (Role::Event(kind), Some(stream)) => rank.stream_events.push(StreamEvent { span, stream, kind }),
            _ => {}
        }
    }
    for part in [Part::Kernels, Part::Copies, Part::StreamEvents] {
        cite(rank, part, file.path(), table);
    }
}

fn add_kernels<'a>(rank: &mut Rank, tasks: impl Iterator<Item = &'a HardwareTask>, tells_cores: bool) {
    let mut specs = FxHashMap::default();
    for task in tasks {
        let spec = *specs.entry((task.name, task.task_type, task.from_graph)).or_insert_with(|| {
            let (name, core) = (rank.strings[task.name].to_owned(), rank.strings[task.task_type].to_owned());
            let core = Some(core.as_str()).filter(|&core| tells_cores || core == "AI_CPU");
            RawSpec { name: Some(&name), core, from_graph: task.from_graph, ..RawSpec::default() }
                .intern(rank)
        });
        let &HardwareTask { span, stream, launch, .. } = task;
        let (start, duration) = (span.start, span.duration());
        rank.kernels.push(Kernel { start, duration, stream, spec, launch, operator_call: None });
    }
}

/// The tasks that start at about `start`.
pub(super) fn starting_at(tasks: &[HardwareTask], start: Nanos) -> impl Iterator<Item = &HardwareTask> {
    let first = tasks.partition_point(|task| task.span.start < start.saturating_sub(SAME_START));
    let near = move |task: &&HardwareTask| task.span.start <= start.saturating_add(SAME_START);
    tasks[first..].iter().take(MOST_CANDIDATES).take_while(near)
}

/// Gives kernels from a table their launches, and at Level0 their streams and cores. Tells whether any gained.
fn link_kernels(
    kernels: &Kernels,
    tasks: &[HardwareTask],
    tells_cores: bool,
    rank: &mut Rank,
    links: &mut Links,
) -> bool {
    let mut with_core: FxHashMap<(SpecId, StrId), SpecId> = FxHashMap::default();
    let Rank { specs, strings, setup, .. } = rank;
    (links.stream, links.launch, links.spec) =
        (kernels.stream.clone(), kernels.launch.clone(), kernels.spec.clone());
    for index in 0..kernels.len() {
        let (start, spec) = (kernels.start[index], kernels.spec[index]);
        let fits = |task: &&HardwareTask| {
            // One file can name a kernel by its operator and another by its binary, or not at all.
            let same_place = task.span.start == start && task.stream == kernels.stream[index];
            task.name == specs[spec].name || (same_place && matches!(task.role, Role::Kernel | Role::Other))
        };
        let distance = |task: &&HardwareTask| task.span.start.abs_diff(start);
        let Some(task) = starting_at(tasks, start).filter(fits).min_by_key(distance) else {
            continue;
        };
        links.stream[index] = kernels.stream[index].or(task.stream);
        links.launch[index] = kernels.launch[index].or(task.launch);
        if specs[spec].core.is_none() && (tells_cores || &strings[task.task_type] == "AI_CPU") {
            links.spec[index] = *with_core.entry((spec, task.task_type)).or_insert_with(|| {
                let name = strings[task.task_type].to_owned();
                specs.intern(KernelSpec { core: Some(core(strings, &name, false)), ..specs[spec].clone() })
            });
            setup.level.get_or_insert(Level::Zero);
        }
    }
    links.stream != kernels.stream || links.launch != kernels.launch || links.spec != kernels.spec
}
