//! Leads from a host call to the operator and the code that made it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::intervals::Intervals;
use crate::analysis::loops::outermost_operator;
use crate::analysis::operators::LaunchSite;
use crate::model::{CallId, CallKind, Nanos, Rank, RankId, Span, StrId};
use crate::text::{Table, Text, Value, text};

pub(super) const MOST_ROWS: usize = 6;
const LISTED_GAPS: usize = 3;
const MOST_EVENTS: usize = 10;

pub(super) fn operator_of(rank: &Rank, call: CallId) -> Option<StrId> {
    outermost_operator(rank, call).map(|operator| rank.host.get(operator).name)
}

/// A frame's name holds a path, which redaction removes.
pub(in crate::rules) fn call_name(rank: &Rank, call: CallId) -> Value {
    let call = rank.host.get(call);
    let name = rank.strings[call.name].to_owned();
    if call.kind == CallKind::PythonFrame { Value::Stack(name) } else { Value::Name(name) }
}

pub(super) fn frame_of(rank: &Rank, call: CallId) -> Option<&str> {
    LaunchSite::of_call(rank, call).user_frame()
}

pub(super) fn stack_of(rank: &Rank, call: CallId) -> Value {
    LaunchSite::of_call(rank, call).user_stack().map(Value::Stack).into()
}

#[derive(Default)]
struct Cost {
    count: usize,
    idle: Nanos,
    worst: Nanos,
    worst_call: Option<CallId>,
}

/// Sums idle time by name, costliest first, each with the stack of its costliest call.
pub(super) fn idle_by_name(
    rank: &Rank,
    title: Text,
    costs: impl Iterator<Item = (StrId, Option<CallId>, Nanos)>,
) -> Option<Table> {
    let mut groups: FxHashMap<StrId, Cost> = FxHashMap::default();
    for (name, call, idle) in costs.filter(|cost| cost.2 > 0) {
        let cost = groups.entry(name).or_default();
        (cost.count, cost.idle) = (cost.count + 1, cost.idle.saturating_add(idle));
        if idle > cost.worst {
            (cost.worst, cost.worst_call) = (idle, call);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(name, cost)| (Reverse(cost.idle), &rank.strings[*name]));
    let row = |(name, cost): &(StrId, Cost)| {
        let stack = cost.worst_call.map_or(Value::Unknown, |call| stack_of(rank, call));
        vec![Value::name(&rank.strings[*name]), cost.count.into(), Value::nanos(cost.idle), stack]
    };
    let mut rows: Vec<Vec<Value>> = groups.iter().take(MOST_ROWS).map(row).collect();
    let columns = ["name", "count", "device-idle", "stack"];
    let shown = columns.len() - usize::from(rows.iter().all(|row| row[3] == Value::Unknown));
    rows.iter_mut().for_each(|row| row.truncate(shown));
    (!rows.is_empty()).then(|| Table::new(title, &columns[..shown]).with_rows(rows))
}

/// Longest first.
pub(in crate::rules) fn longest(rank: RankId, idle: &Intervals) -> Vec<(RankId, Span)> {
    let mut spans: Vec<Span> = idle.iter().collect();
    spans.sort_by_key(|span| Reverse(span.duration()));
    spans.into_iter().take(MOST_EVENTS).map(|span| (rank, span)).collect()
}

/// For each of the longest gaps, the shortest call that spans half of it.
pub(in crate::rules) fn longest_gaps(rank: &Rank, gaps: &[(RankId, Span)]) -> Option<Table> {
    let row = |&(_, gap): &(RankId, Span)| {
        let calls =
            rank.host.during(gap).filter(|(_, call)| call.span().clip(gap).duration() > gap.duration() / 2);
        let calls = calls.filter(|(_, call)| call.kind != CallKind::Step);
        let (id, _) = calls.min_by_key(|(_, call)| (call.span().duration(), &rank.strings[call.name]))?;
        Some(vec![Value::nanos(gap.duration()), call_name(rank, id), stack_of(rank, id)])
    };
    let rows: Vec<Vec<Value>> = gaps.iter().take(LISTED_GAPS).filter_map(row).collect();
    let table = Table::new(text!("host-bound.longest-gaps"), &["device-idle", "host-was-in", "stack"]);
    (!rows.is_empty()).then(|| table.with_rows(rows))
}
