//! The calls in which the host waits for the device, and the tasks that each waits for.

use rustc_hash::FxHashMap;

use super::tasks::Tasks;
use crate::analysis::launches::are_blocking;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::quantile;
use crate::model::{CallId, CallKind, Dependency, HostCall, Nanos, Span};

/// The host's and the device's clocks differ by up to this.
const SKEW: Nanos = 50_000;
/// A call that only queues work returns sooner. The second is for calls of unknown purpose.
const LONG_LAUNCH: Nanos = 50_000;
const LONG_CALL: Nanos = 200_000;
/// The host is well ahead when what it launches next starts this much later.
const AHEAD: Nanos = 200_000;

pub(super) struct Wait {
    pub span: Span,
    pub thread: u32,
    pub awaited: Vec<usize>,
    /// The call's own task is launched before the wait, not after it.
    pub after_launch_of: Option<CallId>,
    /// It only waits for room in a full queue, which no change to the job's code takes away.
    pub is_for_room: bool,
}

/// The waits in `during` of the threads that feed the device.
pub(super) fn find(facts: &RankFacts, tasks: &Tasks, during: Span, feeds: &dyn Fn(u32) -> bool) -> Vec<Wait> {
    use CallKind::{Copy, Free, GraphLaunch, Launch, Queue, Runtime, Synchronize};
    let host = &facts.rank.host;
    let launched = tasks.all.iter().enumerate().filter_map(|(index, task)| Some((task.launch?, index)));
    let last_task: FxHashMap<CallId, usize> = launched.collect();
    let stated: FxHashMap<CallId, &Dependency> =
        facts.rank.dependencies.iter().map(|it| (it.call, it)).collect();
    let durations = last_task.keys().map(|&call| host.span(call).duration() as f64);
    let usual = (quantile(durations, 0.25).unwrap_or(0.0) as Nanos).min(LONG_LAUNCH);
    let blocks = are_blocking(facts).is_some();
    let wait = |(id, call): (CallId, HostCall)| {
        let own = last_task.get(&id).copied();
        let (whole, is_long) = (call.span(), call.span().duration() >= LONG_LAUNCH);
        let rest = Span::new(call.start.saturating_add(usual).min(call.end), call.end);
        let (span, awaited, is_for_room) = match (call.kind, own.map(|task| (task, &tasks.all[task]))) {
            (Synchronize | Free, _) => {
                (whole, synchronised(facts, tasks, whole, stated.get(&id).copied()), false)
            }
            (Launch, Some((index, task))) if blocks && task.span.end <= call.end.saturating_add(SKEW) => {
                (Span::new(task.span.start.clamp(call.start, call.end), call.end), vec![index], false)
            }
            (Copy, Some((index, task))) if task.span.start < call.end && (is_long || task.is_read_back) => {
                (Span::new(rest.start.min(task.span.start).max(call.start), call.end), vec![index], false)
            }
            (kind, _) if whole.duration() >= if kind == Runtime { LONG_CALL } else { LONG_LAUNCH } => {
                let next = own.or_else(|| tasks.next_issued(None, call.start))?;
                let is_ahead = tasks.all[next].span.start.saturating_sub(call.end) >= AHEAD;
                let is_busy = facts.activity.busy.total_within(whole) > whole.duration() / 2;
                (is_ahead && is_busy).then_some(())?;
                return Some(Wait {
                    span: rest,
                    thread: call.thread,
                    awaited: Vec::from_iter(tasks.last_ended(None, call.end)),
                    after_launch_of: None,
                    is_for_room: true,
                });
            }
            _ => return None,
        };
        Some(Wait { span, thread: call.thread, awaited, after_launch_of: Some(id), is_for_room })
    };
    let may_wait = |kind| matches!(kind, Synchronize | Free | Copy | Launch | GraphLaunch | Queue | Runtime);
    let calls = host
        .of_kinds(may_wait)
        .filter(|(_, call)| during.clip(call.span()).duration() > 0 && feeds(call.thread));
    let clipped = |wait: Wait| Wait { span: wait.span.clip(during), ..wait };
    calls.filter_map(wait).map(clipped).collect()
}

/// Where the profile does not say what a call waits for, it is every queue that was empty when it returned.
fn synchronised(facts: &RankFacts, tasks: &Tasks, call: Span, stated: Option<&Dependency>) -> Vec<usize> {
    let has_ended = |task: &usize| tasks.end(*task) <= call.end.saturating_add(SKEW);
    if let Some((stream, recorded)) = stated.and_then(|it| Some((it.awaited?, it.recorded))) {
        let until = recorded.map_or(call.start, |record| facts.rank.host.span(record).start);
        return Vec::from_iter(
            tasks.lane_of(stream).and_then(|lane| tasks.last_issued(lane, until)).filter(has_ended),
        );
    }
    let last = tasks.busiest.iter().filter_map(|&lane| tasks.last_issued(lane, call.start));
    let mut awaited: Vec<usize> = last.filter(has_ended).collect();
    // A wait for an event returns while later work is still queued.
    let ended = tasks.last_ended(None, call.end).filter(|&task| tasks.end(task) > call.start);
    awaited.extend(ended.filter(|task| call.duration() >= LONG_LAUNCH && !awaited.contains(task)));
    awaited
}
