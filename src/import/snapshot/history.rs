//! Works a device's curve and allocations out of its history and of its state at the end.
//!
//! The history is a ring, so its start can be missing. What it frees or leaves without having made is from before.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::device::{Action, Device, Entry, Mark};
use super::frames::Stacks;
use crate::import::memory::size;
use crate::import::pytorch::step_number;
use crate::model::{Allocation, FailedRequest, Memory, MemorySample, Nanos, Site, Strings, total_bytes};

/// The history has the bytes asked for, which the allocator rounds up to a multiple of this.
const BLOCK_BYTES: u64 = 512;

pub(super) fn replay(device: &Device, stacks: &mut Stacks, strings: &mut Strings) -> Memory {
    let entries = &device.entries;
    let untimed = entries.is_empty() || entries.iter().any(|entry| stated_time(entry).is_none());
    let times = times(entries, untimed);
    let (mut allocations, concerned) =
        allocations(device, &times, |entry, is_traced| stacks.site(entry.stack, is_traced, strings));
    let sum =
        |action| total_bytes(entries.iter().filter(|entry| entry.action == action).map(|entry| entry.bytes));
    let earlier = allocations.iter().filter(|allocation| allocation.start == Allocation::EARLIER);
    let mut now = MemorySample {
        time: times.first().map_or(0, |first| first - 1),
        allocated: total_bytes(earlier.map(|allocation| allocation.bytes)),
        reserved: device.reserved().saturating_add(sum(Action::Release)).saturating_sub(sum(Action::Reserve)),
    };
    let (mut samples, mut failures, mut forced_releases) = (vec![now], Vec::new(), Vec::new());
    for (at, entry) in entries.iter().enumerate() {
        let bytes = concerned[at].map_or(entry.bytes, |place| allocations[place as usize].bytes);
        now.time = times[at];
        match entry.action {
            Action::Allocate => now.allocated = now.allocated.saturating_add(bytes),
            Action::Free => now.allocated = now.allocated.saturating_sub(bytes),
            Action::Reserve => now.reserved = now.reserved.saturating_add(bytes),
            Action::Release => now.reserved = now.reserved.saturating_sub(bytes),
            Action::Fail => {
                let site = stacks.site(entry.stack, true, strings);
                failures.push(FailedRequest {
                    bytes,
                    at: now,
                    device_free: entry.address.and_then(size),
                    site,
                });
            }
        }
        samples.push(now);
        // A release that a request forces has that request's stack. cuDNN's search empties the cache likewise.
        let is_retry =
            |next: &Entry| matches!(next.action, Action::Reserve | Action::Fail) && next.stack == entry.stack;
        if entry.action == Action::Release && entries.get(at + 1).is_some_and(is_retry) {
            let site = stacks.site(entry.stack, true, strings);
            let innermost = site.stack.and_then(|stack| strings[stack].lines().next());
            forced_releases.extend(innermost.filter(|frame| !frame.contains("conv")).map(|_| now.time));
        }
    }
    allocations.sort_by_key(|allocation| allocation.start);
    let in_use = device.segments.iter().filter(|segment| segment.allocated > 0 && !segment.is_expandable);
    Memory {
        samples,
        allocations,
        // With the history off, one entry is kept.
        failures: Some(failures).filter(|failures| entries.len() > 1 || !failures.is_empty()),
        forced_releases,
        untimed,
        stranded_bytes: Some(total_bytes(
            in_use.map(|segment| segment.bytes.saturating_sub(segment.allocated)),
        )),
        expandable: device.segments.iter().any(|segment| segment.is_expandable),
        ..Memory::default()
    }
}

fn stated_time(entry: &Entry) -> Option<Nanos> {
    entry.time_us?.checked_mul(1000).filter(|time| (0..Nanos::MAX / 2).contains(time))
}

/// Each later than the one before, so that time alone tells what is alive at an event.
fn times(entries: &[Entry], untimed: bool) -> Vec<Nanos> {
    let next = |last: &mut Nanos, entry: &Entry| {
        *last = if untimed { *last + 1000 } else { stated_time(entry)?.max(*last + 1) };
        Some(*last)
    };
    entries.iter().scan(0, next).collect()
}

/// With the allocation that each entry makes or frees.
fn allocations(
    device: &Device,
    times: &[Nanos],
    mut site: impl FnMut(&Entry, bool) -> Site,
) -> (Vec<Allocation>, Vec<Option<u32>>) {
    let (mut all, mut alive) = (Vec::new(), FxHashMap::default());
    let add = |all: &mut Vec<Allocation>, entry: &Entry, start, site| {
        all.push(Allocation::new(entry.bytes.next_multiple_of(BLOCK_BYTES), start, site));
        all.len() as u32 - 1
    };
    let concerned = device.entries.iter().zip(times).map(|(entry, &time)| match entry.action {
        Action::Allocate => {
            let place = add(&mut all, entry, time, site(entry, true));
            alive.insert(entry.address, place);
            Some(place)
        }
        Action::Free => {
            let place = alive
                .remove(&entry.address)
                .unwrap_or_else(|| add(&mut all, entry, Allocation::EARLIER, Site::default()));
            all[place as usize].end = time;
            Some(place)
        }
        _ => None,
    });
    let concerned = concerned.collect();
    for block in &device.blocks {
        let place = alive
            .remove(&block.address)
            .unwrap_or_else(|| add(&mut all, block, Allocation::EARLIER, site(block, false)));
        // A block is not split for a small remainder, which then counts as allocated.
        all[place as usize].bytes = block.bytes;
    }
    (all, concerned)
}

/// The ends of the profiler's steps or of one optimizer's, whichever are the most.
pub(super) fn step_ends(marks: &[Mark], device: Option<u32>, memory: &Memory) -> Vec<Nanos> {
    let first = memory.samples.first().filter(|_| !memory.untimed).map_or(Nanos::MAX, |first| first.time);
    let mut series: BTreeMap<Option<&str>, Vec<Nanos>> = BTreeMap::new();
    for mark in marks.iter().filter(|mark| mark.device.is_none() || mark.device == device) {
        let optimizer = Some(mark.name.as_str()).filter(|name| name.starts_with("Optimizer.step"));
        // The events of that same microsecond come before it.
        let time = mark.time_us.saturating_mul(1000).saturating_add(999);
        if time > first && (optimizer.is_some() || step_number(&mark.name).is_some()) {
            series.entry(optimizer).or_default().push(time);
        }
    }
    let mut ends = series.into_values().rev().max_by_key(Vec::len).unwrap_or_default();
    ends.sort_unstable();
    ends
}
