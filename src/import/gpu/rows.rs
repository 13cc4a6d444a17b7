//! Turns a joined recording into the model's rows.

use super::attribution::Restored;
use super::recording::{DeviceEvent, DeviceWork, Recording};
use super::specs::Specs;
use super::{collectives, memory};
use crate::import::keywords::{Keywords, first_match};
use crate::model::{CallKind, CopyDirection, Kernel, MemoryCopy, Rank, Setup, Span};

pub(in crate::import) fn fill(mut recording: Recording, restored: &Restored, rank: &mut Rank) {
    describe(&recording, &mut rank.setup);
    for (_, call) in recording.host.of_kind(CallKind::Step) {
        if let Some(step) = rank.strings[call.name].rsplit('#').next().and_then(|it| it.trim().parse().ok()) {
            let host = &mut rank.steps.entry(step).or_default().host;
            // A number that comes back later is another step, which the hull would join to all between.
            let join = |known: Span| match known.clip(call.span()).duration() {
                0 => known.min(call.span()),
                _ => known.hull(call.span()),
            };
            *host = Some(host.map_or(call.span(), join));
        }
    }
    rank.kernels.reserve(recording.device.iter().filter(|event| event.work == DeviceWork::Kernel).count());
    let mut specs = Specs::new(&recording, restored, rank);
    for (index, event) in recording.device.iter().enumerate() {
        match event.work {
            DeviceWork::Communication => {}
            DeviceWork::Copy => rank.copies.push(copy(event, &rank.strings[event.name])),
            DeviceWork::Kernel => {
                let (spec, operator_call) = specs.of(index, rank);
                rank.kernels.push(Kernel {
                    start: event.start,
                    duration: event.duration,
                    stream: Some(event.stream),
                    spec,
                    launch: event.launch,
                    operator_call,
                });
            }
        }
    }
    rank.memory = memory::memory(&mut recording);
    // The collectives are made in the room that the other events leave.
    recording.device.retain(|event| event.work == DeviceWork::Communication);
    recording.device.shrink_to_fit();
    collectives::read(&recording, rank);
    rank.dependencies = recording.dependencies(&rank.strings);
    rank.forward_calls = recording.forward_calls();
    (rank.host, rank.sibling_work) = (recording.host, recording.sibling_work);
}

fn describe(recording: &Recording, setup: &mut Setup) {
    let header = &recording.header;
    let index = recording.device.first().map(|event| event.device);
    let used = header.devices.iter().find(|device| device.index == index).or(header.devices.first());
    setup.device = used.cloned().unwrap_or_default();
    setup.device.index = index;
    setup.world_size = header.world_size;
    setup.host_name.clone_from(&header.host_name);
    setup.host_id.clone_from(&header.host_name);
    setup.recording.shapes = Some(!recording.arguments.is_empty());
    setup.recording.stacks = Some(recording.records_stacks);
    setup.recording.memory = Some(recording.records_memory);
}

fn copy(event: &DeviceEvent, name: &str) -> MemoryCopy {
    const DIRECTIONS: Keywords<CopyDirection> = &[
        (&["HtoD", "HOST_TO_DEVICE"], CopyDirection::HostToDevice),
        (&["DtoH", "DEVICE_TO_HOST"], CopyDirection::DeviceToHost),
        (&["DtoD", "DEVICE_TO_DEVICE", "PtoP"], CopyDirection::OnDevice),
    ];
    MemoryCopy {
        span: event.span(),
        stream: Some(event.stream),
        name: event.name,
        direction: first_match(name, DIRECTIONS),
        bytes: event.bytes,
        pageable: first_match(name, &[(&["Pageable"], true), (&["Pinned"], false)]),
        launch: event.launch,
    }
}
