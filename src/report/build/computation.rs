//! Builds the report's computation section.

use crate::analysis::rank_facts::RankFacts;
use crate::report::Computation;

pub(super) fn computation(facts: &RankFacts) -> Option<Computation> {
    (facts.computing() > 0).then_some(Computation { rank: facts.rank.id, ..Computation::default() })
}
