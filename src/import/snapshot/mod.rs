//! Reads the memory snapshot of PyTorch's caching allocator, from CUDA, ROCm or torch_npu.

mod device;
mod frames;
mod history;
mod layout;

use self::device::Device;
use self::layout::Snapshot;
use super::devices::{Work, WorkByDevice, main_device};
use super::format::{Format, Read, Role};
use super::parts::{Outcome, Parts, cite};
use super::pytorch::KINETO;
use super::signature::Signature;
use crate::model::{Hardware, Part, Profiler, Rank};
use crate::source::{Damage, InputFile, read_pickle};

pub(super) const FORMATS: &[Format] = &[Format {
    names: &[("snapshot", ".pickle"), ("snapshot", ".pkl"), ("", "snapshot.pickle"), ("", "snapshot.pkl")],
    signatures: &[Signature::Pickle(&["device_traces", "segment_type", "allocated_size"])],
    is_large: true,
    read_for: &[Part::MemorySnapshot],
    repair: name_hardware,
    ..Format::new(&KINETO, Role::Attachment, 40, Read::Each(read))
}];

fn read(file: &InputFile, parts: &mut Parts) -> Outcome {
    let (mut snapshot, rank) = (read_pickle::<Snapshot>(file)?, &mut parts.rank);
    let work: WorkByDevice = snapshot
        .devices
        .iter()
        .map(|(&id, device)| {
            (Some(id), Work { time: device.reserved() as i64, tasks: device.entries.len() as u64 })
        })
        .collect();
    let device = if parts.known.kernels.is_empty() {
        main_device(rank, &work)
    } else {
        // The trace has settled which ranks there are.
        let own =
            rank.setup.device.index.filter(|own| work.contains_key(&Some(*own)) || rank.devices.len() > 1);
        own.or_else(|| *work.iter().max_by_key(|(_, work)| **work)?.0)
    };
    // The state at one moment says less than a trace's curve.
    let adds = |own: &Device| own.entries.len() > 1 || parts.known.wants(Part::Memory);
    if let Some(own) = device.and_then(|device| snapshot.devices.remove(&device)).filter(adds) {
        rank.memory = history::replay(&own, &mut snapshot.stacks, &mut rank.strings);
        rank.memory.step_ends = history::step_ends(&snapshot.marks, device, &rank.memory);
        rank.memory.hardware = snapshot.stacks.names_npu.then_some(Hardware::Ascend).or(snapshot.hardware);
    }
    rank.repairs.add("bad-memory-event", snapshot.unusable);
    rank.repairs.add("too-many-stacks", snapshot.stacks.dropped);
    cite(rank, Part::MemorySnapshot, file.path(), "device_traces, segments");
    Ok(Damage::default())
}

/// Both vendors write the same layout, so only the content tells whose a lone snapshot is.
fn name_hardware(rank: &mut Rank) {
    rank.setup.hardware = rank.memory.hardware;
    rank.setup.profiler = rank.memory.hardware.map(|hardware| match hardware {
        Hardware::Ascend => Profiler::Msprof,
        Hardware::Gpu => Profiler::Kineto,
    });
}
