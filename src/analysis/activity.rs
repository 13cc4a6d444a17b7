//! When a device was computing, communicating or copying.

use super::intervals::Intervals;
use crate::model::{Breakdown, Capability, Collective, Rank, Span};

/// Unions over all streams. Empty when the input has no usable start times.
#[derive(Clone, Debug, Default)]
pub(crate) struct Activity {
    pub computing: Intervals,
    pub communication: Intervals,
    /// Empty where the profiler's step accounting counts copies as idle time.
    pub copies: Intervals,
    pub exposed_communication: Intervals,
    pub busy: Intervals,
}

impl Activity {
    pub fn of(rank: &Rank) -> Self {
        // Collectives alone would make all computation look like idle time.
        let copies_count = rank.setup.has(Capability::CopiesAreWork);
        if rank.starts_lost || (rank.kernels.is_empty() && !copies_count) {
            return Self::default();
        }
        let computing: Intervals = rank.kernels.spans_of(0..rank.kernels.len()).collect();
        let communication: Intervals =
            rank.communication.collectives.iter().filter_map(Collective::span).collect();
        let copies: Intervals = rank.copies.iter().filter(|_| copies_count).map(|copy| copy.span).collect();
        Self {
            exposed_communication: communication.subtract(&computing),
            busy: computing.union(&communication).union(&copies),
            computing,
            communication,
            copies,
        }
    }

    pub fn breakdown(&self, span: Span) -> Breakdown {
        let computing = self.computing.total_within(span);
        let exposed_communication = self.exposed_communication.total_within(span);
        let busy = self.busy.total_within(span);
        Breakdown {
            computing,
            exposed_communication,
            exposed_copy: busy.saturating_sub(computing).saturating_sub(exposed_communication).max(0),
            free: span.duration() - busy,
            communication: self.communication.total_within(span),
            copy: self.copies.total_within(span),
            preparing: 0,
        }
    }
}
