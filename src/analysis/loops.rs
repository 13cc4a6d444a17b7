//! Loops in the user's code: the same few operators, launched over and over in a row.

use std::ops::Range;

use super::rank_window::RankWindow;
use crate::model::{CallId, CallKind, KernelId, Rank, RowId, StrId};

/// The most operators in a loop's body, and the fewest turns that make a loop.
const LONGEST_BODY: usize = 24;
const FEWEST_TURNS: usize = 6;

/// An operator that the user's code called, with the kernels that it launched.
#[derive(Debug)]
pub(crate) struct Called {
    pub call: CallId,
    pub name: StrId,
    pub kernels: Vec<KernelId>,
}

#[derive(Debug)]
pub(crate) struct Loop {
    /// In the list of calls. It holds whole turns.
    pub calls: Range<usize>,
    pub body: usize,
}

impl Loop {
    pub fn turns(&self) -> usize {
        self.calls.len() / self.body
    }
}

/// The operator that the user called: the outermost of those around `call`.
pub(crate) fn outermost_operator(rank: &Rank, call: CallId) -> Option<CallId> {
    rank.host.lineage(call).filter(|call| rank.host.kind[call.index()] == CallKind::Operator).last()
}

/// The operators behind the selected kernels, in order. Backward passes and optimizers loop by themselves, and are left out.
pub(crate) fn called(facts: &RankWindow) -> Vec<Called> {
    let (rank, mut calls) = (&*facts.rank, Vec::<Called>::new());
    let is_left_out = |call: CallId| rank.host.kind[call.index()] == CallKind::Optimizer;
    for (id, kernel) in facts.kernels_of(|spec| !spec.from_graph) {
        let Some(call) = kernel.launch.and_then(|launch| outermost_operator(rank, launch)) else { continue };
        match calls.last_mut().filter(|last| last.call == call) {
            Some(last) => last.kernels.push(id),
            None if rank.is_backward(call) || rank.host.lineage(call).any(is_left_out) => {}
            None => calls.push(Called { call, name: rank.host.get(call).name, kernels: vec![id] }),
        }
    }
    calls
}

pub(crate) fn loops(calls: &[Called]) -> Vec<Loop> {
    repeats(&Vec::from_iter(calls.iter().map(|call| call.name)), FEWEST_TURNS)
}

/// No two overlap. Of loops that do, the longer one stands.
pub(crate) fn repeats<T: PartialEq>(names: &[T], fewest: usize) -> Vec<Loop> {
    let mut found = Vec::new();
    for body in 1..=LONGEST_BODY {
        let mut start = 0;
        while start + fewest * body <= names.len() {
            let repeated =
                names[start..].iter().zip(&names[start + body..]).take_while(|(one, next)| one == next);
            let length = repeated.count() + body;
            if length >= fewest * body {
                found.push(Loop { calls: start..start + length - length % body, body });
            }
            start += length - body + 1;
        }
    }
    found.sort_by_key(|it| (std::cmp::Reverse(it.calls.len()), it.body));
    let mut is_taken = vec![false; names.len()];
    found.retain(|it| {
        let is_free = !is_taken[it.calls.clone()].contains(&true);
        is_taken[it.calls.clone()].iter_mut().for_each(|taken| *taken |= is_free);
        is_free
    });
    found
}
