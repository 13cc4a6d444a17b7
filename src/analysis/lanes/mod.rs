//! Arranges a rank's events in rows without overlap, as a timeline draws them.

mod blocked;
mod events;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::blocked::blocked_calls;
pub(crate) use self::events::{Event, Events, Track};
use crate::model::Span;

const MOST_THREADS: usize = 6;
const MOST_STREAMS: usize = 32;
/// Events that overlap or nest deeper than this are not drawn.
const MOST_ROWS: usize = 8;
const MOST_CALL_ROWS: usize = 32;
const MOST_PYTHON_ROWS: usize = 128;

#[derive(Debug)]
pub(crate) struct Lane {
    pub track: Track,
    /// By start.
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub(crate) struct Lanes {
    pub lanes: Vec<Lane>,
    pub events: Events,
}

impl Lanes {
    pub fn of(events: Events) -> Self {
        let mut lanes = Vec::new();
        for (track, own) in tracks(&events) {
            let rows = match track {
                Track::Tasks => longest_first(&events, own),
                Track::Python(_) => in_order(&events, own, MOST_PYTHON_ROWS),
                Track::Thread(_) | Track::Modules(_) => in_order(&events, own, MOST_CALL_ROWS),
                _ => in_order(&events, own, MOST_ROWS),
            };
            lanes.extend(rows.into_iter().map(|events| Lane { track, events }));
        }
        Self { lanes, events }
    }

    /// Replaces the last lane, which has the rank's stretches of the critical path. `None` leaves it out.
    pub fn set_path(&mut self, path: Option<Arc<[Span]>>) {
        self.lanes.pop_if(|lane| lane.track == Track::Path);
        if let Some(path) = path.filter(|_| !self.lanes.is_empty()) {
            let events = (0..path.len() as u32).map(Event::Path).collect();
            self.lanes.push(Lane { track: Track::Path, events });
            self.events.path = path;
        }
    }

    /// The lane and the place in it where `event` is drawn.
    pub fn locate(&self, event: Event) -> Option<(usize, usize)> {
        let start_of = |event| self.events.span(event).start;
        let start = start_of(event);
        self.lanes.iter().enumerate().find_map(|(place, lane)| {
            let first = lane.events.partition_point(|&other| start_of(other) < start);
            let mut same_start = lane.events[first..].iter().take_while(|&&other| start_of(other) == start);
            Some((place, first + same_start.position(|&other| other == event)?))
        })
    }
}

/// The first threads, and the busiest streams by number; the other streams share one track.
fn tracks(events: &Events) -> BTreeMap<Track, Vec<Event>> {
    let mut tracks: BTreeMap<Track, Vec<Event>> = BTreeMap::new();
    events.all().for_each(|event| tracks.entry(events.track(event)).or_default().push(event));
    tracks.retain(|track, _| track.thread().is_none_or(|number| number <= MOST_THREADS));
    let mut streams: Vec<Track> =
        tracks.keys().copied().filter(|track| matches!(track, Track::Stream(Some(_)))).collect();
    streams.sort_by_key(|stream| Reverse(tracks[stream].len()));
    for stream in streams.into_iter().skip(MOST_STREAMS) {
        let own = tracks.remove(&stream).unwrap_or_default();
        tracks.entry(Track::Stream(None)).or_default().extend(own);
    }
    tracks
}

/// Puts each event in the first row that is free, which for nested calls is their depth.
fn in_order(events: &Events, mut own: Vec<Event>, most_rows: usize) -> Vec<Vec<Event>> {
    own.sort_by_key(|&event| {
        let span = events.span(event);
        (span.start, Reverse(span.end))
    });
    let mut rows: Vec<(i64, Vec<Event>)> = Vec::new();
    for event in own {
        let span = events.span(event);
        if let Some((end, row)) = rows.iter_mut().find(|(end, _)| *end <= span.start) {
            *end = span.end;
            row.push(event);
        } else if rows.len() < most_rows {
            rows.push((span.end, vec![event]));
        }
    }
    rows.into_iter().map(|(_, row)| row).collect()
}

/// For events that overlap without nesting. The wait that matters is the longest, so that takes the top row.
fn longest_first(events: &Events, mut own: Vec<Event>) -> Vec<Vec<Event>> {
    own.sort_by_key(|&event| Reverse(events.span(event).duration()));
    let mut rows: Vec<BTreeMap<(i64, i64), Event>> = Vec::new();
    for event in own {
        let Span { start, end } = events.span(event);
        let is_free = |row: &&mut BTreeMap<(i64, i64), Event>| {
            let before = row.range(..(end, i64::MIN)).next_back();
            before.is_none_or(|(other, _)| other.1 <= start) && !row.contains_key(&(start, end))
        };
        if let Some(row) = rows.iter_mut().find(is_free) {
            row.insert((start, end), event);
        } else if rows.len() < MOST_ROWS {
            rows.push(BTreeMap::from([((start, end), event)]));
        }
    }
    rows.into_iter().map(|row| row.into_values().collect()).collect()
}
