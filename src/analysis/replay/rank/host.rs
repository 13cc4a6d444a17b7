//! The host's side of a rank's graph: a chain of the moments at which it launches, waits or ends a step.
//!
//! The framework's threads take turns, as forward and backward do, so they are one chain. A launch thread that
//! empties their queue is a second.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::graph::{NodeId, ORIGIN};
use super::tasks::Tasks;
use super::waits::{self, Wait};
use super::{Builder, task_node};
use crate::analysis::idle::TASK_SWITCH;
use crate::analysis::intervals::Intervals;
use crate::analysis::launches::feeding_threads;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::median;
use crate::finding::PathPart;
use crate::model::{CallId, CallKind, Nanos, Span};

/// The time from one launch to the next, where the profile does not show it.
const USUAL_PACE: f64 = 20_000.0;
/// Without records of waits, a pause this long is one if it ends within a tenth of it after the device runs dry.
const LONG_PAUSE: Nanos = 1_000_000;

pub(super) const FRAMEWORK: usize = 0;
pub(super) const LAUNCH_THREAD: usize = 1;

/// Of moments at the same time, a launch follows a wait for room and precedes a wait for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Room,
    Launch,
    Mark,
    WaitStart,
    WaitEnd,
}

struct Point {
    time: Nanos,
    moment: Moment,
    node: NodeId,
    /// What it follows besides the point before it.
    after: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Host {
    points: [Vec<Point>; 2],
    blocked: [Vec<Span>; 2],
    /// By task: the nodes at which the framework asks for it, and at which it is launched.
    pub launches: Vec<Option<[NodeId; 2]>>,
    /// The nodes at which the calls that a change can take away stop waiting, each with when it began to.
    pub returns: Vec<(NodeId, Nanos)>,
    /// The chain of each thread that feeds the device.
    pub threads: FxHashMap<u32, usize>,
}

impl Host {
    pub fn of(facts: &RankFacts, tasks: &Tasks, builder: &mut Builder, hull: Span) -> Self {
        let calls = &facts.rank.host;
        let handed = tasks.all.iter().filter(|task| task.handed.is_some());
        let takers: FxHashSet<u32> = handed.filter_map(|task| Some(calls.thread(task.launch?))).collect();
        let chain = |thread| (thread, if takers.contains(&thread) { LAUNCH_THREAD } else { FRAMEWORK });
        let threads = feeding_threads(&facts.rank).into_iter().map(chain).collect();
        let mut host = Self { threads, ..Self::default() };
        let during = Span::new(builder.origin, hull.end);
        let waits = waits::find(facts, tasks, during, &|thread| host.threads.contains_key(&thread));
        host.add_launches(facts, tasks, builder, &waits);
        for wait in &waits {
            host.add_wait(tasks, builder, host.threads[&wait.thread], wait);
        }
        for op in facts.rank.communication.on_host.iter().filter(|op| during.contains(op.blocking.start)) {
            host.add(builder, FRAMEWORK, op.blocking.start, Moment::WaitStart, Vec::new());
            let end =
                host.add(builder, FRAMEWORK, op.blocking.end.min(hull.end), Moment::WaitEnd, Vec::new());
            builder.graph.parts[end as usize] = PathPart::Communication;
        }
        if !calls.kind.contains(&CallKind::Synchronize) {
            host.infer_waits(tasks, builder);
        }
        host
    }

    fn add(
        &mut self,
        builder: &mut Builder,
        chain: usize,
        time: Nanos,
        moment: Moment,
        after: Vec<NodeId>,
    ) -> NodeId {
        let node = builder.graph.add(PathPart::Host, builder.since_origin(time), 0.0);
        self.points[chain].push(Point { time, moment, node, after });
        node
    }

    /// The moment at which the host passes `time`.
    pub fn mark(&mut self, builder: &mut Builder, time: Nanos) -> NodeId {
        self.add(builder, FRAMEWORK, time, Moment::Mark, Vec::new())
    }

    fn add_launches(&mut self, facts: &RankFacts, tasks: &Tasks, builder: &mut Builder, waits: &[Wait]) {
        let before_wait: FxHashMap<CallId, Nanos> =
            waits.iter().filter_map(|wait| Some((wait.after_launch_of?, wait.span.start))).collect();
        let mut known: FxHashMap<CallId, [NodeId; 2]> = FxHashMap::default();
        let mut busy_until = builder.start;
        for task in &tasks.all {
            let follows_gap = task.span.start.saturating_sub(busy_until) > TASK_SWITCH;
            busy_until = busy_until.max(task.span.end);
            let call = task.launch.map(|call| (call, facts.rank.host.span(call)));
            // A graph's launch hands its kernels over one by one.
            let is_current = |(_, span): &(CallId, Span)| follows_gap && span.contains(task.span.start);
            if let Some(nodes) = call.filter(|call| !is_current(call)).and_then(|(call, _)| known.get(&call))
            {
                self.launches.push(Some(*nodes));
                continue;
            }
            // Without its launch, a task that ends a gap is taken to have been launched just then.
            let time = match call {
                Some((call, span)) => {
                    before_wait.get(&call).copied().unwrap_or(span.end).min(task.span.start)
                }
                None if follows_gap => task.span.start,
                None => {
                    self.launches.push(None);
                    continue;
                }
            };
            let time = time.max(builder.origin);
            let asked = self.add(
                builder,
                FRAMEWORK,
                task.handed.unwrap_or(time).min(time),
                Moment::Launch,
                Vec::new(),
            );
            let launched = match task.handed {
                Some(_) => self.add(builder, LAUNCH_THREAD, time, Moment::Launch, vec![asked]),
                None => asked,
            };
            known.extend(task.launch.map(|call| (call, [asked, launched])));
            self.launches.push(Some([asked, launched]));
        }
    }

