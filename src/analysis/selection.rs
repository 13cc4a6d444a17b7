//! What to look at: as the user asked for it, or as [`Scope`](super::scope::Scope) has settled it.

use std::collections::BTreeSet;

use super::steps::{Cut, Source, StepFacts, Steps};
use crate::finding::Phase;
use crate::model::{Breakdown, Nanos, RankId, StepId, total};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub rank: Option<RankId>,
    /// `None` selects every step.
    pub steps: Option<BTreeSet<StepId>>,
    /// Narrows the steps further, by each rank's own labels.
    pub phase: Option<PhaseChoice>,
    pub cut: Option<Cut>,
    /// Steps are taken without the capture's edges and the profiler's stalls. Otherwise every device event counts.
    pub steady: bool,
    /// A step's nanoseconds without the profiler, where the user knows them.
    pub step_time: Option<f64>,
    /// Collectives to examine in depth, in place of the costliest.
    pub op_names: Vec<String>,
    /// The device whose peaks to use, in place of the detected one.
    pub device: Option<String>,
    /// The text of a peak file, which wins over `device`.
    pub device_spec: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PhaseChoice {
    pub phase: Phase,
    /// Only the steps that are replayed from graphs, or only the others.
    pub graph: Option<bool>,
}

impl PhaseChoice {
    pub fn includes(self, step: &StepFacts) -> bool {
        step.label.phase == self.phase
            && self.graph.is_none_or(|graph| step.label.graph.unwrap_or(false) == graph)
    }
}

impl Selection {
    pub fn includes(&self, step: Option<StepId>) -> bool {
        self.steps.as_ref().is_none_or(|steps| step.is_some_and(|step| steps.contains(&step)))
    }

    pub fn includes_step(&self, step: &StepFacts) -> bool {
        self.includes(step.id) && self.phase.is_none_or(|phase| phase.includes(step))
    }

    pub fn has_all_steps(&self) -> bool {
        self.steps.is_none() && self.phase.is_none() && self.cut.is_none()
    }

    /// The selected step, if there is just one.
    pub fn only_step(&self) -> Option<StepId> {
        self.steps.as_ref().filter(|steps| steps.len() == 1)?.first().copied()
    }

    pub fn steps<'a>(&'a self, steps: &'a Steps) -> impl Iterator<Item = &'a StepFacts> + Clone {
        let is_steady = self.steady || self.steps.is_some() && steps.are_found();
        if is_steady { steps.steady() } else { steps }.iter().filter(|step| self.includes_step(step))
    }

    /// The step that a collective belongs to, if it is selected. `recorded` is its step by the profiler's accounting.
    pub fn step_of(
        &self,
        steps: &Steps,
        recorded: Option<StepId>,
        end: Option<Nanos>,
    ) -> Option<Option<StepId>> {
        let timed = end.filter(|_| self.steady && !steps.are_steady_as_recorded());
        match timed {
            // A step lasts until the work that it launched is done, so the end tells more than the start.
            Some(end) if steps.source != Source::Profiler => {
                steps.at(end.saturating_sub(1)).filter(|step| self.includes_step(step)).map(|step| step.id)
            }
            Some(end) if steps.steady().first()?.window().is_some_and(|first| end <= first.start) => None,
            _ => self.includes(recorded).then_some(recorded),
        }
    }

    /// The selected steps added up; `None` when there are none.
    pub fn breakdown(&self, steps: &Steps) -> Option<Breakdown> {
        self.steps(steps).map(|step| step.breakdown).reduce(Breakdown::plus)
    }

    pub fn wall(&self, steps: &Steps) -> Nanos {
        total(self.steps(steps).map(StepFacts::wall))
    }
}
