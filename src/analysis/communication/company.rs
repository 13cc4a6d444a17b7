//! Who else may be as late as a culprit: ranks in the input, or ranks that it lacks.

use std::collections::BTreeMap;

use super::lateness::{Basis, Culprit};
use super::{Cluster, RankView, Share};
use crate::analysis::statistics::median;
use crate::model::RankId;

/// A rank is as late as a culprit from this share of the culprit's lateness.
pub(crate) const AS_LATE: f64 = 0.75;
/// A culprit may be waiting too when its own communication is this many times what it costs.
const MUCH_LONGER: f64 = 2.0;

impl Cluster<'_> {
    /// Only the very last rank is waited for, but mending it wins little while these are just behind.
    pub fn as_late_as(&self, culprit: &Culprit) -> Vec<RankId> {
        let Some(late) = culprit.who.rank() else { return Vec::new() };
        let mut ranks = match (culprit.basis, self.rank(late)) {
            (Basis::Arrivals | Basis::Totals, Some(view)) => self.as_quiet_as(view, culprit.loss.cost),
            (Basis::AbsentStage, _) => self.awaited_on_stage_of(late, culprit.loss.cost),
            _ => Vec::new(),
        };
        ranks.retain(|&rank| rank != late);
        ranks
    }

    /// The ranks of `late`'s stage whose communication falls about as far below the typical rank's.
    fn as_quiet_as(&self, late: &RankView, cost: f64) -> Vec<RankId> {
        let likeness = |view: &RankView| {
            let steps = &view.digest.steps;
            let marks_steps = steps.iter().any(|step| step.id.is_some());
            (self.layout.stage(view.digest.id), view.shares.len(), steps.len(), marks_steps)
        };
        let wanted = likeness(late);
        let peers = || self.ranks.iter().filter(|view| view.exposed > 0.0 && likeness(view) == wanted);
        let usual = -median(peers().map(|view| -view.exposed)).unwrap_or(0.0);
        let lead = usual - late.exposed;
        let quiet = peers().filter(|view| lead >= 0.5 * cost && usual - view.exposed >= AS_LATE * lead);
        quiet.map(|view| view.digest.id).collect()
    }

    fn awaited_on_stage_of(&self, late: RankId, cost: f64) -> Vec<RankId> {
        let mut waits: BTreeMap<RankId, f64> = BTreeMap::new();
        for share in &self.shares {
            let on_stage = |rank: &RankId| self.layout.stage(*rank) == self.layout.stage(late);
            if let Some(rank) = share.awaited.rank().filter(on_stage) {
                *waits.entry(rank).or_default() += share.exposed_wait;
            }
        }
        waits.into_iter().filter(|(_, wait)| *wait >= AS_LATE * cost).map(|(rank, _)| rank).collect()
    }

    /// Whether the culprit is merely the last of a few recorded ranks that may all wait for an absent one.
    pub fn may_wait_too(&self, culprit: &Culprit) -> bool {
        let Some(late) = culprit.who.rank().and_then(|rank| self.rank(rank)) else { return false };
        let are_few = self.ranks.len() <= self.missing.len().max(2);
        let is_opaque = |share: &&Share| {
            !self.instances[share.instance].complete
                && share.op.tasks.is_none()
                && self.traffic(share).is_empty()
        };
        let unexplained = match culprit.basis {
            Basis::Arrivals => {
                self.shares_on(late).iter().filter(is_opaque).map(Share::exposed_transfer).sum()
            }
            Basis::Totals if self.world_size().is_none() || !self.missing.is_empty() => late.exposed,
            _ => 0.0,
        };
        are_few && unexplained > MUCH_LONGER * culprit.loss.cost
    }
}
