//! Kernels, copies, fills, and graphs that were traced whole.

use super::{COPIES, KERNELS, thread};
use crate::import::gpu::log::{Log, Memo, Queue, Task, small};
use crate::source::{Database, DbRow, Texts};

const SHARED: [&str; 6] = ["start", "end", "globalPid", "deviceId", "streamId", "correlationId"];
/// A table's own columns follow those.
const OWN: usize = SHARED.len();

pub(super) fn read(db: &Database, names: &mut Texts, log: &mut Log) {
    let (mut kernels, mut copies) = (Memo::default(), Memo::default());
    // An export that was cut down may have lost the tasks' process, which is no loss where there is one.
    let mut callers = log.threads().map(|(process, _)| process);
    let only = callers.next().filter(|&first| callers.all(|other| other == first));
    drop(callers);
    let mut scan = |table, own: &[&str], task: &mut dyn FnMut(&DbRow, &mut Log) -> Task| {
        db.scan(table, &[&SHARED, own].concat(), |row| {
            let Some(span) = log.span(row.integers(0)) else { return };
            let [process, device, stream, correlation] = row.integers(2);
            let process = Some(thread(process).0).filter(|&id| id != 0).or(only).unwrap_or(0);
            let task = task(row, log);
            log.add_task(
                Queue { process, device: small(device), stream: small(stream) },
                span,
                task,
                correlation,
            );
        });
    };
    scan(KERNELS, &["demangledName", "shortName|mangledName"], &mut |row, log| {
        let id = row.integer(OWN).or_else(|| row.integer(OWN + 1));
        kernels.get(id, || log.kernel(names.get(id).as_deref()))
    });
    scan(COPIES, &["bytes", "copyKind", "srcKind", "dstKind"], &mut |row, log| {
        let [bytes, kinds @ ..] = row.integers::<4>(OWN);
        let key = kinds.iter().fold(0, |key, kind| key << 8 | kind.unwrap_or(-1) & 0xFF);
        let ends = memory(kinds[1]).zip(memory(kinds[2]));
        copies.get(Some(key), || log.copy(direction(kinds[0]), ends)).with_bytes(bytes)
    });
    scan("CUPTI_ACTIVITY_KIND_MEMSET", &[], &mut |_, log| log.fill());
    scan("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", &["graphId"], &mut |row, log| {
        log.whole_graph(small(row.integer(OWN)))
    });
}

/// CUDA arrays are device memory, and unified memory's migrations are copies like any other.
fn direction(kind: Option<i64>) -> &'static str {
    match kind {
        Some(1 | 3 | 11) => "HtoD",
        Some(2 | 4 | 12) => "DtoH",
        Some(5..=8 | 13) => "DtoD",
        Some(9) => "HtoH",
        Some(10) => "PtoP",
        _ => "Unknown",
    }
}

fn memory(kind: Option<i64>) -> Option<&'static str> {
    const KINDS: [&str; 7] = ["Pageable", "Pinned", "Device", "Array", "Managed", "Device", "Managed"];
    KINDS.get(usize::try_from(kind?).ok()?).copied()
}
