//! The device's side of a rank's graph: what each task waits for before it starts.

use super::super::graph::NodeId;
use super::tasks::Tasks;
use super::{Builder, task_node};
use crate::analysis::idle::TASK_SWITCH;
use crate::finding::PathPart;
use crate::model::{CallKind, Nanos, Rank, RowId, StreamEventKind};

/// The usual times from a launch to its task's start, and from one task's end to the next one's start.
const LAUNCH_LATENCY: f64 = 5000.0;
const SWITCH: f64 = 1500.0;
/// A task that starts later than this after all that it depends on has waited for something that is not on record.
/// The graph leaves that time out, so it shows as the replay's error.
const MOST_LATENCY: f64 = 250_000.0;
/// A stream resumes within this long after the work that it waits for.
const HANDOVER: Nanos = 100_000;
/// Records of tasks that follow each other overlap by up to this.
const ROUNDING: Nanos = 1000;
const MOST_BRANCHES: usize = 16;

pub(super) fn link(rank: &Rank, tasks: &Tasks, launches: &[Option<[NodeId; 2]>], builder: &mut Builder) {
    let mut across = between_streams(rank, tasks).into_iter().peekable();
    // By lane, the tasks that nothing follows yet. The branches of a replayed graph share a stream.
    let mut open: Vec<Vec<usize>> = vec![Vec::new(); tasks.lane_count()];
    let (first, mut before) = (builder.pin(builder.start), Vec::new());
    for (index, task) in tasks.all.iter().enumerate() {
        let (start, lane) = (task.span.start, &mut open[task.lane]);
        let has_ended = |other: usize| other < index && tasks.end(other) <= start.saturating_add(ROUNDING);
        before.clear();
        before.extend(lane.extract_if(.., |other| has_ended(*other)).map(|other| (task_node(other), SWITCH)));
        let beside = lane.last().copied().filter(|_| before.is_empty());
        if before.is_empty() {
            before.push((first, 0.0));
        }
        lane.drain(..lane.len().saturating_sub(MOST_BRANCHES));
        lane.push(index);
        while let Some((_, other)) = across.next_if(|&(waiter, _)| waiter == index) {
            before.extend(has_ended(other).then(|| (task_node(other), SWITCH)));
        }
        before.extend(launches[index].map(|[_, launched]| (launched, LAUNCH_LATENCY)));
        // Without its launch, nothing says that a task could have run beside those before the gap.
        if task.launch.is_none() && launches[index].is_some() {
            let last = tasks.last_ended(None, start).filter(|&other| other < index);
            before.extend(last.map(|other| (task_node(other), SWITCH)));
        }
        // A task that is held up, and starts just as another ends, has waited for that one.
        let ready = before.iter().map(|&(node, _)| builder.graph.end(node)).fold(0.0, f64::max);
        if builder.since_origin(start) - ready > TASK_SWITCH as f64 {
            let last = tasks.last_ended(None, start).filter(|&other| other < index);
            let last = last.filter(|&other| builder.since_origin(tasks.end(other)) > ready);
            let is_near = |other: &usize| start.saturating_sub(tasks.end(*other)) <= HANDOVER;
            let held_by = last.filter(is_near).or(beside).or_else(|| tasks.running(start)).or(last);
            before.extend(held_by.map(|other| (task_node(other), SWITCH)));
        }
        join(builder, task_node(index), &before);
    }
}

/// The edge that let the task start keeps its recorded latency. The others get the usual one.
fn join(builder: &mut Builder, node: NodeId, before: &[(NodeId, f64)]) {
    let graph = &mut builder.graph;
    let ready = |&(from, usual): &(NodeId, f64)| graph.end(from) + usual;
    let deciding = before.iter().max_by(|a, b| ready(a).total_cmp(&ready(b))).map(|&(from, _)| from);
    for &(from, usual) in before {
        let most = if Some(from) == deciding { MOST_LATENCY } else { usual };
        graph.link(from, node, (graph.start(node) - graph.end(from)).min(most));
    }
}

/// Each task that waits for another stream, with the task that it waits for. Ascending.
fn between_streams(rank: &Rank, tasks: &Tasks) -> Vec<(usize, usize)> {
    let mut edges = Vec::new();
    let others =
        |waiter: usize| tasks.busiest.iter().copied().filter(move |&lane| lane != tasks.all[waiter].lane);
    for dependency in
        rank.dependencies.iter().filter(|it| rank.host.kind[it.call.index()] != CallKind::Synchronize)
    {
        let called = rank.host.span(dependency.call).start;
        let lane = dependency.waiter.map(|stream| tasks.lane_of(stream));
        let Some(waiter) = tasks.next_issued(lane.flatten(), called).filter(|_| lane != Some(None)) else {
            continue;
        };
        let recorded = dependency.recorded.map_or(called, |record| rank.host.span(record).start);
        // Of the work launched before the call, the event can only stand for what had ended when the task began.
        let last = |lane: usize| {
            let ended = tasks.last_ended(Some(lane), tasks.all[waiter].span.start.saturating_add(ROUNDING));
            Some((waiter, tasks.last_issued(lane, recorded)?.min(ended?)))
        };
        match dependency.awaited {
            Some(stream) => edges.extend(tasks.lane_of(stream).and_then(last)),
            None => edges.extend(others(waiter).filter_map(last)),
        }
    }
    // The device's own event tasks carry no id, but a wait ends just after the record that it is for.
    let of_kind = |kind| rank.stream_events.iter().filter(move |event| event.kind == kind);
    let records: Vec<_> = of_kind(StreamEventKind::Record).collect();
    let extent = tasks.all.first().zip(tasks.all.last()).map(|(first, last)| first.span.hull(last.span));
    for wait in
        of_kind(StreamEventKind::Wait).filter(|wait| extent.is_some_and(|all| all.contains(wait.span.end)))
    {
        let waiter = tasks.lane_of(wait.stream).and_then(|lane| tasks.next_started(lane, wait.span.end));
        let earlier = &records[..records.partition_point(|record| record.span.start <= wait.span.end)];
        let record = earlier.iter().rev().take(MOST_BRANCHES).find(|record| record.stream != wait.stream);
        let Some((waiter, record)) = waiter.zip(record) else { continue };
        let by = record.span.end.saturating_add(ROUNDING);
        let awaited = match tasks.lane_of(record.stream) {
            Some(lane) => tasks.last_ended(Some(lane), by),
            // A collective's stream is often not on record.
            None => others(waiter)
                .filter_map(|lane| tasks.last_ended(Some(lane), by))
                .max_by_key(|&it| tasks.end(it)),
        };
        edges.extend(awaited.map(|awaited| (waiter, awaited)));
    }
    // A framework starts a collective only once the model's stream has got to it.
    let collectives = tasks.all.iter().enumerate().filter(|(_, task)| task.part == PathPart::Communication);
    let after_model = |(index, task): (usize, &super::tasks::Task)| {
        Some((index, tasks.last_issued(*tasks.busiest.first()?, task.issued)?))
    };
    edges.extend(collectives.filter_map(after_model));
    edges.sort_unstable();
    edges.dedup();
    edges
}
