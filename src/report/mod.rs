//! The report: one serialisable value that the page, the command line and saved files share.

#[cfg(feature = "engine")]
pub(crate) mod artifacts;
#[cfg(feature = "engine")]
pub(crate) mod build;
mod communication;
pub(crate) mod compare;
mod computation;
mod coverage;
mod export;
mod first_screen;
#[cfg(feature = "engine")]
pub(crate) mod fold;
mod gains;
#[cfg(feature = "engine")]
pub(crate) mod redact;
#[cfg(feature = "engine")]
pub(crate) mod render;
#[cfg(feature = "engine")]
pub(crate) mod rewrite;
mod roofline;
mod times;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::finding::*;
pub use crate::text::{Column, Table, Text, Value};
pub use communication::*;
pub use compare::*;
pub use computation::*;
pub use coverage::*;
pub use export::{Artifact, Format};
#[doc(hidden)]
pub use roofline::{Roof, Roofline};
pub use times::*;

use crate::text::Language;

/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// Why a step is slow, what that costs, how sure that is and what to try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The format version.
    pub version: u32,
    /// The language of every text in it.
    pub language: Language,
    /// The story, in a sentence or two.
    pub verdict: Vec<Text>,
    /// What was read, and what was not.
    pub coverage: Coverage,
    /// The step that the figures cover; null for all steps.
    pub step: Option<u32>,
    /// What else was selected; null where nothing was.
    #[serde(default)]
    pub selection: Option<Selected>,
    /// The step that the verdict and the findings are about; null without timing.
    #[serde(default)]
    pub typical_step: Option<TypicalStep>,
    /// Every phase of the capture, whatever is selected, in order of its first step.
    #[serde(default)]
    pub phases: Vec<PhaseTimes>,
    /// The time that is left out of the typical step or of its findings, longest first.
    #[serde(default)]
    pub one_offs: Vec<OneOffTime>,
    /// Every step of the typical step's rank, whatever is selected.
    #[serde(default)]
    pub step_list: Vec<ListedStep>,
    /// The longest of that rank's named ranges.
    #[serde(default)]
    pub ranges: Vec<NamedRange>,
    /// The rank whose computation is examined.
    pub target: Option<Target>,
    /// Where each rank's time went over the selected steps. With nothing selected, this and the other tables
    /// count every device event, one-offs included.
    pub ranks: Vec<RankTimes>,
    /// The same for every step of every rank. In a very long capture, some ranks have one remainder row instead.
    pub steps: Vec<StepTimes>,
    /// The typical step by module and source line, with its MFU; null without the kernels' sequence.
    #[serde(default)]
    pub model: Option<Model>,
    /// The target rank's kernels; null without kernel data.
    pub computation: Option<Computation>,
    /// The same operators, examined by category; null without kernels or host operators.
    pub categories: Option<Categories>,
    /// The target rank's costliest runs of kernels that could be fused, longest first.
    #[serde(default)]
    pub fusion_candidates: Vec<FusionCandidate>,
    /// Null where nothing shows communication.
    pub communication: Option<Communication>,
    /// The cross-check with the vendor's advisor; null for a GPU.
    pub advisor: Option<Advisor>,
    /// The critical path and the plan; null without events.
    #[serde(default)]
    pub what_if: Option<WhatIf>,
    /// How full the device gets, and the findings that are sized in bytes; null where memory was not recorded.
    #[serde(default)]
    pub memory: Option<Memory>,
    /// Largest gain first.
    pub findings: Vec<Finding>,
    /// Every rule's outcome.
    pub checks: Vec<Check>,
    /// What this input cannot show.
    pub limitations: Vec<Text>,
}

/// The name that the JSON has for an enum's variant, which also ends the keys of its messages.
#[cfg(feature = "engine")]
fn json_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

/// Leaves a count of 0 out of the JSON.
fn is_zero(count: &u64) -> bool {
    *count == 0
}
