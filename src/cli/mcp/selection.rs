//! The arguments that choose a part of a profile.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use slowstep::Options;
use slowstep::agent::Redaction;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Selection {
    /// Examine this rank's kernels and host. By default, the rank that computes longest.
    pub rank: Option<u32>,
    /// Cover these steps only, as in 4 or "3-10,12".
    pub step: Option<NumberOrText>,
    /// Cover one phase: warm-up, train, prefill, decode, mixed or other. By default, the one that takes most time.
    pub phase: Option<String>,
    /// Cover the host ranges of this name in place of the steps; "NAME#N" keeps one, from 0.
    pub range: Option<String>,
    /// Which of several captures in the input, from 0.
    pub capture: Option<usize>,
    /// The step's time without the profiler, if known. Gains are then stated for it.
    pub step_time_ms: Option<f64>,
    /// Use this device's peaks, not the detected one's.
    pub device: Option<String>,
    /// Examine the collectives of these names in depth, not the costliest.
    pub collectives: Option<Vec<String>>,
}

impl Selection {
    pub fn options(&self, redaction: &Redaction) -> Options {
        let mut options = Options::default();
        (options.rank, options.capture, options.language) = (self.rank, self.capture, redaction.language);
        let steps = self.step.as_ref().map(ToString::to_string);
        options.step = steps.as_ref().and_then(|step| step.parse().ok());
        options.steps = steps.filter(|_| options.step.is_none());
        (options.phase, options.device) = (self.phase.clone(), self.device.clone());
        options.range = self.range.as_ref().map(|range| redaction.restore(range));
        options.step_time_us = self.step_time_ms.map(|ms| ms * 1000.0);
        options.op_names = self.collectives.iter().flatten().map(|name| redaction.restore(name)).collect();
        options
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number or a string")]
pub enum NumberOrText {
    Number(u32),
    Text(String),
}

impl fmt::Display for NumberOrText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}
