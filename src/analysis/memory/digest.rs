//! The little that is kept of each rank's memory.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::capacity::capacity;
use super::steps::{Level, levels};
use crate::analysis::steps::Steps;
use crate::model::{Memory, MemorySample, Nanos, Pass, Rank, Span};

/// The curve keeps two points of each.
const CURVE_STRETCHES: usize = 160;
/// A job that allocates this often after a failed request has caught the error.
const GOES_ON: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MemoryDigest {
    pub extent: Span,
    pub untimed: bool,
    /// Empty for the state at one moment.
    pub curve: Vec<MemorySample>,
    /// The first moment with the most allocated.
    pub peak: MemorySample,
    pub peak_reserved: u64,
    /// What the allocator had reserved when the recording began.
    pub first_reserved: u64,
    /// The least that is allocated once the first step is over.
    pub resident: u64,
    pub capacity: Option<u64>,
    /// What the process holds beside the allocator's memory.
    pub outside: Option<u64>,
    /// At the same point of each step.
    pub levels: Vec<Level>,
    /// Nothing but repetition shows those steps, so they could be a model's layers.
    pub steps_repeat: bool,
    pub trains: bool,
    pub records_failures: bool,
    /// The last one.
    pub failure: Option<Failure>,
    pub forced_releases: u64,
    pub stranded: Option<u64>,
    pub expandable: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub bytes: u64,
    pub at: MemorySample,
    pub device_free: Option<u64>,
    /// With those before it.
    pub count: u64,
    pub is_caught: bool,
}

impl MemoryDigest {
    pub fn of(rank: &Rank, steps: &Steps) -> Option<Self> {
        let (memory, samples) = (&rank.memory, &rank.memory.samples);
        let (first, last) = (samples.first()?, samples.last()?);
        let peak_reserved = samples.iter().map(|sample| sample.reserved.max(sample.allocated)).max()?;
        let failure = last_failure(memory);
        let ended_at =
            failure.filter(|failure| !failure.is_caught).map_or(Nanos::MAX, |failure| failure.at.time);
        let (mut levels, steps_repeat) = levels(rank, steps);
        levels.retain(|level| level.time < ended_at);
        let is_training = |pass| matches!(pass, Some(Pass::Backward | Pass::Optimizer));
        let steady = levels.first().map_or(&samples[..], |level| memory.between(level.time, ended_at));
        Some(Self {
            extent: Span::new(first.time, last.time),
            untimed: memory.untimed,
            curve: if samples.len() > 2 { curve(samples) } else { Vec::new() },
            peak: highest(samples)?,
            peak_reserved,
            first_reserved: first.reserved,
            resident: steady.iter().map(|sample| sample.allocated).min().unwrap_or(first.allocated),
            capacity: capacity(rank, peak_reserved.max(memory.process_bytes.unwrap_or(0))),
            outside: memory.process_bytes.map(|bytes| bytes.saturating_sub(peak_reserved)),
            levels,
            steps_repeat,
            trains: rank.trains()
                || memory.allocations.iter().any(|allocation| is_training(allocation.site.pass)),
            records_failures: memory.failures.is_some(),
            failure,
            forced_releases: memory.forced_releases.len() as u64,
            stranded: memory.stranded_bytes,
            expandable: memory.expandable,
        })
    }

    /// The failed request that ended the job.
    pub fn fatal_failure(&self) -> Option<Failure> {
        self.failure.filter(|failure| !failure.is_caught)
    }
}

fn last_failure(memory: &Memory) -> Option<Failure> {
    let failures = memory.failures.as_ref()?;
    let last = failures.last()?;
    let later = memory.between(last.at.time, Nanos::MAX).windows(2);
    let is_caught = later.filter(|pair| pair[1].allocated > pair[0].allocated).count() >= GOES_ON;
    Some(Failure {
        bytes: last.bytes,
        at: last.at,
        device_free: last.device_free,
        count: failures.len() as u64,
        is_caught,
    })
}

fn highest(samples: &[MemorySample]) -> Option<MemorySample> {
    samples.iter().rev().max_by_key(|sample| sample.allocated).copied()
}

/// Each stretch's lowest and highest point, the latter with the most that the stretch reserves.
fn curve(samples: &[MemorySample]) -> Vec<MemorySample> {
    if samples.len() <= 2 * CURVE_STRETCHES {
        return samples.to_vec();
    }
    let extremes = |stretch: &[MemorySample]| {
        let low = *stretch.iter().min_by_key(|sample| sample.allocated)?;
        let high = MemorySample {
            reserved: stretch.iter().map(|sample| sample.reserved).max()?,
            ..highest(stretch)?
        };
        Some(if low.time < high.time { [low, high] } else { [high, low] })
    };
    samples.chunks(samples.len().div_ceil(CURVE_STRETCHES)).filter_map(extremes).flatten().collect()
}
