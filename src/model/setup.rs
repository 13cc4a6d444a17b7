//! The job, the machine and the profiler's settings.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Capability, Framework, Hardware, Producer, Profiler};
use crate::text::Holds;

/// A global rank. A run without one is rank 0.
pub(crate) type RankId = u32;

/// Above any job that has been run. A larger number is damage, and would make endless lists of missing ranks.
pub(crate) const MOST_RANKS: RankId = 1 << 17;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Setup {
    pub hardware: Option<Hardware>,
    pub profiler: Option<Profiler>,
    pub framework: Option<Framework>,
    pub capabilities: BTreeSet<Capability>,
    pub level: Option<Level>,
    pub device: Device,
    #[schemars(extend("x-holds" = Holds::Host))]
    pub host_name: Option<String>,
    /// Ranks with the same one share a clock.
    #[schemars(extend("x-holds" = Holds::Host))]
    pub host_id: Option<String>,
    pub world_size: Option<u32>,
    /// Other ranks that have a folder in the input and no data in it.
    pub unexported_ranks: Vec<RankId>,
    pub parallelism: Parallelism,
    /// The recorded variables; an empty value means not set.
    pub environment: BTreeMap<String, String>,
    /// The variables that are set to slow the host down.
    pub slow_settings: BTreeMap<Slowdown, String>,
    pub recording: Recording,
    /// The rank's folder in the input.
    #[schemars(extend("x-holds" = Holds::Path))]
    pub folder: Option<String>,
}

impl Setup {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn produced_by(&mut self, producer: &Producer) {
        self.hardware = Some(producer.hardware);
        self.profiler = Some(producer.profiler);
        self.framework = self.framework.or(producer.framework);
        self.capabilities.extend(producer.capabilities);
    }

    /// Returns how many sizes no job can have.
    pub(super) fn forget_absurd_sizes(&mut self) -> u64 {
        let Parallelism { tensor, pipeline, data, context, expert } = &mut self.parallelism;
        let sizes = [&mut self.world_size, tensor, pipeline, data, context, expert];
        sizes.into_iter().filter_map(|size| size.take_if(|size| *size > MOST_RANKS)).count() as u64
    }
}

/// How much the Ascend profiler recorded. Level 0 has no shapes, types, counters or peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Level {
    Zero,
    One,
    Two,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Device {
    #[schemars(extend("x-holds" = Holds::Word))]
    pub name: Option<String>,
    /// The device's number on its host.
    pub index: Option<u32>,
    /// Cube cores, or a GPU's multiprocessors.
    pub matrix_cores: Option<u32>,
    pub vector_cores: Option<u32>,
    pub rated_megahertz: Option<u32>,
    pub memory_bytes: Option<u64>,
    /// A GPU's major and minor architecture version.
    pub architecture: Option<(u32, u32)>,
    pub warp_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Parallelism {
    pub tensor: Option<u32>,
    pub pipeline: Option<u32>,
    pub data: Option<u32>,
    pub context: Option<u32>,
    pub expert: Option<u32>,
}

/// Profiler options that cost host time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Recording {
    pub shapes: Option<bool>,
    pub stacks: Option<bool>,
    pub memory: Option<bool>,
    pub garbage_collection: Option<bool>,
    /// Cache counters, which cost time on the device.
    pub cache_counters: Option<bool>,
}

/// What a setting does to the host, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Slowdown {
    BlockingLaunches,
    VerboseLogging,
    SmallKernelCache,
}
