//! Points and stretches of time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Nanoseconds: a duration, or a point on a rank's clock. Epoch values exceed what `f64` holds exactly.
pub(crate) type Nanos = i64;

/// From `start` up to, not including, `end`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub(crate) struct Span {
    pub start: Nanos,
    pub end: Nanos,
}

impl Span {
    pub fn new(start: Nanos, end: Nanos) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn lasting(start: Nanos, duration: Nanos) -> Self {
        Self::new(start, start.saturating_add(duration))
    }

    pub fn duration(self) -> Nanos {
        self.end.saturating_sub(self.start)
    }

    pub fn contains(self, time: Nanos) -> bool {
        self.start <= time && time < self.end
    }

    /// The shared stretch; empty where there is none.
    pub fn clip(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }

    /// The smallest span that covers both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}

/// Microseconds, the unit of every report.
pub(crate) fn micros(nanos: Nanos) -> f64 {
    nanos as f64 / 1000.0
}

/// Adds durations without overflowing on absurd input.
pub(crate) fn total(durations: impl IntoIterator<Item = Nanos>) -> Nanos {
    durations.into_iter().fold(0, Nanos::saturating_add)
}
