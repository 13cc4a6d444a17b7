//! What to look at, and how to word it.

use serde::{Deserialize, Serialize};

use crate::text::Language;

/// Start from `Options::default()` and set what you need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// Which of several captures to report, as an index into the report's `coverage.captures`.
    pub capture: Option<usize>,
    /// The rank whose computation to examine, in place of the one that computes longest.
    pub rank: Option<u32>,
    /// One step, in place of all.
    pub step: Option<u32>,
    /// Several steps, as in `3-10,12`. They add to `step`.
    pub steps: Option<String>,
    /// The steps of one phase, such as `decode`; `decode:graph` and `decode:eager` keep one kind of them.
    pub phase: Option<String>,
    /// The host ranges of this name, in place of the steps; `NAME#N` keeps one of them, counted from 0.
    pub range: Option<String>,
    /// A stretch of time in place of the steps: its start and end, from the target rank's first device work.
    pub time_us: Option<(f64, f64)>,
    /// The typical step's time without the profiler, where it is known. Gains are then stated for it.
    pub step_time_us: Option<f64>,
    /// Collectives to examine in depth, in place of the costliest.
    pub op_names: Vec<String>,
    /// The device whose peaks to use, in place of the detected one.
    pub device: Option<String>,
    /// The text of a peak file. It wins over `device`.
    pub device_spec: Option<String>,
    /// The language of the report.
    pub language: Language,
    /// Removes paths, account and host names, addresses, environment values and call stacks from exports.
    pub redact: bool,
    /// Also replaces module and custom operator names. It implies `redact`.
    pub redact_names: bool,
}

impl Options {
    /// Only the language and the redaction, which hold for any input.
    #[doc(hidden)]
    pub fn wording(&self) -> Self {
        Self { device: None, device_spec: None, ..self.unselected() }
    }

    /// Without the choice of capture, rank, steps and collectives.
    #[doc(hidden)]
    pub fn unselected(&self) -> Self {
        Self { capture: None, rank: None, op_names: Vec::new(), ..self.all_steps() }
    }

    /// Without the choice of steps, phase, range or time, and the step time that goes with them.
    #[doc(hidden)]
    pub fn all_steps(&self) -> Self {
        Self {
            step: None,
            steps: None,
            phase: None,
            range: None,
            time_us: None,
            step_time_us: None,
            ..self.clone()
        }
    }
}
