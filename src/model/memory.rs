//! What the framework's allocator held on one device.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallId, Hardware, Nanos, StrId};
use crate::finding::MemoryRole;

#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// By time, one for each change.
    pub samples: Vec<MemorySample>,
    /// By start.
    pub allocations: Vec<Allocation>,
    /// By time. `None` where the profiler does not record failed requests.
    pub failures: Option<Vec<FailedRequest>>,
    /// When the allocator gave cached memory back because a request could not be met otherwise.
    pub forced_releases: Vec<Nanos>,
    /// The ends of steps, where the memory's own file marks them.
    pub step_ends: Vec<Nanos>,
    /// The input has only the order of events, so a microsecond stands for one event.
    pub untimed: bool,
    /// The most that the whole process held, with its runtime and its communication buffers.
    pub process_bytes: Option<u64>,
    /// The most that each part of the vendor's software held, largest first.
    pub components: Vec<(StrId, u64)>,
    /// At the end: the free bytes of the segments that also hold a tensor, and so cannot be given back.
    pub stranded_bytes: Option<u64>,
    /// Segments grow in place.
    pub expandable: bool,
    /// As far as a snapshot tells.
    pub hardware: Option<Hardware>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MemorySample {
    pub time: Nanos,
    /// Held by tensors.
    pub allocated: u64,
    /// Taken from the device, with the allocator's cache.
    pub reserved: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    pub bytes: u64,
    /// [`Self::EARLIER`] if it was made before the recording.
    pub start: Nanos,
    /// [`Self::NEVER`] if it outlasts the recording.
    pub end: Nanos,
    pub site: Site,
    pub role: MemoryRole,
}

/// The code that asked for memory, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub operator: Option<StrId>,
    /// The innermost host call around the request.
    pub call: Option<CallId>,
    /// A recorded call stack, innermost frame first, one frame a line.
    pub stack: Option<StrId>,
    pub pass: Option<Pass>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// Building a model, loading it or moving it to the device.
    Setup,
    Forward,
    Backward,
    Optimizer,
    /// The script's own code, outside the model.
    Outside,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FailedRequest {
    pub bytes: u64,
    pub at: MemorySample,
    /// What the driver said was free.
    pub device_free: Option<u64>,
    pub site: Site,
}

impl Allocation {
    pub const EARLIER: Nanos = Nanos::MIN;
    pub const NEVER: Nanos = Nanos::MAX;

    pub fn new(bytes: u64, start: Nanos, site: Site) -> Self {
        Self { bytes, start, end: Self::NEVER, site, role: MemoryRole::Unknown }
    }

    pub fn is_alive(&self, time: Nanos) -> bool {
        self.start <= time && time < self.end
    }
}

impl Memory {
    /// The latest sample up to `time`, or else the first.
    pub fn at(&self, time: Nanos) -> MemorySample {
        let after = self.samples.partition_point(|sample| sample.time <= time);
        self.samples.get(after.saturating_sub(1)).copied().unwrap_or_default()
    }

    /// The samples after `from`, up to and including `to`.
    pub fn between(&self, from: Nanos, to: Nanos) -> &[MemorySample] {
        let after = |time| self.samples.partition_point(|sample| sample.time <= time);
        &self.samples[after(from)..after(to.max(from))]
    }

    /// Each run of allocations in one pass.
    pub fn runs(&self) -> Vec<PassRun> {
        let mut runs: Vec<PassRun> = Vec::new();
        for Allocation { start, site, .. } in self.allocations.iter().copied() {
            let Some(pass) = site.pass.filter(|_| start != Allocation::EARLIER) else { continue };
            match runs.last_mut().filter(|run| run.pass == pass) {
                Some(run) => run.last = start,
                None => runs.push(PassRun { pass, first: start, last: start }),
            }
        }
        runs
    }
}

/// When a pass made its first allocation and its last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassRun {
    pub pass: Pass,
    pub first: Nanos,
    pub last: Nanos,
}

/// Adds sizes without overflowing on absurd input.
pub(crate) fn total_bytes(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add)
}
