//! Gives each moment of an idle gap to the one host call that best says what the host was doing.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shown::ShownRank;
use crate::analysis::lanes::Event;
use crate::api::BarKind;
use crate::model::{CallId, CallKind, HostCall, Nanos, Rank, RowId, Span};

/// The times add up to the gap; `None` has that without a call. `launch` is of the work that ends the gap.
///
/// A moment goes to the call that began last. The thread of `launch` comes first while it is in an operator or in
/// the runtime, since the device waits for that thread however busy the others are.
pub(super) fn host_times(
    shown: &ShownRank,
    gap: Span,
    launch: Option<CallId>,
) -> FxHashMap<Option<CallId>, Nanos> {
    let host = &shown.rank.host;
    let launcher = launch.map(|launch| host.thread(launch));
    let mut open: [Vec<(CallId, Nanos)>; 2] = Default::default();
    let (mut times, mut now) = (FxHashMap::default(), gap.start);
    for next in calls_during(&shown.rank, gap, launch).into_iter().map(Some).chain([None]) {
        let until = next.map_or(gap.end, |(_, call)| call.start);
        while now < until {
            open.iter_mut().for_each(|calls| while calls.pop_if(|(_, end)| *end <= now).is_some() {});
            let innermost = open.iter().find_map(|calls| calls.last());
            let end = innermost.map_or(until, |&(_, end)| end.min(until));
            let time: &mut Nanos = times.entry(innermost.map(|&(call, _)| telling(shown, call))).or_default();
            *time = time.saturating_add(Span::new(now, end).duration());
            now = end;
        }
        if let Some((id, call)) = next {
            let comes_first = Some(call.thread) == launcher && !only_surrounds(call.kind);
            open[usize::from(!comes_first)].push((id, call.end));
        }
    }
    times
}

/// Those of the threads that feed the device, outer before inner. A collection stops every thread.
fn calls_during(rank: &Rank, gap: Span, launch: Option<CallId>) -> Vec<(CallId, HostCall)> {
    use CallKind::{GarbageCollection, GraphLaunch, Launch, Optimizer, Queue, Step};
    let host = &rank.host;
    let feeds = host.of_kinds(|kind| matches!(kind, Launch | GraphLaunch | Queue | Step | Optimizer));
    let around = launch.into_iter().flat_map(|launch| host.ancestry(launch));
    let feeding: FxHashSet<u32> = feeds.chain(around).map(|(_, call)| call.thread).collect();
    let holds_up = |call: &HostCall| {
        call.kind == GarbageCollection || feeding.is_empty() || feeding.contains(&call.thread)
    };
    let mut calls: Vec<_> =
        host.during(gap).filter(|(_, call)| call.kind != Step && holds_up(call)).collect();
    calls.sort_by_key(|(_, call)| (call.start, Reverse(call.end), call.kind >= Launch));
    calls
}

fn only_surrounds(kind: CallKind) -> bool {
    use CallKind::{Annotation, Module, Optimizer, PythonFrame, Step};
    matches!(kind, PythonFrame | Module | Annotation | Optimizer | Step)
}

/// The call by which a user knows the time in `innermost`: a known cause, the operator that the script called, or
/// else the named range or the library function that the script is in.
fn telling(shown: &ShownRank, innermost: CallId) -> CallId {
    use CallKind::*;
    let host = &shown.rank.host;
    let (thread, kind) = (host.thread(innermost), |call: CallId| host.kind[call.index()]);
    let own_thread = host.callers(innermost).take_while(|(_, call)| call.thread == thread);
    let around: Vec<CallId> = own_thread.map(|(id, _)| id).collect();
    let outermost = |calls: &[CallId], wanted| calls.iter().copied().rfind(|&call| kind(call) == wanted);
    let inside =
        |is_outer: &dyn Fn(CallId) -> bool| Some(&around[..around.iter().position(|&it| is_outer(it))?]);
    let found =
        [GarbageCollection, Compile, DataLoader].into_iter().find_map(|cause| outermost(&around, cause));
    let found = found.or_else(|| match kind(innermost) {
        Synchronize | Copy | Allocate | Free | ModuleLoad | ProfilerStall => None,
        PythonFrame | Module => {
            let library = inside(&|call| shown.kind(Event::Call(call)) == BarKind::Python)?;
            let range = library.iter().find(|&&call| matches!(kind(call), Annotation | Optimizer));
            range.or(library.last()).copied()
        }
        _ => outermost(inside(&|call| only_surrounds(kind(call))).unwrap_or(&around), Operator),
    });
    found.unwrap_or(innermost)
}