    fn add_wait(&mut self, tasks: &Tasks, builder: &mut Builder, chain: usize, wait: &Wait) {
        let Span { start, end } = wait.span;
        let is_launched = |node: &NodeId| builder.graph.end(*node) <= builder.since_origin(start);
        // The framework lets its launch thread catch up before it waits for the device.
        let drained =
            wait.awaited.iter().filter_map(|&task| self.launches[task]).filter(|[one, other]| one != other);
        let drained = drained.map(|[_, launched]| launched).filter(is_launched).collect();
        self.add(builder, chain, start, Moment::WaitStart, drained);
        let mut after: Vec<NodeId> = wait.awaited.iter().map(|&task| task_node(task)).collect();
        let mut released = wait.awaited.iter().map(|&task| tasks.end(task)).max().unwrap_or(start).min(end);
        // What ran before the first step is not in the graph, and no change moves it.
        if wait.awaited.is_empty() && start < builder.start {
            released = end.min(builder.start);
            after.push(builder.pin(released));
        }
        self.blocked[chain].push(Span::new(start, released));
        let node = self.add(
            builder,
            chain,
            end,
            if wait.is_for_room { Moment::Room } else { Moment::WaitEnd },
            after,
        );
        self.returns.extend((!wait.is_for_room).then_some((node, start)));
    }

    /// A host that launches nothing for as long as the device is busy, and resumes when it runs dry, has waited.
    fn infer_waits(&mut self, tasks: &Tasks, builder: &mut Builder) {
        let asked = |(index, nodes): (usize, &Option<[NodeId; 2]>)| {
            Some((builder.origin.saturating_add(builder.graph.end((*nodes)?[0]) as Nanos), index))
        };
        let mut launches: Vec<(Nanos, usize)> = self.launches.iter().enumerate().filter_map(asked).collect();
        launches.sort_unstable();
        let in_a_row = launches.windows(2).filter(|pair| pair[0].1 + 1 == pair[1].1);
        let pace =
            median(in_a_row.map(|pair| pair[1].0.saturating_sub(pair[0].0) as f64)).unwrap_or(USUAL_PACE);
        for pair in launches.windows(2) {
            let [(from, before), (to, next)] = [pair[0], pair[1]];
            let Some(last) = tasks.last_ended(None, to).filter(|_| tasks.running(to).is_none()) else {
                continue;
            };
            let launching = (2.0 * pace.min(10.0 * USUAL_PACE) * next.saturating_sub(before) as f64) as Nanos;
            let span = Span::new(from.saturating_add(launching), tasks.end(last));
            let is_prompt =
                span.duration() >= LONG_PAUSE && to.saturating_sub(span.end) < span.duration() / 10;
            if span.duration() > 0 && (is_prompt || tasks.all[next].launch.is_none()) {
                let wait =
                    Wait { span, thread: 0, awaited: vec![last], after_launch_of: None, is_for_room: true };
                self.add_wait(tasks, builder, FRAMEWORK, &wait);
            }
        }
    }

    /// Joins the points, each with the work since the last thing that it follows. Returns the chains' nodes.
    pub fn link(&mut self, builder: &mut Builder) -> [Vec<NodeId>; 2] {
        [FRAMEWORK, LAUNCH_THREAD].map(|chain| {
            let blocked: Intervals = self.blocked[chain].iter().copied().collect();
            self.points[chain].sort_by_key(|point| (point.time, point.moment));
            let mut previous = ORIGIN;
            for point in &self.points[chain] {
                let (end, mut from) = (builder.graph.end(point.node), 0.0_f64);
                for &node in point.after.iter().chain([&previous]) {
                    builder.graph.link(node, point.node, (end - builder.graph.end(node)).min(0.0));
                    from = from.max(builder.graph.end(node).min(end));
                }
                let stretch = Span::new(builder.origin.saturating_add(from as Nanos), point.time);
                builder.graph.recorded.work[point.node as usize] =
                    (stretch.duration() - blocked.total_within(stretch)) as f64;
                previous = point.node;
            }
            self.points[chain].iter().map(|point| point.node).collect()
        })
    }
}
