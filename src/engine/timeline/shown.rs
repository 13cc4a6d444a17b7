//! One rank on the timeline: its lanes, its place on the shared axis and its search matches.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Name;
use super::path::RankPath;
use crate::analysis::activity::Activity;
use crate::analysis::lanes::{Event, Events, Lane, Lanes, Track, blocked_calls};
use crate::analysis::operators::is_users;
use crate::analysis::steps::{StepFacts, Steps};
use crate::api::{BarKind, EventKey, EventPlace};
use crate::engine::store::OpenRank;
use crate::model::{CallId, CallKind, Nanos, Rank, RowId, Span, StrId, TaskKind, micros};
use crate::report::PathPart;

pub(super) struct ShownRank {
    pub rank: Arc<Rank>,
    pub activity: Activity,
    pub lanes: Lanes,
    pub steps: Vec<StepFacts>,
    pub shift_us: f64,
    origin: Nanos,
    path: Option<Arc<RankPath>>,
    blocked: FxHashSet<CallId>,
    /// The names that would be the user's code, if they were those of frames.
    users_names: FxHashSet<StrId>,
    /// For each lane, the summed duration of the events before each place.
    running_totals: Vec<Vec<Nanos>>,
    /// The last search, which every frame of a pan asks for again.
    search: String,
    /// For each lane, the places of the events that match it, ascending.
    pub matches: Vec<Vec<u32>>,
}

impl ShownRank {
    pub fn new(OpenRank { rank, digest, activity, .. }: OpenRank) -> Self {
        let lanes = Lanes::of(Events::of(rank.clone(), &activity, &digest.steps));
        Self {
            running_totals: lanes.lanes.iter().map(|lane| running_total(&lanes, lane)).collect(),
            path: None,
            blocked: blocked_calls(&rank, &activity),
            users_names: rank.host.names().filter(|&name| is_users(&&rank.strings[name])).collect(),
            activity,
            lanes,
            steps: as_diagnosed(&digest.steps),
            shift_us: 0.0,
            origin: digest.time_origin.unwrap_or(0),
            search: String::new(),
            matches: Vec::new(),
            rank,
        }
    }

    /// The path changes with the selection, and the other lanes do not.
    pub fn set_path(&mut self, path: Option<&Arc<RankPath>>) {
        if self.path.as_ref().map(Arc::as_ptr) == path.map(Arc::as_ptr) {
            return;
        }
        self.lanes.set_path(path.map(|path| path.spans.clone()));
        let lane = self.lanes.lanes.last().filter(|lane| lane.track == Track::Path);
        self.running_totals.truncate(self.lanes.lanes.len() - usize::from(lane.is_some()));
        self.running_totals.extend(lane.map(|lane| running_total(&self.lanes, lane)));
        self.path = path.cloned();
    }

    /// What most of a run of the critical path's stretches consists of.
    pub fn part(&self, run: &Range<usize>) -> Option<PathPart> {
        self.path.as_ref()?.leading(run)
    }

    pub fn on_axis(&self, span: Span) -> (f64, f64) {
        let place = |time: Nanos| micros(time.saturating_sub(self.origin)) + self.shift_us;
        (place(span.start), place(span.end))
    }

    /// A range of the shared axis on the rank's own clock.
    pub fn window(&self, (from_us, to_us): (f64, f64)) -> Span {
        let own = |us: f64| self.origin.saturating_add(((us - self.shift_us) * 1000.0).round() as Nanos);
        Span::new(own(from_us), own(to_us))
    }

    pub fn span(&self, event: Event) -> Span {
        self.lanes.events.span(event)
    }

    /// The summed duration of a run of a lane's events.
    pub fn busy(&self, lane: usize, run: &Range<usize>) -> Nanos {
        self.running_totals[lane][run.end].saturating_sub(self.running_totals[lane][run.start])
    }

    pub fn extent(&self) -> Option<(f64, f64)> {
        let ends =
            self.lanes.lanes.iter().flat_map(|lane| [lane.events.first(), lane.events.last()]).flatten();
        ends.map(|&event| self.span(event)).reduce(Span::hull).map(|span| self.on_axis(span))
    }

    pub fn place(&self, lane: usize, index: usize) -> Option<EventPlace> {
        let (start_us, end_us) = self.on_axis(self.span(*self.lanes.lanes.get(lane)?.events.get(index)?));
        let key = EventKey { rank: self.rank.id, lane: lane as u32, index: index as u32 };
        Some(EventPlace { key, start_us, end_us })
    }

    /// `None` for an event that is not drawn.
    pub fn locate(&self, event: Event) -> Option<EventPlace> {
        self.lanes.locate(event).and_then(|(lane, index)| self.place(lane, index))
    }

    pub fn kind(&self, event: Event) -> BarKind {
        match event {
            Event::Call(call) => match self.rank.host.kind[call.index()] {
                CallKind::Synchronize | CallKind::DataLoader | CallKind::GarbageCollection => BarKind::Stall,
                CallKind::Module => BarKind::Module,
                CallKind::PythonFrame if self.users_names.contains(&self.rank.host.get(call).name) => {
                    BarKind::Python
                }
                CallKind::PythonFrame => BarKind::Library,
                _ if self.blocked.contains(&call) => BarKind::Stall,
                _ => BarKind::Host,
            },
            Event::Kernel(_) => BarKind::Kernel,
            Event::Copy(_) => BarKind::Copy,
            Event::Collective(_) => BarKind::Collective,
            Event::Task(index) => match self.rank.communication.tasks.get(index as usize).kind {
                TaskKind::Wait => BarKind::Wait,
                _ => BarKind::Transfer,
            },
            Event::Gap(_) => BarKind::Idle,
            Event::Path(_) => BarKind::Path,
        }
    }

    pub fn search(&mut self, search: &str) {
        let wanted = search.trim().to_lowercase();
        if self.search == wanted {
            return;
        }
        let holds = |name: &StrId| self.rank.strings[*name].to_lowercase().contains(&wanted);
        let mut by_name: FxHashMap<StrId, bool> = FxHashMap::default();
        let mut is_named = |name: StrId| *by_name.entry(name).or_insert_with_key(holds);
        let collectives = &self.rank.communication.collectives;
        let mut is_match = |event| {
            matches!(Name::of(&self.rank, event), Name::Recorded(name) if is_named(name))
                || matches!(event, Event::Collective(index) if is_named(collectives[index as usize].name))
        };
        let found = self.lanes.lanes.iter().filter(|_| !wanted.is_empty()).map(|lane| {
            (0..).zip(&lane.events).filter(|(_, event)| is_match(**event)).map(|(at, _)| at).collect()
        });
        (self.matches, self.search) = (found.collect(), wanted);
    }
}

/// Each step with the host's time before its first kernel, which the profiler's own accounting can leave out.
fn as_diagnosed(steps: &Steps) -> Vec<StepFacts> {
    let steady: FxHashMap<_, _> = steps.steady().iter().map(|step| (step.id, step)).collect();
    steps.listed().iter().map(|step| **steady.get(&step.id).unwrap_or(&step)).collect()
}

fn running_total(lanes: &Lanes, lane: &Lane) -> Vec<Nanos> {
    let sums = lane.events.iter().scan(0, |sum: &mut Nanos, &event| {
        *sum = sum.saturating_add(lanes.events.span(event).duration());
        Some(*sum)
    });
    [0].into_iter().chain(sums).collect()
}
