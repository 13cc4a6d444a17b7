//! The time that findings have explained so far, so that a symptom keeps only what its causes leave.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Family;
use crate::analysis::intervals::Intervals;
use crate::finding::Finding;
use crate::model::{KernelId, Nanos, OperatorId, RankId};
use crate::text::Text;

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
    pub findings: Vec<Finding>,
}

impl Claims {
    pub fn on(&self, rank: RankId) -> &RankClaims {
        self.ranks.get(&rank).unwrap_or(&self.nothing)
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
