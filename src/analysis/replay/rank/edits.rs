//! Applies changes to a rank's graph.

use rustc_hash::FxHashMap;

use super::super::change::{Edit, sized};
use super::super::graph::{NodeId, Weights};
use super::{RankGraph, TaskRow, task_node};
use crate::analysis::intervals::Intervals;
use crate::finding::PathPart;
use crate::model::{KernelId, Nanos, RowId, Span, total};

/// The part of the steps that the graph holds stands for the rest while it has its share of a change, within this factor.
const UNEVEN: f64 = 2.0;

impl RankGraph {
    /// The weights with `load` times the profiler's estimated cost taken out, and then the edits made.
    pub(in super::super) fn weights<'a>(
        &self,
        load: f64,
        edits: impl Iterator<Item = (&'a Edit, f64)>,
    ) -> Weights {
        let mut weights = self.graph.recorded.clone();
        let one_offs =
            [Edit::Host(self.cost.one_offs.clone(), 1.0), Edit::Gaps(self.cost.one_offs.clone(), 1.0)];
        one_offs.iter().for_each(|edit| self.apply(&mut weights, edit, 1.0));
        edits.for_each(|(edit, factor)| self.apply(&mut weights, edit, factor));
        for (chain, costs) in self.chains.iter().zip(&self.cost.by_node) {
            for (&node, &share) in chain.iter().zip(costs) {
                weights.work[node as usize] *= super::super::profiler_cost::left(share, load);
            }
        }
        weights
    }

    fn apply(&self, weights: &mut Weights, edit: &Edit, factor: f64) {
        let (graph, tasks) =
            (&self.graph, || self.tasks.iter().enumerate().map(|(at, row)| (task_node(at), row)));
        let span = |end: f64, length: f64| Span::new(self.at(end - length), self.at(end));
        let mut shorten = |is_hit: &dyn Fn(NodeId, &TaskRow) -> bool, share: f32| {
            for (node, _) in tasks().filter(|&(node, row)| is_hit(node, row)) {
                weights.work[node as usize] *= 1.0 - sized(share, factor);
            }
        };
        match edit {
            Edit::Issued(during, share) => shorten(
                &|node, row| {
                    graph.parts[node as usize] != PathPart::Communication && during.contains(row.issued)
                },
                *share,
            ),
            Edit::Copies(during, share) => shorten(
                &|node, _| {
                    graph.parts[node as usize] == PathPart::Copy
                        && during.contains(self.at(graph.start(node)))
                },
                *share,
            ),
            Edit::Kernels(kernels) => {
                let nodes = self.kernel_nodes();
                for (node, share) in
                    kernels.iter().filter_map(|(kernel, share)| Some((nodes(*kernel)?, share)))
                {
                    weights.work[node as usize] *= 1.0 - sized(*share, factor);
                }
            }
            Edit::Launches(kernels, share) => {
                let nodes = self.kernel_nodes();
                let launches =
                    kernels.iter().filter_map(|&kernel| self.tasks[nodes(kernel)? as usize - 1].launch);
                // The kernels of a replayed graph share one launch, which stays.
                let mut counts: FxHashMap<NodeId, usize> = FxHashMap::default();
                launches.for_each(|[asked, launched]| {
                    *counts.entry(asked).or_default() += 1;
                    *counts.entry(launched).or_default() += usize::from(asked != launched);
                });
                let usual = self.cost.longest_launch;
                for node in counts.into_iter().filter(|&(_, count)| count == 1).map(|(node, _)| node as usize)
                {
                    let cut = graph.recorded.work[node].min(usual) * sized(*share, factor);
                    weights.work[node] = (weights.work[node] - cut).max(0.0);
                }
            }
            Edit::Host(during, share) if !during.is_empty() => {
                for &node in
                    self.chains.iter().flatten().filter(|&&node| graph.parts[node as usize] == PathPart::Host)
                {
                    let inside =
                        during.total_within(span(graph.end(node), graph.recorded.work[node as usize]));
                    let work = &mut weights.work[node as usize];
                    *work = (*work - inside as f64 * sized(*share, factor)).max(0.0);
                }
            }
            Edit::Gaps(during, share) if !during.is_empty() => {
                let into_tasks =
                    tasks().flat_map(|(node, _)| graph.edges_to(node).map(move |edge| (node, edge)));
                for (node, edge) in into_tasks.filter(|&(_, edge)| graph.recorded.delay[edge] > 0.0) {
                    let inside = during.total_within(span(graph.start(node), graph.recorded.delay[edge]));
                    weights.delay[edge] =
                        (weights.delay[edge] - inside as f64 * sized(*share, factor)).max(0.0);
                }
            }
            Edit::Waits(during) => {
                let returns = self.returns.iter().filter(|(_, start)| during.contains(*start));
                for edge in returns.flat_map(|&(node, _)| graph.edges_to(node)) {
                    if graph.edges[edge].from <= self.tasks.len() as NodeId {
                        weights.delay[edge] = f64::NEG_INFINITY;
                    }
                }
            }
            _ => {}
        }
    }

    fn kernel_nodes(&self) -> impl Fn(KernelId) -> Option<NodeId> + use<> {
        let kernels =
            self.tasks.iter().enumerate().filter_map(|(at, row)| Some((row.kernel?.index(), task_node(at))));
        let first = kernels.clone().map(|(kernel, _)| kernel).min().unwrap_or(0);
        let mut nodes = vec![None; kernels.clone().map(|(kernel, _)| kernel + 1 - first).max().unwrap_or(0)];
        kernels.for_each(|(kernel, node)| nodes[kernel - first] = Some(node));
        move |kernel| *nodes.get(kernel.index().checked_sub(first)?)?
    }

    /// Whether the steps in the graph are hit by `edit` about as the selected steps are.
    pub(in super::super) fn represents(&self, edit: &Edit) -> bool {
        let kernels = &self.rank.kernels;
        let size = |window: &Intervals| -> Nanos {
            match edit {
                Edit::Kernels(shares) => {
                    let inside = shares.iter().filter(|(id, _)| window.contains(kernels.start[id.index()]));
                    total(
                        inside
                            .map(|(id, share)| (kernels.duration[id.index()] as f32 * share.abs()) as Nanos),
                    )
                }
                Edit::Host(during, _) | Edit::Copies(during, _) => during.intersect(window).total(),
                _ => 0,
            }
        };
        let pace = |window: &Intervals| size(window) as f64 / window.total() as f64;
        self.window == self.selected || {
            let (own, all) = (pace(&self.window), pace(&self.selected));
            own <= UNEVEN * all && all <= UNEVEN * own
        }
    }
}
