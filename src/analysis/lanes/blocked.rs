//! The host calls that wait for the device without saying so in their names.

use rustc_hash::FxHashSet;

use crate::analysis::activity::Activity;
use crate::model::{CallId, CallKind, MemoryCopy, Nanos, Rank, RowId};

/// A call that only queues work returns sooner. The second holds where nothing else speaks for a wait.
const LONG_COPY: Nanos = 50_000;
const LONG_CALL: Nanos = 200_000;
/// A long launch or free waits for the device if that is busy for this share of it.
const BUSY: f64 = 0.9;

/// Copies that return only once they run, launches into a full queue, and frees that drain it.
pub(crate) fn blocked_calls(rank: &Rank, activity: &Activity) -> FxHashSet<CallId> {
    let host = &rank.host;
    let outlasts_start = |copy: &MemoryCopy| {
        copy.launch.filter(|&call| {
            let span = host.span(call);
            host.kind[call.index()] == CallKind::Copy
                && span.duration() >= LONG_COPY
                && copy.span.start < span.end
        })
    };
    let calls = host.of_kinds(|kind| matches!(kind, CallKind::Copy | CallKind::Launch | CallKind::Free));
    let long = calls.filter(|(_, call)| {
        let (span, time) = (call.span(), call.span().duration());
        time >= LONG_CALL
            && (call.kind == CallKind::Copy || activity.busy.total_within(span) as f64 >= BUSY * time as f64)
    });
    long.map(|(id, _)| id).chain(rank.copies.iter().filter_map(outlasts_start)).collect()
}
