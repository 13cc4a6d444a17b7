//! Splits a recording of several devices, or of several processes, into one recording for each rank.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::MemoryEvent;
use super::recording::{DeviceEvent, DeviceWork, Recording};
use crate::import::devices::disown_launches;
use crate::model::{CallId, HostCall, RankId, RowId};

/// What a recording's events say about where they ran.
#[derive(Default)]
pub(in crate::import) struct Places {
    /// By [`Thread::process`]: the process's own id, in which order a launcher starts ranks.
    pub pids: Vec<Option<i64>>,
    /// By [`HostCall::thread`].
    pub threads: Vec<Thread>,
    /// By [`DeviceEvent::device`], until the recording is split.
    pub lanes: Vec<Lane>,
    /// Each run of device events that follow one process's calls in the file: its first event, and that process.
    pub runs: Vec<(usize, Option<u32>)>,
}

#[derive(Clone, Copy)]
pub(in crate::import) struct Thread {
    pub process: u32,
    /// Tools that merge traces write it on each event.
    pub rank: Option<RankId>,
}

/// The process that a trace makes of a device.
#[derive(Clone, Copy)]
pub(in crate::import) struct Lane {
    pub device: Option<u32>,
    pub rank: Option<RankId>,
}

/// One rank's part of a recording.
pub(in crate::import) struct Member {
    pub device: u32,
    pub rank: Option<RankId>,
    /// `None` where one process made the whole recording.
    pub process: Option<u32>,
    pub events: Vec<DeviceEvent>,
}

impl Recording {
    /// Takes out the device events, by device and by the process that launched them.
    pub fn members(&mut self) -> Vec<Member> {
        self.correlated.sort_by_key(|&(id, _)| id);
        let owners = self.owners();
        let events = std::mem::take(&mut self.device);
        let mut parts: BTreeMap<(u32, Option<u32>), Vec<DeviceEvent>> = BTreeMap::new();
        if self.places.lanes.len() == 1 && owners.is_empty() {
            parts.insert((0, None), events);
        } else {
            for (index, event) in events.into_iter().enumerate() {
                parts.entry((event.device, owners.get(index).copied())).or_default().push(event);
            }
        }
        let member = |((lane, process), mut events): ((u32, _), Vec<DeviceEvent>)| {
            let Lane { device, rank } = self.places.lanes[lane as usize];
            let device = device.unwrap_or(lane);
            events.iter_mut().for_each(|event| event.device = device);
            Member { device, rank, process, events }
        };
        let mut members: Vec<Member> = parts.into_iter().map(member).collect();
        members.sort_by_key(|member| (member.rank, member.device, member.process.map(|id| self.pid(id))));
        members
    }

    fn process(&self, call: CallId) -> u32 {
        self.places.threads[self.host.thread(call) as usize].process
    }

    fn pid(&self, process: u32) -> Option<i64> {
        self.places.pids[process as usize]
    }

    /// The runtime calls, of any process, that have the event's correlation id.
    fn candidates(&self, event: &DeviceEvent) -> impl Iterator<Item = CallId> + Clone {
        /// No merged trace has more ranks, and a repeated id must not make the search quadratic.
        const MOST: usize = 256;
        let (id, calls) = (event.correlation, &self.correlated);
        let from = calls.partition_point(|&(own, _)| Some(own) < id);
        calls[from..].iter().take(MOST).take_while(move |(own, _)| Some(*own) == id).map(|&(_, call)| call)
    }

    fn launchers(&self) -> BTreeSet<u32> {
        let mut launchers = BTreeSet::new();
        launchers.extend(self.correlated.iter().map(|&(_, call)| self.process(call)));
        launchers
    }

    /// The process behind each device event. Empty where one process ran it all.
    fn owners(&mut self) -> Vec<u32> {
        let launchers = self.launchers();
        let collides = |pair: &[(i64, CallId)]| {
            pair[0].0 == pair[1].0 && self.process(pair[0].1) != self.process(pair[1].1)
        };
        if launchers.len() < 2 || self.places.lanes.len() < 2 && !self.correlated.windows(2).any(collides) {
            return Vec::new();
        }
        self.owners_by_place_in_file(&launchers).unwrap_or_else(|| self.owners_by_launch(&launchers))
    }

