//! One rank in the job's graph: its stretches of work, and where they issue and await its collectives.

use std::collections::BTreeMap;

use super::super::graph::{Graph, NodeId, ORIGIN};
use super::super::path::Parts;
use super::blocking::blocking;
use crate::analysis::communication::{Cluster, RankView, Record};
use crate::analysis::intervals::Intervals;
use crate::analysis::selection::Selection;
use crate::analysis::steps::StepFacts;
use crate::finding::PathPart;
use crate::model::{CollectiveKind, Nanos, RankId, Span};

/// A collective that starts this soon after the one before it in its group and stream was queued behind that one.
const QUEUED: f64 = 50_000.0;
/// A shorter time without a kernel is a switch between two.
const LEAST_BLOCK: f64 = 10_000.0;

#[derive(Debug)]
pub(crate) struct Chain {
    pub rank: RankId,
    pub stage: Option<u32>,
    /// The rank's clock at the graph's time 0.
    pub origin: Option<Nanos>,
    pub first: NodeId,
    /// Its stretches of work in order, each with the number of collectives issued before it.
    pub stretches: Vec<(NodeId, usize)>,
    /// In the order of their issue, whether the work before each collective lies between two of its step's all-to-alls.
    pub among_experts: Vec<bool>,
    /// The selected steps' recorded time.
    pub wall: f64,
    /// The part of it in kernels and copies.
    pub busy: f64,
    /// Of its work, by the steps' totals.
    pub parts: Parts,
}

/// The nodes of one record.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub arrival: NodeId,
    pub transfer: NodeId,
}

impl Chain {
    /// The selected steps on the job's axis.
    pub fn windows(view: &RankView, selection: &Selection) -> Option<Intervals> {
        let shift = (view.offset as Nanos).saturating_sub(view.digest.time_origin?);
        let moved = |span: Span| Span::lasting(span.start.saturating_add(shift), span.duration());
        let steps = selection.steps(&view.digest.steps).map(|step| step.window().map(moved));
        steps.collect::<Option<Intervals>>().filter(|windows| !windows.is_empty())
    }

    /// `zero` is the graph's time 0 on the job's axis. Returns a call for each of the rank's records.
    pub(super) fn build(
        cluster: &Cluster,
        (view, selection): (&RankView, &Selection),
        windows: &Intervals,
        zero: f64,
        graph: &mut Graph,
    ) -> Option<(Self, Vec<Call>)> {
        let (records, hull) = (cluster.records_on(view), windows.extent()?);
        let times = records.iter().map(|record| cluster.start(record).zip(cluster.end(record)));
        let times: Vec<(f64, f64)> = times.collect::<Option<_>>()?;
        let blocks = blocking(cluster, view, selection);
        let block = |(&(_, end), block): (&(f64, f64), &f64)| Span::new((end - block) as Nanos, end as Nanos);
        let working = Working::new(&windows.subtract(&times.iter().zip(&blocks).map(block).collect()));
        let issues = issues(cluster, view, &times, &working);
        // By place in the rank's work: whether it awaits or issues a collective, and which.
        let mut points: Vec<(f64, bool, usize)> =
            issues.iter().enumerate().map(|(op, &at)| (at, false, op)).collect();
        let awaited = (0..records.len()).filter(|&op| blocks[op] >= LEAST_BLOCK.min(records[op].op.duration));
        points.extend(awaited.map(|op| (working.before(times[op].1 - blocks[op]).max(issues[op]), true, op)));
        let moment = |&(_, awaits, op): &(f64, bool, usize)| if awaits { times[op].1 } else { times[op].0 };
        points.sort_by(|a, b| a.0.total_cmp(&b.0).then(moment(a).total_cmp(&moment(b))).then(a.1.cmp(&b.1)));

        let issued = points.iter().filter(|(_, awaits, _)| !awaits);
        let among_experts = among_experts(&issued.map(|&(.., op)| &records[op]).collect::<Vec<_>>());

        let call = |(record, &(start, end)): (&Record, _)| Call {
            arrival: graph.add(PathPart::Communication, start - zero, 0.0),
            transfer: graph.add(PathPart::Communication, end - zero, record.transfer().max(0.0)),
        };
        let calls: Vec<Call> = records.iter().zip(&times).map(call).collect();
        let first = graph.add(PathPart::Host, hull.start as f64 - zero, 0.0);
        graph.link(ORIGIN, first, hull.start as f64 - zero);
        let (mut previous, mut done, mut issued, mut stretches) = (first, 0.0, 0, Vec::new());
        for (at, awaits, op) in points.into_iter().chain([(working.total(), false, usize::MAX)]) {
            let node =
                graph.add(PathPart::Compute, working.time(at).unwrap_or(hull.end as f64) - zero, at - done);
            graph.link(previous, node, 0.0);
            stretches.push((node, issued));
            (previous, done, issued) = (node, at, issued + usize::from(!awaits));
            match calls.get(op) {
                Some(call) if awaits => {
                    previous = graph.add(PathPart::Communication, graph.end(call.transfer), 0.0);
                    graph.link(node, previous, 0.0);
                    graph.link(call.transfer, previous, 0.0);
                }
                Some(call) => graph.link(node, call.arrival, 0.0),
                None => {}
            }
        }
        let mut queues: BTreeMap<_, usize> = BTreeMap::new();
        for (op, record) in records.iter().enumerate() {
            if let Some(before) = queues
                .insert((record.group, record.op.stream), op)
                .filter(|&it| times[it].1 <= times[op].0 + QUEUED)
            {
                graph.link(
                    calls[before].transfer,
                    calls[op].arrival,
                    (times[op].0 - times[before].1).min(0.0),
                );
            }
        }
        for op in queues.into_values().filter(|&op| times[op].1 <= hull.end as f64) {
            graph.link(calls[op].transfer, previous, -graph.recorded.work[previous as usize]);
        }
        let origin =
            view.digest.time_origin.map(|origin| origin.saturating_add((zero - view.offset) as Nanos));
        let (rank, wall, parts) = (view.digest.id, windows.total() as f64, parts(view, selection));
        let times = selection.steps(&view.digest.steps).map(|step| &step.breakdown);
        let busy = times.map(|times| times.computing as f64 + times.exposed_copy as f64).sum();
        Some((
            Self {
                rank,
                stage: cluster.layout.stage(rank),
                origin,
                first,
                stretches,
                among_experts,
                wall,
                busy,
                parts,
            },
            calls,
        ))
    }

