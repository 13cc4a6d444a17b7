//! Answers the timeline's questions: what is visible, what one event is, where a search leads and what a stretch holds.

mod bars;
mod chrome;
mod detail;
mod facts;
mod focus;
mod gap;
mod meanwhile;
mod measure;
mod names;
mod path;
mod ranks;
mod short_names;
mod shown;
mod stack;

use std::collections::BTreeMap;

use focus::Focus;
use path::Paths;
use shown::ShownRank;

use super::Analysis;
use crate::api::{
    Artifact, Error, EventDetail, EventKey, EventPlace, Measurement, SearchResult, Timeline, TimelineQuery,
};
use crate::model::RankId;
use crate::report::rewrite::translated;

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
        let ids = self.show(query)?;
        let shown = self.shown(&ids);
        let range_us = self.range(&shown, query.range_us);
        let draw = |rank: &&ShownRank| bars::draw(rank, range_us, query, self.options.language);
        Ok(Timeline {
            range_us,
            extent_us: extent(&shown),
            ranks: shown.iter().map(draw).collect(),
            available_ranks: self.ranks_with_events()?,
        })
    }

    /// All about an event of the last timeline; `None` if it has no such event.
    pub fn timeline_event(&self, key: EventKey) -> Option<EventDetail> {
        detail::detail(self.timelines.ranks.get(&key.rank)?, key, self.options.language)
    }

    /// Match number `nth` of `query`'s search, counted by start and wrapping around. Where the options select a
    /// part of the capture, the count begins there.
    pub fn timeline_search(&mut self, query: &TimelineQuery, nth: usize) -> Result<SearchResult, Error> {
        let ids = self.show(query)?;
        let (shown, mut places) = (self.shown(&ids), Vec::new());
        for rank in &shown {
            for (lane, indices) in rank.matches.iter().enumerate() {
                places.extend(indices.iter().filter_map(|&index| rank.place(lane, index as usize)));
            }
        }
        let total = places.len();
        let is_whole = matches!(Focus::of(&self.options, &self.report), Focus::AllSteps);
        let begin = if is_whole { f64::MIN } else { self.range(&shown, None).0 };
        let key = |place: &EventPlace| (place.key.rank, place.key.lane, place.key.index);
        let order = |a: &EventPlace, b: &EventPlace| {
            let by_side = (a.start_us < begin).cmp(&(b.start_us < begin));
            by_side.then(a.start_us.total_cmp(&b.start_us)).then(key(a).cmp(&key(b)))
        };
        let found = nth.checked_rem(total).map(|nth| *places.select_nth_unstable_by(nth, order).1);
        Ok(SearchResult { total, found })
    }

    /// What `query`'s range holds on each of its ranks.
    pub fn timeline_measure(&mut self, query: &TimelineQuery) -> Result<Measurement, Error> {
        let ids = self.show(query)?;
        let shown = self.shown(&ids);
        let range_us = self.range(&shown, query.range_us);
        let measure = |rank: &&ShownRank| measure::measure(rank, range_us, self.options.language);
        Ok(Measurement { range_us, ranks: shown.iter().map(measure).collect() })
    }

    /// `query`'s range and ranks as a Chrome trace, redacted if the options say so. It is refused past 200 MB.
    pub fn chrome_trace(&mut self, query: &TimelineQuery) -> Result<Artifact, Error> {
        let ids = self.show(query)?;
        let shown = self.shown(&ids);
        chrome::write(self, &shown, self.range(&shown, query.range_us))
            .map_err(|error| translated(error, self.options.language))
    }

    /// `wanted`, or else what the options select.
    fn range(&self, shown: &[&ShownRank], wanted: Option<(f64, f64)>) -> (f64, f64) {
        wanted.filter(|(start, end)| start < end && (end - start).is_finite()).unwrap_or_else(|| {
            let focus = Focus::of(&self.options, &self.report);
            shown.iter().filter_map(|rank| focus.extent(rank)).reduce(hull).unwrap_or_else(|| extent(shown))
        })
    }
}

fn extent(shown: &[&ShownRank]) -> (f64, f64) {
    shown.iter().filter_map(|rank| rank.extent()).reduce(hull).unwrap_or((0.0, 1.0))
}

fn hull(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0.min(b.0), a.1.max(b.1))
}
