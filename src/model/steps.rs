//! Steps, and where their time went.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Nanos, Span, total};

/// The profiler's step number.
pub(crate) type StepId = u32;

/// Where a step lies in time, as far as the input says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct StepMark {
    pub host: Option<Span>,
    /// From the first start to the last end of the device work that the input assigns to this step.
    pub device: Option<Span>,
}

/// A stretch of device time in four parts that do not overlap, and the time before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Breakdown {
    pub computing: Nanos,
    pub exposed_communication: Nanos,
    pub exposed_copy: Nanos,
    pub free: Nanos,
    /// All communication, hidden or exposed.
    pub communication: Nanos,
    /// All copies, hidden or exposed.
    pub copy: Nanos,
    /// From the host's start of the step to its first device work. Outside the span.
    pub preparing: Nanos,
}

impl Breakdown {
    pub fn span(&self) -> Nanos {
        total([self.computing, self.exposed_communication, self.exposed_copy, self.free])
    }

    /// The time in kernels and collectives.
    pub fn working(&self) -> Nanos {
        self.computing.saturating_add(self.exposed_communication)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            computing: self.computing.saturating_add(other.computing),
            exposed_communication: self.exposed_communication.saturating_add(other.exposed_communication),
            exposed_copy: self.exposed_copy.saturating_add(other.exposed_copy),
            free: self.free.saturating_add(other.free),
            communication: self.communication.saturating_add(other.communication),
            copy: self.copy.saturating_add(other.copy),
            preparing: self.preparing.saturating_add(other.preparing),
        }
    }
}
