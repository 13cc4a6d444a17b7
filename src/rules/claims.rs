//! The time that findings have explained so far, so that a symptom keeps only what its causes leave.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gravity::Warning;
use super::memory::headroom::Headroom;
use crate::analysis::intervals::Intervals;
use crate::analysis::modules::Explained;
use crate::analysis::replay::{Fix, Unprofiled};
use crate::finding::Finding;
use crate::model::{KernelId, Nanos, OperatorId, RankId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Family {
    Trust,
    Host,
    /// A few calls or steps that are unlike the rest.
    Outliers,
    Computation,
    Waiting,
    Transfer,
}

impl Family {
    /// The family whose data it shares, so that a flaw in that data casts doubt on both.
    pub(super) fn rests_on(self) -> Self {
        if self == Self::Outliers { Self::Computation } else { self }
    }
}

/// A finding, with what later rules need to know of it.
#[derive(Debug)]
pub(crate) struct Found {
    pub rule: &'static str,
    pub family: Family,
    /// The recorded time that it names, whatever a fix gains.
    pub impact: Nanos,
    /// The rank that `impact` is measured on.
    pub worst_hit: RankId,
    pub finding: Finding,
    /// `None` where the gain is a bound.
    pub fix: Option<Fix>,
    /// On the rank that `impact` is measured on.
    pub explained: Explained,
}

/// What one finding explains on its worst-hit rank, or all findings so far on one rank.
#[derive(Debug, Default)]
pub(crate) struct Claim {
    pub operators: FxHashSet<OperatorId>,
    pub kernels: FxHashSet<KernelId>,
    pub idle: Intervals,
    /// The host's time, whether or not the device was idle in it.
    pub host: Intervals,
    /// Work is missing from the rank's timeline, so none of its gaps is known to be idle time.
    pub idle_unreal: bool,
}

/// What one finding explains or puts in doubt for the whole job, or all findings so far.
#[derive(Debug, Default)]
pub(crate) struct JobClaim {
    /// Exposed communication. Ranks that meet in collectives all lose the same time.
    pub communication: Nanos,
    /// Families whose findings rest on data that is shown to be bad.
    pub doubts: Vec<Family>,
    pub warnings: Vec<Warning>,
    /// The gaps of the ranks whose timelines lack work.
    pub unreal_idle: Vec<(RankId, Intervals)>,
}

#[derive(Debug, Default)]
pub(crate) struct Claims {
    ranks: BTreeMap<RankId, Claim>,
    nothing: Claim,
    pub job: JobClaim,
    /// The findings of the rules that ran earlier.
    pub found: Vec<Found>,
    /// The target's steady steps without the profiler.
    pub unprofiled: Option<Unprofiled>,
    /// The room on the fullest device, where memory was recorded.
    pub headroom: Option<Headroom>,
}

impl Claims {
    pub fn on(&self, rank: RankId) -> &Claim {
        self.ranks.get(&rank).unwrap_or(&self.nothing)
    }

    pub fn finding(&self, rule: &str) -> Option<&Finding> {
        self.found.iter().find(|found| found.rule == rule).map(|found| &found.finding)
    }

    pub(super) fn record(&mut self, rank: RankId, claim: &Claim, job: JobClaim) {
        let own = self.ranks.entry(rank).or_default();
        own.operators.extend(&claim.operators);
        own.kernels.extend(&claim.kernels);
        (own.idle, own.host) = (own.idle.union(&claim.idle), own.host.union(&claim.host));
        for (rank, gaps) in job.unreal_idle {
            let flawed = self.ranks.entry(rank).or_default();
            (flawed.idle, flawed.idle_unreal) = (flawed.idle.union(&gaps), true);
        }
        self.job.communication = self.job.communication.saturating_add(job.communication);
        self.job.doubts.extend(job.doubts);
        self.job.warnings.extend(job.warnings);
    }
}
