//! What the timeline shows, and what it asks the worker for.

use slowstep::requests::{DescribeEvent, DrawTimeline};
use slowstep::{EventDetail, EventKey, EventPlace, Timeline, TimelineQuery};

use crate::prelude::*;

/// How much is fetched on either side of the visible range, as a share of it. A pan draws from that at once.
const MARGIN: f64 = 0.3;
const SHORTEST_US: f64 = 0.05;

/// Start and end on the axis that all ranks share.
pub(super) type Range = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct State {
    /// Empty until the user or a link chooses, which leaves the choice to the worker.
    pub(super) ranks: Memo<Vec<u32>>,
    /// `None` until the first answer says where the steps are.
    pub(super) range: RwSignal<Option<Range>>,
    /// The stretch that a link points at.
    pub(super) marked: Memo<Option<Range>>,
    /// The width of the lanes.
    pub(super) pixels: RwSignal<f64>,
    pub(super) search: RwSignal<String>,
    /// Every nested row has its full height.
    pub(super) expanded: RwSignal<bool>,
    pub(super) selected: RwSignal<Option<EventKey>>,
    /// Where the pointer last was, as a share of the lanes' width.
    pub(super) pointer: StoredValue<f64>,
    /// The button that is being released moved the view, so it is no click.
    pub(super) dragged: StoredValue<bool>,
    pub(super) drawn: Remote<Timeline>,
    pub(super) detail: Remote<Option<EventDetail>>,
}

fn ranks_in(route: &Route) -> Vec<u32> {
    route.detail::<String>("on").unwrap_or_default().split(',').filter_map(|rank| rank.parse().ok()).collect()
}

impl State {
    pub(super) fn new() -> Self {
        let route = use_shell().route;
        let ranks = memo(move || ranks_in(&route.read()));
        let (range, pixels) = (RwSignal::new(None::<Range>), RwSignal::new(1000.0));
        let (search, expanded, selected) =
            (RwSignal::new(String::new()), RwSignal::new(false), RwSignal::new(None));
        let drawn = remote(move || {
            let mut query = TimelineQuery::default();
            query.range_us = range.get().map(|range| widened(range, MARGIN));
            query.pixels = (pixels.get() * (1.0 + 2.0 * MARGIN)) as u32;
            (query.ranks, query.search) = (ranks.get(), search.get());
            Some(DrawTimeline { query })
        });
        let marked = memo(move || {
            let route = route.read();
            let (from, to): Range = route.detail("from").zip(route.detail("to"))?;
            let (anchor, timeline) = (*ranks.read().first()?, drawn.get()?);
            let shift = timeline.ranks.iter().find(|rank| rank.rank == anchor)?.shift_us;
            (from <= to && (to - from).is_finite()).then_some((from + shift, to + shift))
        });
        let detail = remote(move || selected.get().map(|key| DescribeEvent { key }));
        let (pointer, dragged) = (StoredValue::new(0.5), StoredValue::new(false));
        let state = Self {
            ranks,
            range,
            marked,
            pixels,
            search,
            expanded,
            selected,
            pointer,
            dragged,
            drawn,
            detail,
        };
        effect(move || state.follow_answers());
        effect(move || marked.get().into_iter().for_each(|marked| state.show(widened(marked, 0.25))));
        effect(move || {
            if let Some(Some(event)) = state.detail.get().as_deref() {
                state.reveal(&event.place);
            }
        });
        state
    }

    fn follow_answers(self) {
        let Some(timeline) = self.drawn.get() else { return };
        if self.range.read_untracked().is_none() {
            let marked = self.marked.get_untracked();
            self.show(marked.map_or(widened(timeline.range_us, 0.01), |marked| widened(marked, 0.25)));
        }
        let is_shown = |key: EventKey| timeline.ranks.iter().any(|rank| rank.rank == key.rank);
        if self.selected.get_untracked().is_some_and(|key| !is_shown(key)) {
            self.selected.set(None);
        }
    }

    /// Shows `range`, or the nearest that keeps some events in sight.
    pub(super) fn show(self, (start, end): Range) {
        let Some(timeline) = self.drawn.get_untracked() else { return };
        let (first, last) = widened(timeline.extent_us, 0.05);
        let length = (end - start).min(last - first).max(SHORTEST_US);
        let start = ((start + end - length) / 2.0).min(last - length).max(first);
        self.range.set(Some((start, start + length)));
    }

    /// Keeps the time that is `at` of the way across where it is.
    pub(super) fn zoom(self, factor: f64, at: f64) {
        if let Some((start, end)) = self.range.get_untracked() {
            let (fixed, length) = (start + (end - start) * at, ((end - start) * factor).max(SHORTEST_US));
            self.show((fixed - length * at, fixed + length * (1.0 - at)));
        }
    }

    /// By a share of the visible range.
    pub(super) fn pan(self, share: f64) {
        if let Some((start, end)) = self.range.get_untracked() {
            let by = (end - start) * share;
            self.show((start + by, end + by));
        }
    }

    pub(super) fn fit_all(self) {
        self.drawn.get_untracked().inspect(|timeline| self.show(widened(timeline.extent_us, 0.01)));
    }

    /// The selected event, or else what a link pointed at.
    pub(super) fn fit_selection(self) {
        let selected = self.selected_place().map(|place| (place.start_us, place.end_us));
        selected.or(self.marked.get_untracked()).inspect(|range| self.show(widened(*range, 0.25)));
    }

    pub(super) fn selected_place(self) -> Option<EventPlace> {
        Option::as_ref(&*self.detail.get_untracked()?).map(|detail| detail.place)
    }

    /// Pans to an event that the keyboard or a search selected out of sight.
    fn reveal(self, place: &EventPlace) {
        if let Some((start, end)) =
            self.range.get_untracked().filter(|range| place.end_us < range.0 || place.start_us > range.1)
        {
            self.pan((place.start_us - (start + end) / 2.0) / (end - start));
        }
    }
}

/// By `share` of its length on either side.
pub(super) fn widened((start, end): Range, share: f64) -> Range {
    let margin = (end - start) * share;
    (start - margin, end + margin)
}
