//! The critical path: the chain of work that decides when the steps end.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Replay;
use super::graph::{Graph, NodeId, ORIGIN, Weights};
use super::job::{Chain, JobGraph};
use super::own::Run;
use super::rank::RankGraph;
use crate::analysis::intervals::Intervals;
use crate::analysis::statistics::{largest, ratio};
use crate::finding::PathPart;
use crate::model::{Nanos, RankId, Span};

/// Kernels vary, so the slowest peer's of each stretch add up to this much of any one rank's.
const SLOWEST_OF_PEERS: f64 = 1.03;

/// A time for each part of a path.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Parts([f64; PathPart::ALL.len()]);

impl Parts {
    pub(super) fn add(&mut self, part: PathPart, time: f64) {
        self.0[part as usize] += time;
    }

    pub fn share(&self, part: PathPart) -> f64 {
        ratio(self.0[part as usize], self.0.iter().sum()).unwrap_or(0.0)
    }

    pub fn leading(&self) -> PathPart {
        largest(PathPart::ALL, |&part| self.share(part)).unwrap_or(PathPart::Compute)
    }
}

/// A stretch of the path, on its rank's clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub rank: RankId,
    pub span: Span,
    pub part: PathPart,
}

/// A node's work or an edge's delay on the path: the node, the part, and its start and end in the run.
type Piece = (NodeId, PathPart, f64, f64);

/// From `last` back to the time `from`.
fn pieces<'a>(
    graph: &'a Graph,
    run: (&'a Weights, &'a [f64]),
    last: NodeId,
    from: f64,
) -> impl Iterator<Item = Piece> {
    let (weights, ends) = run;
    let mut until = ends[last as usize];
    let both = graph.critical_edges(weights, ends, last).flat_map(move |place| {
        let edge = graph.edges[place];
        let (node, end) = (edge.to, ends[edge.to as usize]);
        let start = end - weights.work[node as usize];
        let delay = if edge.from == ORIGIN { PathPart::Host } else { PathPart::Launch };
        [(node, graph.parts[node as usize], start, end), (node, delay, ends[edge.from as usize], start)]
    });
    let clipped = both.map(move |(node, part, start, end)| {
        let end = end.min(until);
        until = until.min(start);
        (node, part, start.max(from), end)
    });
    clipped.take_while(move |piece| piece.3 > from).filter(|piece| piece.2 < piece.3)
}

impl RankGraph {
    fn pieces<'a>(&'a self, weights: &'a Weights, ends: &'a [f64]) -> impl Iterator<Item = Piece> {
        let runs = self.runs.iter().rev();
        runs.flat_map(move |&[start, end]| pieces(&self.graph, (weights, ends), end, ends[start as usize]))
    }

    pub(super) fn path_parts(&self, Run { weights, ends }: &Run) -> Parts {
        let mut parts = Parts::default();
        self.pieces(weights, ends).for_each(|(_, part, start, end)| parts.add(part, end - start));
        // In a long run the host's lead is used up, and its work is the whole path.
        if self.host_work(&weights.work) > 1.02 * parts.0.iter().sum::<f64>() {
            parts = Parts::default();
            parts.add(PathPart::Host, 1.0);
        }
        parts
    }

    /// The path as recorded, in order.
    pub fn path(&self) -> Vec<Segment> {
        let ends = self.graph.run(&self.graph.recorded);
        let segment = |(node, part, start, end): Piece| {
            let lag = self.graph.end(node) - ends[node as usize];
            Segment { rank: self.rank.id, span: Span::new(self.at(start + lag), self.at(end + lag)), part }
        };
        let mut path: Vec<Segment> = self.pieces(&self.graph.recorded, &ends).map(segment).collect();
        path.reverse();
        path.dedup_by(|next, kept| {
            let joins = next.part == kept.part && next.span.start <= kept.span.end.saturating_add(1);
            if joins {
                kept.span = kept.span.hull(next.span);
            }
            joins
        });
        path
    }
}

impl JobGraph {
    /// The path to the end of `rank`'s steps, backwards, with the rank that each piece lies on.
    fn pieces(&self, weights: &Weights, ends: &[f64], rank: RankId) -> Vec<(usize, Piece)> {
        let place = self.chains.iter().position(|chain| chain.rank == rank).unwrap_or(0);
        let (mut owner, Some(chain)) = (place, self.chains.get(place)) else { return Vec::new() };
        let owned = |piece: Piece| {
            // Each rank's nodes end with its last stretch, and the meetings follow all of them.
            let place = self.chains.partition_point(|chain| chain.last() < piece.0);
            owner = if place < self.chains.len() { place } else { owner };
            (owner, piece)
        };
        pieces(&self.graph, (weights, ends), chain.last(), ends[chain.first as usize]).map(owned).collect()
    }

