//! How much more would fit, for the rules whose advice takes memory.

use std::sync::Arc;

use super::fragmentation::RELEASES_AT_LIMIT;
use crate::analysis::digest::Digest;
use crate::analysis::memory::MemoryFacts;
use crate::finding::Experiment;
use crate::text::{Value, text};

/// The rest of the device is left for the runtime's context and for fragmentation.
const USABLE: f64 = 0.9;
/// A job that runs out below this share of the device does not have it to itself.
const CAPPED: f64 = 0.8;
/// A batch that can grow by less is not worth advising.
const WORTHWHILE: f64 = 1.25;
/// One batch size says little about sizes beyond this many times its own.
const FARTHEST: f64 = 32.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Headroom {
    peak: u64,
    /// What a larger batch leaves as it is, as far as that is known.
    fixed: u64,
    usable: u64,
    /// The device's memory, or the limit that the job has run into.
    limit: u64,
    trains: bool,
}

impl Headroom {
    pub fn of(facts: &MemoryFacts) -> Option<Self> {
        Self::with(facts, facts.trains)
    }

    fn with(facts: &MemoryFacts, trains: bool) -> Option<Self> {
        let peak = facts.peak.allocated;
        // A cap can lie far below the device's size.
        let (usable, limit) = if facts.fatal_failure().is_some() || facts.forced_releases >= RELEASES_AT_LIMIT
        {
            (peak, facts.peak_reserved)
        } else {
            let capacity = facts.capacity.filter(|_| !facts.curve.is_empty())?;
            (((capacity as f64 * USABLE) as u64).saturating_sub(facts.outside.unwrap_or(0)), capacity)
        };
        // In inference, what stays between steps includes the KV cache, which grows with the batch.
        Some(Self { peak, fixed: if trains { facts.resident.min(peak) } else { 0 }, usable, limit, trains })
    }

    /// That of the rank with least.
    pub fn of_job(digests: &[Arc<Digest>]) -> Option<Self> {
        let ranks = MemoryFacts::all(digests, None);
        // A rank whose events were not read does not show that it trains.
        let trains = ranks.iter().any(|facts| facts.trains);
        ranks.iter().filter_map(|facts| Self::with(facts, trains)).min_by_key(|room| room.bytes())
    }

    /// The job has run into a limit well below a device of this size.
    pub fn is_capped(self, capacity: u64) -> bool {
        (self.limit as f64) < capacity as f64 * CAPPED
    }

    pub fn bytes(self) -> u64 {
        self.usable.saturating_sub(self.peak)
    }

    /// How many times today's batch would fit, rounded down.
    fn batch_factor(self) -> f64 {
        let factor = 1.0 + self.bytes() as f64 / (self.peak - self.fixed).max(1) as f64;
        if factor < 4.0 { (factor * 4.0).floor() / 4.0 } else { factor.floor().min(FARTHEST) }
    }

    /// A server fills the device with its cache at the start, so there a full device rules out no larger batch.
    pub fn forbids_larger_batch(self) -> bool {
        self.trains && self.batch_factor() < WORTHWHILE
    }

    /// Adds the sentence `key` to an experiment's change.
    pub fn noted(self, experiment: Experiment, key: &str, figure: Value) -> Experiment {
        let note =
            text!(key, figure = figure, peak = Value::Memory(self.peak), limit = Value::Memory(self.limit));
        Experiment { change: text!("headroom.noted", change = experiment.change, note = note), ..experiment }
    }
}

/// `advice` takes a larger batch. Says how much larger, or else gives the rule's `no-room` advice in its place.
pub(in crate::rules) fn larger_batch(
    room: Option<Headroom>,
    rule: &str,
    advice: Experiment,
    args: &[(&str, Value)],
) -> Experiment {
    match room {
        Some(room) if room.forbids_larger_batch() => room.noted(
            Experiment::model(&format!("{rule}.no-room"), args),
            "headroom.no-batch",
            Value::Unknown,
        ),
        Some(room) if room.batch_factor() >= WORTHWHILE => {
            let key = if room.batch_factor() < FARTHEST { "headroom.batch" } else { "headroom.any-batch" };
            room.noted(advice, key, Value::Number(room.batch_factor()))
        }
        _ => advice,
    }
}
