//! Finds and repairs device events whose times cannot be true.

use rustc_hash::{FxHashMap, FxHashSet};

use super::recording::{DeviceEvent, DeviceWork, Recording};
use crate::model::{CallId, CallKind, Nanos, Repairs};

/// Dependent launches let a kernel start a little before the one ahead of it ends.
const HARMLESS_OVERLAP: Nanos = 1_000_000;
/// The parallel branches of one graph are reported on one stream, and a long branch overlaps many kernels.
const HARMLESS_OVERLAP_IN_GRAPH: Nanos = 100_000_000;
/// A start of zero is real only in a trace whose clock starts about there.
const ONE_HOUR: Nanos = 3_600_000_000_000;
/// A timestamp beyond this already counts from 1970.
const EPOCH_TIMES: Nanos = 100_000_000_000_000_000;

impl Recording {
    /// Leaves the device events in time order, on the wall clock, with streams numbered apart across devices.
    pub fn repair(&mut self, repairs: &mut Repairs) {
        self.device.sort_by_key(|event| (event.start, event.device, event.stream, event.duration));
        self.drop_zero_starts();
        repairs.add_all(&self.repairs);
        repairs.add("overrun-duration", cut_overruns(&mut self.device));
        repairs.add("unrecorded-replay", self.unrecorded_replays());
        self.separate_devices();
        self.add_base_time();
    }

    fn drop_zero_starts(&mut self) {
        let zeros = self.device.partition_point(|event| event.start <= 0);
        if self.device.get(zeros).is_some_and(|first| first.start > ONE_HOUR) {
            self.device.drain(..zeros);
            self.repairs.add("zero-timestamp", zeros as u64);
        }
    }

    /// Graph launches that own no device event, apart from those still queued when recording stopped.
    fn unrecorded_replays(&self) -> u64 {
        const MOST_QUEUED: usize = 2;
        let launches = self.host.of_kind(CallKind::GraphLaunch);
        let mut launches: Vec<_> = launches.map(|(id, call)| (call.start, id)).collect();
        if launches.is_empty() || self.device.is_empty() {
            return 0;
        }
        launches.sort_unstable();
        let recorded: FxHashSet<_> = self.device.iter().filter_map(|event| event.launch).collect();
        let is_lost = |(_, launch): &&(Nanos, CallId)| !recorded.contains(launch);
        let (lost, last) =
            (launches.iter().filter(is_lost).count(), launches.iter().rev().take_while(is_lost).count());
        let were_queued = last <= MOST_QUEUED && lost < launches.len();
        (lost - if were_queued { last } else { 0 }) as u64
    }

    fn separate_devices(&mut self) {
        const STREAMS_PER_DEVICE: u32 = 10_000;
        if self.device.windows(2).any(|pair| pair[0].device != pair[1].device) {
            for event in &mut self.device {
                event.stream = event.device.saturating_mul(STREAMS_PER_DEVICE).saturating_add(event.stream);
            }
        }
    }

    fn add_base_time(&mut self) {
        let first_call = self.host.iter().next().map(|(_, call)| call.start);
        let sample = self.device.first().map(|event| event.start).or(first_call);
        let Some(base) = self.header.base_time.filter(|_| sample < Some(EPOCH_TIMES)) else { return };
        self.device.iter_mut().for_each(|event| event.start = event.start.saturating_add(base));
        self.host.delay(base);
    }
}

/// A stream runs one kernel at a time, so one that runs far past the start of the next is cut there.
fn cut_overruns(events: &mut [DeviceEvent]) -> u64 {
    let mut running: FxHashMap<(u32, u32, DeviceWork), usize> = FxHashMap::default();
    let mut count = 0;
    for index in 0..events.len() {
        let next = events[index];
        let Some(ahead) = running.insert((next.device, next.stream, next.work), index) else { continue };
        let ahead = &mut events[ahead];
        let one_graph = ahead.correlation.is_some() && ahead.correlation == next.correlation;
        let harmless = if one_graph { HARMLESS_OVERLAP_IN_GRAPH } else { HARMLESS_OVERLAP };
        if ahead.span().end.saturating_sub(next.start) > harmless.max(ahead.duration / 10) {
            ahead.duration = next.start.saturating_sub(ahead.start);
            count += 1;
        }
    }
    count
}
