//! Chooses the events to export, and puts them on threads where they nest, as the format demands.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::analysis::lanes::{Event, Track};
use crate::engine::timeline::shown::ShownRank;
use crate::model::{CallId, CallKind, Nanos, RowId, Span};

/// The last of a track's threads takes whatever fits on none.
const MOST_THREADS: usize = 256;

pub(super) struct Slice {
    pub event: Event,
    /// On the rank's own clock.
    pub span: Span,
    pub description: usize,
}

pub(super) struct Thread<'a> {
    pub shown: &'a ShownRank,
    pub track: Track,
    /// Counts a track's threads from 0. Events that overlap without nesting need more than one.
    pub row: usize,
    /// By start, outer before inner.
    pub slices: Vec<Slice>,
}

/// Every event that reaches into the stretch, and the launches and operators of its device work, however early.
pub(super) fn threads(shown: &ShownRank, range_us: (f64, f64), with_frames: bool) -> Vec<Thread<'_>> {
    let (events, window) = (&shown.lanes.events, shown.window(range_us));
    let launches = launches(shown, window);
    let is_wanted = |&event: &Event| {
        events.is_in(event, window) || matches!(event, Event::Call(call) if launches.contains(&call))
    };
    let mut tracks: BTreeMap<Track, Vec<Slice>> = BTreeMap::new();
    for event in events.all().filter(is_wanted) {
        let track = events.track(event);
        if with_frames || !matches!(track, Track::Python(_)) {
            tracks.entry(track).or_default().push(Slice { event, span: events.span(event), description: 0 });
        }
    }
    cut_surroundings(&mut tracks, window);
    let rows = |(track, slices): (Track, Vec<Slice>)| {
        let rows = rows(slices, track.thread().is_some()).into_iter().enumerate();
        rows.map(move |(row, slices)| Thread { shown, track, row, slices })
    };
    tracks.into_iter().flat_map(rows).collect()
}

fn launches(shown: &ShownRank, window: Span) -> FxHashSet<CallId> {
    let (rank, host) = (&shown.rank, &shown.rank.host);
    let work = Event::device_work(rank).filter(|&work| shown.lanes.events.is_in(work, window));
    let with_operators = |launch: CallId| {
        host.lineage(launch)
            .filter(move |&call| call == launch || host.kind[call.index()] == CallKind::Operator)
    };
    work.filter_map(|work| work.launch(rank)).flat_map(with_operators).collect()
}

/// A frame that lasts for the whole capture would leave the stretch a speck in the viewer. So a host call around
/// all of the stretch is cut to the other events.
fn cut_surroundings(tracks: &mut BTreeMap<Track, Vec<Slice>>, window: Span) {
    let surrounds =
        |slice: &Slice| matches!(slice.event, Event::Call(_)) && slice.span.clip(window) == window;
    let others = tracks.values().flatten().filter(|slice| !surrounds(slice));
    let extent = others.fold(window, |extent, slice| extent.hull(slice.span));
    tracks.values_mut().flatten().for_each(|slice| slice.span = slice.span.clip(extent));
}

fn rows(mut slices: Vec<Slice>, may_nest: bool) -> Vec<Vec<Slice>> {
    slices.sort_by_key(|slice| (slice.span.start, Reverse(slice.span.end)));
    // Each row's slices, and the ends of those that are open.
    let mut rows: Vec<(Vec<Slice>, Vec<Nanos>)> = Vec::new();
    for slice in slices {
        let Span { start, end } = slice.span;
        let fitting = rows.iter_mut().position(|(_, open)| {
            while open.pop_if(|ended| *ended <= start).is_some() {}
            open.last().is_none_or(|&outer| may_nest && end <= outer)
        });
        if fitting.is_none() && rows.len() < MOST_THREADS {
            rows.push(Default::default());
        }
        let place = fitting.unwrap_or(rows.len() - 1);
        rows[place].0.push(slice);
        rows[place].1.push(end);
    }
    rows.into_iter().map(|(slices, _)| slices).collect()
}
