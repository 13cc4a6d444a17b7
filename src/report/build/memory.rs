//! Builds the section on memory.

use std::cmp::Reverse;

use crate::analysis::memory::MemoryFacts;
use crate::analysis::memory::flame::{frame_name, frames, largest_roles, operator_name, role_label, tables};
use crate::analysis::memory::holders::{Code, Holder, alive_at, summed};
use crate::model::{Allocation, Pass, Rank, RankId, Site, total_bytes};
use crate::report::{Memory, MemoryCurve, MemoryFinding, MemoryPeak, MemoryRole, RankMemory, RoleBytes};
use crate::rules::memory::growth::Growth;
use crate::rules::memory::headroom::Headroom;
use crate::text::{Table, Text, Value, text};

const MOST_CURVES: usize = 16;
const MOST_COMPONENTS: usize = 12;

/// `job_ranks` counts those without memory too.
pub(crate) fn memory(
    ranks: &[MemoryFacts],
    focus: &MemoryFacts,
    findings: Vec<MemoryFinding>,
    job_ranks: usize,
) -> Memory {
    let holders = focus.rank.map(|rank| alive_at(rank, focus.peak.time)).unwrap_or_default();
    let site = focus.rank.and_then(|rank| site_of_peak(rank, focus)).unwrap_or_default();
    let code = focus.rank.map(|rank| Code::of(rank, site)).unwrap_or_default();
    let headroom = Headroom::of(focus);
    let mut curved: Vec<&MemoryFacts> = ranks.iter().collect();
    curved.sort_by_key(|facts| (facts.digest.id != focus.digest.id, Reverse(facts.peak.allocated)));
    let curved: Vec<RankId> = curved.iter().take(MOST_CURVES).map(|facts| facts.digest.id).collect();
    Memory {
        rank: focus.digest.id,
        peak_allocated_bytes: focus.peak.allocated,
        peak_reserved_bytes: focus.peak_reserved,
        capacity_bytes: focus.capacity,
        headroom_bytes: headroom.map(Headroom::bytes),
        growth_bytes_per_step: Growth::of(&focus.levels).bytes_per_step(),
        summary: summary(focus, headroom, place(&code, site.pass), &holders, job_ranks > 1),
        findings,
        peak: peak(focus, &code, &holders),
        ranks: ranks.iter().map(|facts| rank_memory(facts, curved.contains(&facts.digest.id))).collect(),
        notes: notes(focus, &holders, ranks.len(), job_ranks),
    }
}

/// That of the allocation that makes the peak.
fn site_of_peak(rank: &Rank, facts: &MemoryFacts) -> Option<Site> {
    let allocations = &rank.memory.allocations;
    let latest = allocations[..allocations.partition_point(|it| it.start <= facts.peak.time)].last()?;
    (latest.start != Allocation::EARLIER && latest.is_alive(facts.peak.time)).then_some(latest.site)
}

fn place(code: &Code, pass: Option<Pass>) -> Option<Text> {
    match code.line().map(frame_name).or(code.operator.map(operator_name)) {
        Some(place) => Some(text!("memory.summary.place", place = place)),
        None => (pass == Some(Pass::Backward)).then(|| text!("memory.summary.backward")),
    }
}

fn summary(
    facts: &MemoryFacts,
    headroom: Option<Headroom>,
    place: Option<Text>,
    holders: &[Holder],
    names_rank: bool,
) -> Vec<Text> {
    let key = match (facts.curve.is_empty(), names_rank) {
        (true, _) => "memory.summary.state",
        (_, true) => "memory.summary.peak-of-rank",
        (_, false) => "memory.summary.peak",
    };
    let (allocated, reserved) = (Value::Memory(facts.peak.allocated), Value::Memory(facts.peak_reserved));
    let mut sentences =
        vec![text!(key, allocated = allocated, reserved = reserved, rank = Value::Rank(facts.digest.id))];
    sentences.extend(match (headroom, facts.capacity) {
        (Some(room), Some(capacity)) if room.is_capped(capacity) => {
            Some(text!("memory.summary.capped", capacity = Value::Memory(capacity)))
        }
        (Some(room), _) if room.bytes() == 0 => Some(text!("memory.summary.full")),
        (Some(room), Some(capacity)) => Some(text!(
            "memory.summary.room",
            room = Value::Memory(room.bytes()),
            capacity = Value::Memory(capacity)
        )),
        _ => None,
    });
    sentences.extend(place);
    let roles = Some(largest_roles(holders)).filter(|roles| !roles.is_empty());
    sentences.extend(roles.map(|roles| text!("memory.summary.roles", parts = roles)));
    sentences
}

