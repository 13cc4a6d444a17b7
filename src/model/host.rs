//! What the host did: calls, nested by thread.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Distinct, Nanos, RowId, Span, StrId, row_id};

row_id!(CallId);
row_id!(SiteId);

/// One call, frame or annotated range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HostCall {
    pub start: Nanos,
    pub end: Nanos,
    /// Tells this rank's threads apart; the number means nothing else.
    pub thread: u32,
    pub name: StrId,
    pub kind: CallKind,
    /// The enclosing call on its thread, or the call on another thread that queued it.
    pub parent: Option<CallId>,
    /// A recorded call stack, innermost frame first, one frame a line.
    pub stack: Option<StrId>,
}

/// A rank's host calls, in the order read. There are several for each kernel, so what they share is stored once.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostCalls {
    pub kind: Vec<CallKind>,
    pub parent: Vec<Option<CallId>>,
    spans: Vec<Span>,
    site: Vec<SiteId>,
    /// A thread, a name and a stack.
    sites: Distinct<SiteId, (u32, StrId, Option<StrId>)>,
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
    /// The driver loads a kernel on its first use.
    ModuleLoad,
    /// The profiler gets or flushes a buffer, and launches wait for it.
    ProfilerStall,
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
    pub fn len(&self) -> usize {
        self.kind.len()
    }

    pub fn is_empty(&self) -> bool {
        self.kind.is_empty()
    }

    /// Growing by steps would leave holes in a browser's memory, which is never given back.
    pub fn reserve(&mut self, count: usize) {
        let _ = self.spans.try_reserve(count);
        let _ = (self.kind.try_reserve(count), self.parent.try_reserve(count), self.site.try_reserve(count));
    }

    pub fn push(&mut self, call: HostCall) -> CallId {
        self.kind.push(call.kind);
        self.parent.push(call.parent);
        self.spans.push(Span { start: call.start, end: call.end });
        self.site.push(self.sites.intern((call.thread, call.name, call.stack)));
        CallId::from_index(self.len() - 1)
    }

    pub fn set_stack(&mut self, call: CallId, stack: StrId) {
        let (thread, name, _) = self.sites[self.site[call.index()]];
        self.site[call.index()] = self.sites.intern((thread, name, Some(stack)));
    }

    pub fn delay(&mut self, by: Nanos) {
        let later = |span: Span| Span::new(span.start.saturating_add(by), span.end.saturating_add(by));
        self.spans.iter_mut().for_each(|span| *span = later(*span));
    }

    pub fn get(&self, call: CallId) -> HostCall {
        let (index, Span { start, end }) = (call.index(), self.span(call));
        let (thread, name, stack) = self.sites[self.site[index]];
        HostCall { start, end, thread, name, kind: self.kind[index], parent: self.parent[index], stack }
    }

    pub fn span(&self, call: CallId) -> Span {
        self.spans[call.index()]
    }

    pub fn thread(&self, call: CallId) -> u32 {
        self.sites[self.site[call.index()]].0
    }

    /// Every name that some call has, in no order and some more than once.
    pub fn names(&self) -> impl Iterator<Item = StrId> + '_ {
        self.sites.iter().map(|(_, site)| site.1)
    }

    /// When the first call began.
    pub fn earliest(&self) -> Option<Nanos> {
        self.spans.iter().map(|span| span.start).min()
    }

    fn ids(&self) -> impl Iterator<Item = CallId> + Clone + use<> {
        (0..self.len()).map(CallId::from_index)
    }

    pub fn iter(&self) -> impl Iterator<Item = (CallId, HostCall)> + Clone + '_ {
        self.ids().map(|call| (call, self.get(call)))
    }

    /// Passes over other kinds far sooner than a filter on [`Self::iter`] does.
    pub fn of_kinds(
        &self,
        is_wanted: impl Fn(CallKind) -> bool + Clone,
    ) -> impl Iterator<Item = (CallId, HostCall)> + Clone {
        self.ids().filter(move |call| is_wanted(self.kind[call.index()])).map(|call| (call, self.get(call)))
    }

    pub fn of_kind(&self, wanted: CallKind) -> impl Iterator<Item = (CallId, HostCall)> + Clone {
        self.of_kinds(move |kind| kind == wanted)
    }

    /// The calls that overlap `window`.
    pub fn during(&self, window: Span) -> impl Iterator<Item = (CallId, HostCall)> + '_ {
        let overlaps = move |call: &CallId| self.span(*call).clip(window).duration() > 0;
        self.ids().filter(overlaps).map(|call| (call, self.get(call)))
    }

    /// Gives each call that has no parent the innermost call that holds its start on the same thread.
    pub fn nest(&mut self) {
        let mut threads: BTreeMap<u32, Vec<CallId>> = BTreeMap::new();
        self.ids().for_each(|call| threads.entry(self.thread(call)).or_default().push(call));
        for mut calls in threads.into_values() {
            // Of two calls with the same span, the runtime's is the inner one.
            calls.sort_by_key(|&call| {
                let span = self.span(call);
                (span.start, Reverse(span.end), self.kind[call.index()] >= CallKind::Launch)
            });
            let mut open: Vec<(CallId, Nanos)> = Vec::new();
            for call in calls {
                let span = self.span(call);
                while open.pop_if(|(_, end)| *end <= span.start).is_some() {}
                let parent = &mut self.parent[call.index()];
                *parent = parent.or(open.last().map(|&(outer, _)| outer));
                open.push((call, span.end));
            }
        }
    }

    /// `call` and its parents, innermost first.
    pub fn ancestry(&self, call: CallId) -> impl Iterator<Item = (CallId, HostCall)> + '_ {
        self.lineage(call).map(|call| (call, self.get(call)))
    }

    /// The same without the parents that had returned by then. A named range is nested in the Python call that
    /// opens it, and outlasts that.
    pub fn callers(&self, call: CallId) -> impl Iterator<Item = (CallId, HostCall)> + '_ {
        let mut innermost = self.get(call);
        self.ancestry(call).filter(move |(_, outer)| {
            if outer.thread != innermost.thread {
                innermost = *outer;
            }
            outer.end >= innermost.start
        })
    }

    /// [`Self::ancestry`] without the calls' details, which is far quicker.
    pub fn lineage(&self, call: CallId) -> impl Iterator<Item = CallId> + '_ {
        // Links between threads come from the input, so they could form a loop.
        const DEEPEST: usize = 1024;
        std::iter::successors(Some(call), |call| self.parent[call.index()]).take(DEEPEST)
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
