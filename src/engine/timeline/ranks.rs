//! Which ranks the timeline shows, and laying them out on one clock.

use std::sync::Arc;

use super::path;
use super::shown::ShownRank;
use crate::api::{Error, TimelineQuery};
use crate::engine::Analysis;
use crate::engine::store::Detail;
use crate::model::RankId;
use crate::report::Report;

const MOST_RANKS: usize = 8;
const DEFAULT_RANKS: usize = 3;

impl Analysis {
    pub(super) fn ranks_with_events(&self) -> Result<Vec<RankId>, Error> {
        let store = self.store()?;
        let capture = store.capture();
        Ok(capture.rank_ids().into_iter().filter(|&id| capture.has_events(id)).collect())
    }

    /// Makes `query`'s ranks ready for [`Self::shown`], and returns them in order.
    pub(super) fn show(&mut self, query: &TimelineQuery) -> Result<Vec<RankId>, Error> {
        // A finding can point at a rank that has only its collectives, from a summary.
        let store = self.store()?;
        let present = store.capture().rank_ids();
        let asked: Vec<RankId> = query.ranks.iter().copied().filter(|id| present.contains(id)).collect();
        let (wanted, most) = match self.options.rank {
            _ if !asked.is_empty() => (asked, MOST_RANKS),
            Some(rank) if present.contains(&rank) => (vec![rank], 1),
            _ => (default_ranks(&self.report, &self.ranks_with_events()?), DEFAULT_RANKS),
        };
        let mut ids: Vec<RankId> = Vec::new();
        for id in wanted {
            ids.extend((ids.len() < most && !ids.contains(&id)).then_some(id));
        }
        self.timelines.ranks.retain(|id, _| ids.contains(id));
        for &id in &ids {
            let open = store.open(id, Detail::Events);
            // The rank is another once its counters have been read.
            if !self.timelines.ranks.get(&id).is_some_and(|shown| Arc::ptr_eq(&shown.rank, &open.rank)) {
                self.timelines.ranks.insert(id, ShownRank::new(open));
            }
        }
        let planner = self.profile.as_ref().and_then(|profile| profile.planner.as_deref());
        let paths = self.timelines.paths.get_or_insert_with(|| {
            path::by_rank(planner.map(|planner| planner.replay.segments(planner.rank)).unwrap_or_default())
        });
        for (&id, shown) in &mut self.timelines.ranks {
            // An empty lane says that the path passes this rank by.
            let path = (!paths.is_empty()).then(|| &*paths.entry(id).or_default());
            shown.set_path(path);
            shown.shift_us = clock_offset(&self.report, id);
            shown.search(&query.search);
        }
        Ok(ids)
    }

    pub(super) fn shown(&self, ids: &[RankId]) -> Vec<&ShownRank> {
        ids.iter().filter_map(|id| self.timelines.ranks.get(id)).collect()
    }
}

/// The rank at fault beside one that waits for it.
fn default_ranks(report: &Report, available: &[RankId]) -> Vec<RankId> {
    let first = report.findings.first();
    let at_fault = first.and_then(|finding| finding.ranks.first().copied());
    let affected = first.and_then(|finding| finding.events.first()).map(|event| event.rank);
    let target = report.target.as_ref().map(|target| target.rank);
    let mut ranks: Vec<RankId> =
        [at_fault, affected, target].into_iter().flatten().filter(|id| available.contains(id)).collect();
    ranks.sort_unstable();
    ranks.dedup();
    if ranks.len() < 2 {
        ranks.extend(available.iter().take(2));
        ranks.sort_unstable();
    }
    ranks
}

/// Without a shared collective to align on, each rank starts at zero.
pub(super) fn clock_offset(report: &Report, rank: RankId) -> f64 {
    let ranks = report.communication.iter().flat_map(|communication| &communication.ranks);
    ranks.filter(|row| row.rank == rank).find_map(|row| row.clock_offset_us).unwrap_or(0.0)
}
