//! What stands in for an examined rank's events where only its digest is at hand.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audience::Habits;
use super::digest::Digest;
use super::rank_facts::RankFacts;
use super::replay::Rehearsal;
use super::selection::Selection;
use super::statistics::ratio;
use crate::model::{Nanos, RankId, StepId};

/// Made on the rank's node, over the steady steps of one phase.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Sketch {
    pub rank: RankId,
    steps: BTreeSet<Option<StepId>>,
    wall: Nanos,
    pub habits: Habits,
    pub computing: Nanos,
    pub idle_copying: Nanos,
    pub shapes_vary: bool,
    /// `None` without a timeline.
    pub rehearsal: Option<Arc<Rehearsal>>,
}

/// A rank's sketch in one selection of the job's steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sketched<'a> {
    pub sketch: &'a Sketch,
    /// Its place among those that it was picked from.
    pub place: usize,
    /// The selected steps' time over the sketch's. `None` where it does not speak for them.
    pub scale: Option<f64>,
}

impl Sketch {
    pub fn of(facts: &RankFacts, rehearsal: Option<Rehearsal>) -> Self {
        Self {
            rank: facts.rank.id,
            steps: facts.steps.iter().map(|step| step.id).collect(),
            wall: facts.wall,
            habits: Habits::of(facts),
            computing: facts.computing(),
            idle_copying: facts.idle_copying(),
            shapes_vary: facts.shapes_vary(),
            rehearsal: rehearsal.map(Arc::new),
        }
    }
}

impl<'a> Sketched<'a> {
    /// The one of `digest`'s rank that has most of the selected steps.
    ///
    /// A job can leave out a step that the rank alone takes for steady, and the rest are then taken to be alike.
    /// Steps that the user picked are picked for being different, so `is_exact` asks for just those.
    pub fn pick(
        sketches: impl Iterator<Item = &'a Sketch>,
        digest: &Digest,
        selection: &Selection,
        is_exact: bool,
    ) -> Option<Self> {
        let steps: BTreeSet<_> = selection.steps(&digest.steps).map(|step| step.id).collect();
        let shared = |sketch: &Sketch| sketch.steps.intersection(&steps).count();
        let own = sketches.enumerate().filter(|(_, sketch)| sketch.rank == digest.id);
        let (place, sketch) = own.min_by_key(|(_, sketch)| std::cmp::Reverse(shared(sketch)))?;
        let scale = match sketch.steps == steps {
            true => Some(1.0),
            false if is_exact || shared(sketch) == 0 => None,
            false => ratio(selection.wall(&digest.steps) as f64, sketch.wall as f64).filter(|&it| it > 0.0),
        };
        Some(Self { sketch, place, scale })
    }

    /// One of the sketch's times, over the selected steps.
    pub fn scaled(&self, time: Nanos) -> Nanos {
        (time as f64 * self.scale.unwrap_or(0.0)) as Nanos
    }
}
