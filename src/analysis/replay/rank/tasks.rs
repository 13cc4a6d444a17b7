//! The device's tasks in a stretch of time, by the queue that they run in.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::rank_facts::RankFacts;
use crate::finding::PathPart;
use crate::model::{
    CallId, CallKind, CopyDirection, GroupId, KernelId, Nanos, OpKind, Rank, RowId, Span, StreamId,
};

/// A wait for the whole device looks at this many of its busiest queues.
const MOST_LANES: usize = 16;
/// Kernels are in order of start, and one that is still running began at most this many before.
const MOST_CONCURRENT: usize = 64;
/// A launch thread's call lies at most this deep in the call that took it from the queue.
const QUEUE_DEPTH: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub span: Span,
    pub lane: usize,
    pub part: PathPart,
    pub kernel: Option<KernelId>,
    pub is_read_back: bool,
    pub launch: Option<CallId>,
    /// When the framework gave it to its launch thread, where it has one.
    pub handed: Option<Nanos>,
    /// The latest time at which the user's code can have asked for it.
    pub issued: Nanos,
}

/// A stream, or for a collective without one its group.
type LaneKey = (Option<StreamId>, Option<Option<GroupId>>);

pub(super) struct Tasks {
    /// By start.
    pub all: Vec<Task>,
    /// Each queue's tasks.
    lanes: Vec<Vec<usize>>,
    keys: FxHashMap<LaneKey, usize>,
    /// The lanes with most tasks, in that order.
    pub busiest: Vec<usize>,
    by_end: Vec<usize>,
}

impl Tasks {
    /// Cut to `hull`.
    pub fn of(facts: &RankFacts, hull: Span) -> Self {
        let rank = &*facts.rank;
        let (mut all, mut keys) = (Vec::new(), FxHashMap::default());
        let mut add = |span: Span, key: LaneKey, launch: Option<CallId>, part, kernel, is_read_back| {
            if !hull.contains(span.start) && !span.contains(hull.start) {
                return;
            }
            let (span, next) = (span.clip(hull), keys.len());
            let handed = launch.and_then(|call| handed_over(rank, call)).map(|time| time.min(span.start));
            let issued = handed.or(launch.map(|call| rank.host.span(call).start)).unwrap_or(span.start);
            let (lane, issued) = (*keys.entry(key).or_insert(next), issued.min(span.start));
            all.push(Task { span, lane, part, kernel, is_read_back, launch, handed, issued });
        };
        let starts = &rank.kernels.start;
        let place = |time| starts.partition_point(|&start| start < time);
        for id in
            (place(hull.start).saturating_sub(MOST_CONCURRENT)..place(hull.end)).map(KernelId::from_index)
        {
            let kernel = rank.kernels.get(id);
            let part = match facts.operators().row_of(kernel.spec).map(|row| row.kind) {
                // It lasts as long as the kernels that it drives.
                Some(OpKind::Scheduler)
                    if starts.get(id.index() + 1).is_some_and(|&at| kernel.span().contains(at)) =>
                {
                    continue;
                }
                Some(OpKind::Communication) => PathPart::Communication,
                _ => PathPart::Compute,
            };
            add(kernel.span(), (kernel.stream, None), kernel.launch, part, Some(id), false);
        }
        for (op, span) in rank.communication.collectives.iter().filter_map(|op| Some((op, op.span()?))) {
            let key = (op.stream, op.stream.is_none().then_some(op.group));
            add(span, key, op.launch, PathPart::Communication, None, false);
        }
        for copy in &rank.copies {
            let is_read_back = copy.direction == Some(CopyDirection::DeviceToHost);
            add(copy.span, (copy.stream, None), copy.launch, PathPart::Copy, None, is_read_back);
        }
        all.sort_by_key(|task| task.span.start);
        Self::by_lane(all, keys)
    }

    fn by_lane(mut all: Vec<Task>, keys: FxHashMap<LaneKey, usize>) -> Self {
        let mut lanes = vec![Vec::new(); keys.len()];
        all.iter().enumerate().for_each(|(index, task)| lanes[task.lane].push(index));
        // A queue runs its tasks in the order in which they were issued.
        for pair in lanes.iter().flat_map(|lane| lane.windows(2).rev()) {
            all[pair[0]].issued = all[pair[0]].issued.min(all[pair[1]].issued);
        }
        let mut busiest: Vec<usize> = (0..lanes.len()).collect();
        busiest.sort_by_key(|&lane| (Reverse(lanes[lane].len()), lanes[lane][0]));
        busiest.truncate(MOST_LANES);
        let mut by_end: Vec<usize> = (0..all.len()).collect();
        by_end.sort_by_key(|&index| all[index].span.end);
        Self { all, lanes, keys, busiest, by_end }
    }

    pub fn lane_count(&self) -> usize {
        self.lanes.len()
    }

    pub fn lane_of(&self, stream: StreamId) -> Option<usize> {
        self.keys.get(&(Some(stream), None)).copied()
    }

    pub fn end(&self, task: usize) -> Nanos {
        self.all[task].span.end
    }

    /// The last task of `lane`, or of all, to end by `time`.
    pub fn last_ended(&self, lane: Option<usize>, time: Nanos) -> Option<usize> {
        let tasks = lane.map_or(&self.by_end, |lane| &self.lanes[lane]);
        let ended = &tasks[..tasks.partition_point(|&task| self.end(task) <= time)];
        ended.last().copied().filter(|&task| self.end(task) <= time)
    }

    pub fn last_issued(&self, lane: usize, time: Nanos) -> Option<usize> {
        let tasks = &self.lanes[lane];
        tasks[..tasks.partition_point(|&task| self.all[task].issued <= time)].last().copied()
    }

    /// The first task of `lane`, or of the busiest lanes, that is issued after `time`.
    pub fn next_issued(&self, lane: Option<usize>, time: Nanos) -> Option<usize> {
        let first = |&lane: &usize| {
            let tasks = &self.lanes[lane];
            tasks.get(tasks.partition_point(|&task| self.all[task].issued < time)).copied()
        };
        let lanes = lane.as_ref().map_or(&self.busiest[..], std::slice::from_ref);
        lanes.iter().filter_map(first).min_by_key(|&task| self.all[task].issued)
    }

    pub fn next_started(&self, lane: usize, time: Nanos) -> Option<usize> {
        let tasks = &self.lanes[lane];
        tasks.get(tasks.partition_point(|&task| self.all[task].span.start < time)).copied()
    }

    /// A task that began before `time` and ends after it.
    pub fn running(&self, time: Nanos) -> Option<usize> {
        let started = self.all.partition_point(|task| task.span.start < time);
        (0..started).rev().take(MOST_CONCURRENT).find(|&task| self.end(task) > time)
    }
}

fn handed_over(rank: &Rank, launch: CallId) -> Option<Nanos> {
    let own = rank.host.get(launch);
    let (_, giver) =
        rank.host.ancestry(launch).take(QUEUE_DEPTH).find(|(_, call)| call.thread != own.thread)?;
    // ROCm can give one thread two numbers.
    (giver.kind == CallKind::Queue || giver.end < own.end).then(|| giver.end.min(own.start))
}
