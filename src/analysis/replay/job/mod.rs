//! The graph of the whole job, from its digests: each rank's stretches of work, joined by the collectives.

mod blocking;
mod chain;
mod edits;

use self::chain::Call;
pub(super) use self::chain::Chain;
use super::graph::{Graph, NodeId};
use crate::analysis::communication::{Cluster, Instance, RankView, Record};
use crate::analysis::intervals::Intervals;
use crate::analysis::selection::Selection;
use crate::finding::PathPart;
use crate::model::{Nanos, RankId, Span};

/// A larger job's gains are bounds, so that its graph cannot crowd a browser tab's memory.
pub(crate) const MOST_RECORDS: usize = 500_000;
/// Aligned clocks can make a collective seem to end this long before its last member arrives.
const CLOCK_ERROR: f64 = 2_000_000.0;

#[derive(Debug)]
pub(super) struct JobGraph {
    pub graph: Graph,
    /// By rank.
    pub chains: Vec<Chain>,
    /// The unchanged graph against the recorded steps, as a share of those.
    pub error: f64,
    /// Its length then.
    pub replayed: f64,
    pub is_pipelined: bool,
    /// Some collective has two members on record.
    pub is_joined: bool,
    /// Some collective lacks a member.
    pub is_partial: bool,
    /// By record of the cluster: its transfer's node, and its instance.
    transfers: Vec<Option<(NodeId, usize)>>,
    meetings: Vec<Meeting>,
}

/// One run of a collective.
#[derive(Debug)]
struct Meeting {
    group: usize,
    is_between_stages: bool,
    /// Ends when the last member has arrived. Its work is the wait for a member whose profile is missing.
    node: NodeId,
    /// The time of its like, where members are missing and its transfer may hold a wait for them.
    usual: Option<f64>,
    transfers: Vec<NodeId>,
}

impl JobGraph {
    /// `None` without collectives that have times.
    pub fn of(cluster: &Cluster, selection: &Selection) -> Option<Self> {
        if cluster.records.is_empty() || cluster.records.len() > MOST_RECORDS {
            return None;
        }
        let views: Vec<(&RankView, Intervals)> = windows(cluster, selection);
        let zero =
            views.iter().filter_map(|(_, windows)| windows.extent()).map(|hull| hull.start).min()? as f64;
        let (mut graph, mut chains) = (Graph::new(), Vec::new());
        let mut calls: Vec<Option<Call>> = vec![None; cluster.records.len()];
        for (view, windows) in &views {
            if let Some((chain, own)) = Chain::build(cluster, (view, selection), windows, zero, &mut graph) {
                calls[view.records.clone()].iter_mut().zip(own).for_each(|(place, call)| *place = Some(call));
                chains.push(chain);
            }
        }
        let meetings: Vec<Meeting> =
            cluster.instances.iter().map(|it| meet(cluster, it, &calls, &mut graph)).collect();
        graph.finish();
        let transfer = |(call, record): (&Option<Call>, &Record)| Some(((*call)?.transfer, record.instance));
        let mut job = Self {
            error: 0.0,
            replayed: 1.0,
            is_pipelined: cluster.layout.is_pipelined,
            is_partial: cluster.instances.iter().any(|instance| !instance.complete),
            is_joined: meetings.iter().any(|meeting| meeting.transfers.len() > 1),
            transfers: calls.iter().zip(&cluster.records).map(transfer).collect(),
            graph,
            chains,
            meetings,
        };
        job.replayed = job.length(&job.graph.run(&job.graph.recorded))?;
        job.error = (job.replayed - 1.0).abs();
        Some(job)
    }

    /// The time of the rank that takes longest, as a share of the recorded one.
    pub fn length(&self, ends: &[f64]) -> Option<f64> {
        let elapsed = |chain: &Chain| ends[chain.last() as usize] - ends[chain.first as usize];
        let recorded = self.chains.iter().map(|chain| chain.wall).reduce(f64::max)?;
        Some(self.chains.iter().map(elapsed).fold(0.0, f64::max) / recorded)
    }

    pub fn chain(&self, rank: RankId) -> Option<&Chain> {
        self.chains.get(self.chains.binary_search_by_key(&rank, |chain| chain.rank).ok()?)
    }

    pub fn members(&self) -> (Vec<RankId>, Vec<usize>) {
        let used = self.meetings.iter().filter(|meeting| !meeting.transfers.is_empty());
        let groups: std::collections::BTreeSet<usize> = used.map(|meeting| meeting.group).collect();
        (self.chains.iter().map(|chain| chain.rank).collect(), groups.into_iter().collect())
    }
}

/// The ranks that communicate, with their steps. Where only a step's length is known, it starts with the others'.
fn windows<'a>(cluster: &'a Cluster, selection: &Selection) -> Vec<(&'a RankView<'a>, Intervals)> {
    let views = || cluster.ranks.iter().filter(|view| !view.records.is_empty());
    let usual_start =
        views().find_map(|view| Chain::windows(view, selection)?.extent()).map(|hull| hull.start as f64);
    let guessed = |view: &RankView| {
        let records = cluster.records_on(view);
        let first = cluster.start(records.first()?)?;
        let last = records.iter().filter_map(|record| cluster.end(record)).fold(first, f64::max);
        let start = usual_start.unwrap_or(first).max(last - view.wall).min(first);
        Some([Span::new(start as Nanos, last.max(start + view.wall) as Nanos)].into_iter().collect())
    };
    let windows = |view| Some((view, Chain::windows(view, selection).or_else(|| guessed(view))?));
    views().filter_map(windows).filter(|(_, windows): &(_, Intervals)| !windows.is_empty()).collect()
}

fn meet(cluster: &Cluster, instance: &Instance, calls: &[Option<Call>], graph: &mut Graph) -> Meeting {
    let calls: Vec<Call> = instance.places.iter().filter_map(|&place| calls[place]).collect();
    let last = calls.iter().map(|call| graph.end(call.arrival)).fold(0.0, f64::max);
    let wait = instance.absent_wait.map_or(0.0, |wait| wait.time);
    let node = graph.add(PathPart::Communication, last + wait, wait);
    for call in &calls {
        graph.link(call.arrival, node, 0.0);
        graph.link(call.arrival, call.transfer, 0.0);
        // A send can be buffered, and a broadcast's root need not wait.
        if graph.end(call.transfer) + CLOCK_ERROR >= last {
            graph.link(node, call.transfer, (graph.start(call.transfer) - graph.end(node)).min(0.0));
        }
    }
    let transfers = calls.iter().map(|call| call.transfer).collect();
    let is_between_stages = cluster.longest(instance).op.kind.is_point_to_point();
    Meeting {
        group: instance.group,
        is_between_stages,
        node,
        usual: instance.typical.filter(|_| !instance.complete),
        transfers,
    }
}
