//! How much a loss matters: the floors under which it is not reported, and its priority.

use crate::finding::Priority;

/// A kernel's fault is reported from this share of the computation, and any other from this share of the step.
pub(super) const COMPUTATION_FLOOR: f64 = 0.05;
pub(super) const STEP_FLOOR: f64 = 0.03;
const HIGH: f64 = 0.10;
const CRITICAL: f64 = 0.25;

/// What keeps a priority below what its time is worth.
#[derive(Clone, Copy)]
pub(super) enum Caveat {
    None,
    /// Weak evidence or a risky change, which costs one level.
    Weak,
    /// Only part of the time can be saved.
    AtMost(Priority),
}

pub(super) fn priority(step_share: f64, caveat: Caveat) -> Priority {
    let by_time = match step_share {
        CRITICAL.. => Priority::Critical,
        HIGH.. => Priority::High,
        STEP_FLOOR.. => Priority::Medium,
        _ => Priority::Low,
    };
    match (caveat, by_time) {
        (Caveat::None, _) => by_time,
        (Caveat::AtMost(most), _) => by_time.min(most),
        (Caveat::Weak, Priority::Critical) => Priority::High,
        (Caveat::Weak, Priority::High) => Priority::Medium,
        (Caveat::Weak, _) => Priority::Low,
    }
}
