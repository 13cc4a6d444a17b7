//! Leads from a request for memory to the host calls around it.

use std::cmp::Reverse;
use std::mem::take;

use crate::model::{CallId, CallKind, HostCall, HostCalls, Idiom, Nanos, Pass, Rank, Site};

/// The framework's calls, by some key and then by start.
pub(in crate::import) struct Callers<'a, K> {
    host: &'a HostCalls,
    calls: Vec<(K, Nanos, Reverse<Nanos>, CallId)>,
}

impl<'a, K: Copy + Ord> Callers<'a, K> {
    pub fn by(host: &'a HostCalls, key: fn(&HostCall) -> K) -> Self {
        let calls = host.of_kinds(|kind| kind < CallKind::Queue);
        let mut calls: Vec<_> =
            calls.map(|(id, call)| (key(&call), call.start, Reverse(call.end), id)).collect();
        calls.sort_unstable();
        Self { host, calls }
    }

    /// The innermost call that holds `time`, from the last one with this key that began by then.
    pub fn around(&self, key: K, time: Nanos) -> Option<CallId> {
        let begun = self.calls.partition_point(|&(own, start, ..)| (own, start) <= (key, time));
        let &(.., last) = self.calls[..begun].last().filter(|call| call.0 == key)?;
        self.host.lineage(last).find(|&call| self.host.span(call).end >= time)
    }
}

pub(super) fn describe_sites(rank: &mut Rank) {
    let (mut allocations, mut failures) = (take(&mut rank.memory.allocations), rank.memory.failures.take());
    // Ascend's table has an operator's name and no thread.
    if allocations.iter().any(|allocation| allocation.site.operator.is_some()) {
        let callers = Callers::by(&rank.host, |call| call.name);
        for allocation in allocations.iter_mut().filter(|allocation| allocation.site.call.is_none()) {
            allocation.site.call =
                allocation.site.operator.and_then(|name| callers.around(name, allocation.start));
        }
    }
    let failed = failures.iter_mut().flatten().map(|failure| &mut failure.site);
    allocations
        .iter_mut()
        .map(|allocation| &mut allocation.site)
        .chain(failed)
        .for_each(|site| describe(rank, site));
    (rank.memory.allocations, rank.memory.failures) = (allocations, failures);
}

/// The operator is the outermost of the framework's own, since the innermost is only ever an `empty`.
fn describe(rank: &Rank, site: &mut Site) {
    let Some(innermost) = site.call else { return };
    let (mut pass, mut is_backward) = (None, false);
    for (id, call) in rank.host.ancestry(innermost) {
        match call.kind {
            CallKind::Operator => {
                let is_node = rank.is_backward(id);
                is_backward |= is_node;
                if site.operator.is_none() || !is_node && rank.strings[call.name].contains("::") {
                    site.operator = Some(call.name);
                }
            }
            CallKind::Module => pass = pass.or(Some(Pass::Forward)),
            CallKind::Optimizer => pass = pass.or(Some(Pass::Optimizer)),
            _ => {}
        }
    }
    site.pass =
        if is_backward { Some(Pass::Backward) } else { pass.or(site.operator.map(|_| Pass::Forward)) };
}

/// The allocator gives memory back inside an operator only when it has run out. cuDNN's search is the exception.
pub(super) fn find_forced_releases(rank: &mut Rank) {
    let samples = &rank.memory.samples;
    let is_forced = |free: CallId| {
        let outer = || rank.host.ancestry(free).map(|(_, call)| call);
        let is_told = |call: HostCall| {
            rank.is(call.name, Idiom::EmptyingCache) || rank.strings[call.name].contains("convolution")
        };
        outer().any(|call| call.kind == CallKind::Operator) && !outer().any(is_told)
    };
    let release = |(free, call): (CallId, HostCall)| {
        let next = samples.partition_point(|sample| sample.time < call.start);
        let (before, after) = (samples.get(next.checked_sub(1)?)?, samples.get(next)?);
        (after.reserved < before.reserved && is_forced(free)).then_some(after.time)
    };
    let mut releases: Vec<Nanos> = rank.host.of_kind(CallKind::Free).filter_map(release).collect();
    releases.sort_unstable();
    releases.dedup();
    rank.memory.forced_releases = releases;
}
