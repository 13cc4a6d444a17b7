//! The comparison of two reports: did the experiment work?

#[cfg(feature = "engine")]
pub(crate) mod build;
#[cfg(feature = "engine")]
pub(crate) mod layout;
mod memory;
#[cfg(feature = "engine")]
mod module_table;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::memory::{MemoryChange, MemoryFigure};
use super::{Experiment, ModuleKind, Phase, RankTimes, Report, Text, Value};
use crate::text::{Holds, Language};

/// What changed from a baseline to a new run. Every time and count is per steady step of one phase, on each
/// report's target rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The format version.
    pub version: u32,
    /// The language of every text in it.
    pub language: Language,
    /// Faster or slower, whether that exceeds the noise, and what moved most.
    pub verdict: Vec<Text>,
    /// Why the runs may not be comparable.
    pub warnings: Vec<Text>,
    /// The baseline.
    pub base: ComparedRun,
    /// The new run.
    pub new: ComparedRun,
    /// New minus base of the typical step's `us`, in the compared phase; null without timing.
    #[serde(default)]
    pub step_delta_us: Option<f64>,
    /// New minus base of the mean over all steps, warm-up and every device event included; null without timing.
    pub span_delta_us: Option<f64>,
    /// The difference as a share of the baseline: of `step_us`, or of kernel time without timing.
    pub change: Option<f64>,
    /// The largest difference that step-to-step variation explains (95%); null unless both runs have two steps.
    pub noise_us: Option<f64>,
    /// How many times as often the new run repeats the baseline's work, where no steps say so. Its figures are
    /// divided by this. Null where they are not.
    #[serde(default)]
    pub loop_ratio: Option<f64>,
    /// The steady phases that both runs have; empty once steps are selected.
    #[serde(default)]
    pub phases: Vec<PhaseChange>,
    /// Parts that add up to each run's step time, or to its kernel time without timing.
    pub waterfall: Vec<WaterfallPart>,
    /// Every operator type, largest difference first.
    pub changes: Vec<TypeChange>,
    /// What happened to operators, with like matched to like; largest difference first.
    pub operators: Vec<OperatorChange>,
    /// Both runs' modules as one tree, each row followed by its descendants and the largest difference first.
    /// Empty unless both have a `model`, made from the same kind of evidence.
    #[serde(default)]
    pub modules: Vec<ModuleChange>,
    /// The same by source line; empty unless both have stacks.
    #[serde(default)]
    pub lines: Vec<ModuleChange>,
    /// The findings of either run, largest difference first.
    pub findings: Vec<FindingChange>,
    /// Peak memory; empty unless both runs recorded it.
    #[serde(default)]
    pub memory: Vec<MemoryChange>,
}

/// One side of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparedRun {
    /// "Baseline" or "New run"; within one capture, the rank or the step.
    pub label: Text,
    /// The file or folder that it came from.
    #[serde(default)]
    #[schemars(extend("x-holds" = Holds::Path))]
    pub input: String,
    /// Its host and account names, for redaction to look for; null where its report does not list them.
    #[serde(default)]
    #[schemars(extend("x-holds" = Holds::Host))]
    pub identifiers: Option<Vec<String>>,
    /// The rank whose figures these are.
    pub rank: Option<u32>,
    /// The one step that they cover; null for all steps.
    #[serde(default)]
    pub step: Option<u32>,
    /// The phase of those steps; null where the capture is compared as recorded.
    #[serde(default)]
    pub phase: Option<Phase>,
    /// How many steps are averaged; 1 in a capture without steps.
    pub step_count: u32,
    /// The mean time from a step's start to the next one's; null without timing.
    pub step_us: Option<f64>,
    /// The part of it that lies between a server's step ranges.
    #[serde(default)]
    pub between_us: f64,
    /// The commonest number of requests in a step.
    #[serde(default)]
    pub batch: Option<u32>,
    /// The tokens that a step processes.
    #[serde(default)]
    pub tokens: Option<f64>,
    /// The summed kernel time of a step; null without kernel data.
    pub kernel_us: Option<f64>,
    /// Its model FLOPs utilisation, where that is known.
    #[serde(default)]
    pub mfu: Option<f64>,
}

/// A module, with all its repeats, in both runs. Each pair of figures has the baseline's first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModuleChange {
    /// The name that its repeats share.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// 0 at the top.
    pub depth: u32,
    /// What it is.
    pub kind: ModuleKind,
    /// What to call it, where that is not its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Text>,
    /// Its device time and idle time in the baseline.
    pub base_us: f64,
    /// The same in the new run.
    pub new_us: f64,
    /// The idle part of those.
    pub idle_us: (f64, f64),
    /// Its kernels, collectives and copies.
    pub launches: (f64, f64),
    /// How often it is repeated; 0 in a run that lacks it.
    pub repeats: (u32, u32),
}

