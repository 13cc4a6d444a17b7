//! `memory-leak`: each step leaves tensors behind.

use super::growth::{Growth, LEAST_BYTES};
use super::headroom::Headroom;
use super::{MemoryRule, finding, sized};
use crate::analysis::memory::flame::{frame_name, operator_name, tables};
use crate::analysis::memory::holders::{Holder, holders};
use crate::analysis::memory::{Level, MemoryFacts};
use crate::finding::{MemoryFinding, Phase, Priority};
use crate::model::{Rank, Span, total_bytes};
use crate::rules::prelude::*;

pub(super) static RULE: MemoryRule = MemoryRule { name: "memory-leak", suspects, check };

/// Without allocations to look at, only this many steps of growth make a finding.
const FEWEST_STEPS_UNSEEN: usize = 5;
/// Repeats that keep more than one part in this many of what they allocate may be the layers of one forward pass.
const LIKE_LAYERS: u64 = 4;
/// In inference, what code of these names keeps is taken for a KV cache.
const CACHE_WORDS: [&str; 5] = ["cache", "generat", "attention", "attn", "decod"];
/// The steps until memory is full, up to which a leak is critical, high and medium.
const STEPS_LEFT: [u64; 3] = [1_000, 10_000, 100_000];

fn suspects(facts: &MemoryFacts) -> bool {
    matches!(Growth::of(&facts.levels), Growth::Steady { .. })
}

fn check(facts: &MemoryFacts) -> Result<MemoryFinding, NoFinding> {
    let steps = facts.levels.len().saturating_sub(1);
    let (levels, bytes) = match Growth::of(&facts.levels) {
        Growth::Steady { from, bytes } => (&facts.levels[from..], bytes),
        Growth::Flat => {
            return Err(NoFinding::Passed(text!(
                "memory-leak.flat",
                steps = steps,
                floor = Value::Memory(LEAST_BYTES)
            )));
        }
        Growth::TooFewSteps => return Err(NoFinding::MissingData(text!("memory-leak.few-steps"))),
        Growth::Unsettled(bytes) => {
            return Err(NoFinding::MissingData(text!("memory-leak.unsettled", size = Value::Memory(bytes))));
        }
    };
    let (steps, size) = (levels.len() - 1, Value::Memory(bytes));
    let kept = facts.rank.filter(|rank| !rank.memory.allocations.is_empty()).map(|rank| kept(rank, levels));
    if let Some(doubt) = doubt(facts, levels, bytes, kept.as_deref()) {
        return Err(NoFinding::MissingData(text!(format!("memory-leak.{doubt}"), size = size)));
    }
    let keeper = kept.as_deref().and_then(<[Holder]>::first).map(|holder| &holder.code);
    let title = match (keeper.and_then(|code| code.line()), keeper.and_then(|code| code.operator)) {
        (Some(line), _) => text!("memory-leak.title-line", size = size, line = frame_name(line)),
        (None, Some(name)) => text!("memory-leak.title-operator", size = size, name = operator_name(name)),
        (None, None) => text!("memory-leak.title", size = size),
    };
    let left = Headroom::of(facts).map(|room| room.bytes() / bytes);
    // With no capacity to go by, the time in which the peak doubles stands in, and is never critical.
    let priority = match left.unwrap_or((facts.peak.allocated / bytes).max(STEPS_LEFT[0])) {
        steps if steps < STEPS_LEFT[0] => Priority::Critical,
        steps if steps < STEPS_LEFT[1] => Priority::High,
        steps if steps < STEPS_LEFT[2] => Priority::Medium,
        _ => Priority::Low,
    };
    let is_sure = kept.is_some() && facts.trains && !facts.steps_repeat;
    let mut found = finding(&RULE, title, bytes, priority, Confidence::likely_if(is_sure));
    found
        .explanation
        .push(text!(if kept.is_some() { "memory-leak.kept" } else { "memory-leak.unseen" }, steps = steps));
    found
        .explanation
        .extend(keeper.is_some_and(|code| code.is_hooked()).then(|| text!("memory-leak.hooked")));
    found.explanation.extend((!facts.trains).then(|| text!("memory-leak.inference")));
    found
        .explanation
        .extend(left.filter(|&left| left > 0).map(|left| text!("memory-leak.left", steps = left)));
    let (first, last) = (levels[0], levels[steps]);
    found.evidence = vec![
        sized("memory-leak.per-step", bytes).with_origin(facts.origin()),
        sized("memory-leak.first", first.allocated),
        sized("memory-leak.last", last.allocated).against(text!("memory-leak.steps-later", steps = steps)),
    ];
    found.tables = kept.as_deref().map(|kept| tables("memory-leak.by", kept)).unwrap_or_default();
    let line = keeper.and_then(|code| code.line());
    found.experiments.push(Experiment::model("memory-leak.release", &[]).at(line));
    found.experiments.extend(line.is_none().then(|| Experiment::measure("memory-leak.snapshot", &[])));
    found.events.extend(facts.event(Span::new(first.time, last.time)));
    Ok(found)
}

/// What was made in the steps before the last, and is still alive after it.
fn kept<'a>(rank: &'a Rank, levels: &[Level]) -> Vec<Holder<'a>> {
    let (first, last) = (levels[0].time, levels[levels.len() - 1].time);
    let made = first.saturating_add(1)..=levels[levels.len() - 2].time;
    holders(rank, rank.memory.allocations.iter().filter(|it| made.contains(&it.start) && it.is_alive(last)))
}

/// What else the growth could well be, as the end of a message's key.
fn doubt(facts: &MemoryFacts, levels: &[Level], bytes: u64, kept: Option<&[Holder]>) -> Option<&'static str> {
    let steps = levels.len() - 1;
    let mut phases = facts.digest.steps.steady().iter().map(|step| step.label.phase);
    if !facts.trains && phases.any(|phase| matches!(phase, Phase::Prefill | Phase::Decode | Phase::Mixed)) {
        return Some("cache");
    }
    let Some((kept, rank)) = kept.zip(facts.rank) else {
        return (!facts.trains || steps < FEWEST_STEPS_UNSEEN).then_some("no-allocations");
    };
    let kept_bytes = total_bytes(kept.iter().map(|holder| holder.bytes));
    let is_cache = |frame: &&str| CACHE_WORDS.iter().any(|word| frame.to_lowercase().contains(word));
    let made =
        rank.memory.allocations.iter().filter(|it| (levels[0].time..levels[steps].time).contains(&it.start));
    if kept_bytes < bytes.saturating_mul(steps as u64 - 1) / 2 {
        Some("replaced")
    } else if !facts.trains && kept.first().is_some_and(|holder| holder.code.frames.iter().any(is_cache)) {
        Some("cache")
    } else {
        let is_much = facts.steps_repeat
            && bytes.saturating_mul(steps as u64) > total_bytes(made.map(|it| it.bytes)) / LIKE_LAYERS;
        is_much.then_some("layers")
    }
}
