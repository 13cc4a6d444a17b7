//! What the host was in at each moment of a gap.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{CallId, CallKind, Nanos, Rank, Span};

pub(super) struct Whereabouts<'a> {
    rank: &'a Rank,
    /// Each thread's frames, ranges and operators, by start.
    threads: BTreeMap<u32, Vec<CallId>>,
    /// The thread that runs the loop of steps.
    main: Option<u32>,
}

impl<'a> Whereabouts<'a> {
    pub fn of(rank: &'a Rank) -> Self {
        let (host, mut threads) = (&rank.host, BTreeMap::<u32, Vec<CallId>>::new());
        for (id, call) in host.of_kinds(|kind| kind < CallKind::Queue) {
            threads.entry(call.thread).or_default().push(id);
        }
        let order = |&call: &CallId| (host.span(call).start, Reverse(host.span(call).end));
        threads.values_mut().for_each(|calls| calls.sort_by_key(order));
        let marking = host.of_kind(CallKind::Step).next().map(|(id, _)| id);
        let main = marking.or_else(|| rank.kernels.launch.iter().find_map(|launch| *launch));
        Self { rank, threads, main: main.map(|call| feeding_thread(rank, call)) }
    }

    /// Cuts `gap` by the innermost call of the thread that made `launch`, or else of the main thread.
    pub fn during(
        &self,
        gap: Span,
        launch: Option<CallId>,
    ) -> impl Iterator<Item = (Span, Option<CallId>)> + '_ {
        let (feeding, mut now) = (launch.map(|call| feeding_thread(self.rank, call)), gap.start);
        std::iter::from_fn(move || {
            let (mut call, mut until) = (None, gap.end);
            for thread in [feeding, self.main].into_iter().flatten() {
                if call.is_none() {
                    (call, until) = self.innermost(thread, Span::new(now, until));
                }
            }
            (now < gap.end).then(|| (Span::new(std::mem::replace(&mut now, until), until), call))
        })
    }

    /// The call at the start of `span`, and when in `span` another takes over.
    fn innermost(&self, thread: u32, span: Span) -> (Option<CallId>, Nanos) {
        let (host, calls) = (&self.rank.host, self.threads.get(&thread).map_or(&[][..], Vec::as_slice));
        let (begun, coming) =
            calls.split_at(calls.partition_point(|&call| host.span(call).start <= span.start));
        let mut around = begun.last().into_iter().flat_map(|&last| host.lineage(last));
        let call = around.find(|&call| host.span(call).end > span.start);
        let changes =
            [call.map(|call| host.span(call).end), coming.first().map(|&next| host.span(next).start)];
        (call, changes.into_iter().flatten().fold(span.end, Nanos::min))
    }
}

/// Ascend launches from a thread of its own, whose calls have the framework's as their parents.
fn feeding_thread(rank: &Rank, launch: CallId) -> u32 {
    rank.host.thread(rank.host.lineage(launch).last().unwrap_or(launch))
}
