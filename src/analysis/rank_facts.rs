//! The facts that one rank's rules share, each computed when it is first asked for.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::activity::Activity;
use super::hardware::Chip;
use super::idle::{Idle, Pause, pauses};
use super::operators::OperatorStats;
use super::passes::Backward;
use super::peaks::Peaks;
use super::rank_window::RankWindow;
use super::replay::RankGraph;
use super::selection::Selection;
use super::sequences::Sequences;
use super::steps::Steps;
use crate::model::{Nanos, Rank, total};

/// The costliest operators whose shapes are looked at.
const MOST_OPERATORS: usize = 8;

#[derive(Debug)]
pub(crate) struct RankFacts {
    events: RankWindow,
    idle_causes: OnceLock<Idle>,
    sequences: OnceLock<Sequences>,
    backward: OnceLock<Backward>,
    chip: OnceLock<Option<Chip>>,
    peaks: OnceLock<Option<Peaks>>,
    operators: OnceLock<OperatorStats>,
    pauses: OnceLock<Vec<Pause>>,
    graph: OnceLock<Option<Arc<RankGraph>>>,
}

impl RankFacts {
    pub fn new(rank: Arc<Rank>, activity: Activity, steps: &Steps, selection: &Selection) -> Self {
        Self {
            events: RankWindow::new(rank, activity, steps, selection),
            idle_causes: OnceLock::new(),
            sequences: OnceLock::new(),
            backward: OnceLock::new(),
            chip: OnceLock::new(),
            peaks: OnceLock::new(),
            operators: OnceLock::new(),
            pauses: OnceLock::new(),
            graph: OnceLock::new(),
        }
    }

    pub fn idle_causes(&self) -> &Idle {
        self.idle_causes.get_or_init(|| Idle::of(self))
    }

    /// An Ascend chip's cores and clock.
    pub fn chip(&self) -> Option<&Chip> {
        self.chip.get_or_init(|| Chip::of(&self.rank)).as_ref()
    }

    pub fn peaks(&self) -> Option<&Peaks> {
        self.peaks.get_or_init(|| Peaks::of(&self.rank, self.chip(), &self.selection)).as_ref()
    }

    pub fn operators(&self) -> &OperatorStats {
        self.operators.get_or_init(|| OperatorStats::of(self, self.peaks()))
    }

    pub fn graph(&self) -> Option<&Arc<RankGraph>> {
        self.graph.get_or_init(|| RankGraph::of(self).map(Arc::new)).as_ref()
    }

    pub fn pauses(&self) -> &[Pause] {
        self.pauses.get_or_init(|| pauses(self, self.idle_causes()))
    }

    pub fn backward(&self) -> &Backward {
        self.backward.get_or_init(|| Backward::of(self))
    }

    pub fn sequences(&self) -> &Sequences {
        self.sequences.get_or_init(|| Sequences::of(self))
    }

    /// Ascend counts copies as idle time.
    pub fn idle_copying(&self) -> Nanos {
        total(self.rank.copies.iter().map(|copy| self.idle.total_within(copy.span)))
    }

    /// An operator that runs on the same shape in every step does so a multiple of the steps' number of times.
    pub fn shapes_vary(&self) -> bool {
        self.operators().rows.iter().take(MOST_OPERATORS).any(|row| {
            !self.rank.operators[row.id].inputs.is_empty()
                && row.times.count % self.steps.len().max(1) as u64 != 0
        })
    }
}

impl Deref for RankFacts {
    type Target = RankWindow;

    fn deref(&self) -> &RankWindow {
        &self.events
    }
}
