//! Facts about device memory: a digest of each rank's curve, and what holds the memory of a rank that is open.

mod capacity;
mod digest;
pub(crate) mod flame;
pub(crate) mod holders;
mod recomputed;
mod steps;

use std::ops::Deref;
use std::sync::Arc;

pub(crate) use self::digest::{Failure, MemoryDigest};
pub(crate) use self::recomputed::recomputed_bytes;
pub(crate) use self::steps::Level;
use super::digest::Digest;
use crate::finding::{EventRange, MemoryClock};
use crate::model::{Nanos, Origin, Part, Rank, Span, micros};

/// One rank whose memory was read.
#[derive(Clone, Copy)]
pub(crate) struct MemoryFacts<'a> {
    pub digest: &'a Digest,
    memory: &'a MemoryDigest,
    /// Only for the one rank whose allocations are looked at.
    pub rank: Option<&'a Rank>,
    /// Its own, or else that of the job's other devices.
    pub capacity: Option<u64>,
}

impl<'a> MemoryFacts<'a> {
    pub fn all(digests: &'a [Arc<Digest>], open: Option<&'a Rank>) -> Vec<Self> {
        let shared = digests.iter().find_map(|digest| digest.memory.as_ref()?.capacity);
        let facts = |digest: &'a Arc<Digest>| {
            let memory = digest.memory.as_deref()?;
            // A device cannot hold more than it has, so one of the two figures would be wrong.
            let capacity = memory.capacity.or(shared).filter(|&capacity| capacity >= memory.peak_reserved);
            Some(Self { digest, memory, rank: open.filter(|rank| rank.id == digest.id), capacity })
        };
        digests.iter().filter_map(facts).collect()
    }

    pub fn clock(&self) -> MemoryClock {
        let work = self.digest.steps.iter().filter_map(|step| step.window()).reduce(Span::hull);
        match work {
            _ if self.untimed => MemoryClock::Events,
            Some(work) if work.clip(self.extent).duration() > 0 => MemoryClock::Timeline,
            _ => MemoryClock::Own,
        }
    }

    /// Turns a time into microseconds on [`Self::clock`].
    pub fn reported_time(&self) -> impl Fn(Nanos) -> f64 + use<> {
        let on_timeline = self.digest.time_origin.filter(|_| self.clock() == MemoryClock::Timeline);
        let origin = on_timeline.unwrap_or(self.extent.start);
        move |time| micros(time.saturating_sub(origin))
    }

    /// `None` where the timeline does not show it.
    pub fn event(&self, span: Span) -> Option<EventRange> {
        let us = self.reported_time();
        let range = EventRange { rank: self.digest.id, start_us: us(span.start), end_us: us(span.end) };
        (self.clock() == MemoryClock::Timeline).then_some(range)
    }

    pub fn origin(&self) -> Option<&'a Origin> {
        [Part::MemorySnapshot, Part::Memory].iter().find_map(|part| self.digest.origins.get(part))
    }
}

impl Deref for MemoryFacts<'_> {
    type Target = MemoryDigest;

    fn deref(&self) -> &MemoryDigest {
        self.memory
    }
}
