//! What a rule is.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::claims::{Claims, Family};
use super::draft::RuleResult;
use super::job::Job;
use super::needs::Need;
use crate::analysis::rank_facts::RankFacts;

pub(crate) struct Rule {
    pub name: &'static str,
    pub family: Family,
    /// Checked before the rule runs: on each examined rank, or for a job rule on the target.
    pub needs: &'static [Need],
    pub check: Scope,
    /// It rests on one rank's events, so a digest carries what it found on the rank's node.
    pub is_local: bool,
}

pub(crate) enum Scope {
    /// Runs on the target and on each suspect; the worst-hit one is reported.
    Rank(fn(&RankFacts, &Claims) -> RuleResult),
    Job(fn(&Job, &Claims) -> RuleResult),
}

impl Rule {
    pub const fn per_rank(
        name: &'static str,
        family: Family,
        check: fn(&RankFacts, &Claims) -> RuleResult,
    ) -> Self {
        Self { name, family, needs: &[], check: Scope::Rank(check), is_local: true }
    }

    pub const fn per_job(name: &'static str, family: Family, check: fn(&Job, &Claims) -> RuleResult) -> Self {
        Self { name, family, needs: &[], check: Scope::Job(check), is_local: false }
    }

    pub const fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    pub const fn needing(self, needs: &'static [Need]) -> Self {
        Self { needs, ..self }
    }
}

/// `None` if `check` panics, so that where panics unwind a faulty check leaves the others standing.
pub(super) fn guarded<T>(check: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(check)).ok()
}
