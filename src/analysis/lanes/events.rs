//! Everything that a timeline can show of a rank, each event on its track.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::activity::Activity;
use crate::analysis::intervals::Intervals;
use crate::analysis::steps::{StepFacts, Steps};
use crate::model::{CallId, CallKind, Rank, RowId, Span, StreamId, TaskKind};

/// What a lane shows, in the order of the lanes. Threads are numbered from 1, the main one first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Track {
    Thread(usize),
    Stream(Option<StreamId>),
    Collectives,
    /// The waits and transfers inside collectives.
    Tasks,
    Idle,
    Modules(usize),
    Python(usize),
    Path,
}

impl Track {
    /// The host thread that it belongs to. Such a track's events nest.
    pub fn thread(self) -> Option<usize> {
        match self {
            Self::Thread(number) | Self::Modules(number) | Self::Python(number) => Some(number),
            _ => None,
        }
    }
}

/// A row of one of the rank's tables, of the idle gaps, or of the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    Call(CallId),
    Kernel(u32),
    Copy(u32),
    Collective(u32),
    Task(u32),
    Gap(u32),
    Path(u32),
}

impl Event {
    /// Every kernel, collective and copy.
    pub fn device_work(rank: &Rank) -> impl Iterator<Item = Self> {
        let timed = (0..).zip(&rank.communication.collectives).filter(|(_, op)| op.start.is_some());
        (0..rank.kernels.len() as u32)
            .map(Self::Kernel)
            .chain(timed.map(|(index, _)| Self::Collective(index)))
            .chain((0..rank.copies.len() as u32).map(Self::Copy))
    }

    pub fn launch(self, rank: &Rank) -> Option<CallId> {
        match self {
            Self::Kernel(index) => rank.kernels.launch[index as usize],
            Self::Copy(index) => rank.copies[index as usize].launch,
            Self::Collective(index) => rank.communication.collectives[index as usize].launch,
            Self::Call(_) | Self::Task(_) | Self::Gap(_) | Self::Path(_) => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Events {
    pub rank: Arc<Rank>,
    /// Where the device is known to be either busy or idle: its steps, and any work outside them.
    pub recorded: Span,
    gaps: Vec<Span>,
    pub(super) path: Arc<[Span]>,
    thread_numbers: FxHashMap<u32, usize>,
}

impl Events {
    pub fn of(rank: Arc<Rank>, activity: &Activity, steps: &Steps) -> Self {
        let windows = steps.iter().chain(steps.steady()).filter_map(StepFacts::window);
        // Without kernels, a gap between collectives need not be idle.
        let work = activity.busy.extent().filter(|_| !rank.kernels.is_empty());
        let recorded = work.map(|work| windows.fold(work, Span::hull));
        Self {
            recorded: recorded.unwrap_or_default(),
            gaps: Intervals::from_iter(recorded).subtract(&activity.busy).iter().collect(),
            path: Arc::default(),
            thread_numbers: thread_numbers(&rank),
            rank,
        }
    }

    pub fn span(&self, event: Event) -> Span {
        let rank = &*self.rank;
        match event {
            Event::Call(call) => rank.host.span(call),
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

    /// Without the steps' own ranges, which are marked apart, and without the critical path.
    pub fn all(&self) -> impl Iterator<Item = Event> {
        let rank = &*self.rank;
        let calls = (0..rank.host.len()).filter(|&index| rank.host.kind[index] != CallKind::Step);
        let tasks = (0..)
            .zip(rank.communication.tasks.iter())
            .filter(|(_, task)| task.kind != TaskKind::Wait || task.span.duration() > 0);
        calls
            .map(|index| Event::Call(CallId::from_index(index)))
            .chain(Event::device_work(rank))
            .chain(tasks.map(|(index, _)| Event::Task(index)))
            .chain((0..self.gaps.len() as u32).map(Event::Gap))
            .take_while(|_| !rank.starts_lost)
    }

    /// Whether some of `event` lies in `window`, even if it takes no time.
    pub fn is_in(&self, event: Event, window: Span) -> bool {
        let span = self.span(event);
        window.contains(span.start) || span.contains(window.start)
    }

    pub fn track(&self, event: Event) -> Track {
        let rank = &*self.rank;
        match event {
            Event::Call(call) => {
                let number = self.thread_numbers[&rank.host.thread(call)];
                match rank.host.kind[call.index()] {
                    CallKind::Module => Track::Modules(number),
                    CallKind::PythonFrame => Track::Python(number),
                    _ => Track::Thread(number),
                }
            }
            Event::Kernel(index) => Track::Stream(rank.kernels.stream[index as usize]),
            Event::Copy(index) => Track::Stream(rank.copies[index as usize].stream),
            Event::Collective(_) => Track::Collectives,
            Event::Task(_) => Track::Tasks,
            Event::Gap(_) => Track::Idle,
            Event::Path(_) => Track::Path,
        }
    }
}

/// The thread that marks the steps comes first, and one that only runs Python after all that call the framework.
fn thread_numbers(rank: &Rank) -> FxHashMap<u32, usize> {
    let mut counts: FxHashMap<u32, [usize; 3]> = FxHashMap::default();
    for (_, call) in rank.host.iter() {
        let weight = match call.kind {
            CallKind::Step => 0,
            CallKind::PythonFrame | CallKind::Module => 2,
            _ => 1,
        };
        counts.entry(call.thread).or_default()[weight] += 1;
    }
    let mut threads = Vec::from_iter(counts);
    threads.sort_by_key(|&(thread, counts)| (Reverse(counts), thread));
    threads.into_iter().map(|(thread, _)| thread).zip(1..).collect()
}
