//! A change to the step's graph, as a rule or the user states it.

use crate::analysis::intervals::Intervals;
use crate::model::KernelId;

/// A share is the part of a time that goes. A negative one adds time. Stretches are on the recorded clock.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Each kernel with its share.
    Kernels(Vec<(KernelId, f32)>),
    /// The host's work that leads up to the launch of each of these kernels.
    Launches(Vec<KernelId>, f32),
    /// The host's work in these stretches.
    Host(Intervals, f32),
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub edits: Vec<Edit>,
    /// What every share is multiplied by for the two ends of the gain's range.
    pub cautious: f32,
    pub hopeful: f32,
    /// It takes a larger batch, so the step gets no shorter and each sample does.
    pub per_sample: bool,
}

impl Default for Change {
    fn default() -> Self {
        Self { edits: Vec::new(), cautious: 0.7, hopeful: 1.25, per_sample: false }
    }
}
