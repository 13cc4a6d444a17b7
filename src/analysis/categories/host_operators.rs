//! The host's time by framework operator, which is all that a profile without device activity can show.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{CallKind, Nanos, Rank, StrId};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HostOperator {
    pub count: u64,
    pub total: Nanos,
    /// Without the operators inside it.
    pub own: Nanos,
}

/// By own time, longest first.
pub(crate) fn host_operators(rank: &Rank) -> Vec<(&str, HostOperator)> {
    let mut by_name: FxHashMap<StrId, HostOperator> = FxHashMap::default();
    for (id, call) in rank.host.of_kind(CallKind::Operator) {
        let (sum, duration) = (by_name.entry(call.name).or_default(), call.span().duration());
        *sum = HostOperator {
            count: sum.count + 1,
            total: sum.total.saturating_add(duration),
            own: sum.own.saturating_add(duration),
        };
        if let Some((_, outer)) =
            rank.host.ancestry(id).skip(1).find(|(_, outer)| outer.kind == CallKind::Operator)
        {
            let own = &mut by_name.entry(outer.name).or_default().own;
            *own = own.saturating_sub(call.span().clip(outer.span()).duration());
        }
    }
    let mut operators: Vec<_> = by_name.into_iter().map(|(name, sum)| (&rank.strings[name], sum)).collect();
    operators.sort_by_key(|&(name, sum)| (Reverse(sum.own), name));
    operators
}
