//! Kernel time for which no operator was found.

use crate::analysis::rank_window::RankWindow;
use crate::analysis::statistics::fraction;
use crate::finding::Unattributed;
use crate::model::{Capability, Nanos, micros, total};
use crate::text::{Value, text};

/// `None` without any, and where each kernel is its own operator.
pub(crate) fn unattributed(facts: &RankWindow) -> Option<Unattributed> {
    let [mut graph, mut unlaunched, mut bare]: [Nanos; 3] = [0; 3];
    let kernels = facts.kernels_of(|_| facts.has(Capability::FrameworkOperators));
    for (_, kernel) in kernels.filter(|(_, kernel)| kernel.operator_call.is_none()) {
        let cause = match kernel.launch {
            _ if facts.rank.specs[kernel.spec].from_graph => &mut graph,
            None => &mut unlaunched,
            Some(_) => &mut bare,
        };
        *cause = cause.saturating_add(kernel.duration);
    }
    let (time, whole) = (total([graph, unlaunched, bare]), facts.kernel_time());
    let causes = [("graph", graph), ("unlaunched", unlaunched), ("bare", bare)];
    let note = |(cause, time)| text!(format!("category.by-name.{cause}"), share = Value::share(time, whole));
    (time > 0).then(|| Unattributed {
        graph_us: micros(graph),
        unlaunched_us: micros(unlaunched),
        bare_us: micros(bare),
        share: fraction(time, whole),
        notes: causes.into_iter().filter(|(_, time)| *time > 0).map(note).collect(),
    })
}
