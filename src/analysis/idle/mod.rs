//! Why the device was idle: each gap, split by what the host was doing at the time.

mod gaps;
mod pauses;
mod waits;

use rustc_hash::FxHashSet;

use self::gaps::Gaps;
pub(crate) use self::gaps::{NextTask, TASK_SWITCH};
pub(crate) use self::pauses::{Pause, PauseKind, pauses};
pub(crate) use self::waits::Blame;
use super::intervals::Intervals;
use super::rank_window::RankWindow;
use super::steps::StepFacts;
use crate::model::{CallId, CallKind, CopyDirection, Nanos, Span};

/// A combined compile-and-launch call that takes this long has compiled.
const COMPILING_LAUNCH: Nanos = 20_000_000;
/// Gaps and delivered totals agree when they differ by under one part in this many of the steps.
const TOTALS_AGREE: Nanos = 20;

/// Where calls nest or overlap, the earlier cause takes the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    GarbageCollection,
    Compile,
    DataLoader,
    Allocation,
    Copy,
    Synchronize,
}

impl Cause {
    const ALL: [Self; 6] = [
        Self::GarbageCollection,
        Self::Compile,
        Self::DataLoader,
        Self::Allocation,
        Self::Copy,
        Self::Synchronize,
    ];

    pub fn of(kind: CallKind, duration: Nanos) -> Option<Self> {
        Some(match kind {
            CallKind::GarbageCollection => Self::GarbageCollection,
            CallKind::Compile | CallKind::ModuleLoad => Self::Compile,
            CallKind::CompileAndLaunch if duration >= COMPILING_LAUNCH => Self::Compile,
            CallKind::DataLoader => Self::DataLoader,
            CallKind::Allocate | CallKind::Free => Self::Allocation,
            CallKind::Copy => Self::Copy,
            CallKind::Synchronize => Self::Synchronize,
            _ => return None,
        })
    }
}

/// The selected steps' idle time.
#[derive(Debug, Default)]
pub(crate) struct Idle {
    /// All of it, from events or else from step totals. `None` without timing.
    pub total: Option<Nanos>,
    /// The events cover the steps, so the fields below mean something.
    pub has_gaps: bool,
    /// The device had nothing to run, or only a copy to or from the host.
    pub starved: Intervals,
    /// The part of `starved` that ends with work known to have been launched late.
    pub launched_late: Nanos,
    /// The part of `starved` that no cause explains: the framework and the user's code at work.
    pub dispatch: Intervals,
    /// The next task was already launched, and was slow to start.
    pub delayed: Intervals,
    blames: [Blame; 6],
    other_tasks: Vec<NextTask>,
}

impl Idle {
    pub fn of(facts: &RankWindow) -> Self {
        let delivered = facts.steps.iter().map(StepFacts::idle).reduce(Nanos::saturating_add);
        let margin = facts.wall / TOTALS_AGREE;
        // With rows missing from the kernel list, the work that they stood for would look like gaps.
        let whole = delivered.is_some_and(|idle| facts.idle.total().saturating_sub(idle) <= margin);
        if facts.window.is_empty() || !whole {
            return Self { total: delivered, ..Self::default() };
        }
        let other_tasks = gaps::other_tasks(&facts.rank);
        let Gaps { starved, launched_late, delayed } = gaps::split(facts, &other_tasks);
        let transfers = host_transfers(facts).intersect(&facts.idle);
        let starved = starved.union(&transfers);
        let mut left = starved.clone();
        let calls = outermost_calls(facts);
        let blames = Cause::ALL.map(|cause| {
            let span = |call: CallId| facts.rank.host.get(call).span();
            let own = &calls[cause as usize];
            let mut blame = Blame {
                idle: own.iter().map(|&call| span(call)).collect::<Intervals>().intersect(&left),
                calls: own.iter().map(|&call| (call, left.total_within(span(call)))).collect(),
            };
            if cause == Cause::Copy {
                blame.idle = blame.idle.union(&transfers.intersect(&left));
            }
            left = left.subtract(&blame.idle);
            if cause == Cause::Synchronize {
                waits::add_refills(facts, &calls[Cause::Copy as usize], &left, &mut blame);
                left = left.subtract(&blame.idle);
            }
            blame
        });
        let (total, dispatch) = (delivered, left);
        Self { total, has_gaps: true, starved, launched_late, delayed, dispatch, blames, other_tasks }
    }

    pub fn blame(&self, cause: Cause) -> &Blame {
        &self.blames[cause as usize]
    }

    /// The first device work at or after the end of `gap`.
    pub fn next_task(&self, facts: &RankWindow, gap: Span) -> Option<NextTask> {
        gaps::next_task(&facts.rank, &self.other_tasks, gap.end)
    }
}

/// When copies between host and device ran.
pub(crate) fn host_transfers(facts: &RankWindow) -> Intervals {
    let crosses =
        |direction| matches!(direction, Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost));
    facts.rank.copies.iter().filter(|copy| crosses(copy.direction)).map(|copy| copy.span).collect()
}

/// Each cause's calls in the selected steps, by start, without those inside another of the same cause.
fn outermost_calls(facts: &RankWindow) -> [Vec<CallId>; 6] {
    use CallKind::{GraphLaunch, Launch, Optimizer, Queue, Step};
    let host = &facts.rank.host;
    // A background thread can block, in a data loader say, while the device is fed by the others.
    let feeds = host.of_kinds(|kind| matches!(kind, Launch | GraphLaunch | Queue | Step | Optimizer));
    let feeding: FxHashSet<u32> = feeds.map(|(_, call)| call.thread).collect();
    let mut calls: [Vec<CallId>; 6] = Default::default();
    for (id, call) in host.of_kinds(|kind| Cause::of(kind, Nanos::MAX).is_some()) {
        let Some(cause) = Cause::of(call.kind, call.span().duration()) else { continue };
        let holds_up =
            cause == Cause::GarbageCollection || feeding.is_empty() || feeding.contains(&call.thread);
        if holds_up && facts.window.within(call.span()).next().is_some() {
            calls[cause as usize].push(id);
        }
    }
    for calls in &mut calls {
        calls.sort_by_key(|&id| (host.get(id).start, std::cmp::Reverse(host.get(id).end)));
        calls.dedup_by(|inner, outer| host.get(*inner).end <= host.get(*outer).end);
    }
    calls
}
