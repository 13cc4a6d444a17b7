//! Joins the backward pass's kernels to the forward code that they are the gradient of.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::rank_window::RankWindow;
use crate::model::{CallId, Idiom, KernelId, Rank, RowId};

/// The selected kernels of the backward pass. Empty where the profile does not link the passes.
#[derive(Debug, Default)]
pub(crate) struct Backward {
    /// By the innermost node of the autograd graph that launched them.
    pub nodes: BTreeMap<CallId, Vec<KernelId>>,
    by_forward: FxHashMap<CallId, Vec<KernelId>>,
}

impl Backward {
    pub fn of(facts: &RankWindow) -> Self {
        let (rank, mut backward) = (&*facts.rank, Self::default());
        if rank.forward_calls.is_empty() {
            return backward;
        }
        let mut is_node = vec![false; rank.host.len()];
        rank.forward_calls.keys().for_each(|node| is_node[node.index()] = true);
        for kernel in facts.kernel_runs().flatten().map(KernelId::from_index) {
            if let Some(node) = callers(rank, kernel).find(|call| is_node[call.index()]) {
                backward.nodes.entry(node).or_default().push(kernel);
                backward.by_forward.entry(rank.forward_calls[&node]).or_default().push(kernel);
            }
        }
        backward
    }

    /// The kernels that compute the gradients of `forward`, by start.
    pub fn half_of(&self, rank: &Rank, forward: &[KernelId]) -> Vec<KernelId> {
        let calls =
            forward.iter().filter(|_| !self.nodes.is_empty()).flat_map(|&kernel| callers(rank, kernel));
        let mut kernels: Vec<KernelId> =
            calls.filter_map(|call| self.by_forward.get(&call)).flatten().copied().collect();
        kernels.sort_unstable();
        kernels.dedup();
        kernels
    }
}

/// The calls around a kernel's launch, innermost first.
fn callers(rank: &Rank, kernel: KernelId) -> impl Iterator<Item = CallId> + '_ {
    rank.kernels.launch[kernel.index()].into_iter().flat_map(|launch| rank.host.lineage(launch))
}

/// Whether `kernel` was launched inside a call that stands for `idiom`.
pub(crate) fn is_inside(rank: &Rank, kernel: KernelId, idiom: Idiom) -> bool {
    callers(rank, kernel).any(|call| rank.is(rank.host.get(call).name, idiom))
}

/// The selected kernels of each call that stands for `idiom`. A kernel whose own name does is a call by itself.
pub(crate) fn calls_of(facts: &RankWindow, idiom: Idiom) -> Vec<Vec<KernelId>> {
    let rank = &*facts.rank;
    if !rank.shows(idiom) {
        return Vec::new();
    }
    let is_wanted: Vec<bool> = rank.host.iter().map(|(_, call)| rank.is(call.name, idiom)).collect();
    let (mut calls, mut alone) = (BTreeMap::<CallId, Vec<KernelId>>::new(), Vec::new());
    for kernel in facts.kernel_runs().flatten().map(KernelId::from_index) {
        match callers(rank, kernel).find(|call| is_wanted[call.index()]) {
            Some(call) => calls.entry(call).or_default().push(kernel),
            None if rank.is(rank.spec_of(kernel).name, idiom) => alone.push(vec![kernel]),
            None => {}
        }
    }
    calls.into_values().chain(alone).collect()
}
