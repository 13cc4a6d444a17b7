//! Tells gaps in which the device had nothing to run from those in which its next task was already queued.

use crate::analysis::intervals::Intervals;
use crate::analysis::rank_window::RankWindow;
use crate::model::{CallId, CallKind, Collective, MemoryCopy, Nanos, Rank, RowId, Span, StrId, total};

/// A task starts within this long of its launch when nothing holds it up.
const LAUNCH_LATENCY: Nanos = 100_000;
/// Queued tasks follow each other within this long, so without a known launch a longer gap counts as starved.
pub(crate) const TASK_SWITCH: Nanos = 10_000;
/// Shorter gaps count too once they add up to this share of the kernels' time: then the launches set the pace.
const MANY_SWITCHES: f64 = 0.5;

/// Device work that ends a gap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NextTask {
    pub start: Nanos,
    pub name: StrId,
    pub launch: Option<CallId>,
}

/// The work other than kernels that can end a gap, by start.
pub(super) fn other_tasks(rank: &Rank) -> Vec<NextTask> {
    let collective = |op: &Collective| Some(NextTask { start: op.start?, name: op.name, launch: op.launch });
    let copy = |copy: &MemoryCopy| NextTask { start: copy.span.start, name: copy.name, launch: copy.launch };
    let mut tasks: Vec<NextTask> = rank.communication.collectives.iter().filter_map(collective).collect();
    tasks.extend(rank.copies.iter().map(copy));
    tasks.sort_by_key(|task| task.start);
    tasks
}

/// The first kernel or other task that starts at or after `time`.
pub(super) fn next_task(rank: &Rank, others: &[NextTask], time: Nanos) -> Option<NextTask> {
    let kernels = &rank.kernels;
    let index = kernels.start.partition_point(|&start| start < time);
    let kernel = kernels.start.get(index).map(|&start| NextTask {
        start,
        name: rank.specs[kernels.spec[index]].op_type,
        launch: kernels.launch[index],
    });
    let other = others.get(others.partition_point(|other| other.start < time));
    kernel.into_iter().chain(other.copied()).min_by_key(|task| task.start)
}

pub(super) struct Gaps {
    /// Before the next task was launched.
    pub starved: Intervals,
    /// How much of `starved` rests on known launches.
    pub launched_late: Nanos,
    /// After it was launched, and longer than a switch between tasks.
    pub delayed: Intervals,
}

pub(super) fn split(facts: &RankWindow, others: &[NextTask]) -> Gaps {
    let rank = &facts.rank;
    let copying: Intervals = rank.copies.iter().map(|copy| copy.span).collect();
    // What runs before the host's record begins was launched before it too.
    let linked = rank.kernels.launch.iter().any(Option::is_some);
    let recording_start = rank.host.earliest().filter(|_| linked).unwrap_or(Nanos::MIN);
    // While the host waits in a collective of its own, the time is that collective's.
    let blocked: Intervals = rank.communication.on_host.iter().map(|op| op.blocking).collect();
    let gaps = facts.idle.subtract(&copying.union(&blocked));
    let (mut starved, mut delayed) = (Vec::new(), Vec::new());
    let (mut launched_late, mut switches) = (0, Vec::new());
    for gap in gaps.iter() {
        let Some(launch) = next_task(rank, others, gap.end).and_then(|task| task.launch) else {
            if gap.end > recording_start {
                if gap.duration() > TASK_SWITCH { &mut starved } else { &mut switches }.push(gap);
            }
            continue;
        };
        let launched = rank.host.span(launch).end;
        let prompt = launched > gap.start && gap.end.saturating_sub(launched) <= LAUNCH_LATENCY;
        let cut = if prompt { gap.end } else { launched.max(gap.start) };
        let (before, after) = (Span::new(gap.start, cut), Span::new(cut, gap.end));
        launched_late = before.duration().saturating_add(launched_late);
        starved.push(before);
        // The gaps within a replay are the graph's own.
        if after.duration() > TASK_SWITCH && rank.host.kind[launch.index()] != CallKind::GraphLaunch {
            delayed.push(after);
        }
    }
    // A graph's kernels are not launched one by one.
    let is_eager = rank.specs.iter().all(|(_, spec)| !spec.from_graph);
    let switching = total(switches.iter().map(|gap| gap.duration()));
    if is_eager && !linked && switching as f64 >= MANY_SWITCHES * facts.computing() as f64 {
        starved.extend(switches);
    }
    Gaps { starved: starved.into_iter().collect(), launched_late, delayed: delayed.into_iter().collect() }
}
