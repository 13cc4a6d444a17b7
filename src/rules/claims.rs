//! The time that findings have explained so far, so that a symptom keeps only what its causes leave.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::analysis::intervals::Intervals;
use crate::finding::Finding;
use crate::model::{KernelId, Nanos, OperatorId, RankId};
use crate::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Trust,
    Host,
    Computation,
    Waiting,
    Transfer,
}

/// A finding, with what later rules need to know of it.
#[derive(Debug)]
pub(crate) struct Found {
    pub rule: &'static str,
    pub family: Family,
    pub impact: Nanos,
    /// The rank that `impact` is measured on.
    pub worst_hit: RankId,
    pub finding: Finding,
}

/// What one finding explains. It counts only if the finding passes its floor.
#[derive(Debug, Default)]
pub(crate) struct Claim {
    /// Whole operators on the draft's worst-hit rank.
    pub operators: Vec<OperatorId>,
    /// Single kernels on that rank.
    pub kernels: Vec<KernelId>,
    /// Idle device time on that rank.
    pub idle: Intervals,
    /// Work is missing from that rank's timeline, so none of its gaps is known to be idle time.
    pub idle_unreal: bool,
    /// Exposed communication, on any rank.
    pub communication: BTreeMap<RankId, Nanos>,
    /// Families whose findings rest on data that this finding shows to be bad.
    pub doubts: Vec<Family>,
    /// Flaws that may open the verdict, gravest first, each with the families that it casts doubt on.
    pub warnings: Vec<(Text, &'static [Family])>,
}

#[derive(Debug, Default)]
pub(crate) struct RankClaims {
    pub operators: FxHashSet<OperatorId>,
    pub kernels: FxHashSet<KernelId>,
    pub idle: Intervals,
    pub idle_unreal: bool,
    pub communication: Nanos,
}

#[derive(Debug, Default)]
pub(crate) struct Claims {
    ranks: BTreeMap<RankId, RankClaims>,
    nothing: RankClaims,
    pub doubts: BTreeSet<Family>,
    pub warnings: Vec<(Text, &'static [Family])>,
    /// The findings of the rules that ran earlier.
    pub found: Vec<Found>,
}

impl Claims {
    pub fn on(&self, rank: RankId) -> &RankClaims {
        self.ranks.get(&rank).unwrap_or(&self.nothing)
    }

    pub fn finding(&self, rule: &str) -> Option<&Finding> {
        self.found.iter().find(|found| found.rule == rule).map(|found| &found.finding)
    }

    pub(super) fn record(&mut self, rank: RankId, claim: Claim) {
        let own = self.ranks.entry(rank).or_default();
        own.operators.extend(claim.operators);
        own.kernels.extend(claim.kernels);
        own.idle = own.idle.union(&claim.idle);
        own.idle_unreal |= claim.idle_unreal;
        for (rank, time) in claim.communication {
            let claimed = &mut self.ranks.entry(rank).or_default().communication;
            *claimed = claimed.saturating_add(time);
        }
        self.doubts.extend(claim.doubts);
        self.warnings.extend(claim.warnings);
    }
}
