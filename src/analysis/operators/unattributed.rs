//! Kernel time for which no operator was found.

use crate::analysis::rank_window::RankWindow;
use crate::model::{Capability, Nanos};

/// By cause.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Unattributed {
    pub graph: Nanos,
    pub unlaunched: Nanos,
    pub bare: Nanos,
}

impl Unattributed {
    /// `None` too where each kernel is its own operator.
    pub fn of(facts: &RankWindow) -> Option<Self> {
        if !facts.has(Capability::FrameworkOperators) {
            return None;
        }
        let mut found = Self::default();
        for (_, kernel) in facts.kernels_of(|_| true).filter(|(_, kernel)| kernel.operator_call.is_none()) {
            let cause = match kernel.launch {
                _ if facts.rank.specs[kernel.spec].from_graph => &mut found.graph,
                None => &mut found.unlaunched,
                Some(_) => &mut found.bare,
            };
            *cause = cause.saturating_add(kernel.duration);
        }
        (found != Self::default()).then_some(found)
    }
}
