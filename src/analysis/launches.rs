//! Holds the host's launches against the device's tasks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rank_window::RankWindow;
use crate::model::{CallId, CallKind, KernelSpec, OpKind, Rank, RowId, Span, StrId};

/// A collective can take this many launches, some for tasks that drive it and that no table lists.
const PER_COLLECTIVE: u64 = 3;

/// Launch calls, and how many of them have no task on record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launches {
    pub count: u64,
    pub lost: u64,
    /// Launches were matched to their tasks one by one, and those at the edges of the capture excused.
    pub are_matched: bool,
}

impl Launches {
    /// `None` where the two cannot be compared.
    pub fn of(rank: &Rank) -> Option<Self> {
        if rank.kernels.is_empty() && rank.operator_totals.is_empty() {
            return None;
        }
        // A launch for another device is told only by its task, so bare counts hold those too.
        matched(rank).or_else(|| counted(rank).filter(|_| rank.devices.len() < 2))
    }
}

/// Tasks that were recorded, and that the readers set aside.
fn set_aside(rank: &Rank) -> u64 {
    let kinds = ["collective-driver", "stray-timestamp", "stray-duration"];
    kinds.iter().map(|kind| rank.repairs.count(kind)).sum()
}

/// Collectives, and the kernels that have one inside.
fn communicating(rank: &Rank) -> u64 {
    let kind = |spec: &KernelSpec| rank.operators[spec.operator].kind;
    let communicates =
        |(_, spec)| matches!(kind(spec), OpKind::Communication | OpKind::MatMulWithCommunication);
    let specs: Vec<bool> = rank.specs.iter().map(communicates).collect();
    (rank.kernels.spec.iter().filter(|spec| specs[spec.index()]).count()
        + rank.communication.collectives.len()) as u64
}

fn matched(rank: &Rank) -> Option<Launches> {
    let host = &rank.host;
    let mut has_task = vec![false; host.len()];
    // The host's other devices take part in the same collectives.
    let devices = if rank.sibling_work.is_empty() { 1 } else { rank.devices.len().max(1) as u64 };
    let mut unlinked = set_aside(rank) + communicating(rank) * devices * (PER_COLLECTIVE - 1);
    let is_launch = |call: &CallId| host.kind[call.index()] == CallKind::Launch;
    let eager =
        rank.kernels.launch.iter().zip(&rank.kernels.spec).filter(|(_, spec)| !rank.specs[**spec].from_graph);
    let collectives = rank.communication.collectives.iter().map(|op| op.launch);
    for launch in eager.map(|(launch, _)| *launch).chain(collectives) {
        match launch.filter(|call| is_launch(call) && !has_task[call.index()]) {
            Some(call) => has_task[call.index()] = true,
            None => unlinked += 1,
        }
    }
    rank.copies.iter().filter_map(|copy| copy.launch).for_each(|call| has_task[call.index()] = true);

    // One launch can be several calls, one inside the other, and only some of them lead to the task.
    let (mut leading, mut period) = (FxHashSet::default(), None);
    for (id, call) in host.of_kind(CallKind::Launch) {
        if has_task[id.index()] {
            leading.insert(call.name);
            period = Some(call.span().hull(period.unwrap_or(call.span())));
            if let Some(outer) = call.parent.filter(is_launch) {
                has_task[outer.index()] = true;
            }
        }
    }
    let period: Span = period?;
    let ran = rank.kernels.spans_of(0..rank.kernels.len()).chain(rank.sibling_work.iter().copied());
    let device_end = ran.map(|span| span.end).max()?;
    // What is launched into a graph capture does not run.
    let capture = host.of_kind(CallKind::GraphCapture).map(|(_, call)| call.span()).reduce(Span::hull);
    leading.retain(|&name| always_has_task(rank, name));
    let (mut count, mut lost) = (0, 0_u64);
    for (id, call) in host.of_kind(CallKind::Launch) {
        let is_inner = call.parent.is_some_and(|outer| is_launch(&outer) && has_task[outer.index()]);
        if !has_task[id.index()] && (is_inner || !leading.contains(&call.name)) {
            continue;
        }
        // The device's recording can begin after the host's, and end with tasks still queued.
        let is_due = period.contains(call.start) || call.start > device_end;
        let is_captured = capture.is_some_and(|capture| capture.contains(call.start));
        count += 1;
        lost += u64::from(!has_task[id.index()] && is_due && !is_captured);
    }
    Some(Launches { count, lost: lost.saturating_sub(unlinked), are_matched: true })
}

