//! Turns a joined recording into the model's rows.

use super::attribution::{Attribution, Restored};
use super::calls::step_number;
use super::collectives;
use super::recording::{DeviceEvent, DeviceWork, Recording};
use crate::model::{CallKind, CopyDirection, Kernel, MemoryCopy, Rank, RowId, Setup};

pub(in crate::import) fn fill(mut recording: Recording, restored: &Restored, rank: &mut Rank) {
    describe(&recording, &mut rank.setup);
    for (_, call) in recording.host.of_kind(CallKind::Step) {
        if let Some(step) = step_number(&rank.strings[call.name]) {
            let host = &mut rank.steps.entry(step).or_default().host;
            *host = Some(host.map_or(call.span(), |known| known.hull(call.span())));
        }
    }
    let mut attribution = Attribution::default();
    for (index, event) in recording.device.iter().enumerate() {
        match event.work {
            DeviceWork::Communication => {}
            DeviceWork::Copy => rank.copies.push(copy(event, &rank.strings[event.name])),
            DeviceWork::Kernel => {
                let from_graph = event
                    .launch
                    .is_some_and(|call| recording.host.kind[call.index()] == CallKind::GraphLaunch);
                let owner = match from_graph {
                    true => restored.get(&index).copied(),
                    false => event.launch.and_then(|launch| attribution.owner(&recording, launch, rank)),
                };
                let spec = attribution.spec(
                    &recording,
                    (event.name, owner.map(|(_, owner)| owner), from_graph),
                    rank,
                );
                rank.kernels.push(Kernel {
                    start: event.start,
                    duration: event.duration,
                    stream: Some(event.stream),
                    spec,
                    launch: event.launch,
                    operator_call: owner.map(|(call, _)| call),
                });
            }
        }
    }
    collectives::read(&recording, rank);
    rank.forward_calls = recording.forward_calls();
    rank.host = recording.host;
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
    let says = |words: [&str; 2]| words.iter().any(|word| name.contains(word));
    let direction = match () {
        () if says(["HtoD", "HOST_TO_DEVICE"]) => Some(CopyDirection::HostToDevice),
        () if says(["DtoH", "DEVICE_TO_HOST"]) => Some(CopyDirection::DeviceToHost),
        () if says(["DtoD", "DEVICE_TO_DEVICE"]) || name.contains("PtoP") => Some(CopyDirection::OnDevice),
        () => None,
    };
    MemoryCopy {
        span: event.span(),
        stream: Some(event.stream),
        name: event.name,
        direction,
        bytes: event.bytes,
        pageable: says(["Pageable", "Pinned"]).then(|| name.contains("Pageable")),
        launch: event.launch,
    }
}
