//! Reads ranks for the normalised tables, as deeply as a query needs, and keeps the last few.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::analysis::digest::Digest;
use crate::analysis::steps::StepFacts;
use crate::import::{Capture, CapturePlan, Depth};
use crate::model::{FileFate, Nanos, Rank, RankId, StepId, Usage};

/// Kernels and host calls in the ranks that are kept. A join goes through the same rank many times.
const KEPT_ROWS: usize = 3_000_000;
/// What a rank with no events is counted as.
const ROWS_PER_RANK: usize = 5000;

/// How much of a rank a column needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Steps,
    Device,
    Host,
    Counters,
}

pub(super) struct View {
    pub rank: Arc<Rank>,
    pub steps: Vec<StepFacts>,
    /// Reported times are measured from here.
    pub origin: Nanos,
    /// Each step's start and end, by start.
    windows: Vec<(Nanos, Nanos, Option<StepId>)>,
    need: Need,
}

impl View {
    fn new(rank: Arc<Rank>, digest: Digest, need: Need) -> Arc<Self> {
        let window = |step: &StepFacts| step.window().map(|window| (window.start, window.end, step.id));
        let mut windows: Vec<_> = digest.steps.iter().filter_map(window).collect();
        windows.sort_unstable();
        Arc::new(Self { rank, steps: digest.steps, origin: digest.time_origin.unwrap_or(0), windows, need })
    }

    pub fn step_at(&self, time: Nanos) -> Option<StepId> {
        let &(_, end, id) = self.windows[..self.windows.partition_point(|window| window.0 <= time)].last()?;
        id.filter(|_| time <= end)
    }
}

pub(super) struct Ranks {
    plan: CapturePlan,
    capture: OnceLock<Capture>,
    /// Read in full by the analysis, which holds them in any case.
    shared: Vec<Arc<Rank>>,
    kept: Mutex<VecDeque<Arc<View>>>,
    /// The damaged files of every rank read so far.
    fates: Mutex<Vec<FileFate>>,
}

impl Ranks {
    pub fn new(plan: CapturePlan, shared: impl IntoIterator<Item = Arc<Rank>>) -> Self {
        Self {
            plan,
            capture: OnceLock::new(),
            shared: shared.into_iter().collect(),
            kept: Mutex::default(),
            fates: Mutex::default(),
        }
    }

    fn capture(&self) -> &Capture {
        self.capture.get_or_init(|| self.plan.open())
    }

    pub fn ids(&self) -> Vec<RankId> {
        self.capture().rank_ids()
    }

    pub fn view(&self, id: RankId, need: Need) -> Arc<View> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(view) = kept.iter().find(|view| view.rank.id == id && view.need >= need) {
            return view.clone();
        }
        kept.retain(|view| view.rank.id != id);
        let rows = |view: &Arc<View>| view.rank.kernels.len() + view.rank.host.len() + ROWS_PER_RANK;
        while kept.iter().map(rows).sum::<usize>() > KEPT_ROWS {
            kept.pop_front();
        }
        let view = self.read(id, need);
        let damaged = view.rank.files.iter().filter(|fate| fate.usage >= Usage::Partial);
        self.fates.lock().unwrap_or_else(PoisonError::into_inner).extend(damaged.cloned());
        kept.push_back(view.clone());
        view
    }

    pub fn damaged_files(&self) -> Vec<FileFate> {
        let of_job = self.capture.get().into_iter().flat_map(|capture| &capture.files).cloned();
        of_job
            .filter(|fate| fate.usage >= Usage::Partial)
            .chain(self.fates.lock().unwrap_or_else(PoisonError::into_inner).clone())
            .collect()
    }

    fn read(&self, id: RankId, need: Need) -> Arc<View> {
        if let Some(rank) = self.shared.iter().find(|rank| rank.id == id) {
            return View::new(rank.clone(), Digest::of(rank), Need::Counters);
        }
        let capture = self.capture();
        let depth = match need {
            Need::Steps => Depth::Summary,
            Need::Device => Depth::Device,
            Need::Host | Need::Counters => Depth::Full,
        };
        let mut rank = capture.read_rank(id, depth);
        if need == Need::Counters && capture.has_pending_counters(&rank) {
            capture.read_counters(&mut rank);
        }
        let digest = Digest::of(&rank);
        if need == Need::Steps && digest.steps.is_empty() && capture.has_events(id) {
            return self.read(id, Need::Device);
        }
        View::new(Arc::new(rank), digest, need)
    }
}
