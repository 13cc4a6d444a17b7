//! The memory copies that operators launch on a GPU, as `aten::copy_` does. They are no kernel time.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::calls::CallTimes;
use crate::analysis::rank_window::RankWindow;
use crate::model::{CallId, CallKind, Capability, Nanos, StrId};

/// The copies' time by the operator that launched them. A call that also has kernels is counted with those.
pub(super) fn launched_copies(facts: &RankWindow) -> BTreeMap<StrId, CallTimes> {
    let rank = &facts.rank;
    let launcher = |launch: Option<CallId>| {
        let mut outwards =
            rank.host.ancestry(launch?).take_while(|(_, call)| call.kind != CallKind::GraphLaunch);
        outwards.find(|(_, call)| call.kind == CallKind::Operator)
    };
    let mut by_call: BTreeMap<CallId, (StrId, Nanos)> = BTreeMap::new();
    let are_work = facts.has(Capability::CopiesAreWork);
    for copy in rank.copies.iter().filter(|copy| are_work && facts.selects(copy.span.start)) {
        if let Some((id, call)) = launcher(copy.launch) {
            let (_, time) = by_call.entry(id).or_insert((call.name, 0));
            *time = time.saturating_add(copy.span.duration());
        }
    }
    let calls = rank.kernels.operator_call.iter().flatten();
    let with_kernels: FxHashSet<&CallId> = calls.filter(|call| by_call.contains_key(call)).collect();
    let mut by_name: BTreeMap<StrId, CallTimes> = BTreeMap::new();
    for (call, &(name, total)) in &by_call {
        let count = u64::from(!with_kernels.contains(call));
        let times = CallTimes { count, total, longest: Some(total), ..CallTimes::default() };
        by_name.entry(name).or_default().merge(&times);
    }
    by_name
}
