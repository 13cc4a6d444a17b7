//! A graph of work: a node starts once all that it depends on has ended, so waiting is never stored.

use crate::finding::PathPart;

pub(super) type NodeId = u32;

/// Ends at time 0.
pub(super) const ORIGIN: NodeId = 0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: NodeId,
    pub to: NodeId,
}

/// What a change edits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weights {
    /// By node.
    pub work: Vec<f64>,
    /// By edge: the least time from one node's end to the other's start. Negative infinity cuts the edge.
    pub delay: Vec<f64>,
}

#[derive(Debug)]
pub(super) struct Graph {
    /// By node, as are the recorded ends.
    pub parts: Vec<PathPart>,
    pub ends: Vec<f64>,
    pub recorded: Weights,
    /// By the node that they lead to, once the graph is finished.
    pub edges: Vec<Edge>,
    first_edges: Vec<u32>,
    /// Every node after those that it depends on.
    order: Vec<NodeId>,
}

impl Graph {
    pub fn new() -> Self {
        let (parts, ends, recorded, edges, first_edges, order) = Default::default();
        let mut graph = Self { parts, ends, recorded, edges, first_edges, order };
        graph.add(PathPart::Host, 0.0, 0.0);
        graph
    }

    pub fn add(&mut self, part: PathPart, end: f64, work: f64) -> NodeId {
        self.parts.push(part);
        self.ends.push(end);
        self.recorded.work.push(work);
        self.ends.len() as NodeId - 1
    }

    pub fn link(&mut self, from: NodeId, to: NodeId, delay: f64) {
        self.edges.push(Edge { from, to });
        self.recorded.delay.push(delay);
    }

    pub fn end(&self, node: NodeId) -> f64 {
        self.ends[node as usize]
    }

    pub fn start(&self, node: NodeId) -> f64 {
        self.end(node) - self.recorded.work[node as usize]
    }

    /// Orders the nodes. Clocks that disagree can make a cycle, of which one edge is cut.
    pub fn finish(&mut self) {
        let mut edges: Vec<(Edge, f64)> = self.edges.drain(..).zip(self.recorded.delay.drain(..)).collect();
        edges.sort_by_key(|(edge, _)| edge.to);
        (self.edges, self.recorded.delay) = edges.into_iter().unzip();
        let count = self.ends.len();
        self.first_edges = vec![0; count + 1];
        self.edges.iter().for_each(|edge| self.first_edges[edge.to as usize + 1] += 1);
        (0..count).for_each(|node| self.first_edges[node + 1] += self.first_edges[node]);
        let (mut is_seen, mut is_placed) = (vec![false; count], vec![false; count]);
        let mut open = Vec::new();
        for root in 0..count as NodeId {
            if !std::mem::replace(&mut is_seen[root as usize], true) {
                open.push((root, self.edges_to(root)));
            }
            while let Some((node, edges)) = open.last_mut() {
                let Some(edge) = edges.next() else {
                    is_placed[*node as usize] = true;
                    self.order.push(*node);
                    open.pop();
                    continue;
                };
                let from = self.edges[edge].from;
                if !std::mem::replace(&mut is_seen[from as usize], true) {
                    open.push((from, self.edges_to(from)));
                } else if !is_placed[from as usize] {
                    self.recorded.delay[edge] = f64::NEG_INFINITY;
                }
            }
        }
    }

    pub fn edges_to(&self, node: NodeId) -> std::ops::Range<usize> {
        self.first_edges[node as usize] as usize..self.first_edges[node as usize + 1] as usize
    }

    /// When each node ends.
    pub fn run(&self, weights: &Weights) -> Vec<f64> {
        let mut ends = vec![0.0; self.ends.len()];
        for &node in &self.order {
            let ready = |edge: usize| ends[self.edges[edge].from as usize] + weights.delay[edge];
            ends[node as usize] =
                self.edges_to(node).map(ready).fold(0.0, f64::max) + weights.work[node as usize];
        }
        ends
    }

    /// The edges that decide when `last` ends, from it backwards.
    pub fn critical_edges<'a>(
        &'a self,
        weights: &'a Weights,
        ends: &'a [f64],
        last: NodeId,
    ) -> impl Iterator<Item = usize> + 'a {
        let ready = |edge: &usize| ends[self.edges[*edge].from as usize] + weights.delay[*edge];
        let deciding = move |node: NodeId| {
            let uncut = self.edges_to(node).filter(|edge| ready(edge).is_finite());
            uncut.max_by(|a, b| ready(a).total_cmp(&ready(b)))
        };
        std::iter::successors(deciding(last), move |&edge| deciding(self.edges[edge].from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shorter_node_moves_what_depends_on_it_and_nothing_else() {
        let mut graph = Graph::new();
        let [long, aside, after_long, after_both] =
            [10.0, 7.0, 1.0, 1.0].map(|work| graph.add(PathPart::Compute, 0.0, work));
        for (from, to) in [(long, after_long), (long, after_both), (aside, after_both)] {
            graph.link(from, to, 0.5);
        }
        graph.finish();
        let mut weights = graph.recorded.clone();
        assert_eq!(graph.run(&weights), [0.0, 10.0, 7.0, 11.5, 11.5]);
        weights.work[long as usize] = 2.0;
        assert_eq!(graph.run(&weights), [0.0, 2.0, 7.0, 3.5, 8.5]);
    }

    #[test]
    fn a_cycle_loses_one_edge() {
        let mut graph = Graph::new();
        let [one, other] = [3.0, 4.0].map(|work| graph.add(PathPart::Compute, 0.0, work));
        graph.link(one, other, 0.0);
        graph.link(other, one, 0.0);
        graph.finish();
        let ends = graph.run(&graph.recorded);
        assert_eq!(ends, [0.0, 7.0, 4.0]);
        assert_eq!(graph.critical_edges(&graph.recorded, &ends, one).count(), 1);
    }
}
