//! Tells what an allocation holds from the pass that made it and from how long it lives.

use crate::finding::MemoryRole::{self, *};
use crate::model::{Allocation, Memory, Nanos, Pass, PassRun};

pub(super) fn assign(memory: &mut Memory) {
    mend_closures(memory);
    let runs = memory.runs();
    let backward = runs.iter().enumerate().filter(|(_, run)| run.pass == Pass::Backward);
    let passes = Passes {
        backward: backward.map(|(at, run)| Backward::of(run, runs.get(at + 1))).collect(),
        failed_at: memory.failures.iter().flatten().next_back().map(|failure| failure.at.time),
        are_known: !runs.is_empty(),
    };
    let is_cleared = |it: &Allocation| it.end != Allocation::NEVER && passes.is_gradient(it);
    let clears_gradients = memory.allocations.iter().any(is_cleared);
    for allocation in &mut memory.allocations {
        allocation.role = passes.role(allocation, clears_gradients);
    }
}

/// An optimizer that is given a closure runs the forward pass inside its own step.
fn mend_closures(memory: &mut Memory) {
    let mut next = None;
    for pass in memory.allocations.iter_mut().rev().filter_map(|allocation| allocation.site.pass.as_mut()) {
        if *pass == Pass::Optimizer && next == Some(Pass::Backward) {
            *pass = Pass::Forward;
        } else {
            next = Some(*pass);
        }
    }
}

struct Passes {
    backward: Vec<Backward>,
    failed_at: Option<Nanos>,
    are_known: bool,
}

struct Backward {
    start: Nanos,
    /// Its gradients are still alive then.
    end: Nanos,
    /// The recording goes on after it.
    is_complete: bool,
}

impl Backward {
    fn of(run: &PassRun, next: Option<&PassRun>) -> Self {
        let update = next.filter(|next| next.pass == Pass::Optimizer);
        Self {
            start: run.first,
            end: update.map_or(run.last, |update| update.first),
            is_complete: next.is_some(),
        }
    }
}

impl Passes {
    /// The backward passes that begin after the allocation.
    fn later(&self, allocation: &Allocation) -> &[Backward] {
        &self.backward[self.backward.partition_point(|pass| pass.start <= allocation.start)..]
    }

    fn is_gradient(&self, allocation: &Allocation) -> bool {
        let own = self.backward.iter().rev().nth(self.later(allocation).len());
        allocation.site.pass == Some(Pass::Backward) && own.is_some_and(|own| allocation.end > own.end)
    }

    fn role(&self, allocation: &Allocation, clears_gradients: bool) -> MemoryRole {
        let (stays, next) = (allocation.end == Allocation::NEVER, self.later(allocation).first());
        let outlives_next = stays && next.is_some_and(|pass| pass.is_complete);
        match allocation.site.pass {
            Some(Pass::Setup) if stays => Parameters,
            Some(Pass::Optimizer) if stays => OptimizerState,
            _ if allocation.start == Allocation::EARLIER => Earlier,
            // Such as a library's workspace.
            Some(Pass::Backward) if outlives_next && clears_gradients => Kept,
            Some(Pass::Backward) if self.is_gradient(allocation) => Gradients,
            Some(Pass::Forward | Pass::Outside) if outlives_next => Kept,
            Some(Pass::Forward | Pass::Outside) if next.is_some_and(|pass| allocation.end > pass.start) => {
                Activations
            }
            // The backward pass that would have used it never came.
            Some(Pass::Forward)
                if next.is_none() && self.failed_at.is_some_and(|time| allocation.is_alive(time)) =>
            {
                Activations
            }
            _ if stays => Kept,
            _ if self.are_known => Temporaries,
            _ => Unknown,
        }
    }
}
