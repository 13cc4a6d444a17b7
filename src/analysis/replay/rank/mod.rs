//! The graph of one rank's events.

mod device;
mod edits;
mod host;
mod tasks;
mod waits;

use std::sync::Arc;

use self::host::Host;
use self::tasks::Tasks;
use super::graph::{Graph, NodeId, ORIGIN};
use super::profiler_cost::ProfilerCost;
use crate::analysis::intervals::Intervals;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::steps::StepFacts;
use crate::finding::PathPart;
use crate::model::{KernelId, Nanos, Rank, RowId, Span};

/// The first steps that hold this many kernels stand for all, which bounds the graph's time and memory.
const MOST_KERNELS: usize = 100_000;
/// Fewer launches show no pace of the host's.
const FEWEST_LAUNCHES: usize = 20;
/// Two times this close are the same moment.
const SAME_MOMENT: Nanos = 1000;

#[derive(Debug)]
pub(crate) struct RankGraph {
    pub rank: Arc<Rank>,
    /// The unchanged graph against the recorded steps, as a share of those.
    pub error: f64,
    pub(super) graph: Graph,
    /// The graph's time 0 on the rank's clock.
    pub(super) origin: Nanos,
    /// The selected steps, and the part of them that the graph holds.
    pub(super) selected: Intervals,
    pub(super) window: Intervals,
    /// The nodes at the start and the end of each run of steps.
    pub(super) runs: Vec<[NodeId; 2]>,
    /// By task, whose nodes follow the origin.
    tasks: Vec<TaskRow>,
    /// The host's nodes in order: the framework's, and its launch thread's.
    pub(super) chains: [Vec<NodeId>; 2],
    /// The framework's nodes up to the last task's launch. Empty unless the steps follow each other.
    issuing: Vec<NodeId>,
    returns: Vec<(NodeId, Nanos)>,
    /// Moments of the model's stream, ascending: a node, and whether it is that one's end.
    pub(super) moments: Vec<(NodeId, bool)>,
    pub(super) cost: ProfilerCost,
}

#[derive(Debug)]
struct TaskRow {
    kernel: Option<KernelId>,
    issued: Nanos,
    launch: Option<[NodeId; 2]>,
}

struct Builder {
    graph: Graph,
    origin: Nanos,
    /// The first step's start. The host can be ahead of that.
    start: Nanos,
}

impl Builder {
    fn since_origin(&self, time: Nanos) -> f64 {
        time.saturating_sub(self.origin) as f64
    }

    /// A moment that no change moves.
    fn pin(&mut self, time: Nanos) -> NodeId {
        let node = self.graph.add(PathPart::Host, self.since_origin(time), 0.0);
        self.graph.link(ORIGIN, node, self.since_origin(time));
        node
    }
}

fn task_node(task: usize) -> NodeId {
    task as NodeId + 1
}

impl RankGraph {
    /// `None` unless the events cover the selected steps.
    pub fn of(facts: &RankFacts) -> Option<Self> {
        let window = replayed(facts).filter(|_| facts.idle_causes().has_gaps)?;
        let hull = window.extent()?;
        let tasks = Tasks::of(facts, hull);
        let origin = tasks.all.iter().map(|task| task.issued).min()?.min(hull.start);
        let mut builder = Builder { graph: Graph::new(), origin, start: hull.start };
        for task in &tasks.all {
            builder.graph.add(task.part, builder.since_origin(task.span.end), task.span.duration() as f64);
        }
        let mut host = Host::of(facts, &tasks, &mut builder, hull);
        let mut boundary = |time| boundary(&tasks, &mut host, &mut builder, time);
        let runs: Vec<[NodeId; 2]> =
            window.iter().map(|run| [run.start, run.end].map(&mut boundary)).collect();
        let chains = host.link(&mut builder);
        device::link(&facts.rank, &tasks, &host.launches, &mut builder);
        let mut graph = builder.graph;
        graph.finish();
        let last_asked =
            host.launches.iter().flatten().map(|[asked, _]| graph.end(*asked)).fold(0.0, f64::max);
        let is_unbroken = window.total() >= hull.duration() - hull.duration() / 20;
        let issuing = chains[0].iter().copied().filter(|&node| is_unbroken && graph.end(node) <= last_asked);
        let row =
            |(task, launch): (&tasks::Task, _)| TaskRow { kernel: task.kernel, issued: task.issued, launch };
        let mut own = Self {
            rank: facts.rank.clone(),
            error: 0.0,
            cost: ProfilerCost::of(facts, &graph, origin, &chains, &host.threads),
            moments: moments(facts, &tasks, &graph, &runs),
            tasks: tasks.all.iter().zip(host.launches).map(row).collect(),
            issuing: issuing.collect(),
            selected: facts.window.clone(),
            returns: host.returns,
            graph,
            origin,
            window,
            runs,
            chains,
        };
        let replayed = own.elapsed(&own.graph.run(&own.graph.recorded));
        own.error = (replayed / own.window.total() as f64 - 1.0).abs();
        Some(own)
    }

