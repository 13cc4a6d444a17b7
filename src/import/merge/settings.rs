//! Fills the gaps in a rank's settings from a lesser source.

use crate::model::{Device, Parallelism, Recording, Setup};

fn fill<T>(known: &mut Option<T>, found: Option<T>) {
    *known = known.take().or(found);
}

pub(super) fn merge(setup: &mut Setup, found: Setup, wins_environment: bool) {
    // A name that comes with the host's id is the one that the other ranks have.
    if setup.host_id.is_none() && found.host_id.is_some() && found.host_name.is_some() {
        setup.host_name = None;
    }
    fill(&mut setup.host_id, found.host_id);
    fill(&mut setup.host_name, found.host_name);
    fill(&mut setup.framework, found.framework);
    fill(&mut setup.level, found.level);
    fill(&mut setup.world_size, found.world_size);
    if setup.parallelism == Parallelism::default() {
        setup.parallelism = found.parallelism;
    }
    if wins_environment {
        (setup.environment, setup.slow_settings) = (found.environment, found.slow_settings);
    }
    merge_device(&mut setup.device, found.device);
    let (recording, Recording { shapes, stacks, memory, garbage_collection, cache_counters }) =
        (&mut setup.recording, found.recording);
    fill(&mut recording.shapes, shapes);
    fill(&mut recording.stacks, stacks);
    fill(&mut recording.memory, memory);
    fill(&mut recording.cache_counters, cache_counters);
    // A recorded collection outweighs a setting that says there are none.
    recording.garbage_collection = recording.garbage_collection.max(garbage_collection);
}

fn merge_device(device: &mut Device, found: Device) {
    // The reader began with the known index, and changes it only where its file lacks that device.
    device.index = found.index.or(device.index);
    fill(&mut device.name, found.name);
    fill(&mut device.matrix_cores, found.matrix_cores);
    fill(&mut device.vector_cores, found.vector_cores);
    fill(&mut device.rated_megahertz, found.rated_megahertz);
    fill(&mut device.memory_bytes, found.memory_bytes);
    fill(&mut device.architecture, found.architecture);
    fill(&mut device.warp_size, found.warp_size);
}
