//! `rocpd_op`: kernels, copies and fills. Only its launch says which process a task is of.

use std::collections::BTreeMap;

use super::host::Launches;
use super::{STRINGS, TASKS};
use crate::import::gpu::log::{Log, Memo, Queue, Task, small};
use crate::import::gpu::recording::DeviceWork;
use crate::import::id_map::IdMap;
use crate::source::Database;

#[derive(Clone, Copy)]
enum Kind {
    /// Its description is its name. One that a graph replays has the type `Task`.
    Kernel,
    Other(Task),
    /// A barrier or a marker in the queue.
    NoWork,
}

fn kind(name: &str, log: &mut Log) -> Kind {
    let words = name.to_ascii_lowercase();
    match () {
        () if words.contains("copy") => Kind::Other(log.rocm_copy(name)),
        () if words.contains("fill") || words.contains("memset") => Kind::Other(log.fill()),
        () if words.contains("barrier") || words.contains("marker") => Kind::NoWork,
        () => Kind::Kernel,
    }
}

fn pairs(db: &Database, table: &str, columns: [&str; 2]) -> IdMap<i64> {
    let mut pairs = IdMap::default();
    db.scan(table, &columns, |row| pairs.extend(row.integer(0).zip(row.integer(1))));
    pairs
}

pub(super) fn read(db: &Database, launches: &Launches, log: &mut Log) {
    let calls = pairs(db, "rocpd_api_ops", ["op_id", "api_id"]);
    let sizes = pairs(db, "rocpd_copyapi", ["api_ptr_id", "size"]);
    let (mut names, mut kinds, mut kernels) = (db.texts(STRINGS, "string"), Memo::default(), Memo::default());
    let (mut owners, mut unlaunched) = (BTreeMap::new(), Vec::new());
    db.scan(TASKS, &["start", "end", "id", "gpuId", "queueId", "opType_id", "description_id"], |row| {
        let [id, device, stream, of_type, name] = row.integers(2);
        let call = id.and_then(|id| calls.get(id));
        let task = match kinds.get(of_type, || kind(&names.get(of_type).unwrap_or_default(), log)) {
            Kind::Kernel => kernels.get(name, || log.kernel(names.get(name).as_deref())),
            Kind::Other(task) => task,
            Kind::NoWork => return,
        };
        let task =
            task.with_bytes(call.filter(|_| task.work == DeviceWork::Copy).and_then(|call| sizes.get(call)));
        let Some(span) = log.span(row.integers(0)) else { return };
        let (device, stream) = (small(device), small(stream));
        let Some((process, correlation)) = call.and_then(|call| launches.get(call)) else {
            return unlaunched.push((device, stream, span, task));
        };
        *owners.entry((device, process)).or_insert(0_u64) += 1;
        log.add_task(Queue { process, device, stream }, span, task, Some(correlation.into()));
    });
    let mut busiest = Vec::from_iter(owners);
    busiest.sort_by_key(|&(_, launched)| launched);
    let first = log.processes.keys().next().copied().unwrap_or(0);
    let owners = BTreeMap::from_iter(busiest.iter().map(|&(place, _)| place));
    for (device, stream, span, task) in unlaunched {
        log.add_task(
            Queue { process: *owners.get(&device).unwrap_or(&first), device, stream },
            span,
            task,
            None,
        );
    }
}
