//! A pattern that some operators show, and how much they matter.

use crate::analysis::operators::OperatorFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::statistics::{fraction, ratio};
use crate::finding::Priority;
use crate::model::{Nanos, total};
use crate::rules::baselines::{FAR_BELOW_PEAK, LOW_EFFICIENCY};
use crate::rules::priority::priority;

/// A row of the rank's operator statistics, and its place among them.
pub(super) type Member<'a> = (usize, &'a OperatorFacts);
/// The name of its advice in the catalog, and what it means for the operator.
pub(super) type Pattern = (&'static str, Concern);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concern {
    /// It runs as well as its kind does.
    Expected,
    Unexplained,
    Known,
}

#[derive(Debug)]
pub(super) struct Match {
    pub pattern: Pattern,
    /// Places in the operator statistics, ascending.
    pub rows: Vec<usize>,
    pub calls: u64,
    pub time: Nanos,
    pub efficiency: Option<f64>,
    pub priority: Priority,
}

/// One rank's operators, and their summed time.
#[derive(Clone, Copy)]
pub(super) struct Operators<'a> {
    pub facts: &'a RankFacts,
    pub time: Nanos,
}

pub(super) fn time_of(members: &[Member]) -> Nanos {
    total(members.iter().map(|(_, row)| row.times.total))
}

/// Adds up counts and times.
pub(super) fn summed(calls: impl Iterator<Item = (u64, Nanos)>) -> (u64, Nanos) {
    calls.fold((0, 0), |sum, (count, time)| (sum.0.saturating_add(count), sum.1.saturating_add(time)))
}

impl Match {
    pub fn of(all: Operators, pattern: Pattern, members: &[Member]) -> Self {
        let time = time_of(members);
        let modelled =
            members.iter().filter_map(|(_, row)| Some((row.efficiency()?, row.times.total as f64)));
        let (at_peak, weight) =
            modelled.fold((0.0, 0.0), |(sum, all), (share, time)| (sum + share * time, all + time));
        let efficiency = ratio(at_peak, weight);
        Self {
            pattern,
            rows: members.iter().map(|(place, _)| *place).collect(),
            calls: members.iter().map(|(_, row)| row.times.count).fold(0, u64::saturating_add),
            time,
            efficiency,
            priority: all.priority(time, efficiency, pattern.1),
        }
    }

    pub fn concerns(&self, row: usize) -> bool {
        self.rows.binary_search(&row).is_ok()
    }
}

impl Operators<'_> {
    /// An operator's time is not all gain, so its share of the computation and its efficiency cap its priority.
    pub fn priority(self, time: Nanos, efficiency: Option<f64>, concern: Concern) -> Priority {
        let under = |limit: f64| efficiency.is_some_and(|efficiency| efficiency < limit);
        // The share of the computation that each level takes, where its condition holds.
        let levels = [
            (Priority::Critical, 0.15, under(FAR_BELOW_PEAK)),
            (Priority::High, 0.10, true),
            (Priority::High, 0.03, under(LOW_EFFICIENCY)),
            (Priority::Medium, 0.05, true),
            (Priority::Medium, 0.02, concern == Concern::Known),
        ];
        let own = if concern == Concern::Expected { 0.0 } else { fraction(time, self.time) };
        let is_reached = |&(_, share, holds): &_| holds && own > share;
        let most = levels.into_iter().find(is_reached).map_or(Priority::Low, |level| level.0);
        priority(ratio(time as f64, self.facts.wall as f64).unwrap_or(1.0), false).min(most)
    }
}
