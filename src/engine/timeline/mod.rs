//! Answers the timeline's questions: what is visible, what one event is, and where a search leads.

mod bars;
mod detail;
mod focus;
mod path;
mod shown;

use std::collections::BTreeMap;
use std::sync::Arc;

use focus::Focus;
use path::Paths;
use shown::ShownRank;

use super::Analysis;
use super::store::Detail;
use crate::api::{Error, EventDetail, EventKey, EventPlace, SearchResult, Timeline, TimelineQuery};
use crate::model::RankId;
use crate::report::Report;

const MOST_RANKS: usize = 8;
const DEFAULT_RANKS: usize = 3;

/// The ranks on show, kept while the user pans and dropped when others replace them.
#[derive(Default)]
pub(super) struct Timelines {
    ranks: BTreeMap<RankId, ShownRank>,
    /// Of the present selection, once a timeline has been asked for.
    paths: Option<Paths>,
}

impl Timelines {
    pub fn forget_path(&mut self) {
        self.paths = None;
        self.ranks.values_mut().for_each(|shown| shown.set_path(None));
    }
}

impl Analysis {
    /// The bars of `query`'s range. Ranks that were not read in full are read now.
    pub fn timeline(&mut self, query: &TimelineQuery) -> Result<Timeline, Error> {
        let (language, focus) = (self.options.language, Focus::of(&self.options, &self.report));
        let available_ranks = self.ranks_with_events()?;
        let shown = self.show(query)?;
        let hull = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        let extent_us = shown.iter().filter_map(|rank| rank.extent()).reduce(hull).unwrap_or((0.0, 1.0));
        let selected =
            || shown.iter().filter_map(|rank| focus.extent(rank)).reduce(hull).unwrap_or(extent_us);
        let range_us = query
            .range_us
            .filter(|(start, end)| start < end && (end - start).is_finite())
            .unwrap_or_else(selected);
        let ranks = shown.into_iter().map(|rank| bars::draw(rank, range_us, query, language)).collect();
        Ok(Timeline { range_us, extent_us, ranks, available_ranks })
    }

    /// All about an event of the last timeline; `None` if it has no such event.
    pub fn timeline_event(&self, key: EventKey) -> Option<EventDetail> {
        detail::detail(self.timelines.ranks.get(&key.rank)?, key, self.options.language)
    }

    /// Match number `nth` of `query`'s search, counted by start and wrapping around.
    pub fn timeline_search(&mut self, query: &TimelineQuery, nth: usize) -> Result<SearchResult, Error> {
        let mut places = Vec::new();
        for rank in self.show(query)? {
            for (lane, indices) in rank.matches.iter().enumerate() {
                places.extend(indices.iter().filter_map(|&index| rank.place(lane, index as usize)));
            }
        }
        let total = places.len();
        let key = |place: &EventPlace| (place.key.rank, place.key.lane, place.key.index);
        let order =
            |a: &EventPlace, b: &EventPlace| a.start_us.total_cmp(&b.start_us).then(key(a).cmp(&key(b)));
        let found = nth.checked_rem(total).map(|nth| *places.select_nth_unstable_by(nth, order).1);
        Ok(SearchResult { total, found })
    }

    fn ranks_with_events(&self) -> Result<Vec<RankId>, Error> {
        let store = self.store()?;
        let capture = store.capture();
        Ok(capture.rank_ids().into_iter().filter(|&id| capture.has_events(id)).collect())
    }

    fn show(&mut self, query: &TimelineQuery) -> Result<Vec<&ShownRank>, Error> {
        let available = self.ranks_with_events()?;
        let (wanted, most) = match query.ranks.as_slice() {
            [] => (default_ranks(&self.report, &available), DEFAULT_RANKS),
            ranks => (ranks.to_vec(), MOST_RANKS),
        };
        // A finding can point at a rank that has only its collectives, from a summary.
        let store = self.store()?;
        let present = store.capture().rank_ids();
        let mut wanted: Vec<RankId> = wanted.into_iter().filter(|id| present.contains(id)).collect();
        if wanted.is_empty() {
            wanted = default_ranks(&self.report, &available);
        }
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
        Ok(ids.iter().filter_map(|id| self.timelines.ranks.get(id)).collect())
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
fn clock_offset(report: &Report, rank: RankId) -> f64 {
    let ranks = report.communication.iter().flat_map(|communication| &communication.ranks);
    ranks.filter(|row| row.rank == rank).find_map(|row| row.clock_offset_us).unwrap_or(0.0)
}
