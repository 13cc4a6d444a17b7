//! One rank, read in full and cut to the selected steps.

use std::ops::Range;
use std::sync::Arc;

use super::activity::Activity;
use super::intervals::Intervals;
use super::selection::Selection;
use super::steps::{Source, Stalls, StepFacts, Steps};
use crate::model::{
    Breakdown, Capability, Hardware, Kernel, KernelId, KernelSpec, Nanos, Profiler, Rank, RowId, StreamId,
    total,
};

/// Everything here is cut to the selected steps, apart from `rank` and `activity`.
#[derive(Debug)]
pub(crate) struct RankWindow {
    pub rank: Arc<Rank>,
    pub selection: Selection,
    pub activity: Activity,
    pub steps: Vec<StepFacts>,
    pub source: Source,
    /// Every event is selected.
    is_whole: bool,
    /// `None` without timing.
    pub breakdown: Option<Breakdown>,
    /// The steps' time, lead-ins included; 0 without timing.
    pub wall: Nanos,
    /// The steps' spans and lead-ins.
    pub window: Intervals,
    /// The gaps in the device's work within `window`, without one-offs.
    pub idle: Intervals,
    /// The selected kernels, as runs of neighbours.
    kernel_runs: Vec<Range<usize>>,
}

impl RankWindow {
    pub fn new(rank: Arc<Rank>, activity: Activity, all: &Steps, selection: &Selection) -> Self {
        let steps: Vec<StepFacts> = selection.steps(all).copied().collect();
        let window: Intervals = steps.iter().filter_map(StepFacts::window).collect();
        let is_whole = selection.has_all_steps()
            && !all.are_shortened
            && (!selection.steady || all.are_steady_as_recorded());
        let mut idle = window.subtract(&activity.busy);
        if steps.iter().any(|step| step.stalled > 0) {
            idle = idle.subtract(&Stalls::of(&rank, &activity, all.steady()).among(all));
        }
        Self {
            selection: selection.clone(),
            breakdown: selection.breakdown(all),
            wall: selection.wall(all),
            kernel_runs: kernel_runs(&rank, (!is_whole).then_some(&window)),
            source: all.source,
            is_whole,
            idle,
            window,
            steps,
            activity,
            rank,
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.rank.setup.has(capability)
    }

    pub fn hardware(&self) -> Option<Hardware> {
        self.rank.setup.hardware
    }

    pub fn profiler(&self) -> Option<Profiler> {
        self.rank.setup.profiler
    }

    /// Whether an event that starts at `start` belongs to the selected steps.
    pub fn selects(&self, start: Nanos) -> bool {
        self.is_whole || self.window.contains(start)
    }

    /// The selected kernels of the specs that are wanted, by start.
    pub fn kernels_of<F: Fn(&KernelSpec) -> bool>(
        &self,
        is_wanted: F,
    ) -> impl Iterator<Item = (KernelId, Kernel)> + use<'_, F> {
        let kernels = &self.rank.kernels;
        let wanted: Vec<bool> = self.rank.specs.iter().map(|(_, spec)| is_wanted(spec)).collect();
        let runs = self.kernel_runs().take(if wanted.contains(&true) { usize::MAX } else { 0 });
        let picked = runs.flatten().filter(move |&index| wanted[kernels.spec[index].index()]);
        picked.map(KernelId::from_index).map(|id| (id, kernels.get(id)))
    }

    /// The selected kernels as runs on one stream, by start.
    pub fn stream_runs(&self) -> impl Iterator<Item = (Option<StreamId>, Range<usize>)> + '_ {
        self.kernel_runs().flat_map(|run| {
            let mut end = run.start;
            self.rank.kernels.stream[run].chunk_by(|one, next| one == next).map(move |same| {
                end += same.len();
                (same[0], end - same.len()..end)
            })
        })
    }

    pub fn kernel_runs(&self) -> impl Iterator<Item = Range<usize>> + Clone + '_ {
        self.kernel_runs.iter().cloned()
    }

    pub fn kernel_count(&self) -> usize {
        self.kernel_runs().map(|run| run.len()).sum()
    }

    /// The selected kernels' summed durations.
    pub fn kernel_time(&self) -> Nanos {
        total(self.kernel_runs().map(|run| total(self.rank.kernels.duration[run].iter().copied())))
    }

    /// The time that computation floors are shares of: wall time where known, else summed durations.
    pub fn computing(&self) -> Nanos {
        let summed =
            || total(self.rank.operator_totals.iter().map(|op| op.total).chain([self.kernel_time()]));
        self.breakdown.map_or_else(summed, |breakdown| breakdown.computing)
    }
}

/// The kernels that start in `window`, or all of them.
fn kernel_runs(rank: &Rank, window: Option<&Intervals>) -> Vec<Range<usize>> {
    let starts = &rank.kernels.start;
    let place = |time: Nanos| starts.partition_point(|&start| start < time);
    let runs = match window {
        Some(window) => window.iter().map(|span| place(span.start)..place(span.end)).collect(),
        None => Vec::from([Range { start: 0, end: starts.len() }]),
    };
    runs.into_iter().filter(|run| !run.is_empty()).collect()
}