/// One phase in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseChange {
    /// Which phase.
    pub name: Phase,
    /// Its steps in the baseline.
    pub base_steps: u32,
    /// Its steps in the new run.
    pub new_steps: u32,
    /// Its mean step in the baseline, with the time up to the next.
    pub base_us: f64,
    /// The same in the new run.
    pub new_us: f64,
}

/// A share of the time in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WaterfallPart {
    /// At the top: `computing`, `communication`, `copies`, `free`, `lead-in` or `one-off`. Within communication:
    /// `waiting` or `transfer`. Within computing: a category, `in-kernels` or `overlap`. Within a category:
    /// `operator` or `rest`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub id: String,
    /// What to call it.
    pub label: Text,
    /// In the baseline.
    pub base_us: f64,
    /// In the new run.
    pub new_us: f64,
    /// Its own parts, which add up to it; empty where it cannot be split.
    pub parts: Vec<WaterfallPart>,
}

/// One operator type in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TypeChange {
    /// The operator type.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// Its category.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub category: String,
    /// Its time in the baseline; 0 if it appeared.
    pub base_us: f64,
    /// Its time in the new run; 0 if it vanished.
    pub new_us: f64,
    /// Its calls in the baseline.
    pub base_count: f64,
    /// Its calls in the new run.
    pub new_count: f64,
}

/// What happened to an operator, or to several that do one job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OperatorChange {
    /// What happened.
    pub kind: OperatorChangeKind,
    /// The same in a sentence.
    pub message: Text,
    /// The operator types concerned, as names.
    pub op_types: Vec<Value>,
    /// Their time in the baseline.
    pub base_us: f64,
    /// Their time in the new run.
    pub new_us: f64,
}

/// What can happen to an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OperatorChangeKind {
    /// Only the new run has it.
    Appeared,
    /// Only the baseline has it.
    Vanished,
    /// It is called more or less often.
    Count,
    /// Its inputs have other shapes or types.
    Shape,
    /// The same calls take more or less time.
    Speed,
    /// The same work runs under another name.
    Matched,
    /// One operator took the place of several.
    Fused,
    /// Several operators took the place of one.
    Unfused,
}

/// One rule's finding in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingChange {
    /// The rule's name.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub rule: String,
    /// What became of the finding.
    pub status: FindingStatus,
    /// Its title in the new run, or else in the baseline.
    pub message: Text,
    /// Its impact in the baseline, even if just under the rule's floor; null where there is no such finding.
    pub base_us: Option<f64>,
    /// The same in the new run.
    pub new_us: Option<f64>,
    /// What the baseline proposed to try.
    pub experiments: Vec<Experiment>,
    /// Whether the metric that those experiments aim at has moved; null for a new finding.
    pub movement: Option<Text>,
    /// The evidence that both runs measured and that differs.
    pub metrics: Vec<MetricChange>,
}

/// What became of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FindingStatus {
    /// The new run was checked for it and does not have it, and the time was saved.
    Resolved,
    /// Both runs have it, though one may be just under the rule's floor.
    Remains,
    /// The baseline was checked for it, and only the new run has it.
    New,
    /// One run has it, and the other lacks the data to tell, or no time changed to match.
    Unknown,
    /// The new run does not have it, but its time went to other kernels or another cause.
    Moved,
}

/// One piece of evidence in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MetricChange {
    /// What was measured.
    pub label: Text,
    /// In the baseline, over all its steps.
    pub base: Value,
    /// In the new run, over all its steps.
    pub new: Value,
}

impl Comparison {
    /// Whether its sides are two ranks of one capture, between which nothing was changed and so nothing resolved.
    #[doc(hidden)]
    pub fn is_of_two_ranks(&self) -> bool {
        self.base.label.key == "compare.label.rank"
    }
}

impl Report {
    /// The rank to compare `rank` with: the one of median computing time among those that have kernels and
    /// that no finding blames, on the same pipeline stage if there is one. A finding's own `peer` goes first.
    pub fn typical_rank(&self, rank: u32) -> Option<u32> {
        let mut about = self.findings.iter().filter(|finding| finding.ranks.contains(&rank));
        if let Some(peer) = about.next().and_then(|finding| finding.peer) {
            return Some(peer);
        }
        let places = self.communication.iter().flat_map(|communication| &communication.ranks);
        let stages: BTreeMap<u32, Option<u32>> = places.map(|row| (row.rank, row.pp_index)).collect();
        let blamed: BTreeSet<u32> = self.findings.iter().flat_map(|finding| finding.ranks.clone()).collect();
        let fitness = |other: &RankTimes| {
            (
                !other.lacks_kernels,
                stages.get(&other.rank) == stages.get(&rank),
                !blamed.contains(&other.rank),
            )
        };
        let others = || self.ranks.iter().filter(|row| row.rank != rank);
        let best = others().map(fitness).max()?;
        let mut peers: Vec<_> = others().filter(|row| fitness(row) == best).collect();
        peers.sort_by(|a, b| a.times.computing_us.total_cmp(&b.times.computing_us).then(a.rank.cmp(&b.rank)));
        peers.get(peers.len() / 2).map(|row| row.rank)
    }
}
