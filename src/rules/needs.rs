//! The inputs that rules declare, and what to tell a user whose profile lacks one.

use super::NoFinding;
use crate::analysis::categories::Unattributed;
use crate::analysis::rank_facts::RankFacts;
use crate::text::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// The rule makes no sense on a GPU.
    Ascend,
    /// Kernels, or at least totals per operator.
    Operators,
    /// Kernels with usable start times.
    Timeline,
    Shapes,
    Counters,
    HostCalls,
}

impl Need {
    pub(super) fn check(self, facts: &RankFacts) -> Result<(), NoFinding> {
        let rank = &facts.rank;
        let (met, name) = match self {
            Self::Ascend if facts.on_gpu() => return Err(NoFinding::NotApplicable(text!("need.ascend"))),
            Self::Ascend => return Ok(()),
            Self::Operators => (!rank.kernels.is_empty() || !rank.operator_totals.is_empty(), "operators"),
            Self::Timeline if rank.starts_lost => return Err(NoFinding::MissingData(text!("need.starts"))),
            Self::Timeline => (!rank.kernels.is_empty(), "timeline"),
            Self::Shapes if is_mostly_replayed(facts) => {
                return Err(NoFinding::MissingData(text!("need.shapes.graphs")));
            }
            Self::Shapes => {
                (rank.operators.iter().any(|(_, operator)| !operator.inputs.is_empty()), "shapes")
            }
            Self::Counters => (rank.counters.recorded().next().is_some(), "counters"),
            Self::HostCalls => (!rank.host.is_empty(), "host-calls"),
        };
        let platform = facts.vendor();
        if met { Ok(()) } else { Err(NoFinding::MissingData(text!(format!("need.{name}.{platform}")))) }
    }
}

/// The few kernels outside the graphs have shapes, but passing them would say nothing about the model.
fn is_mostly_replayed(facts: &RankFacts) -> bool {
    Unattributed::of(facts)
        .is_some_and(|by_name| by_name.graph as f64 > 0.9 * facts.operators().kernel_time as f64)
}
