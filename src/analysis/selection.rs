//! What the user asked to look at.

use std::collections::BTreeSet;

use super::steps::StepFacts;
use crate::model::{Breakdown, Nanos, RankId, StepId, total};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub rank: Option<RankId>,
    /// `None` selects every step.
    pub steps: Option<BTreeSet<StepId>>,
    /// Collectives to examine in depth, in place of the costliest.
    pub op_names: Vec<String>,
    /// The device whose peaks to use, in place of the detected one.
    pub device: Option<String>,
    /// The text of a peak file, which wins over `device`.
    pub device_spec: Option<String>,
}

impl Selection {
    pub fn includes(&self, step: Option<StepId>) -> bool {
        self.steps.as_ref().is_none_or(|steps| step.is_some_and(|step| steps.contains(&step)))
    }

    pub fn has_all_steps(&self) -> bool {
        self.steps.is_none()
    }

    /// The selected step, if there is just one.
    pub fn only_step(&self) -> Option<StepId> {
        self.steps.as_ref().filter(|steps| steps.len() == 1)?.first().copied()
    }

    pub fn steps<'a>(&'a self, steps: &'a [StepFacts]) -> impl Iterator<Item = &'a StepFacts> + Clone {
        steps.iter().filter(|step| self.includes(step.id))
    }

    /// The selected steps added up; `None` when there are none.
    pub fn breakdown(&self, steps: &[StepFacts]) -> Option<Breakdown> {
        self.steps(steps).map(|step| step.breakdown).reduce(Breakdown::plus)
    }

    pub fn wall(&self, steps: &[StepFacts]) -> Nanos {
        total(self.steps(steps).map(StepFacts::wall))
    }
}
