//! How much a loss matters: the floors under which it is not reported, and its priority.

use crate::finding::Priority;

/// A kernel's fault is reported from this share of the computation, and any other from this share of the step.
pub(super) const COMPUTATION_FLOOR: f64 = 0.05;
pub(super) const STEP_FLOOR: f64 = 0.03;
const HIGH: f64 = 0.10;
const CRITICAL: f64 = 0.25;

/// What a loss of this share of the step is worth. Weak evidence or a risky change costs one level.
pub(super) fn priority(step_share: f64, is_weak: bool) -> Priority {
    let (full, lowered) = match step_share {
        CRITICAL.. => (Priority::Critical, Priority::High),
        HIGH.. => (Priority::High, Priority::Medium),
        STEP_FLOOR.. => (Priority::Medium, Priority::Low),
        _ => (Priority::Low, Priority::Low),
    };
    if is_weak { lowered } else { full }
}
