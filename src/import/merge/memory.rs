//! Moves in the parts of memory that a source has won.

use std::mem::take;

use crate::model::{Memory, Part, Rank};

/// `won` says which. A snapshot replaces a trace's curve and allocations, which it holds with more detail.
pub(super) fn merge(rank: &mut Rank, mut found: Memory, won: impl Fn(Part) -> bool) {
    let memory = &mut rank.memory;
    if won(Part::MemoryComponents) {
        memory.components = take(&mut found.components);
    }
    if won(Part::Allocations) || won(Part::MemorySnapshot) {
        memory.allocations = take(&mut found.allocations);
    }
    if won(Part::Memory) || won(Part::MemorySnapshot) {
        let (allocations, components) = (take(&mut memory.allocations), take(&mut memory.components));
        let process_bytes = found.process_bytes.or(memory.process_bytes);
        *memory = Memory { allocations, components, process_bytes, ..found };
    }
    if won(Part::MemorySnapshot) {
        rank.origins.retain(|part, _| !matches!(part, Part::Memory | Part::Allocations));
    }
}
