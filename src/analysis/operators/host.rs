//! The host's time by framework operator, which is all that a profile without device activity can show.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::finding::HostOperator;
use crate::model::{CallKind, Nanos, Rank, StrId, micros};

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    count: u64,
    total: Nanos,
    /// Without the operators inside it.
    own: Nanos,
}

/// By own time, longest first.
pub(crate) fn host_operators(rank: &Rank) -> Vec<HostOperator> {
    let mut by_name: FxHashMap<StrId, Sum> = FxHashMap::default();
    for (id, call) in rank.host.of_kind(CallKind::Operator) {
        let (sum, duration) = (by_name.entry(call.name).or_default(), call.span().duration());
        sum.count += 1;
        (sum.total, sum.own) = (sum.total.saturating_add(duration), sum.own.saturating_add(duration));
        let mut around = rank.host.ancestry(id).skip(1);
        if let Some((_, outer)) = around.find(|(_, outer)| outer.kind == CallKind::Operator) {
            let own = &mut by_name.entry(outer.name).or_default().own;
            *own = own.saturating_sub(call.span().clip(outer.span()).duration());
        }
    }
    let mut operators: Vec<_> = by_name.into_iter().map(|(name, sum)| (&rank.strings[name], sum)).collect();
    operators.sort_by_key(|&(name, sum)| (Reverse(sum.own), name));
    let operator = |(name, sum): (&str, Sum)| HostOperator {
        name: name.to_owned(),
        count: sum.count,
        total_us: micros(sum.total),
        self_us: micros(sum.own.max(0)),
    };
    operators.into_iter().map(operator).collect()
}
