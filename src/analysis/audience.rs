//! Whom advice is for: what is true of training on one chip can fail in serving on another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hardware::Generation;
use super::job::JobFacts;
use super::rank_facts::RankFacts;
use crate::finding::Phase;
use crate::model::{CallKind, Capability, Framework, Hardware, Idiom, OpKind, Profiler, Rank, total};
use crate::text::{Text, Value};

const COMPILED: [Idiom; 2] = [Idiom::CompiledFrame, Idiom::CompiledRegion];
const FALLBACK: [Idiom; 2] = [Idiom::AttentionFallback, Idiom::FallbackSoftmax];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Purpose {
    Training,
    Inference,
    /// One kernel, run to time it.
    Benchmark,
}

impl Purpose {
    /// A list of kernels without gradients may be an excerpt. Inference takes a KV cache, or the framework's own
    /// record of its calls, in which a backward pass would show.
    pub fn of(rank: &Rank) -> Option<Self> {
        let caches = rank.operators.iter().any(|(_, operator)| operator.kind == OpKind::CacheWrite);
        let kernels = rank.specs.iter().map(|(_, spec)| spec.op_type);
        let mut types = kernels.chain(rank.operator_totals.iter().map(|sum| sum.op_type));
        let is_lone = types.next().is_some_and(|first| types.all(|other| other == first))
            && rank.communication.collectives.is_empty();
        match rank.trains() {
            _ if rank.setup.has(Capability::IsolatedKernels) || (is_lone && rank.standalone) => {
                Some(Self::Benchmark)
            }
            true => Some(Self::Training),
            false => (caches || rank.host.kind.contains(&CallKind::Operator)).then_some(Self::Inference),
        }
    }
}

/// What a rank's events show of the job. Each part is `None` or false unless they do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Habits {
    pub purpose: Option<Purpose>,
    /// Profiled without a framework.
    standalone: bool,
    /// What the job does already.
    graphs: bool,
    compiled: bool,
    channels_last: bool,
    /// It calls fused attention, and gets the fallback.
    falls_back: bool,
}

impl Habits {
    pub fn of(facts: &RankFacts) -> Self {
        let shows = |idioms: [Idiom; 2]| idioms.into_iter().any(|idiom| facts.rank.shows(idiom));
        Self {
            purpose: Purpose::of(&facts.rank),
            standalone: facts.rank.standalone,
            graphs: runs_in_graphs(facts),
            compiled: shows(COMPILED),
            channels_last: is_channels_last(facts),
            falls_back: shows(FALLBACK),
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            purpose: self.purpose.into_iter().chain(other.purpose).min(),
            standalone: self.standalone || other.standalone,
            graphs: self.graphs || other.graphs,
            compiled: self.compiled || other.compiled,
            channels_last: self.channels_last || other.channels_last,
            falls_back: self.falls_back || other.falls_back,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Audience {
    hardware: Option<Hardware>,
    profiler: Option<Profiler>,
    framework: Option<Framework>,
    pub generation: Option<Generation>,
    pub habits: Habits,
}

impl Audience {
    pub fn of(job: &JobFacts) -> Self {
        let mut steps = job.digests.iter().flat_map(|digest| digest.steps.steady());
        let serves = steps.any(|step| matches!(step.label.phase, Phase::Prefill | Phase::Decode));
        let of_steps = Habits { purpose: serves.then_some(Purpose::Inference), ..Habits::default() };
        let sketched = job.sketched.iter().map(|rank| rank.sketch.habits);
        Self {
            hardware: job.hardware(),
            profiler: job.profiler(),
            framework: job.digests.iter().find_map(|digest| digest.setup.framework),
            generation: job.cluster.interconnect.generation(),
            habits: job.examined.iter().map(Habits::of).chain(sketched).fold(of_steps, Habits::with),
        }
    }

    /// The endings of the messages' keys that are written for it, in the order in which they narrow a message.
    fn variants(&self) -> impl Iterator<Item = &'static str> {
        let framework: &[&str] = match self.framework {
            Some(Framework::MindSpore) => &["mindspore"],
            Some(Framework::Jax) => &["neutral", "jax"],
            _ if self.habits.standalone => &["standalone"],
            None if self.hardware == Some(Hardware::Gpu) => &["neutral"],
            _ => &[],
        };
        let tools = self.profiler.map_or(&[][..], Profiler::variants).iter().chain(framework).copied();
        let generation = self.generation.map(|generation| match generation {
            Generation::A2 => "a2",
            Generation::A3 => "a3",
            Generation::Ascend950 => "950",
            Generation::Ascend910A => "910a",
            Generation::Ascend310P => "310p",
            Generation::Ascend310B => "310b",
        });
        let purpose = self.habits.purpose.map(|purpose| match purpose {
            Purpose::Training => "training",
            Purpose::Inference => "inference",
            Purpose::Benchmark => "benchmark",
        });
        let habits = [
            (self.habits.graphs, "graphs"),
            (self.habits.compiled, "compiled"),
            (self.habits.channels_last, "channels-last"),
            (self.habits.falls_back, "fallback"),
        ];
        let habits = habits.map(|(has, key)| has.then_some(key));
        let job = [generation, purpose].into_iter().chain(habits).flatten();
        self.hardware.map(Hardware::key).into_iter().chain(tools).chain(job)
    }

    /// Swaps `text`, and the messages inside it, for the narrowest variants that the catalog has.
    pub fn fit(&self, text: &mut Text) {
        text.args.values_mut().for_each(|value| self.fit_value(value));
        text.narrow(self.variants());
    }

    pub fn fit_value(&self, value: &mut Value) {
        match value {
            Value::Text(text) => self.fit(text),
            Value::List(items) => items.iter_mut().for_each(|item| self.fit_value(item)),
            _ => {}
        }
    }
}

/// Most of its kernel time is replayed.
fn runs_in_graphs(facts: &RankFacts) -> bool {
    let replayed = total(facts.kernels_of(|spec| spec.from_graph).map(|(_, kernel)| kernel.duration));
    replayed > facts.kernel_time() / 2
}

fn is_channels_last(facts: &RankFacts) -> bool {
    let longest = facts.operators().rows.iter().find(|row| row.kind == OpKind::Convolution);
    longest
        .and_then(|row| facts.rank.operators[row.id].inputs.first())
        .is_some_and(|input| input.is_channels_last())
}
