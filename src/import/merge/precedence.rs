//! Which parts a lesser source can still add to.

use self::Sources::{All, Best};
use crate::model::Part::{self, *};
use crate::model::Rank;
use crate::text::{Text, text};

#[derive(PartialEq)]
enum Sources {
    /// The best source that has the part supplies all of it.
    Best,
    /// Each source adds what the better ones lack.
    All,
}

/// Each part with its name in messages, who supplies it, and the parts that make it needless.
const PARTS: &[(Part, &str, Sources, &[Part])] = &[
    (StepTotals, "step-totals", Best, &[]),
    (Kernels, "kernels", Best, &[]),
    (KernelLinks, "kernel-links", Best, &[]),
    (Counters, "counters", All, &[]),
    (Copies, "copies", Best, &[]),
    (StreamEvents, "stream-events", Best, &[]),
    (Clock, "clock", Best, &[]),
    (HostCalls, "host-calls", Best, &[]),
    (HostTotals, "host-totals", All, &[HostCalls]),
    (OperatorTotals, "operator-totals", Best, &[]),
    (Collectives, "collectives", All, &[]),
    (CollectiveSummaries, "collective-summaries", Best, &[]),
    (CollectiveTotals, "collective-summaries", Best, &[]),
    (CommunicationTasks, "communication-tasks", Best, &[]),
    (Links, "links", Best, &[]),
    (Environment, "environment", Best, &[]),
    (Memory, "memory", Best, &[MemorySnapshot]),
    (Allocations, "allocations", Best, &[MemorySnapshot]),
    (MemoryComponents, "memory-components", Best, &[]),
    (MemorySnapshot, "memory-snapshot", Best, &[]),
];

pub(super) fn parts() -> impl Iterator<Item = Part> {
    PARTS.iter().map(|row| row.0)
}

pub(super) fn is_open(part: Part, rank: &Rank) -> bool {
    let has = |part: &Part| rank.origins.contains_key(part);
    // Communication summaries do not say which device they are of.
    if rank.devices.len() > 1 && matches!(part, CollectiveSummaries | Links) {
        return false;
    }
    let mut rows = PARTS.iter().filter(|row| row.0 == part);
    rows.all(|(_, _, sources, better)| (*sources == All || !has(&part)) && !better.iter().any(has))
}

pub(super) fn name(part: Part) -> Option<Text> {
    PARTS.iter().find(|row| row.0 == part).map(|row| text!(format!("ascend.part.{}", row.1)))
}
