//! One rank, read in full, with the facts that its rules share.

use std::sync::{Arc, OnceLock};

use super::activity::Activity;
use super::idle::Idle;
use super::intervals::Intervals;
use super::operators::OperatorStats;
use super::peaks::{Chip, Peaks};
use super::selection::Selection;
use super::sequences::Sequences;
use super::steps::{StepFacts, steps_of};
use crate::model::{Breakdown, Kernel, KernelId, Nanos, Platform, Rank};

/// Everything here is cut to the selected steps, apart from `rank` and `activity`.
#[derive(Debug)]
pub(crate) struct RankFacts {
    pub rank: Arc<Rank>,
    pub selection: Selection,
    pub activity: Activity,
    pub steps: Vec<StepFacts>,
    /// `None` without timing.
    pub breakdown: Option<Breakdown>,
    /// The steps' time, lead-ins included; 0 without timing.
    pub wall: Nanos,
    /// The steps' spans and lead-ins.
    pub window: Intervals,
    /// The gaps in the device's work within `window`.
    pub idle: Intervals,
    idle_causes: OnceLock<Idle>,
    chip: OnceLock<Option<Chip>>,
    peaks: OnceLock<Option<Peaks>>,
    operators: OnceLock<OperatorStats>,
    sequences: OnceLock<Sequences>,
}

impl RankFacts {
    pub fn new(rank: Arc<Rank>, selection: &Selection) -> Self {
        let activity = Activity::of(&rank);
        let steps: Vec<StepFacts> = selection.steps(&steps_of(&rank, &activity)).copied().collect();
        let window: Intervals = steps.iter().filter_map(StepFacts::window).collect();
        Self {
            selection: selection.clone(),
            breakdown: selection.breakdown(&steps),
            wall: selection.wall(&steps),
            idle: window.subtract(&activity.busy),
            idle_causes: OnceLock::new(),
            chip: OnceLock::new(),
            peaks: OnceLock::new(),
            operators: OnceLock::new(),
            sequences: OnceLock::new(),
            window,
            steps,
            activity,
            rank,
        }
    }

    pub fn on_gpu(&self) -> bool {
        self.rank.setup.on_gpu()
    }

    /// See [`Platform::key`].
    pub fn vendor(&self) -> &'static str {
        Platform::key(self.rank.setup.platform)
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
        self.operators.get_or_init(|| OperatorStats::of(self))
    }

    pub fn sequences(&self) -> &Sequences {
        self.sequences.get_or_init(|| Sequences::of(self))
    }

    /// Whether an event that starts at `start` belongs to the selected steps.
    pub fn selects(&self, start: Nanos) -> bool {
        self.selection.step.is_none() || self.window.contains(start)
    }

    /// The selected kernels, by start.
    pub fn kernels(&self) -> impl Iterator<Item = (KernelId, Kernel)> + Clone + '_ {
        self.rank.kernels.iter().filter(|(_, kernel)| self.selects(kernel.start))
    }

    /// The time that computation floors are shares of: wall time where known, else summed durations.
    pub fn computing(&self) -> Nanos {
        let durations = self.kernels().map(|(_, kernel)| kernel.duration);
        let summed =
            || crate::model::total(durations.chain(self.rank.operator_totals.iter().map(|op| op.total)));
        self.breakdown.map_or_else(summed, |breakdown| breakdown.computing)
    }
}
