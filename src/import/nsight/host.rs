//! NVTX ranges, calls of the runtime and the driver, and the profiler's own time.

use std::collections::BTreeSet;

use super::payloads::Schemas;
use super::{RANGES, RUNTIME, thread};
use crate::import::gpu::log::{Log, Memo, Range};
use crate::model::CallKind;
use crate::source::{Database, Texts};

/// Pushed and popped, or started and ended: by the program, or in an imported text file.
const RANGE_TYPES: [i64; 4] = [59, 60, 70, 71];

pub(super) fn ranges(db: &Database, names: &mut Texts, log: &mut Log) {
    let (schemas, mut registered) = (Schemas::read(db), Memo::default());
    let columns = ["start", "end", "eventType", "globalTid", "endGlobalTid", "text", "textId", "binaryData"];
    db.scan(RANGES, &columns, |row| {
        let [start, end, kind, first, last] = row.integers(0);
        if !kind.map_or(end.is_some(), |kind| RANGE_TYPES.contains(&kind)) {
            return;
        }
        log.repairs.add("unpaired-event", end.is_none().into());
        let Some(span) = end.and_then(|_| log.span([start, end])) else { return };
        let (mut call, number) = match row.text(5) {
            Some(text) => log.range(Range::parse(&text)),
            None => {
                let id = row.integer(6);
                registered.get(id, || log.range(Range::parse(&names.get(id).unwrap_or_default())))
            }
        };
        let (process, own) = thread(first);
        if let Some(payload) = row.bytes(7).and_then(|bytes| schemas.decode(bytes)) {
            call = log.with_message(call, payload.message());
            log.process(process).communicators.extend(payload.communicator());
        }
        // A range that another thread ends encloses the calls of neither.
        let own = if last.is_some_and(|last| last != 0 && Some(last) != first) { i64::MAX } else { own };
        log.add_call((process, own), span, call, number);
    });
    // The largest communicator is the whole job's, where the recording saw it being made.
    for process in log.processes.values_mut() {
        let largest = process.communicators.values().copied().max().filter(|&(size, _)| size > 1);
        process.rank = process.rank.or(largest.map(|(_, rank)| rank));
        log.header.world_size = log.header.world_size.max(largest.map(|(size, _)| size));
    }
}

pub(super) fn runtime_calls(db: &Database, names: &mut Texts, log: &mut Log) {
    let mut known = Memo::default();
    db.scan(RUNTIME, &["start", "end", "globalTid", "correlationId", "nameId"], |row| {
        let Some(span) = log.span(row.integers(0)) else { return };
        let [global, correlation, id] = row.integers(2);
        // What follows the first underscore is a version, as in `cudaLaunchKernel_ptsz_v7000`.
        let call =
            || log.runtime_call(names.get(id).unwrap_or_default().split('_').next().unwrap_or_default());
        let call = known.get(id, call);
        log.add_call(thread(global), span, call, correlation);
    });
}

/// Most of it runs on the profiler's own threads, where only a flush of CUPTI's buffers holds the launches up.
pub(super) fn overhead(db: &Database, names: &mut Texts, log: &mut Log) {
    let (threads, mut known) = (BTreeSet::from_iter(log.threads()), Memo::default());
    for table in ["PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"] {
        db.scan(table, &["start", "end", "globalTid", "nameId"], |row| {
            let (thread, id) = (thread(row.integer(2)), row.integer(3));
            let classified = known.get(id, || {
                let name = names.get(id).unwrap_or_default();
                let words = name.to_ascii_lowercase();
                Some((log.call(&name, overhead_kind(&words)?), words.contains("buffer flush")))
            });
            if let Some((call, holds_up_all)) = classified
                && (holds_up_all || threads.contains(&thread))
                && let Some(span) = log.span(row.integers(0))
            {
                log.add_call(thread, span, call, None);
            }
        });
    }
}

/// CUPTI lists the driver's loading and compiling here too. A full command buffer only shows that the host is ahead.
fn overhead_kind(words: &str) -> Option<CallKind> {
    Some(match words {
        _ if words.contains("command buffer") => return None,
        _ if words.contains("loading") => CallKind::ModuleLoad,
        _ if words.contains("compil") || words.contains("jit") => CallKind::Compile,
        _ => CallKind::ProfilerStall,
    })
}
