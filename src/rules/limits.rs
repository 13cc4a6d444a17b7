//! How much of a rank's time is shown to be at the device's limits, where no rule has a finding.

use super::baselines::{Band, SATURATED, traffic, utilisation};
use crate::analysis::operators::{OperatorFacts, unattributed};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::fraction;
use crate::model::{Counter, Nanos, total};

/// From this share of the step, little is left for anything but less work to win.
const NEAR: f64 = 0.7;

pub(crate) struct Limits {
    /// Of the step, in kernels with a healthy rate or a saturated working pipe.
    pub share: f64,
}

impl Limits {
    pub fn of(facts: &RankFacts) -> Self {
        let rows = facts.operators().rows.iter().filter(|row| is_at_limit(facts, row));
        // Work that was launched before the recording began cannot be rated, and belongs to no step.
        let earlier = unattributed(facts).map_or(0, |time| (time.unlaunched_us * 1e3) as Nanos);
        let whole = facts.wall.max(facts.computing()).saturating_sub(earlier);
        Self { share: fraction(total(rows.map(|row| row.exposed)), whole).min(1.0) }
    }

    /// Whether most kernel time has a rate or counters to judge it by.
    pub fn are_rated(facts: &RankFacts) -> bool {
        let rated = facts
            .operators()
            .rows
            .iter()
            .filter(|row| utilisation(row).is_some() || !row.counters.is_empty());
        total(rated.map(|row| row.times.total)) > facts.operators().kernel_time / 2
    }

    pub fn are_near(&self) -> bool {
        self.share >= NEAR
    }
}

fn is_at_limit(facts: &RankFacts, row: &OperatorFacts) -> bool {
    let mut pipes = traffic(row).into_iter().chain(row.counter(Counter::VectorCompute));
    pipes.any(|ratio| ratio >= SATURATED)
        || utilisation(row).is_some_and(|rate| rate >= Band::of(facts, row).floor)
}
