//! What is concluded from a profile: findings with their evidence, every check's outcome, and the deep dives.

mod advisor;
mod categories;
mod evidence;
mod fusion;
mod memory;
mod model;
mod outline;
mod overviews;
mod selected;
mod steps;
mod timings;
mod what_if;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Holds, Table, Text};
pub use advisor::*;
pub use categories::*;
pub use evidence::{Citation, EventRange, Evidence};
pub use fusion::*;
pub use memory::*;
pub use model::*;
#[doc(hidden)]
pub use outline::Outline;
pub use overviews::*;
pub use selected::*;
pub use steps::*;
pub use timings::*;
pub use what_if::*;

/// A reason why the step is slow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, such as `late-rank`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// The text of `message`.
    pub title: String,
    /// The finding in one line.
    pub message: Text,
    /// How much it matters.
    pub priority: Priority,
    /// How sure it is.
    pub confidence: Confidence,
    /// The gain over the selected steps. Findings can overlap, so impacts must not be added.
    pub impact_us: f64,
    /// The gain in one typical step, or in the whole capture where it has no steps; null for a flaw in the data.
    #[serde(default)]
    pub gain: Option<Gain>,
    /// The gain as a share of the step, where that is known. A replayed gain's step is that without the profiler.
    pub step_share: Option<f64>,
    /// The same for one typical step; null without a step time, for a flaw in the data, and where the ranks had
    /// to be compared over the whole capture.
    #[serde(default)]
    pub per_step: Option<PerStep>,
    /// The ranks at fault.
    pub ranks: Vec<u32>,
    /// The rank to hold them against, where that is not just any rank of their kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peer: Option<u32>,
    /// The rule of the finding that explains this one. Both then measure the same lost time.
    #[serde(default)]
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub caused_by: Option<String>,
    /// It rests on data that is incomplete or implausible, so its confidence was lowered.
    #[serde(default)]
    pub doubted: bool,
    /// What is going on, in a few sentences.
    pub explanation: Vec<Text>,
    /// The figures behind it.
    pub evidence: Vec<Evidence>,
    /// The operators, ranks or links concerned.
    pub tables: Vec<Table>,
    /// What to try, best first.
    pub experiments: Vec<Experiment>,
    /// Where it shows on the timeline, clearest first.
    pub events: Vec<EventRange>,
}

/// How much a finding matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    /// Under 3% of the step.
    Low,
    /// From 3% of the step.
    Medium,
    /// From 10% of the step.
    High,
    /// From 25% of the step.
    Critical,
}

/// How sure a finding is, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// One heuristic says so.
    Possible,
    /// Two independent sources agree.
    Likely,
    /// A fact read from the profile.
    Measured,
}

/// A change to try, and how to tell whether it worked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Experiment {
    /// What kind of change it is.
    pub kind: ExperimentPath,
    /// What to change.
    pub change: Text,
    /// Which metric should move.
    pub expect: Text,
    /// The result that would show the finding to be wrong.
    pub refuted_if: Text,
}

/// The kind of change that an experiment makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ExperimentPath {
    /// Path A: the model or its configuration.
    Model,
    /// Path B: the same model with a better kernel.
    Kernel,
    /// Gathers evidence that the profile lacks.
    Measure,
}

/// What one rule made of the profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// The rule's name.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// What the rule looks for, in a few words.
    pub label: Text,
    /// The result.
    pub outcome: Outcome,
    /// The text of `message`.
    pub note: String,
    /// Why; for missing data, what would supply it.
    pub message: Text,
    /// For a check that passed only because its impact is too small to report, that impact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact_us: Option<f64>,
}

/// The result of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The problem is there.
    Finding,
    /// Checked, and absent or too small to matter.
    Passed,
    /// The problem cannot arise in this job.
    NotApplicable,
    /// The profile does not record enough to tell.
    MissingData,
    /// The rule failed and claims nothing.
    Error,
}
