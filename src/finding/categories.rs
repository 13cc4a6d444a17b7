//! The target rank's operators, examined category by category.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Priority, Text};
use crate::text::Holds;

/// An analysis of each category of operator. A priority follows from an operator's share of the
/// computation and its efficiency, and never exceeds what its share of the step is worth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Categories {
    /// The summed time of all operators, which shares are shares of.
    pub total_us: f64,
    /// Every category, longest first.
    pub analyses: Vec<CategoryAnalysis>,
    /// Kernels that are known by name alone; null when there are none.
    pub unattributed: Option<Unattributed>,
    /// For a profile without device activity, the host's operators, by their own time.
    pub host_operators: Vec<HostOperator>,
}

/// What one category's analyzer found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CategoryAnalysis {
    /// Its name in the computation's `categories`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub category: String,
    /// Its name for people.
    pub label: Text,
    /// Whether there was anything to analyse, and whether that worked.
    pub status: CategoryStatus,
    /// The result in a sentence; for an error, the cause.
    pub summary: Text,
    /// The number of calls.
    pub count: u64,
    /// Their summed time on the device.
    pub total_us: f64,
    /// That time's share of all operators'.
    pub share: f64,
    /// Roofline time over actual time, where cost models cover at least half of the time.
    pub efficiency: Option<f64>,
    /// The host's time in these calls, where it is recorded.
    pub host_us: Option<f64>,
    /// The host time beyond the device's, in calls that take the host over five times as long.
    pub host_excess_us: Option<f64>,
    /// The highest among its bottlenecks and its advice, apart from work that the findings cover.
    pub priority: Option<Priority>,
    /// For `other`: what it consists of, with the device's work that is no operator's.
    pub parts: Vec<CategoryPart>,
    /// Largest gain first.
    pub bottlenecks: Vec<Bottleneck>,
    /// The patterns that were found, each with what to try.
    pub advice: Vec<Advice>,
    /// Where its longest operators are called from.
    pub trees: Vec<OperatorTree>,
}

/// The outcome of a category's analyzer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CategoryStatus {
    /// It ran.
    Ok,
    /// The profile has no such operator.
    Empty,
    /// It failed, and claims nothing.
    Error,
}

/// A part of the category `other`. Parts overlap, so their times must not be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CategoryPart {
    /// `communication`, `graph`, `memory`, `synchronisation` or `miscellaneous`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub kind: String,
    /// What it counts.
    pub label: Text,
    /// The number of calls.
    pub count: u64,
    /// Their summed time.
    pub total_us: f64,
}

/// An operator that takes long for its category, or runs far below the roofline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Bottleneck {
    /// An index into the computation's `operators`, which has its name, shapes and efficiency.
    pub operator: usize,
    /// Its share of its category's time.
    pub category_share: f64,
    /// Its share of all operators' time.
    pub share: f64,
    /// From its share and its efficiency.
    pub priority: Priority,
    /// The criteria that it meets.
    pub reasons: Vec<Text>,
    /// The time that it would save at the roofline; null without an efficiency.
    pub headroom_us: Option<f64>,
    /// The entries of its category's `advice` that concern it.
    pub advice: Vec<usize>,
}

/// A pattern in a category, and both ways to address it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Advice {
    /// A stable name, such as `gemm.few-tiles`.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub pattern: String,
    /// What was seen.
    pub symptom: Text,
    /// What to change in the model or its configuration.
    pub model: Text,
    /// What to do about the kernel.
    pub kernel: Text,
    /// The highest among the operators concerned.
    pub priority: Priority,
    /// The time of the work concerned.
    pub total_us: f64,
}

/// The calls around and inside an operator's longest call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OperatorTree {
    /// An index into the computation's `operators`.
    pub operator: usize,
    /// The operators, modules and named ranges around it, innermost first.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub parents: Vec<String>,
    /// In a backward pass, the forward operator and the calls around that, innermost first.
    pub forward: Vec<TreeNode>,
    /// The operator and what it called, down to the kernels, in order of start.
    pub subtree: Vec<TreeNode>,
}

/// A call or a kernel in an [`OperatorTree`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TreeNode {
    /// The call's or the kernel's name.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// The number of calls between it and the first node of its list.
    pub depth: u32,
    /// It ran on the device.
    pub on_device: bool,
    /// Its length.
    pub duration_us: f64,
}

/// Kernel time that no operator could be found for. Such kernels are classed by name and have no shapes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unattributed {
    /// Kernels replayed from a graph.
    pub graph_us: f64,
    /// Kernels whose launch was not recorded.
    pub unlaunched_us: f64,
    /// Kernels launched outside any operator.
    pub bare_us: f64,
    /// All three, as a share of the kernels' time.
    pub share: f64,
    /// The same in words, with what would restore the operators.
    pub notes: Vec<Text>,
}

/// A framework operator's time on the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HostOperator {
    /// The operator.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// The number of calls.
    pub count: u64,
    /// Their summed time.
    pub total_us: f64,
    /// The same without the operators inside them.
    pub self_us: f64,
}
