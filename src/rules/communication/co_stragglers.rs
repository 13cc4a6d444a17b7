//! Who else may be as late as a straggler: ranks in the input, or ranks that it lacks.

use std::collections::BTreeMap;

use crate::analysis::communication::{RankView, Record};
use crate::analysis::statistics::upper_median;
use crate::rules::job::lateness::Straggler;
use crate::rules::job::thresholds::MOST;
use crate::rules::job::waits::Basis;
use crate::rules::prelude::*;

/// A rank is as late as a straggler from this share of the straggler's lateness.
pub(crate) const AS_LATE: f64 = 0.75;
/// A straggler may be waiting too when its own communication is this many times what it costs.
const MUCH_LONGER: f64 = 2.0;

impl Job<'_> {
    /// Only the very last rank is waited for, but fixing it gains little while these are nearly as late.
    pub fn as_late_as(&self, straggler: &Straggler) -> Vec<RankId> {
        let Some(late) = straggler.who.rank() else { return Vec::new() };
        let mut ranks = match (straggler.basis, self.cluster.rank(late)) {
            (Basis::Arrivals | Basis::Totals, Some(view)) => {
                self.waiting_as_little_as(view, straggler.loss.cost)
            }
            (Basis::AbsentStage, _) => self.awaited_on_stage_of(late, straggler.loss.cost),
            _ => Vec::new(),
        };
        ranks.retain(|&rank| rank != late);
        ranks
    }

    /// The ranks of `late`'s stage whose communication falls about as far below the typical rank's.
    fn waiting_as_little_as(&self, late: &RankView, cost: f64) -> Vec<RankId> {
        let likeness = |view: &RankView| {
            let steps = &view.digest.steps;
            let marks_steps = steps.iter().any(|step| step.id.is_some());
            (self.cluster.layout.stage(view.digest.id), view.records.len(), steps.len(), marks_steps)
        };
        let wanted = likeness(late);
        let peers =
            || self.cluster.ranks.iter().filter(|view| view.exposed > 0.0 && likeness(view) == wanted);
        let usual = upper_median(peers().map(|view| view.exposed)).unwrap_or(0.0);
        let lead = usual - late.exposed;
        let quiet = peers().filter(|view| lead >= MOST * cost && usual - view.exposed >= AS_LATE * lead);
        quiet.map(|view| view.digest.id).collect()
    }

    fn awaited_on_stage_of(&self, late: RankId, cost: f64) -> Vec<RankId> {
        let mut waits: BTreeMap<RankId, f64> = BTreeMap::new();
        for record in &self.cluster.records {
            let on_stage =
                |rank: &RankId| self.cluster.layout.stage(*rank) == self.cluster.layout.stage(late);
            if let Some(rank) = record.awaited.rank().filter(on_stage) {
                *waits.entry(rank).or_default() += record.exposed_wait;
            }
        }
        waits.into_iter().filter(|(_, wait)| *wait >= AS_LATE * cost).map(|(rank, _)| rank).collect()
    }

    /// Whether the straggler is merely the last of a few recorded ranks that may all wait for an absent one.
    pub fn may_wait_too(&self, straggler: &Straggler) -> bool {
        let Some(late) = straggler.who.rank().and_then(|rank| self.cluster.rank(rank)) else { return false };
        let are_few = self.cluster.ranks.len() <= self.cluster.missing.len().max(2);
        let is_opaque = |record: &&Record| {
            !self.cluster.instances[record.instance].complete
                && record.op.tasks.is_none()
                && self.cluster.traffic(record).is_empty()
        };
        let unexplained = match straggler.basis {
            Basis::Arrivals => {
                self.cluster.records_on(late).iter().filter(is_opaque).map(Record::exposed_transfer).sum()
            }
            Basis::Totals if self.cluster.world_size().is_none() || !self.cluster.missing.is_empty() => {
                late.exposed
            }
            _ => 0.0,
        };
        are_few && unexplained > MUCH_LONGER * straggler.loss.cost
    }
}