/// Every layer of the runtime lists each launch under a name of its own, so the commonest name counts them.
fn counted(rank: &Rank) -> Option<Launches> {
    let mut by_name: FxHashMap<StrId, u64> = FxHashMap::default();
    let calls = rank.host.iter().map(|(_, call)| (call.kind, call.name, 1));
    for (kind, name, count) in
        calls.chain(rank.host_totals.iter().map(|calls| (calls.kind, calls.name, calls.count)))
    {
        match kind {
            CallKind::GraphCapture => return None,
            CallKind::Launch => {
                by_name.entry(name).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count)
            }
            _ => continue,
        };
    }
    by_name.retain(|&name, _| always_has_task(rank, name));
    let count = by_name.into_values().max()?;
    let collectives = collective_count(rank).saturating_mul(PER_COLLECTIVE);
    let tasks = [kernel_count(rank), collectives, rank.copies.len() as u64, set_aside(rank)];
    Some(Launches { count, lost: tasks.into_iter().fold(count, u64::saturating_sub), are_matched: false })
}

/// A memset call, such as one of no bytes, can put nothing on the device.
fn always_has_task(rank: &Rank, call: StrId) -> bool {
    !rank.strings[call].contains("Memset")
}

fn kernel_count(rank: &Rank) -> u64 {
    rank.operator_totals.iter().map(|op| op.count).fold(rank.kernels.len() as u64, u64::saturating_add)
}

fn collective_count(rank: &Rank) -> u64 {
    let communication = &rank.communication;
    let stated = communication.totals.iter().map(|ops| ops.count).fold(0, u64::saturating_add);
    stated.max(communication.collectives.len() as u64)
}

/// The kernels, collectives and copies on record.
pub(crate) fn task_count(rank: &Rank) -> u64 {
    kernel_count(rank).saturating_add(collective_count(rank)).saturating_add(rank.copies.len() as u64)
}

/// The threads that ask for the device's work. Others, such as one that pins batches, may block while it is fed.
pub(crate) fn feeding_threads(rank: &Rank) -> FxHashSet<u32> {
    /// A thread with under one in this many of the launches works on the side.
    const FEW: usize = 50;
    let mut launches: FxHashMap<u32, usize> = FxHashMap::default();
    for call in rank.kernels.launch.iter().flatten() {
        *launches.entry(rank.host.thread(*call)).or_default() += 1;
    }
    let least = launches.values().sum::<usize>() / FEW;
    let drives =
        rank.host.of_kinds(|kind| matches!(kind, CallKind::Queue | CallKind::Step | CallKind::Optimizer));
    let callers = rank.kernels.launch.iter().flatten().filter_map(|call| rank.host.parent[call.index()]);
    let callers =
        callers.take(FEW * FEW).map(|call| rank.host.thread(call)).filter(|it| !launches.contains_key(it));
    let launchers = launches.iter().filter(|(_, count)| **count >= least).map(|(thread, _)| *thread);
    launchers.chain(callers).chain(drives.map(|(_, call)| call.thread)).collect()
}

/// The share of the kernels that end before their own launch returns, if nearly all do.
pub(crate) fn are_blocking(facts: &RankWindow) -> Option<f64> {
    const NEARLY_ALL: f64 = 0.9;
    const FEWEST: usize = 20;
    let (host, mut count, mut blocked) = (&facts.rank.host, 0, 0);
    for (_, kernel) in facts.kernels_of(|spec| !spec.from_graph) {
        if let Some(call) = kernel.launch.filter(|call| host.kind[call.index()] == CallKind::Launch) {
            count += 1;
            // A kernel that begins before its call does is on another clock.
            blocked += usize::from(host.span(call).clip(kernel.span()) == kernel.span());
        }
    }
    Some(blocked as f64 / count as f64).filter(|&share| count >= FEWEST && share >= NEARLY_ALL)
}
