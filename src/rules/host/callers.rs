//! Leads from a host call to the operator and the code that made it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::intervals::Intervals;
use crate::model::{CallId, CallKind, Nanos, Rank, RankId, Span, StrId};
use crate::text::{Table, Text, Value};

const MOST_ROWS: usize = 6;
const MOST_FRAMES: usize = 12;
const FRAMEWORKS: [&str; 3] = ["torch", "torch_npu", "mindspore"];
const MOST_EVENTS: usize = 10;

/// The framework operator that the user called: the outermost of those around `call`.
pub(super) fn operator_of(rank: &Rank, call: CallId) -> Option<StrId> {
    let operators = rank.host.ancestry(call).filter(|(_, call)| call.kind == CallKind::Operator);
    operators.last().map(|(_, call)| call.name)
}

/// The nearest recorded stack or Python frames around `call`, without the framework's own frames.
pub(super) fn stack_of(rank: &Rank, call: CallId) -> Value {
    let around = || rank.host.ancestry(call).map(|(_, call)| call).filter(|call| call.kind != CallKind::Step);
    let nearest = around().find(|call| call.stack.is_some() || call.kind == CallKind::PythonFrame);
    let mut frames: Vec<&str> = match nearest.and_then(|call| call.stack) {
        Some(stack) => rank.strings[stack].lines().collect(),
        None => around()
            .filter(|call| call.kind == CallKind::PythonFrame)
            .map(|call| &rank.strings[call.name])
            .collect(),
    };
    let is_own =
        |frame: &&str| !frame.starts_with('<') && !frame.split('/').any(|part| FRAMEWORKS.contains(&part));
    if frames.iter().any(is_own) {
        frames.retain(is_own);
    }
    frames.truncate(MOST_FRAMES);
    if frames.is_empty() { Value::Unknown } else { Value::Stack(frames.join("\n")) }
}

/// Sums idle time by name, costliest first, each with the stack of its costliest call.
pub(super) fn idle_by_name(
    rank: &Rank,
    title: Text,
    costs: impl Iterator<Item = (StrId, Option<CallId>, Nanos)>,
) -> Option<Table> {
    let mut groups: FxHashMap<StrId, (usize, Nanos, (Nanos, Option<CallId>))> = FxHashMap::default();
    for (name, call, idle) in costs.filter(|cost| cost.2 > 0) {
        let (count, sum, worst) = groups.entry(name).or_default();
        (*count, *sum) = (*count + 1, sum.saturating_add(idle));
        if idle > worst.0 {
            *worst = (idle, call);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|&(name, (_, sum, _))| (Reverse(sum), &rank.strings[name]));
    let row = |&(name, (count, sum, (_, call))): &(StrId, (usize, Nanos, (Nanos, Option<CallId>)))| {
        let stack = call.map_or(Value::Unknown, |call| stack_of(rank, call));
        vec![Value::name(&rank.strings[name]), count.into(), Value::nanos(sum), stack]
    };
    let mut rows: Vec<Vec<Value>> = groups.iter().take(MOST_ROWS).map(row).collect();
    let columns = ["name", "count", "device-idle", "stack"];
    let shown = columns.len() - usize::from(rows.iter().all(|row| row[3] == Value::Unknown));
    rows.iter_mut().for_each(|row| row.truncate(shown));
    (!rows.is_empty()).then(|| Table::new(title, &columns[..shown]).with_rows(rows))
}

/// Longest first.
pub(super) fn longest(rank: RankId, idle: &Intervals) -> Vec<(RankId, Span)> {
    let mut spans: Vec<Span> = idle.iter().collect();
    spans.sort_by_key(|span| Reverse(span.duration()));
    spans.into_iter().take(MOST_EVENTS).map(|span| (rank, span)).collect()
}
