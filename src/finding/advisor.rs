//! The vendor advisor's findings, held against this report's own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Holds, Text};

/// The cross-check with `msprof-analyze advisor`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Advisor {
    /// The advisor's file that was read; null when the input has none.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub path: Option<String>,
    /// Without such a file, the shell command that makes one for the target rank.
    pub command: Option<Text>,
    /// By standing, then longest measured time first.
    pub items: Vec<AdvisorItem>,
}

/// One thing that the advisor reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AdvisorItem {
    /// What it is about, such as `no-bound` or `alignment`; `other` for a kind that is not known.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub topic: String,
    /// The same in a few words.
    pub label: Text,
    /// The rank that it concerns, where the advisor names one.
    pub rank: Option<u32>,
    /// What this profile makes of it.
    pub standing: Standing,
    /// The rules that it was held against.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rules: Vec<String>,
    /// The impact of the finding that it supports, or else the time of what it points at.
    pub time_us: Option<f64>,
    /// Why it has this standing.
    pub reason: Text,
}

/// How an advisor's finding relates to the report's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// It agrees with a finding.
    Supports,
    /// The input cannot confirm or refute it.
    Hypothesis,
    /// True or not, it concerns too little time to matter.
    LowImpact,
    /// The check was made, and did not find it.
    Unsupported,
}
