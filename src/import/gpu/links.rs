//! Joins a recording's events: device work to launches, launches to operators, backward to forward.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::recording::{DeviceEvent, Recording};
use crate::model::{CallId, CallKind, Dependency, HostCall, HostCalls, RowId, StrId, Strings};

impl Recording {
    /// Nests the host calls, and gives each device event its launch.
    pub fn link(&mut self) {
        self.host.nest();
        let Self { host, correlated, uncorrelated, operators, device, .. } = self;
        for table in [&mut *correlated, &mut *uncorrelated, &mut *operators] {
            table.sort_by_key(|&(id, call)| (id, host.span(call).start));
        }
        for event in device {
            // Some releases repeat the correlation as the external id, where it names no operator.
            let names_operator =
                |&id: &i64| id > 0 && (Some(id) != event.correlation || correlated.is_empty());
            let operator = || first(operators, event.external_id.filter(names_operator)?);
            let launch = match event.correlation.and_then(|id| first(correlated, id)) {
                None => event.external_id.and_then(|id| first(uncorrelated, id)),
                found => found,
            };
            event.launch = launch.or_else(operator);
            let Some(launch) = launch else { continue };
            let call = host.get(launch);
            if call.kind == CallKind::Runtime {
                host.kind[launch.index()] = CallKind::Launch;
            }
            // ROCm can number a thread differently in its runtime calls and in its operators.
            if call.parent.is_none() {
                host.parent[launch.index()] =
                    operator().filter(|&op| host.get(op).span().contains(call.start));
            }
        }
    }

    /// The launch of the graph that replayed `event`, if one did.
    pub fn replay_of(&self, event: &DeviceEvent) -> Option<CallId> {
        event.launch.filter(|call| self.host.kind[call.index()] == CallKind::GraphLaunch)
    }

    /// The calls that order streams, with what the profile says of them and of the host's own waits.
    pub fn dependencies(&self, strings: &Strings) -> Vec<Dependency> {
        let orders: FxHashSet<StrId> =
            self.host.names().filter(|&name| strings[name].contains("StreamWaitEvent")).collect();
        let calls = self.host.of_kind(CallKind::Runtime).filter(|(_, call)| orders.contains(&call.name));
        let bare = |call| (call, Dependency { call, waiter: None, awaited: None, recorded: None });
        let mut found: BTreeMap<CallId, Dependency> = calls.map(|(call, _)| bare(call)).collect();
        for sync in &self.syncs {
            let Some(call) = first(&self.correlated, sync.call) else { continue };
            let (awaited, record) = sync.event.unzip();
            let recorded = record.and_then(|id| first(&self.correlated, id));
            // A query of an event has a record too, and waits for nothing.
            if self.host.kind[call.index()] == CallKind::Synchronize {
                found.insert(
                    call,
                    Dependency { call, waiter: None, awaited: awaited.or(sync.stream), recorded },
                );
            } else if let Some(known) = found.get_mut(&call) {
                *known = Dependency { call, waiter: sync.stream, awaited, recorded };
            }
        }
        found.into_values().collect()
    }

    /// Each backward node's forward operator: the last one before it with its sequence number.
    pub fn forward_calls(&mut self) -> BTreeMap<CallId, CallId> {
        let start = |call: CallId| self.host.span(call).start;
        self.forward.sort_by_key(|&(number, call)| (number, start(call)));
        let pair = |&(number, backward): &(i64, CallId)| {
            let before =
                self.forward.partition_point(|&(own, call)| (own, start(call)) < (number, start(backward)));
            let &(own, forward) = self.forward[..before].last()?;
            (own == number).then_some((backward, forward))
        };
        self.backward.iter().filter_map(pair).collect()
    }
}

fn first(table: &[(i64, CallId)], id: i64) -> Option<CallId> {
    table
        .get(table.partition_point(|&(own, _)| own < id))
        .filter(|(own, _)| *own == id)
        .map(|&(_, call)| call)
}

/// `call` and the calls around it, innermost first. A parent that ended before `call` began is passed over.
pub(in crate::import) fn enclosing(
    host: &HostCalls,
    call: CallId,
) -> impl Iterator<Item = (CallId, HostCall)> + '_ {
    let start = host.span(call).start;
    host.ancestry(call).filter(move |(_, outer)| outer.end >= start)
}