    /// The path's parts and each rank's time on it. `own` splits a rank's work where its events were read.
    pub(super) fn path_parts(
        &self,
        weights: &Weights,
        rank: RankId,
        own: &dyn Fn(RankId) -> Option<Parts>,
    ) -> (Parts, BTreeMap<RankId, f64>) {
        let (mut parts, mut work) = (Parts::default(), BTreeMap::<usize, f64>::new());
        for (owner, (_, part, start, end)) in self.pieces(weights, &self.graph.run(weights), rank) {
            match part {
                PathPart::Communication => parts.add(part, end - start),
                _ => *work.entry(owner).or_default() += end - start,
            }
        }
        for (&owner, &time) in &work {
            let mut split = own(self.chains[owner].rank).unwrap_or(self.chains[owner].parts);
            split.0[PathPart::Communication as usize] = 0.0;
            split.add(PathPart::Compute, f64::MIN_POSITIVE);
            PathPart::ALL.into_iter().for_each(|part| parts.add(part, time * split.share(part)));
        }
        if work.len() > 1 && !self.is_pipelined {
            self.bound_kernels(weights, work.keys().map(|&owner| &self.chains[owner]), &mut parts);
        }
        let all: f64 = parts.0.iter().sum();
        (parts, work.into_iter().map(|(owner, time)| (self.chains[owner].rank, time / all)).collect())
    }

    /// Among peers the path takes whichever is late, and so more idle time than any of them has on average. What it
    /// has beyond one rank's kernels is the host's, as far as the ranks idle.
    fn bound_kernels<'a>(
        &self,
        weights: &Weights,
        owners: impl Iterator<Item = &'a Chain>,
        parts: &mut Parts,
    ) {
        let add = |(busy, idle): (f64, f64), chain: &Chain| {
            (busy.max(chain.busy), idle + (chain.work(weights) - chain.busy).max(0.0))
        };
        let (busy, idle) = owners.fold((0.0, 0.0), add);
        let [compute, host] = [PathPart::Compute, PathPart::Host].map(|part| parts.0[part as usize]);
        let moved = (compute - SLOWEST_OF_PEERS * busy).min(idle - host);
        if busy > 0.0 && moved > 0.0 {
            parts.add(PathPart::Compute, -moved);
            parts.add(PathPart::Host, moved);
        }
    }
}

impl Replay {
    /// The recorded path to the end of `rank`'s steps: its parts, and the share of it that is each rank's work.
    pub fn recorded_path(&self, rank: RankId) -> (Parts, BTreeMap<RankId, f64>) {
        let own = |id: RankId| Some(self.own(id)?.recorded_path());
        match self.across_ranks(rank) {
            Some(job) => job.path_parts(&job.graph.recorded, rank, &own),
            None => (own(rank).unwrap_or_default(), BTreeMap::new()),
        }
    }

    /// The same path stretch by stretch. The work of a rank whose events were not examined shows as computation.
    pub fn segments(&self, rank: RankId) -> Vec<Segment> {
        let Some(job) = self.across_ranks(rank) else {
            return self.rank(rank).map(RankGraph::path).unwrap_or_default();
        };
        let ends = job.graph.run(&job.graph.recorded);
        let mut own: FxHashMap<RankId, Vec<Span>> = FxHashMap::default();
        let mut path = Vec::new();
        for (owner, (node, part, start, end)) in job.pieces(&job.graph.recorded, &ends, rank) {
            let (chain, lag) = (&job.chains[owner], job.graph.end(node) - ends[node as usize]);
            let Some(origin) = chain.origin else { continue };
            let [start, end] = [start, end].map(|time| origin.saturating_add((time + lag) as Nanos));
            match self.rank(chain.rank).filter(|_| part != PathPart::Communication) {
                Some(_) => own.entry(chain.rank).or_default().push(Span::new(start, end)),
                None => path.push(Segment { rank: chain.rank, span: Span::new(start, end), part }),
            }
        }
        for graph in self.ranks.iter().filter_map(|own| own.graph()) {
            let on_path: Intervals = own.remove(&graph.rank.id).into_iter().flatten().collect();
            for segment in graph.path() {
                path.extend(on_path.within(segment.span).map(|span| Segment { span, ..segment }));
            }
        }
        path.sort_by_key(|segment| (segment.rank, segment.span));
        path
    }

    fn across_ranks(&self, rank: RankId) -> Option<&JobGraph> {
        self.job.as_ref().filter(|job| job.is_joined || self.own(rank).is_none())
    }
}