    pub fn last(&self) -> NodeId {
        self.stretches.last().map_or(self.first, |&(node, _)| node)
    }
}

/// Where in its work the rank issued each collective. Those that queued up are spread evenly, as their start
/// only tells when the one before them ended.
fn issues(cluster: &Cluster, view: &RankView, times: &[(f64, f64)], working: &Working) -> Vec<f64> {
    let mut issues: Vec<f64> = times.iter().map(|&(start, _)| working.before(start)).collect();
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    cluster
        .records_on(view)
        .iter()
        .enumerate()
        .for_each(|(op, it)| groups.entry((it.group, it.op.stream)).or_default().push(op));
    for run in groups
        .values()
        .flat_map(|ops| ops.chunk_by(|&one, &next| (times[next].0 - times[one].1).abs() < QUEUED))
    {
        let (first, last) = (issues[run[0]], issues[run[run.len() - 1]]);
        for (place, &op) in run.iter().enumerate().skip(1) {
            issues[op] = issues[op].min(first + (last - first) * place as f64 / (run.len() - 1) as f64);
        }
    }
    issues
}

fn among_experts(issued: &[&Record]) -> Vec<bool> {
    let is_exchange = |record: &&Record| record.op.kind == CollectiveKind::AllToAll;
    let steps = issued.chunk_by(|one, next| one.step == next.step).flat_map(|step| {
        let ends = step.iter().position(is_exchange).zip(step.iter().rposition(is_exchange));
        (0..step.len()).map(move |place| ends.is_some_and(|(first, last)| first < place && place <= last))
    });
    steps.collect()
}

fn parts(view: &RankView, selection: &Selection) -> Parts {
    let mut parts = Parts::default();
    for step in selection.steps(&view.digest.steps) {
        parts.add(PathPart::Compute, step.breakdown.computing as f64);
        parts.add(PathPart::Copy, step.breakdown.exposed_copy as f64);
        parts.add(PathPart::Host, StepFacts::idle(step) as f64);
    }
    parts
}

/// The stretches in which a rank works, each with the work before it.
struct Working(Vec<(Span, f64)>);

impl Working {
    fn new(spans: &Intervals) -> Self {
        let summed = |done: &mut f64, span: Span| {
            Some((span, std::mem::replace(done, *done + span.duration() as f64)))
        };
        Self(spans.iter().scan(0.0, summed).collect())
    }

    fn total(&self) -> f64 {
        self.before(f64::MAX)
    }

    fn before(&self, time: f64) -> f64 {
        let last = self.0[..self.0.partition_point(|(span, _)| (span.start as f64) < time)].last();
        last.map_or(0.0, |(span, done)| done + (time - span.start as f64).min(span.duration() as f64))
    }

    /// When the rank had done this much.
    fn time(&self, work: f64) -> Option<f64> {
        let (span, done) = self.0.get(self.0.partition_point(|(_, done)| *done < work).saturating_sub(1))?;
        Some(span.start as f64 + work - done)
    }
}
