//! `memory-fragmentation`: the allocator holds memory in pieces that no request fits into.

use super::out_of_memory::{Blame, blame};
use super::{MemoryRule, defragment, finding, sized};
use crate::analysis::memory::MemoryFacts;
use crate::finding::{MemoryFinding, Priority};
use crate::rules::prelude::*;

pub(super) static RULE: MemoryRule = MemoryRule { name: "memory-fragmentation", suspects, check };

/// An allocator that must give its cache back this often is at its limit.
pub(super) const RELEASES_AT_LIMIT: u64 = 2;
/// The share of the reserved memory that must be lost at that limit, and below it.
const LOST_AT_LIMIT: f64 = 0.1;
const LOST_BELOW_LIMIT: f64 = 0.3;
const LEAST_BYTES: u64 = 512 << 20;
/// On an emptier device, a large cache does no harm.
const FILLED: f64 = 0.5;

/// How it shows, as the end of a message's key, with the bytes lost.
fn symptom(facts: &MemoryFacts) -> Option<(&'static str, u64)> {
    let reserved = facts.peak_reserved as f64;
    let spare = facts.peak_reserved.saturating_sub(facts.peak.allocated);
    let is_filled = facts.capacity.is_none_or(|capacity| reserved >= capacity as f64 * FILLED);
    let is_much =
        |bytes: u64| is_filled && bytes >= LEAST_BYTES && bytes as f64 >= reserved * LOST_BELOW_LIMIT;
    if let Some(failure) = facts.failure.filter(|failure| blame(facts, failure) == Blame::Fragmentation) {
        Some(("failed", failure.at.reserved.saturating_sub(failure.at.allocated)))
    } else if facts.forced_releases >= RELEASES_AT_LIMIT && spare as f64 >= reserved * LOST_AT_LIMIT {
        Some(("at-limit", spare))
    } else if facts.curve.is_empty() {
        facts.stranded.filter(|&bytes| is_much(bytes)).map(|bytes| ("stranded", bytes))
    } else {
        // Memory that was reserved before the recording may be the cache of an earlier, higher peak.
        let grown = facts.peak_reserved.saturating_sub(facts.first_reserved);
        (grown > spare / 2 && is_much(spare)).then_some(("grown", spare))
    }
}

fn suspects(facts: &MemoryFacts) -> bool {
    symptom(facts).is_some()
}

fn check(facts: &MemoryFacts) -> Result<MemoryFinding, NoFinding> {
    let reserved = Value::Memory(facts.peak_reserved);
    let Some((symptom, bytes)) = symptom(facts) else {
        let spare = Value::Memory(facts.peak_reserved.saturating_sub(facts.peak.allocated));
        return Err(NoFinding::Passed(text!(
            "memory-fragmentation.none",
            spare = spare,
            reserved = reserved
        )));
    };
    let (priority, confidence) = match symptom {
        "failed" => (Priority::High, Confidence::Likely),
        "at-limit" => (Priority::Medium, Confidence::Likely),
        _ => (Priority::Low, Confidence::Possible),
    };
    let title = text!("memory-fragmentation.title", size = Value::Memory(bytes), reserved = reserved);
    let mut found = finding(&RULE, title, bytes, priority, confidence);
    found.explanation.push(text!(format!("memory-fragmentation.{symptom}"), count = facts.forced_releases));
    found.evidence = vec![
        sized("memory.peak-allocated", facts.peak.allocated).with_origin(facts.origin()),
        sized("memory.peak-reserved", facts.peak_reserved),
    ];
    found.evidence.extend(facts.capacity.map(|capacity| sized("memory.capacity", capacity)));
    found.experiments.push(defragment(facts));
    Ok(found)
}