    /// Traces that were joined end to end keep each process's device events behind its calls.
    fn owners_by_place_in_file(&self, launchers: &BTreeSet<u32>) -> Option<Vec<u32>> {
        let runs = &self.places.runs;
        let processes: Vec<u32> = runs.iter().map(|&(_, process)| process).collect::<Option<_>>()?;
        let is_joined = runs.len() == launchers.len() && BTreeSet::from_iter(processes.clone()) == *launchers;
        let run_of = |index: usize| runs.partition_point(|&(first, _)| first <= index) - 1;
        is_joined.then(|| (0..self.device.len()).map(|index| processes[run_of(index)]).collect())
    }

    /// A device goes to the process that launched most of its events before they ran. Where ids collide and
    /// times agree, processes and devices pair up in order.
    fn owners_by_launch(&mut self, launchers: &BTreeSet<u32>) -> Vec<u32> {
        let mut votes: Vec<BTreeMap<u32, u64>> = vec![BTreeMap::new(); self.places.lanes.len()];
        for event in &self.device {
            for call in self.candidates(event).filter(|&call| self.host.span(call).start <= event.start) {
                *votes[event.device as usize].entry(self.process(call)).or_default() += 1;
            }
        }
        let mut lanes: Vec<usize> = (0..votes.len()).collect();
        lanes.sort_by_key(|&lane| self.places.lanes[lane].device);
        let (mut idle, mut owner) = (launchers.clone(), vec![0; votes.len()]);
        for lane in lanes {
            let fit = |&(process, votes): &(&u32, &u64)| {
                (*votes, idle.contains(process), std::cmp::Reverse(self.pid(*process)))
            };
            let best = votes[lane].iter().max_by_key(fit).map(|(process, _)| process);
            owner[lane] = best.or(idle.first()).or(launchers.first()).copied().unwrap_or(0);
            idle.remove(&owner[lane]);
        }
        let is_in_doubt = |event: &&DeviceEvent| {
            let mut processes = self.candidates(event).map(|call| self.process(call));
            processes.any(|process| idle.contains(&process))
        };
        let in_doubt = self.device.iter().filter(is_in_doubt).count();
        self.repairs.add("mixed-processes", in_doubt as u64);
        self.device.iter().map(|event| owner[event.device as usize]).collect()
    }

    /// A recording of one of `members`, with the calls of its process and of any that launches nothing.
    pub fn of_member(&self, members: &[Member], place: usize) -> Self {
        let (member, launchers) = (&members[place], self.launchers());
        let is_own = |thread: &Thread| match member.process {
            Some(process) if launchers.contains(&thread.process) => thread.process == process,
            _ => thread.rank.zip(member.rank).is_none_or(|(one, other)| one == other),
        };
        let is_own: Vec<bool> = self.places.threads.iter().map(is_own).collect();
        let is_own_memory =
            |event: &MemoryEvent| event.device == member.device && is_own[event.thread as usize];
        let mut part = Self {
            header: self.header.clone(),
            arguments: self.arguments.clone(),
            device: member.events.clone(),
            collectives: self.collectives.clone(),
            syncs: self.syncs.clone(),
            memory: self.memory.iter().copied().filter(is_own_memory).collect(),
            records_memory: self.records_memory,
            records_stacks: self.records_stacks,
            ..Self::default()
        };
        let keep = |(id, call): (CallId, HostCall)| {
            is_own[call.thread as usize].then(|| {
                part.call_arguments.push(self.call_arguments[id.index()]);
                part.host.push(call)
            })
        };
        let moved: Vec<Option<CallId>> = self.host.iter().map(keep).collect();
        let kept = |table: &[(i64, CallId)]| -> Vec<_> {
            table.iter().filter_map(|&(id, call)| Some((id, moved[call.index()]?))).collect()
        };
        [part.correlated, part.uncorrelated, part.operators, part.forward, part.backward] =
            [&self.correlated, &self.uncorrelated, &self.operators, &self.forward, &self.backward]
                .map(|table| kept(table));
        part.collective_calls =
            self.collective_calls.iter().filter_map(|(call, &at)| Some((moved[call.index()]?, at))).collect();
        let siblings =
            members.iter().enumerate().filter(|&(at, it)| at != place && it.process == member.process);
        let theirs = siblings.flat_map(|(_, other)| &other.events);
        let kernels = theirs.clone().filter(|event| event.work == DeviceWork::Kernel);
        part.sibling_work = kernels.map(DeviceEvent::span).collect();
        let theirs = theirs.flat_map(|event| self.candidates(event));
        let own: BTreeSet<CallId> = member.events.iter().flat_map(|event| self.candidates(event)).collect();
        let theirs = theirs.filter(|call| !own.contains(call)).filter_map(|call| moved[call.index()]);
        disown_launches(&mut part.host, theirs);
        part
    }
}