fn peak(facts: &MemoryFacts, code: &Code, holders: &[Holder]) -> MemoryPeak {
    let whole = total_bytes(holders.iter().map(|holder| holder.bytes)).max(1) as f64;
    let role =
        |(role, bytes, _)| RoleBytes { role, label: role_label(role), bytes, share: bytes as f64 / whole };
    let steps = facts.rank.filter(|_| !facts.untimed).map(Rank::host_steps).unwrap_or_default();
    MemoryPeak {
        at_us: facts.reported_time()(facts.peak.time),
        step: steps.into_iter().find(|(span, _)| span.contains(facts.peak.time)).map(|(_, id)| id),
        operator: code.operator.map(str::to_owned),
        line: code.line().map(str::to_owned),
        roles: summed(holders, |holder| Some(holder.role)).into_iter().map(role).collect(),
        tables: tables("memory.by", holders).into_iter().chain(facts.rank.and_then(components)).collect(),
        frames: frames(holders),
    }
}

fn components(rank: &Rank) -> Option<Table> {
    let components = rank.memory.components.iter().take(MOST_COMPONENTS);
    let rows = components.map(|&(name, bytes)| vec![Value::word(&rank.strings[name]), Value::Memory(bytes)]);
    let table =
        Table::new(text!("memory.by.component"), &["memory.component", "memory.reserved"]).with_rows(rows);
    Some(table).filter(|table| !table.rows.is_empty())
}

fn rank_memory(facts: &MemoryFacts, has_curve: bool) -> RankMemory {
    let curve = || {
        let us = facts.reported_time();
        MemoryCurve {
            clock: facts.clock(),
            at_us: facts.curve.iter().map(|sample| us(sample.time)).collect(),
            allocated_bytes: facts.curve.iter().map(|sample| sample.allocated).collect(),
            reserved_bytes: facts.curve.iter().map(|sample| sample.reserved).collect(),
            failed_at_us: facts.failure.map(|failure| us(failure.at.time)),
        }
    };
    RankMemory {
        rank: facts.digest.id,
        peak_allocated_bytes: facts.peak.allocated,
        peak_reserved_bytes: facts.peak_reserved,
        capacity_bytes: facts.capacity,
        curve: (has_curve && !facts.curve.is_empty()).then(curve),
    }
}

fn notes(facts: &MemoryFacts, holders: &[Holder], read: usize, job_ranks: usize) -> Vec<Text> {
    let has = |role| holders.iter().any(|holder| holder.role == role);
    let is_inferred = facts.digest.setup.device.memory_bytes.is_none();
    let notes = [
        (read < job_ranks, text!("memory.note.some-ranks", read = read, all = job_ranks)),
        (facts.curve.is_empty(), text!("memory.note.no-history")),
        (facts.capacity.is_none(), text!("memory.note.no-capacity")),
        (facts.capacity.is_some() && is_inferred, text!("memory.note.inferred-capacity")),
        (facts.untimed && !facts.curve.is_empty(), text!("memory.note.untimed")),
        (has(MemoryRole::Earlier), text!("memory.note.earlier")),
        (has(MemoryRole::Unknown), text!("memory.note.no-roles")),
        (
            !holders.is_empty() && holders.iter().all(|holder| holder.code.frames.is_empty()),
            text!("memory.note.no-stacks"),
        ),
        (facts.outside.is_none(), text!("memory.note.allocator-only")),
    ];
    let outside = facts.outside.map(|bytes| text!("memory.note.outside", size = Value::Memory(bytes)));
    notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).chain(outside).collect()
}
