//! Arranges a rank's events in rows without overlap, as a timeline draws them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::activity::Activity;
use super::intervals::Intervals;
use crate::model::{CallKind, Rank, RowId, Span, StreamId, TaskKind};

const MOST_THREADS: usize = 6;
const MOST_STREAMS: usize = 32;
/// Events nested or overlapping deeper than this are left out.
const MOST_ROWS: usize = 8;

/// What a lane shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Track {
    /// Numbered from 1, busiest first.
    Thread(usize),
    Stream(Option<StreamId>),
    Collectives,
    /// The waits and transfers inside collectives.
    Tasks,
    Idle,
    Path,
}

/// A row of one of the rank's tables, of the idle gaps, or of the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Call(u32),
    Kernel(u32),
    Copy(u32),
    Collective(u32),
    Task(u32),
    Gap(u32),
    Path(u32),
}

#[derive(Debug)]
pub(crate) struct Lane {
    pub track: Track,
    /// By start.
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub(crate) struct Lanes {
    pub lanes: Vec<Lane>,
    gaps: Vec<Span>,
    path: Arc<[Span]>,
}

impl Lanes {
    pub fn of(rank: &Rank) -> Self {
        let busy = Activity::of(rank).busy;
        let gaps = Intervals::from_iter(busy.extent()).subtract(&busy).iter().collect();
        let mut arranged = Self { lanes: Vec::new(), gaps, path: Arc::default() };
        if rank.starts_lost {
            return arranged;
        }
        for (number, calls) in threads(rank).into_iter().enumerate() {
            arranged.add(rank, Track::Thread(number + 1), calls);
        }
        for (stream, events) in streams(rank) {
            arranged.add(rank, Track::Stream(stream), events);
        }
        let communication = &rank.communication;
        let timed =
            (0..).zip(&communication.collectives).filter(|(_, collective)| collective.start.is_some());
        arranged.add(rank, Track::Collectives, timed.map(|(index, _)| Event::Collective(index)).collect());
        let lasting = (0..)
            .zip(communication.tasks.iter())
            .filter(|(_, task)| task.kind != TaskKind::Wait || task.span.duration() > 0);
        let tasks = lasting.map(|(index, _)| Event::Task(index)).collect();
        arranged.add_longest_first(rank, Track::Tasks, tasks);
        // Without kernels, a gap between collectives need not be idle.
        if !rank.kernels.start.is_empty() {
            arranged.add(rank, Track::Idle, (0..arranged.gaps.len() as u32).map(Event::Gap).collect());
        }
        arranged
    }

    /// Replaces the last lane, which has the rank's stretches of the critical path. `None` leaves it out.
    pub fn set_path(&mut self, path: Option<Arc<[Span]>>) {
        self.lanes.pop_if(|lane| lane.track == Track::Path);
        if let Some(path) = path.filter(|_| !self.lanes.is_empty()) {
            let events = (0..path.len() as u32).map(Event::Path).collect();
            self.lanes.push(Lane { track: Track::Path, events });
            self.path = path;
        }
    }

    pub fn span(&self, rank: &Rank, event: Event) -> Span {
        match event {
            Event::Call(index) => rank.host.span(RowId::from_index(index as usize)),
            Event::Kernel(index) => rank.kernels.span(index as usize),
            Event::Copy(index) => rank.copies[index as usize].span,
            Event::Collective(index) => {
                rank.communication.collectives[index as usize].span().unwrap_or_default()
            }
            Event::Task(index) => rank.communication.tasks.get(index as usize).span,
            Event::Gap(index) => self.gaps[index as usize],
            Event::Path(index) => self.path[index as usize],
        }
    }

    /// The lane and the place in it where `event` is drawn.
    pub fn locate(&self, rank: &Rank, event: Event) -> Option<(usize, usize)> {
        let start = self.span(rank, event).start;
        self.lanes.iter().enumerate().find_map(|(place, lane)| {
            let first = lane.events.partition_point(|&other| self.span(rank, other).start < start);
            let mut same_start =
                lane.events[first..].iter().take_while(|&&other| self.span(rank, other).start == start);
            Some((place, first + same_start.position(|&other| other == event)?))
        })
    }

    /// Puts each event in the first row that is free, which for nested calls is their depth.
    fn add(&mut self, rank: &Rank, track: Track, mut events: Vec<Event>) {
        events.sort_by_key(|&event| {
            let span = self.span(rank, event);
            (span.start, Reverse(span.end))
        });
        let mut rows: Vec<(i64, Vec<Event>)> = Vec::new();
        for event in events {
            let span = self.span(rank, event);
            if let Some((end, row)) = rows.iter_mut().find(|(end, _)| *end <= span.start) {
                *end = span.end;
                row.push(event);
            } else if rows.len() < MOST_ROWS {
                rows.push((span.end, vec![event]));
            }
        }
        self.lanes.extend(rows.into_iter().map(|(_, events)| Lane { track, events }));
    }

    /// For events that overlap without nesting. The wait that matters is the longest, so that takes the top row.
    fn add_longest_first(&mut self, rank: &Rank, track: Track, mut events: Vec<Event>) {
        events.sort_by_key(|&event| Reverse(self.span(rank, event).duration()));
        let mut rows: Vec<BTreeMap<(i64, i64), Event>> = Vec::new();
        for event in events {
            let Span { start, end } = self.span(rank, event);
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
        self.lanes.extend(rows.into_iter().map(|row| Lane { track, events: row.into_values().collect() }));
    }
}

/// Python frames and modules nest too deep to draw; an event's detail has them as its stack. Steps are marked apart.
fn threads(rank: &Rank) -> Vec<Vec<Event>> {
    let mut threads: BTreeMap<u32, Vec<Event>> = BTreeMap::new();
    for (id, call) in rank.host.iter() {
        if !matches!(call.kind, CallKind::PythonFrame | CallKind::Module | CallKind::Step) {
            threads.entry(call.thread).or_default().push(Event::Call(id.index() as u32));
        }
    }
    let mut threads: Vec<Vec<Event>> = threads.into_values().collect();
    threads.sort_by_key(|calls| Reverse(calls.len()));
    threads.truncate(MOST_THREADS);
    threads
}

/// The busiest streams by number; the rest share one lane.
fn streams(rank: &Rank) -> BTreeMap<Option<StreamId>, Vec<Event>> {
    let kernels = (0..).zip(&rank.kernels.stream).map(|(index, &stream)| (stream, Event::Kernel(index)));
    let copies = (0..).zip(&rank.copies).map(|(index, copy)| (copy.stream, Event::Copy(index)));
    let mut streams: BTreeMap<Option<StreamId>, Vec<Event>> = BTreeMap::new();
    kernels.chain(copies).for_each(|(stream, event)| streams.entry(stream).or_default().push(event));
    let mut by_load: Vec<Option<StreamId>> = streams.keys().copied().filter(Option::is_some).collect();
    by_load.sort_by_key(|stream| Reverse(streams[stream].len()));
    for stream in by_load.into_iter().skip(MOST_STREAMS) {
        let events = streams.remove(&stream).unwrap_or_default();
        streams.entry(None).or_default().extend(events);
    }
    streams
}
