//! Makes the recording of one process and one of its devices.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::calls::Number;
use super::{DeviceLog, Log, Process, nccl};
use crate::import::devices::disown_launches;
use crate::import::gpu::recording::{CollectiveArguments, DeviceEvent, DeviceWork, Header, Recording};
use crate::import::pytorch::is_xla_fusion;
use crate::model::{CallKind, Device, Framework, Group, HostCall, Strings};

impl Log {
    pub(super) fn recording(&self, process: &Process, device: u32, strings: &mut Strings) -> Recording {
        let mut recording = Recording {
            header: self.header_of(process, device),
            arguments: self.arguments.clone(),
            syncs: process.syncs.clone(),
            records_stacks: process.sites.iter().any(|(_, site)| site.1.kind == CallKind::PythonFrame),
            ..Recording::default()
        };
        self.add_calls(process, &mut recording, strings);
        if let Some(own) = process.devices.get(&device) {
            add_tasks(own, device, &mut recording);
        }
        if process.devices.len() > 1 {
            note_siblings(process, device, &mut recording);
        }
        recording
    }

    fn header_of(&self, process: &Process, device: u32) -> Header {
        let (all, gpu) = (&self.header.devices, *process.gpus.get(&device).unwrap_or(&device));
        let own = all.iter().find(|known| known.index == Some(gpu)).or(all.first());
        let group = |(&id, &(size, local_rank))| Group {
            key: nccl::group_key(id),
            size: Some(size),
            local_rank: Some(local_rank),
            ..Group::default()
        };
        Header {
            devices: Vec::from_iter(own.map(|own| Device { index: Some(device), ..own.clone() })),
            groups: process.communicators.iter().map(group).collect(),
            ..self.header.clone()
        }
    }

    fn add_calls(&self, process: &Process, recording: &mut Recording, strings: &mut Strings) {
        let sites = || process.sites.iter().map(|(_, site)| *site);
        let threads = Vec::from_iter(BTreeSet::from_iter(sites().map(|(thread, _)| thread)));
        let index = |thread| threads.partition_point(|&other| other < thread) as u32;
        let sites = Vec::from_iter(
            sites().map(|(thread, call)| (index(thread), call, nccl::role(&strings[call.name]))),
        );
        let has_backward = sites.iter().any(|(_, call, _)| call.number == Number::Backward);
        let is_runtime = |site: usize| sites[site].1.number == Number::Correlation;
        recording.host.reserve(process.calls.len());
        recording.call_arguments.reserve(process.calls.len());
        recording.correlated.reserve(process.calls.iter().filter(|row| is_runtime(row.site)).count());
        let mut of_nccl = Vec::new();
        for row in process.calls.iter() {
            let ((thread, call, role), start, end) = (sites[row.site], row.span.start, row.span.end);
            let (name, kind) = (call.name, call.kind);
            let id =
                recording.host.push(HostCall { start, end, thread, name, kind, parent: None, stack: None });
            recording.call_arguments.push(call.arguments);
            let numbered = row.number.map(|number| (number, id));
            match call.number {
                Number::Correlation => recording.correlated.extend(numbered),
                Number::Forward => recording.forward.extend(numbered.filter(|_| has_backward)),
                Number::Backward => recording.backward.extend(numbered),
            }
            let message = || call.message.map(|message| self.messages[message]).unwrap_or_default();
            of_nccl.extend(role.map(|role| (id, role, message())));
        }
        nccl::describe(of_nccl, process.devices.len() > 1, recording, strings);
    }

    /// These profilers serve any program, so only its ranges and kernels tell.
    pub(super) fn framework(&self, process: &Process) -> Option<Framework> {
        let tasks = process.devices.values().flat_map(|device| device.sites.iter());
        let kernels = || tasks.clone().map(|(_, site)| &self.strings[site.1.name]);
        let is_pytorch = process.sites.iter().any(|(_, site)| site.1.kind == CallKind::Operator)
            || kernels().any(|name| name.contains("at::native") || name.contains("2at6native"));
        is_pytorch
            .then_some(Framework::PyTorch)
            .or_else(|| kernels().any(is_xla_fusion).then_some(Framework::Jax))
    }
}

fn add_tasks(own: &DeviceLog, device: u32, recording: &mut Recording) {
    let mut sites = Vec::new();
    for (_, &(stream, task)) in own.sites.iter() {
        let collective = task.collective.map(|_| recording.collectives.len() as u32);
        let named = |name| CollectiveArguments { name: Some(name), ..CollectiveArguments::default() };
        recording.collectives.extend(task.collective.map(named));
        sites.push((stream, task, collective));
    }
    recording.device.reserve_exact(own.tasks.len());
    recording.device.extend(own.tasks.iter().map(|row| {
        let (stream, task, collective) = sites[row.site];
        DeviceEvent {
            start: row.span.start,
            duration: row.span.duration(),
            name: task.name,
            work: task.work,
            device,
            stream,
            correlation: row.number,
            external_id: None,
            bytes: task.bytes,
            collective,
            launch: None,
        }
    }));
}

fn note_siblings(process: &Process, device: u32, recording: &mut Recording) {
    let mut theirs = FxHashSet::default();
    for (_, other) in process.devices.iter().filter(|(id, _)| **id != device) {
        let work = Vec::from_iter(other.sites.iter().map(|(_, site)| site.1.work));
        for row in other.tasks.iter() {
            theirs.extend(row.number);
            recording.sibling_work.extend((work[row.site] == DeviceWork::Kernel).then_some(row.span));
        }
    }
    for own in recording.device.iter().filter_map(|event| event.correlation) {
        theirs.remove(&own);
    }
    let launches = recording.correlated.iter().filter(|(id, _)| theirs.contains(id));
    disown_launches(&mut recording.host, launches.map(|&(_, call)| call));
}
