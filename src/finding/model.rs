//! A typical step's time in the user's own model: by module and by source line, and against the device's peaks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use crate::text::{Holds, Text, Value};

/// A part is split into its own parts from this share of the step, and named from the second.
const DOMINANT: f64 = 0.4;
const WORTH_NAMING: f64 = 0.02;
const MOST_PARTS: usize = 6;

/// Every time and count is for one typical step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Model {
    /// The rank of the typical step.
    pub rank: u32,
    /// How many steps are averaged; 1 in a capture without steps.
    pub steps: u32,
    /// The device time and the idle time of the whole tree. It exceeds the step where kernels overlap.
    pub total_us: f64,
    /// What `modules` is made from.
    pub source: ModuleSource,
    /// The same in words, and what to bear in mind.
    pub notes: Vec<Text>,
    /// How much of the device the step uses.
    #[serde(flatten)]
    pub utilisation: Utilisation,
    /// By module, as a tree in which each row is followed by its descendants.
    pub modules: Vec<Module>,
    /// The same time by Python frame; empty without stacks.
    pub lines: Vec<Module>,
}

/// The step's arithmetic and memory traffic against the device's peaks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Utilisation {
    /// Model FLOPs utilisation: the time that GEMMs, attention and convolutions would take at the peak, over the
    /// step. Null where the peak or most of that work's shapes are unknown.
    pub mfu: Option<f64>,
    /// Their FLOPs over the step, in TFLOP/s.
    pub tflops: Option<f64>,
    /// The time that the operators' memory traffic would take at the peak bandwidth, over the step.
    pub bandwidth_use: Option<f64>,
    /// That traffic over the step.
    pub gb_per_s: Option<f64>,
    /// The share of kernel time that has no cost model, and so adds to neither figure.
    pub unmodelled_share: f64,
    /// The share of the step in kernels that are shown to be near the device's limits; null where none is rated.
    pub at_limit_share: Option<f64>,
    /// What the figures rest on, or why there are none.
    pub basis: Vec<Text>,
}

/// What a tree of modules is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModuleSource {
    /// The framework's modules, which are recorded with stacks.
    Modules,
    /// Named ranges.
    Ranges,
    /// Layers that were found in the kernel sequence.
    Layers,
    /// Python frames, where there are no modules.
    Frames,
    /// Nothing shows the model, so kernels are grouped by category.
    Categories,
}

/// A row of the tree. Its figures include its descendants', and both passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Module {
    /// As the profile names it. A `layer`, `part` or `category` has a keyword here, and a `label`.
    #[schemars(extend("x-holds" = Holds::Name))]
    pub name: String,
    /// 0 at the top.
    pub depth: u32,
    /// What it is.
    pub kind: ModuleKind,
    /// What to call it, where that is not its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Text>,
    /// For one of several that is listed by itself, the name that they share, such as a module's class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-holds" = Holds::Name))]
    pub family: Option<String>,
    /// How many repeats it adds up, in each repeat of its parent.
    pub repeats: u32,
    /// The least and the most time that one of those takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread_us: Option<(f64, f64)>,
    /// For the odd one out, the time that each of its like takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual_us: Option<f64>,
    /// Its kernels' durations, and the time of its collectives and copies that no kernel hides.
    pub device_us: f64,
    /// The part of that in the backward pass, recomputation included.
    pub backward_us: f64,
    /// The part of that in collectives.
    pub communication_us: f64,
    /// The time that the device idled while the host was in it, or before one of its kernels.
    pub idle_us: f64,
    /// Its kernels, collectives and copies, replayed ones included.
    pub launches: f64,
    /// The frame of a module's `forward`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// A kernel's type in `computation.op_types`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-holds" = Holds::Name))]
    pub op_type: Option<String>,
    /// The rules whose findings are about some of its time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub findings: Vec<String>,
    /// Where it runs once, from the rank's first device work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place_us: Option<(f64, f64)>,
}

/// What a row of the tree is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModuleKind {
    /// A module of the framework.
    Module,
    /// A range that the user or the framework named.
    Range,
    /// A Python frame of the user's own.
    UserFrame,
    /// One of a library or the framework.
    LibraryFrame,
    /// A layer that was found in the kernel sequence.
    Layer,
    /// A part of such a layer, or of the step.
    Part,
    /// A category of kernels.
    Category,
    /// An operator that the model calls.
    Operator,
    /// A kernel.
    Kernel,
    /// A collective.
    Collective,
    /// A memory copy.
    Copy,
}

impl ModuleKind {
    /// It is work of the device, and no part of the model.
    #[doc(hidden)]
    pub fn is_work(self) -> bool {
        self >= Self::Operator
    }

    /// `name` as people read it: a frame by its file's own name.
    #[doc(hidden)]
    pub fn title(self, name: &str, label: Option<&Text>) -> Value {
        match (label, self) {
            (Some(label), _) => label.clone().into(),
            (None, Self::UserFrame | Self::LibraryFrame) => {
                Value::Stack(name.rsplit(['/', '\\']).next().unwrap_or(name).to_owned())
            }
            _ => Value::Name(name.to_owned()),
        }
    }
}

impl Module {
    /// Its device time and its idle time.
    #[doc(hidden)]
    pub fn total_us(&self) -> f64 {
        self.device_us + self.idle_us
    }

    /// What to call it.
    #[doc(hidden)]
    pub fn title(&self) -> Value {
        self.kind.title(&self.name, self.label.as_ref())
    }
}

impl Model {
    /// The few parts of the model that take most of the step, largest first and each with its parent. None is
    /// inside another.
    #[doc(hidden)]
    pub fn main_parts(&self) -> Vec<(Option<&Module>, &Module)> {
        let outline = Outline::new(self.modules.iter().map(|module| module.depth as usize));
        let (mut parts, mut open) = (Vec::new(), Vec::from_iter(outline.children(None)));
        while let Some(place) = open.pop() {
            let (module, inner) = (&self.modules[place], outline.children(Some(place)));
            let own = inner.clone().map(|inner| &self.modules[inner]).filter(|inner| !inner.kind.is_work());
            let is_divided = own.map(Module::total_us).sum::<f64>() >= module.total_us() / 2.0;
            match module.total_us() / self.total_us {
                DOMINANT.. if is_divided => open.extend(inner),
                WORTH_NAMING.. => {
                    parts.push((outline.ancestors(place).next().map(|parent| &self.modules[parent]), module))
                }
                _ => {}
            }
        }
        parts.sort_by(|one, other| other.1.total_us().total_cmp(&one.1.total_us()));
        parts.truncate(MOST_PARTS);
        parts
    }
}
