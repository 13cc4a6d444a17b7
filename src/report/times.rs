//! Where the time of ranks and steps went.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MeanStep, Text};
use crate::text::Holds;

/// A stretch of device time. Computing, exposed communication, exposed copies and idle time add up to the span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Times {
    /// From the first device work to the last.
    pub span_us: f64,
    /// At least one kernel is running.
    pub computing_us: f64,
    /// A collective is running and no kernel is.
    pub exposed_communication_us: f64,
    /// Only a copy is running. Ascend counts this as idle time.
    pub exposed_copy_us: f64,
    /// The device is idle.
    pub free_us: f64,
    /// From the host's start of a step to its first kernel; outside the span. 0 on a GPU.
    pub preparing_us: f64,
    /// The idle time before spans: `preparing_us`, less any time in which the step before still ran.
    pub lead_in_us: f64,
    /// All communication, hidden or exposed.
    pub communication_us: f64,
    /// All copies, hidden or exposed. 0 on Ascend.
    pub copy_us: f64,
}

impl Times {
    /// The span and the idle time before it: what a finding's share is a share of.
    pub fn wall_us(&self) -> f64 {
        self.span_us + self.lead_in_us
    }
}

/// One rank over the selected steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RankTimes {
    /// The global rank; 0 in a run without ranks.
    pub rank: u32,
    /// How many steps are added up.
    pub step_count: u32,
    /// The part of `computing_us` that is communication inside kernels: the whole of an MoE dispatch or combine,
    /// and the waiting for other ranks in a GEMM that is fused with a collective.
    #[serde(default)]
    pub communication_in_kernels_us: f64,
    /// The part of the idle time in which the host is blocked in a collective on its CPU, such as Gloo's.
    #[serde(default)]
    pub communication_on_host_us: f64,
    /// The input has this rank's summaries, and none of its kernels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_kernels: bool,
    /// The figures.
    #[serde(flatten)]
    pub times: Times,
}

impl RankTimes {
    /// The figures with communication inside kernels and on the host counted as exposed communication.
    #[doc(hidden)]
    pub fn attributed(&self) -> Times {
        let Times { span_us, computing_us, exposed_communication_us, free_us, lead_in_us, .. } = self.times;
        let in_kernels = self.communication_in_kernels_us.min(computing_us);
        let in_gaps = self.communication_on_host_us.min(free_us);
        let before_steps = (self.communication_on_host_us - in_gaps).min(lead_in_us);
        Times {
            span_us: span_us + before_steps,
            computing_us: computing_us - in_kernels,
            exposed_communication_us: exposed_communication_us + in_kernels + in_gaps + before_steps,
            free_us: free_us - in_gaps,
            lead_in_us: lead_in_us - before_steps,
            ..self.times
        }
    }
}

/// One step on one rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepTimes {
    /// The global rank.
    pub rank: u32,
    /// Null in a capture without steps.
    pub step: Option<u32>,
    /// In a remainder, which comes last and has no `step`, the number of the rank's steps that it adds up.
    #[serde(default, skip_serializing_if = "super::is_zero")]
    pub folded: u64,
    /// The figures.
    #[serde(flatten)]
    pub times: Times,
}

/// The part of a capture that a report covers, as the options gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Selected {
    /// Several steps, as in `3-10,12`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub steps: Option<String>,
    /// A phase.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub phase: Option<String>,
    /// A named range.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub range: Option<String>,
    /// A stretch of time.
    pub time_us: Option<(f64, f64)>,
}

/// The rank whose computation is examined. Being the target does not make a rank slow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Target {
    /// The global rank.
    pub rank: u32,
    /// Other ranks whose computing time is the same within noise.
    pub tied_with: Vec<u32>,
    /// Why this rank.
    pub reasons: Vec<Text>,
}

impl MeanStep {
    /// The breakdown as a stretch of device time, in which one-off stalls are idle time.
    #[doc(hidden)]
    pub fn times(&self) -> Times {
        let own = &self.breakdown;
        Times {
            span_us: self.period_us(),
            computing_us: own.computing_us,
            exposed_communication_us: own.exposed_communication_us,
            exposed_copy_us: own.exposed_copy_us,
            free_us: own.idle_us + own.one_off_us,
            ..Times::default()
        }
    }
}
