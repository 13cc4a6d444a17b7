//! What the user asked to look at.

use super::steps::StepFacts;
use crate::model::{Breakdown, Nanos, RankId, StepId, total};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub rank: Option<RankId>,
    /// `None` selects every step.
    pub step: Option<StepId>,
    /// Collectives to examine in depth, in place of the costliest.
    pub op_names: Vec<String>,
    /// The device whose peaks to use, in place of the detected one.
    pub device: Option<String>,
    /// The text of a peak file, which wins over `device`.
    pub device_spec: Option<String>,
}

impl Selection {
    pub fn includes(&self, step: Option<StepId>) -> bool {
        self.step.is_none() || self.step == step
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
