//! Turns a trace's `[memory]` and `[OutOfMemory]` events into a device's curve and allocations.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::recording::Recording;
use crate::import::memory::{Callers, size};
use crate::model::{Allocation, FailedRequest, Memory, MemorySample, Nanos, Site};
use crate::source::Event;

#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct MemoryEvent {
    /// The totals after it.
    pub at: MemorySample,
    pub thread: u32,
    pub device: u32,
    address: Option<i64>,
    /// Negative for a release.
    bytes: i64,
    failed: bool,
}

impl MemoryEvent {
    /// Whether it is about the host's own memory, which has the device type 0.
    pub fn is_of_host(args: Event) -> bool {
        args.number::<i64>("Device Type").is_none_or(|kind| kind == 0)
    }

    pub fn of(time: Nanos, thread: u32, args: Event, failed: bool) -> Option<Self> {
        let allocated = size(args.number("Total Allocated")?)?;
        let reserved = args.number("Total Reserved").and_then(size).unwrap_or(0).max(allocated);
        let bytes = args.number("Bytes").filter(|bytes: &i64| size(bytes.saturating_abs()).is_some())?;
        let (device, address) = (args.number("Device Id").unwrap_or(0), args.number("Addr"));
        Some(Self { at: MemorySample { time, allocated, reserved }, thread, device, address, bytes, failed })
    }
}

/// Takes the events out of a recording whose host calls are nested.
pub(super) fn memory(recording: &mut Recording) -> Memory {
    let mut events = std::mem::take(&mut recording.memory);
    let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
    events.iter().for_each(|event| *counts.entry(event.device).or_default() += 1);
    let own = recording.device.first().map(|event| event.device).filter(|own| counts.contains_key(own));
    let own = own.or_else(|| counts.into_iter().max_by_key(|(_, count)| *count).map(|(device, _)| device));
    events.retain(|event| Some(event.device) == own);
    events.sort_by_key(|event| event.at.time);
    let Some(first) = events.first() else { return Memory::default() };
    let before = MemorySample {
        time: first.at.time.saturating_sub(1),
        allocated: first.at.allocated.saturating_add_signed(if first.failed { 0 } else { -first.bytes }),
        ..first.at
    };
    let (mut memory, mut failures) = (Memory { samples: vec![before], ..Memory::default() }, Vec::new());
    let (callers, mut alive) = (Callers::by(&recording.host, |call| call.thread), FxHashMap::default());
    let mut last = before.time;
    memory.samples.reserve(events.len());
    for event in events {
        // Each later than the one before, so that time alone tells what is alive at an event.
        last = event.at.time.max(last.saturating_add(1));
        let (at, bytes) = (MemorySample { time: last, ..event.at }, event.bytes.unsigned_abs());
        let site = || Site { call: callers.around(event.thread, event.at.time), ..Site::default() };
        memory.samples.push(at);
        if event.failed {
            failures.push(FailedRequest { bytes, at, device_free: None, site: site() });
        } else if let Some(address) = event.address.filter(|_| event.bytes > 0) {
            alive.insert(address, memory.allocations.len());
            memory.allocations.push(Allocation::new(bytes, at.time, site()));
        } else if let Some(place) = event.address.and_then(|address| alive.remove(&address)) {
            memory.allocations[place].end = at.time;
        }
    }
    Memory { failures: Some(failures), ..memory }
}
