//! The events of a profiler that names each one's process, and whose one file can hold a whole node.
//!
//! A reader passes over its file once and adds every event to a [`Log`], at about 8 bytes each. [`read`] then makes a
//! [`Recording`](super::recording::Recording) of one process and device at a time, as often as a rank is asked for.

mod build;
mod calls;
mod element_types;
mod nccl;
mod ranks;
mod rows;
mod tasks;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub(in crate::import) use self::calls::{Call, Range};
pub(in crate::import) use self::nccl::Message;
pub(in crate::import) use self::ranks::{Reader, read};
use self::rows::Rows;
pub(in crate::import) use self::tasks::Task;
use super::recording::{ArgumentSets, DeviceWork, Header, SyncRecord};
use crate::import::devices::Work;
use crate::import::outliers::LONGEST_EVENT;
use crate::model::{Distinct, Nanos, RankId, Repairs, RowId, Span, StreamId, Strings, row_id};

row_id!(SiteId);
row_id!(MessageId);

#[derive(Default)]
pub(in crate::import) struct Log {
    /// Its devices are listed by their number on the host.
    pub header: Header,
    pub strings: Strings,
    pub repairs: Repairs,
    pub processes: BTreeMap<i64, Process>,
    arguments: ArgumentSets,
    messages: Distinct<MessageId, Message>,
    ranges: calls::Known,
}

#[derive(Default)]
pub(in crate::import) struct Process {
    pub rank: Option<RankId>,
    /// The host's number for each of its devices, where the profile says.
    pub gpus: BTreeMap<u32, u32>,
    /// Each NCCL communicator's size, and this process's rank in it.
    pub communicators: BTreeMap<u64, (u32, u32)>,
    pub syncs: Vec<SyncRecord>,
    /// A thread and a call.
    sites: Distinct<SiteId, (i64, Call)>,
    calls: Rows,
    devices: BTreeMap<u32, DeviceLog>,
}

#[derive(Default)]
struct DeviceLog {
    sites: Distinct<SiteId, (StreamId, Task)>,
    tasks: Rows,
    work: Work,
}

/// A process and one of its threads.
pub(in crate::import) type Thread = (i64, i64);

/// Where a task ran.
#[derive(Clone, Copy)]
pub(in crate::import) struct Queue {
    pub process: i64,
    pub device: u32,
    pub stream: StreamId,
}

impl Log {
    /// Times that cannot be true are counted.
    pub fn span(&mut self, [start, end]: [Option<Nanos>; 2]) -> Option<Span> {
        let fault = match start.zip(end) {
            Some((0, 0)) => "zero-timestamp",
            Some((start, end)) if start <= end && end.saturating_sub(start) <= LONGEST_EVENT => {
                return Some(Span::new(start, end));
            }
            Some((start, end)) if start <= end => "stray-duration",
            _ => "bad-event-time",
        };
        self.repairs.add(fault, 1);
        None
    }

    pub fn process(&mut self, id: i64) -> &mut Process {
        self.processes.entry(id).or_default()
    }

    /// `number` is a runtime call's correlation id, or an operator's sequence number.
    pub fn add_call(&mut self, (process, thread): Thread, span: Span, call: Call, number: Option<i64>) {
        let process = self.process(process);
        process.calls.push(span, process.sites.intern((thread, call)).index(), number);
    }

    pub fn add_task(&mut self, queue: Queue, span: Span, task: Task, correlation: Option<i64>) {
        let device = self.process(queue.process).devices.entry(queue.device).or_default();
        device.tasks.push(span, device.sites.intern((queue.stream, task)).index(), correlation);
        if task.work != DeviceWork::Copy {
            device.work = device.work.plus(Work::of([span.duration()]));
        }
    }

    /// Those with a call so far.
    pub fn threads(&self) -> impl Iterator<Item = Thread> + '_ {
        let processes = self.processes.iter();
        processes.flat_map(|(&id, process)| process.sites.iter().map(move |(_, site)| (id, site.0)))
    }
}

/// What was made of each id in a profile's table of strings. A table can have a string for every event, so it forgets.
pub(in crate::import) struct Memo<T>(FxHashMap<Option<i64>, T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Copy> Memo<T> {
    pub fn get(&mut self, id: Option<i64>, make: impl FnOnce() -> T) -> T {
        const MOST: usize = 1 << 16;
        if self.0.len() > MOST {
            self.0.clear();
        }
        *self.0.entry(id).or_insert_with(make)
    }
}

/// A device's or a stream's number. One that is absent is 0.
pub(in crate::import) fn small(number: Option<i64>) -> u32 {
    number.and_then(|number| number.try_into().ok()).unwrap_or(0)
}
