//! What the host did: calls, nested by thread.

use super::{Nanos, RowId, Span, StrId, column_table, row_id};

row_id!(CallId);

column_table! {
    /// A rank's host calls, in the order read.
    HostCalls[CallId] of
    /// One call, frame or annotated range.
    HostCall {
        start: Nanos,
        end: Nanos,
        /// Tells this rank's threads apart; the number means nothing else.
        thread: u32,
        name: StrId,
        kind: CallKind,
        /// The enclosing call on its thread, or the call on another thread that queued it.
        parent: Option<CallId>,
        /// A recorded call stack, innermost frame first, one frame a line.
        stack: Option<StrId>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum CallKind {
    /// A framework operator.
    Operator,
    Module,
    PythonFrame,
    /// A range that the user or the framework named.
    Annotation,
    /// The range of one profiler step.
    Step,
    Optimizer,
    DataLoader,
    GarbageCollection,
    /// Handing work to, or taking it from, the framework's launch thread.
    Queue,
    Launch,
    GraphLaunch,
    /// Recording a graph, or making it ready to launch.
    GraphCapture,
    /// Blocks until the device catches up.
    Synchronize,
    Copy,
    Allocate,
    Free,
    Compile,
    /// Looks a kernel up, compiles it if need be, and launches it: a slow way to launch.
    CompileAndLaunch,
    /// Any other call into the device runtime.
    Runtime,
}

impl HostCall {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }
}

impl HostCalls {
    /// Gives each call that has no parent the innermost call that holds its start on the same thread.
    pub fn nest(&mut self) {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.sort_by_key(|&index| {
            let index = index as usize;
            let in_runtime = self.kind[index] >= CallKind::Launch;
            (self.thread[index], self.start[index], std::cmp::Reverse(self.end[index]), in_runtime)
        });
        let mut open: Vec<usize> = Vec::new();
        for index in order.into_iter().map(|index| index as usize) {
            let (thread, start) = (self.thread[index], self.start[index]);
            while open.pop_if(|top| self.thread[*top] != thread || self.end[*top] <= start).is_some() {}
            self.parent[index] = self.parent[index].or(open.last().map(|&top| CallId::from_index(top)));
            open.push(index);
        }
    }

    /// `call` and its parents, innermost first.
    pub fn ancestry(&self, call: CallId) -> impl Iterator<Item = (CallId, HostCall)> + '_ {
        // Links between threads come from the input, so they could form a loop.
        const DEEPEST: usize = 1024;
        let chain = std::iter::successors(Some(call), |call| self.parent[call.index()]);
        chain.take(DEEPEST).map(|call| (call, self.get(call)))
    }
}

/// A host call's time from an input that has totals and no events.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HostTotal {
    pub name: StrId,
    pub kind: CallKind,
    pub count: u64,
    pub total: Nanos,
}
