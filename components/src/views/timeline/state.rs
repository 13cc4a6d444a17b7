//! What the timeline shows, and what it asks the worker for.

use leptos::html::Div;
use slowstep::requests::{DescribeEvent, DrawTimeline, MeasureStretch};
use slowstep::{EventDetail, EventKey, EventPlace, Measurement, Timeline, TimelineQuery};

use crate::prelude::*;

/// How much is fetched on either side of the visible range, as a share of it. A pan draws from that at once.
const MARGIN: f64 = 0.3;

/// Start and end on the axis that all ranks share.
pub(super) type Range = (f64, f64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Panel {
    Event,
    Stretch,
}

#[derive(Clone, Copy)]
pub(super) struct State {
    /// Empty until the user or a link chooses, which leaves the choice to the worker.
    pub(super) ranks: Memo<Vec<u32>>,
    /// `None` until the first answer says where the steps are.
    pub(super) range: RwSignal<Option<Range>>,
    /// The stretch that a link points at.
    pub(super) marked: Memo<Option<Range>>,
    pub(super) measured: RwSignal<Option<Range>>,
    /// What a drag has covered so far. It is summed once the button is released.
    pub(super) measuring: RwSignal<Option<Range>>,
    /// The width of the labels, and of the lanes beside them.
    pub(super) gutter: StoredValue<f64>,
    pub(super) pixels: RwSignal<f64>,
    pub(super) search: RwSignal<String>,
    /// Every nested row has its full height.
    pub(super) expanded: RwSignal<bool>,
    pub(super) python: RwSignal<bool>,
    pub(super) selected: RwSignal<Option<EventKey>>,
    /// An arrow key has selected an event whose place is not known yet.
    pub(super) stepped: StoredValue<bool>,
    pub(super) panel: RwSignal<Panel>,
    /// Where the pointer last was, as a share of the lanes' width.
    pub(super) pointer: StoredValue<f64>,
    /// The button that is being released was dragged, so it is no click.
    pub(super) dragged: StoredValue<bool>,
    /// What scrolls and takes the focus.
    pub(super) surface: NodeRef<Div>,
    /// How far it has scrolled.
    pub(super) scrolled: RwSignal<f64>,
    pub(super) drawn: Remote<Timeline>,
    pub(super) detail: Remote<Option<EventDetail>>,
    pub(super) measurement: Remote<Measurement>,
}

impl State {
    pub(super) fn new() -> Self {
        let shell = use_shell();
        let ranks = shown_ranks();
        let (range, pixels) = (remembered("timeline.range", Lasts::Selection, None), RwSignal::new(1000.0));
        let measured = remembered("timeline.measured", Lasts::Selection, None);
        let selected = remembered("timeline.selected", Lasts::Selection, None);
        let search = remembered("timeline.search", Lasts::Files, String::new());
        // Dozens of rows would push a second rank out of sight.
        let is_alone = shell.report.get_untracked().is_some_and(|report| report.coverage.ranks.len() == 1);
        let python = remembered("timeline.python", Lasts::Files, is_alone);
        let drawn = remote(move || {
            let mut query = query(ranks.get(), range.get().map(|range| widened(range, MARGIN)));
            query.pixels = (pixels.get() * (1.0 + 2.0 * MARGIN)) as u32;
            (query.search, query.python_frames) = (search.get(), python.get());
            Some(DrawTimeline { query })
        });
        let marked = memo(move || {
            let route = shell.route.read();
            let (from, to): Range = route.detail("from").zip(route.detail("to"))?;
            let (anchor, timeline) = (*ranks.read().first()?, drawn.get()?);
            let shift = timeline.ranks.iter().find(|rank| rank.rank == anchor)?.shift_us;
            (from <= to && (to - from).is_finite()).then_some((from + shift, to + shift))
        });
        let state = Self {
            ranks,
            range,
            marked,
            measured,
            measuring: RwSignal::new(None),
            gutter: StoredValue::new(0.0),
            pixels,
            search,
            expanded: remembered("timeline.expanded", Lasts::Files, false),
            python,
            selected,
            stepped: StoredValue::new(false),
            panel: remembered("timeline.panel", Lasts::Selection, Panel::Event),
            pointer: StoredValue::new(0.5),
            dragged: StoredValue::new(false),
            surface: NodeRef::new(),
            scrolled: RwSignal::new(0.0),
            drawn,
            detail: remote(move || selected.get().map(|key| DescribeEvent { key })),
            measurement: remote(move || {
                Some(MeasureStretch { query: query(ranks.get(), Some(measured.get()?)) })
            }),
        };
        effect(move || state.follow_answers());
        effect(move || marked.get().into_iter().for_each(|marked| state.show(widened(marked, 0.25))));
        effect(move || state.follow_selection());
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

    pub(super) fn select(self, key: EventKey) {
        self.selected.set(Some(key));
        self.panel.set(Panel::Event);
    }

    pub(super) fn measure(self, range: Range) {
        self.measured.set(Some(range).filter(|range| range.0 < range.1));
        self.panel.set(Panel::Stretch);
    }

    pub(super) fn selected_place(self) -> Option<EventPlace> {
        Option::as_ref(&*self.detail.get_untracked()?).map(|detail| detail.place)
    }
}

/// The address names them. A tab's link does not, and then they are as the view was left.
fn shown_ranks() -> Memo<Vec<u32>> {
    let shell = use_shell();
    let left = remembered("timeline.ranks", Lasts::Selection, None::<String>);
    // Leaving the view clears the address before the view goes.
    let named = memo(move || {
        let route = shell.route.read();
        if route.tab == Tab::Timeline { route.detail("on") } else { left.get_untracked() }
    });
    let restored = StoredValue::new(left.get_untracked().filter(|_| shell.route_now().details.is_empty()));
    effect(move || {
        if let Some(ranks) = restored.try_update_value(Option::take).flatten() {
            shell.navigate(shell.route_now().with("on", ranks));
        }
        left.set(named.get());
    });
    memo(move || named.get().unwrap_or_default().split(',').filter_map(|rank| rank.parse().ok()).collect())
}

pub(super) fn query(ranks: Vec<u32>, range: Option<Range>) -> TimelineQuery {
    let mut query = TimelineQuery::default();
    (query.ranks, query.range_us) = (ranks, range);
    query
}

pub(super) fn range_of(place: &EventPlace) -> Range {
    (place.start_us, place.end_us)
}

/// By `share` of its length on either side.
pub(super) fn widened((start, end): Range, share: f64) -> Range {
    let margin = (end - start) * share;
    (start - margin, end + margin)
}
