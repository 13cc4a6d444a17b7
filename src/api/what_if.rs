//! A question about the step with some changes made, and its answer.

use serde::{Deserialize, Serialize};

use crate::report::{CriticalPath, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The rules of the findings whose fixes are made.
    pub fixes: Vec<String>,
    /// Each with what its time is multiplied by.
    pub scales: Vec<(Scaled, f64)>,
}

/// Something whose time can be scaled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scaled {
    /// The kernels of an operator type, on every rank.
    Kernel(String),
    /// The kernels and launches of a class of module or a named range, forward and backward.
    Module(String),
    /// The transfers of a communication group.
    Link(usize),
    /// A rank's own work.
    Rank(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scalable {
    pub what: Scaled,
    pub label: Value,
    /// Its kernels' time in a typical step.
    pub us: Option<f64>,
}

/// A typical step with a scenario's changes, without the profiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub step_us: f64,
    /// With hopeful and with cautious sizes of the fixes.
    pub shortest_us: f64,
    pub longest_us: f64,
    pub critical_path: CriticalPath,
}