    /// The share of the selected time that it holds.
    pub fn coverage(&self) -> f64 {
        self.window.total() as f64 / self.selected.total() as f64
    }

    /// The kernels of the steps that it holds.
    pub fn kernels(&self) -> impl Iterator<Item = KernelId> + '_ {
        let kernels = self.tasks.iter().filter_map(|task| task.kernel);
        kernels.filter(|kernel| self.window.contains(self.rank.kernels.start[kernel.index()]))
    }

    fn elapsed(&self, ends: &[f64]) -> f64 {
        self.runs.iter().map(|&[start, end]| (ends[end as usize] - ends[start as usize]).max(0.0)).sum()
    }

    /// The host's work for the steps. A lead from before the first step hides it once, and not in a long run.
    pub(super) fn host_work(&self, work: &[f64]) -> f64 {
        let sum = |work: &[f64]| self.issuing.iter().map(|&node| work[node as usize]).sum::<f64>();
        // A host that works for much longer than the steps last is not launching steps like these.
        let share = sum(&self.graph.recorded.work) / self.window.total() as f64;
        if share > 1.2 || self.issuing.len() < FEWEST_LAUNCHES { 0.0 } else { sum(work) / share.max(1.0) }
    }

    /// The steps' time as a share of the recorded one.
    pub(super) fn length(&self, work: &[f64], ends: &[f64]) -> f64 {
        self.elapsed(ends).max(self.host_work(work)) / self.window.total() as f64
    }

    /// On the rank's clock.
    pub(super) fn at(&self, time: f64) -> Nanos {
        self.origin.saturating_add(time as Nanos)
    }
}

/// The selected steps, cut after a whole step where that leaves at least half of the kernels that fit.
fn replayed(facts: &RankFacts) -> Option<Intervals> {
    let (hull, starts) = (facts.window.extent()?, &facts.rank.kernels.start);
    let first = starts.partition_point(|&start| start < hull.start);
    let Some(&limit) = starts.get(first + MOST_KERNELS).filter(|&&limit| limit < hull.end) else {
        return Some(facts.window.clone());
    };
    let ends = facts.steps.iter().filter_map(StepFacts::window).map(|window| window.end);
    let whole = ends.filter(|end| (starts[first + MOST_KERNELS / 2]..=limit).contains(end)).max();
    Some(facts.window.within(Span::new(hull.start, whole.unwrap_or(limit))).collect())
}

/// A step begins or ends when the work before it is done, and if the device is idle then, when the host gets there.
fn boundary(tasks: &Tasks, host: &mut Host, builder: &mut Builder, time: Nanos) -> NodeId {
    if time == builder.start {
        return builder.pin(time);
    }
    let node = builder.graph.add(PathPart::Host, builder.since_origin(time), 0.0);
    let lanes = tasks.busiest.iter().map(|&lane| Some(lane)).chain([None]);
    lanes
        .filter_map(|lane| tasks.last_ended(lane, time))
        .for_each(|task| builder.graph.link(task_node(task), node, 0.0));
    if tasks.last_ended(None, time).is_none_or(|task| time.saturating_sub(tasks.end(task)) > SAME_MOMENT) {
        let (from, delay) = match tasks.running(time) {
            Some(task) => (task_node(task), time.saturating_sub(tasks.end(task)) as f64),
            None => (host.mark(builder, time), 0.0),
        };
        builder.graph.link(from, node, delay);
    }
    node
}

/// The ends of kernels and steps, and the starts and ends of the collectives that no kernel runs beside.
fn moments(facts: &RankFacts, tasks: &Tasks, graph: &Graph, runs: &[[NodeId; 2]]) -> Vec<(NodeId, bool)> {
    let mut moments: Vec<(NodeId, bool)> = runs.iter().flatten().map(|&node| (node, true)).collect();
    for (index, task) in tasks.all.iter().enumerate() {
        for (time, is_end) in [(task.span.start, false), (task.span.end, true)] {
            let counts = match task.part {
                PathPart::Communication => task.kernel.is_some() || !facts.activity.computing.contains(time),
                _ => is_end,
            };
            moments.extend(counts.then_some((task_node(index), is_end)));
        }
    }
    let time = |&(node, is_end): &(NodeId, bool)| if is_end { graph.end(node) } else { graph.start(node) };
    moments.sort_by(|a, b| time(a).total_cmp(&time(b)));
    moments
}
