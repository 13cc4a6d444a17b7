//! The little that is kept of every rank, so that a thousand can be read and dropped one by one.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::activity::Activity;
use super::communication::digest::{CommunicationDigest, Op};
use super::hardware::{Chip, Generation};
use super::memory::MemoryDigest;
use super::selection::Selection;
use super::steps::{Cut, StepFacts, Steps};
use crate::model::{
    Carrier, Devices, FileOutcome, MOST_RANKS, Nanos, Origins, Parallelism, Part, Rank, RankId, Repairs,
    Setup, StepId, total,
};
use crate::text::Holds;

/// Holds every step, so that it serves any selection. As JSON it is the same on every platform: it has no hash,
/// and nothing that depends on the size of a pointer. Users keep that JSON, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Digest {
    pub id: RankId,
    pub setup: Setup,
    pub steps: Steps,
    /// The start of the first device work, which reported times are measured from.
    pub time_origin: Option<Nanos>,
    /// Summed kernel durations; `None` when no kernels or operator totals were read.
    pub kernel_time: Option<Nanos>,
    /// The highest core clock recorded.
    pub top_megahertz: Option<u32>,
    /// Those that an Ascend chip can be of; `None` where nothing tells.
    pub generations: Option<BTreeSet<Generation>>,
    pub has_collectives: bool,
    pub communication: CommunicationDigest,
    #[serde(default)]
    pub memory: Option<Arc<MemoryDigest>>,
    /// The rank has files of events that this digest was made without.
    pub events_unread: bool,
    /// Where the rank's files hold further ranks.
    #[serde(default)]
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub devices: Devices,
    pub origins: Origins,
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub repairs: Repairs,
    pub files: Vec<FileOutcome>,
}

impl Digest {
    pub fn of(rank: &Rank) -> Self {
        Self::with(rank, &Activity::of(rank), None)
    }

    /// With a `cut`, it serves that selection alone.
    pub fn with(rank: &Rank, activity: &Activity, cut: Option<&Cut>) -> Self {
        let kernel_time = if rank.kernels.is_empty() {
            rank.operator_totals.iter().map(|operator| operator.total).reduce(Nanos::saturating_add)
        } else {
            Some(total(rank.kernels.duration.iter().copied()))
        };
        let (steps, time_origin) = (Steps::of(rank, activity, cut), time_origin(rank, activity));
        Self {
            communication: CommunicationDigest::of(rank, activity, &steps, time_origin.unwrap_or(0)),
            memory: MemoryDigest::of(rank, &steps).map(Arc::new),
            id: rank.id,
            setup: rank.setup.clone(),
            steps,
            time_origin,
            kernel_time,
            top_megahertz: rank.clock.iter().map(|sample| sample.megahertz).max(),
            generations: Chip::generations(rank),
            has_collectives: !rank.communication.collectives.is_empty(),
            events_unread: false,
            devices: rank.devices.clone(),
            origins: rank.origins.clone(),
            repairs: rank.repairs.clone(),
            files: rank.files.clone(),
        }
    }

    /// Takes in a later pass over the rank's files that left its events as they were.
    pub fn update_sources(&mut self, rank: &Rank) {
        (self.origins, self.repairs, self.files) =
            (rank.origins.clone(), rank.repairs.clone(), rank.files.clone());
        self.memory = MemoryDigest::of(rank, &self.steps).map(Arc::new);
    }

    /// Drops the steps after `last`, with their collectives.
    pub fn shorten(&mut self, last: StepId) {
        let before = self.steps.listed().len();
        if self.steps.listed().iter().all(|step| step.id <= Some(last)) {
            return;
        }
        let steps: Vec<_> = self.communication.ops.iter().map(|op| self.listed_step(op)).collect();
        let are_found = self.steps.are_found();
        self.steps.shorten(last);
        let share = self.steps.listed().len() as f64 / before as f64;
        self.communication.shorten(&steps, last, (share, are_found));
    }

    fn listed_step(&self, op: &Op) -> Option<StepId> {
        if self.steps.are_found() { self.steps.at(self.end_of(op)?.saturating_sub(1))?.id } else { op.step }
    }

    /// Whether one that was read from a file is as this code would make it.
    pub fn is_sound(&self) -> bool {
        let Parallelism { tensor, pipeline, data, context, expert } = self.setup.parallelism;
        let sizes = [self.setup.world_size, tensor, pipeline, data, context, expert];
        sizes.iter().all(|&size| size <= Some(MOST_RANKS))
            && self.steps.iter().chain(self.steps.steady()).all(StepFacts::is_sound)
            && self.communication.is_sound()
    }

    /// The collectives of the selected steps, each with its step.
    pub fn selected_ops<'a>(
        &'a self,
        selection: &Selection,
    ) -> impl Iterator<Item = (&'a Op, Option<StepId>)> {
        let step = |op: &Op| selection.step_of(&self.steps, op.step, self.end_of(op));
        self.communication.ops.iter().filter_map(move |op| Some((op, step(op)?)))
    }

    /// On the rank's own clock.
    pub fn end_of(&self, op: &Op) -> Option<Nanos> {
        Some(self.time_origin?.saturating_add(op.end()? as Nanos))
    }

    /// The idle time in the selected steps during which the host waited for a collective of its own.
    pub fn blocked_on_host(&self, selection: &Selection) -> f64 {
        let ops = self.selected_ops(selection).filter(|(op, _)| op.carrier == Carrier::Host);
        ops.filter_map(|(op, _)| Some(op.duration - op.overlap?.hidden)).sum()
    }

    /// Nothing was measured: at most settings were read.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.origins.keys().all(|part| *part == Part::Environment)
    }

    /// It has memory and no times, as a snapshot does.
    pub fn is_memory_alone(&self) -> bool {
        self.memory.is_some()
            && self.origins.keys().all(|part| part.is_memory() || *part == Part::Environment)
    }

    /// The summary files left out something that every rank must supply.
    pub fn needs_events(&self) -> bool {
        let communicates = self.steps.iter().any(|step| step.breakdown.communication > 0);
        self.steps.is_empty() || (communicates && !self.has_collectives)
    }
}

fn time_origin(rank: &Rank, activity: &Activity) -> Option<Nanos> {
    let first_collective = || rank.communication.collectives.iter().filter_map(|op| op.start).min();
    let first_call = || rank.host.earliest();
    activity.busy.extent().map(|extent| extent.start).or_else(first_collective).or_else(first_call)
}

/// Leaves out ranks whose time says nothing about the step: those that marked no step while others did, as an
/// inference server's idle workers do, and the devices on which a process runs next to nothing.
pub(crate) fn at_work(digests: &[Arc<Digest>]) -> impl Iterator<Item = &Digest> + Clone {
    const NEXT_TO_NOTHING: Nanos = 50;
    let has_steps = |digest: &Digest| digest.steps.iter().any(|step| step.id.is_some());
    let busy = |digest: &Digest| {
        total(digest.steps.iter().flat_map(|step| [step.breakdown.computing, step.breakdown.communication]))
    };
    let shares_file = |digest: &&Digest| digest.devices.len() > 1;
    let digests = digests.iter().map(Arc::as_ref);
    let any_has = digests.clone().any(has_steps);
    let least = digests.clone().filter(shares_file).map(busy).max().unwrap_or(0) / NEXT_TO_NOTHING;
    digests
        .filter(move |digest| !shares_file(digest) || busy(digest) >= least)
        .filter(move |digest| !any_has || digest.steps.is_empty() || has_steps(digest))
}
