//! `out-of-memory`: a request failed.

use super::growth::Growth;
use super::{MemoryRule, defragment, finding, sized};
use crate::analysis::memory::flame::{frame_name, largest_roles, operator_name, tables};
use crate::analysis::memory::holders::{Code, alive_at, summed};
use crate::analysis::memory::{Failure, MemoryFacts};
use crate::finding::{MemoryFinding, MemoryRole, Priority};
use crate::model::{Part, Span};
use crate::rules::prelude::*;

pub(super) static RULE: MemoryRule =
    MemoryRule { name: "out-of-memory", suspects: |facts| facts.failure.is_some(), check };

/// The allocator asks the driver for up to this much more than a request.
const SEGMENT_SLACK: u64 = 20 << 20;
/// The runtime's own context takes a part of the device, which stays under this share.
const CONTEXT: f64 = 0.1;
/// A step that needs this many times the most of any before it is unlike them.
const UNLIKE: f64 = 1.25;
/// The timeline shows this much before the request.
const LEAD_UP: Nanos = 5_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blame {
    /// There was room, in pieces.
    Fragmentation,
    Size,
    /// The device had room, so the process was held to a share of it.
    Cap,
    /// The allocator had taken far from all of the device: there is a cap, or another process.
    Elsewhere,
}

pub(super) fn blame(facts: &MemoryFacts, failure: &Failure) -> Blame {
    let Failure { bytes, at, device_free, .. } = *failure;
    let cached = at.reserved.saturating_sub(at.allocated);
    let is_far_from_full =
        |capacity: u64| at.reserved.saturating_add(bytes) as f64 <= capacity as f64 * (1.0 - CONTEXT);
    match device_free {
        _ if cached >= bytes => Blame::Fragmentation,
        Some(free) if free >= bytes + SEGMENT_SLACK => Blame::Cap,
        Some(free) if free < bytes && cached.saturating_add(free) >= bytes + SEGMENT_SLACK => {
            Blame::Fragmentation
        }
        _ if facts.capacity.is_some_and(is_far_from_full) => Blame::Elsewhere,
        _ => Blame::Size,
    }
}

fn check(facts: &MemoryFacts) -> Result<MemoryFinding, NoFinding> {
    let Some(failure) = facts.failure else {
        return Err(match facts.records_failures {
            true => NoFinding::Passed(text!("out-of-memory.none")),
            false => NoFinding::MissingData(text!("out-of-memory.unrecorded")),
        });
    };
    let (Failure { bytes, at, .. }, blame) = (failure, blame(facts, &failure));
    let site = facts.rank.and_then(|rank| Some(Code::of(rank, rank.memory.failures.as_ref()?.last()?.site)));
    let (site, size) = (site.unwrap_or_default(), Value::Memory(bytes));
    let request = match site.line().map(frame_name).or(site.operator.map(operator_name)) {
        Some(place) => text!("out-of-memory.request-at", size = size, place = place),
        None => text!("out-of-memory.request", size = size),
    };
    let cause = match blame {
        Blame::Fragmentation => "fragmentation",
        Blame::Size => "size",
        Blame::Cap => "cap",
        Blame::Elsewhere => "elsewhere",
    };
    let cached = at.reserved.saturating_sub(at.allocated);
    let figures = vec![
        ("request", request.into()),
        ("allocated", Value::Memory(at.allocated)),
        ("reserved", Value::Memory(at.reserved)),
        ("cached", Value::Memory(cached)),
        ("free", failure.device_free.map(Value::Memory).into()),
    ];
    let title = Text::new(format!("out-of-memory.title.{cause}"), figures.clone());
    let priority = if failure.is_caught { Priority::Low } else { Priority::Critical };
    let mut found = finding(&RULE, title, bytes, priority, Confidence::Measured);
    found.explanation.push(Text::new(format!("out-of-memory.cause.{cause}"), figures));
    found.explanation.extend(failure.is_caught.then(|| text!("out-of-memory.caught", count = failure.count)));

    let holders = facts.rank.map(|rank| alive_at(rank, at.time)).unwrap_or_default();
    let roles = Some(largest_roles(&holders)).filter(|roles| !roles.is_empty());
    found.explanation.extend(roles.map(|roles| text!("out-of-memory.held", parts = roles)));
    found.tables = tables("out-of-memory.by", &holders);
    let earlier = facts.levels.iter().filter(|level| level.time < at.time).map(|level| level.peak).max();
    let earlier = earlier.filter(|&peak| at.allocated.saturating_add(bytes) as f64 >= peak as f64 * UNLIKE);
    if let Some(peak) = earlier {
        let needed = Value::Memory(at.allocated.saturating_add(bytes));
        found.explanation.push(text!("out-of-memory.unlike", needed = needed, peak = Value::Memory(peak)));
    } else if let Growth::Steady { bytes, .. } = Growth::of(&facts.levels) {
        found.explanation.push(text!("out-of-memory.grown", size = Value::Memory(bytes)));
    }

    found.evidence = vec![
        sized("out-of-memory.requested", bytes).with_origin(facts.origin()),
        sized("out-of-memory.allocated", at.allocated),
        sized("out-of-memory.cached", cached),
    ];
    found.evidence.extend(failure.device_free.map(|free| sized("out-of-memory.free", free)));
    found.evidence.extend(facts.capacity.map(|capacity| sized("memory.capacity", capacity)));
    found.experiments.extend(match blame {
        Blame::Fragmentation => Some(defragment(facts)),
        Blame::Cap | Blame::Elsewhere => Some(Experiment::model(&format!("out-of-memory.lift-{cause}"), &[])),
        Blame::Size => None,
    });
    let remedy = match summed(&holders, |holder| Some(holder.role)).first() {
        _ if earlier.is_some() => "even",
        Some((MemoryRole::Parameters | MemoryRole::Gradients | MemoryRole::OptimizerState, ..))
            if facts.trains =>
        {
            "shard"
        }
        _ if facts.trains => "train",
        _ => "shrink",
    };
    found.experiments.push(Experiment::model(&format!("out-of-memory.{remedy}"), &[]));
    let has_stacks = facts.digest.origins.contains_key(&Part::MemorySnapshot);
    found.experiments.extend((!has_stacks).then(|| Experiment::measure("memory-leak.snapshot", &[])));
    found.events.extend(facts.event(Span::new(at.time.saturating_sub(LEAD_UP), at.time)));
    Ok(found)
}
