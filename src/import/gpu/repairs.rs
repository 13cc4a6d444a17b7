//! Finds and repairs device events whose times cannot be true.

use rustc_hash::FxHashSet;

use super::recording::{DeviceEvent, DeviceWork, Recording};
use super::streams;
use crate::import::outliers::{believable_starts, outlasting, usual_duration};
use crate::model::{CallId, CallKind, Nanos, Repairs, Span};

/// A start of zero is real only in a trace whose clock starts about there.
const ONE_HOUR: Nanos = 3_600_000_000_000;
/// A timestamp beyond this already counts from 1970.
const EPOCH_TIMES: Nanos = 100_000_000_000_000_000;

impl Recording {
    /// Leaves the device events in time order, on the wall clock.
    pub fn repair(&mut self, repairs: &mut Repairs) {
        self.sort_device_events();
        self.drop_zero_starts();
        self.drop_strays();
        let index = self.device.first().map(|event| event.device);
        let device = self.header.devices.iter().find(|device| device.index == index);
        let has_dependents = !self.header.is_amd
            && device.or(self.header.devices.first()).is_none_or(streams::may_launch_dependents);
        streams::settle(&mut self.device, has_dependents, &mut self.repairs);
        self.shorten_outlasting();
        self.sort_device_events();
        repairs.add_all(&self.repairs);
        repairs.add("unrecorded-replay", self.unrecorded_replays());
        self.add_base_time();
    }

    fn sort_device_events(&mut self) {
        let place = |event: &DeviceEvent| (event.start, event.device, event.stream, event.duration);
        if !self.device.is_sorted_by_key(place) {
            self.device.sort_by_key(place);
        }
    }

    fn drop_zero_starts(&mut self) {
        let zeros = self.device.partition_point(|event| event.start <= 0);
        if self.device.get(zeros).is_some_and(|first| first.start > ONE_HOUR) {
            self.device.drain(..zeros);
            self.repairs.add("zero-timestamp", zeros as u64);
        }
    }

    /// Ranks match their collectives by order, so a stray one is put back at its launch and not left out.
    fn drop_strays(&mut self) {
        let Some(starts) = believable_starts(self.device.iter().map(DeviceEvent::span), &self.host) else {
            return;
        };
        let Self { device, host, repairs, .. } = self;
        device.retain_mut(|event| {
            if starts.contains(event.start) {
                return true;
            }
            repairs.add("stray-timestamp", 1);
            let launch = event.launch.filter(|_| event.work == DeviceWork::Communication);
            let launched = launch.map(|call| host.span(call).end).filter(|&time| starts.contains(time));
            launched.inspect(|&time| event.start = time).is_some()
        });
        self.sort_device_events();
    }

    /// A collective may really wait that long.
    fn shorten_outlasting(&mut self) -> Option<()> {
        let stray = outlasting(self.device.iter().map(DeviceEvent::span), &self.host)?;
        let is_stray = |event: &DeviceEvent| event.span() == stray && event.work != DeviceWork::Communication;
        let index = self.device.iter().position(is_stray)?;
        let runs = self.device.iter().filter(|event| event.name == self.device[index].name);
        self.device[index].duration = usual_duration(stray.duration(), runs.map(|event| event.duration))?;
        self.repairs.add("stray-duration", 1);
        Some(())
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

    fn add_base_time(&mut self) {
        let first_call = self.host.iter().next().map(|(_, call)| call.start);
        let sample = self.device.first().map(|event| event.start).or(first_call);
        let Some(base) = self.header.base_time.filter(|_| sample < Some(EPOCH_TIMES)) else { return };
        self.device.iter_mut().for_each(|event| event.start = event.start.saturating_add(base));
        self.sibling_work
            .iter_mut()
            .for_each(|it| *it = Span::lasting(it.start.saturating_add(base), it.duration()));
        self.memory.iter_mut().for_each(|event| event.at.time = event.at.time.saturating_add(base));
        self.host.delay(base);
    }
}
