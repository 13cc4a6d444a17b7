//! The small JSON files: the profiler's options, the job's metadata and the device's description.

use super::specs::as_id;
use super::supplies;
use crate::model::{Framework, Level, Parallelism, Part, Rank, Slowdown};
use crate::source::{Damage, Document, InputFile, Json, SourceError};

pub(super) type Apply = fn(Json, &InputFile, &mut Rank);

pub(super) fn read(file: &InputFile, rank: &mut Rank, apply: Apply) -> Result<Damage, SourceError> {
    let document = Document::read(file)?;
    apply(document.root(), file, rank);
    Ok(document.finish())
}

fn number(json: Json, key: &str) -> Option<u32> {
    as_id(json.get(key)?.as_i64()?)
}

/// `profiler_info*.json` of torch_npu or MindSpore.
pub(super) fn profiler_info(root: Json, _: &InputFile, rank: &mut Rank) {
    let config = root.get("config");
    let sections = [
        config.and_then(|config| config.get("common_config")),
        config.and_then(|config| config.get("experimental_config")),
        root.get("profiler_parameters"),
    ];
    let setup = &mut rank.setup;
    setup.framework = match sections {
        [.., Some(_)] => Some(Framework::MindSpore),
        [Some(_), ..] => Some(Framework::PyTorch),
        _ => None,
    };
    for (key, value) in sections.into_iter().flatten().flat_map(Json::members) {
        let flag = value.raw().parse::<bool>().ok();
        let recording = &mut setup.recording;
        match key.trim_start_matches('_') {
            "profiler_level" => setup.level = value.as_str().and_then(|name| level(&name)),
            "record_shapes" => recording.shapes = flag,
            "with_stack" | "with_modules" => recording.stacks = recording.stacks.max(flag),
            "l2_cache" => recording.cache_counters = flag,
            "profile_memory" => recording.memory = flag,
            "gc_detect_threshold" => recording.garbage_collection = Some(value.as_f64().is_some()),
            _ => {}
        }
    }
    setup.world_size = setup.world_size.or(number(root, "rank_size"));
}

fn level(name: &str) -> Option<Level> {
    match name.chars().last()? {
        '0' => Some(Level::Zero),
        '1' => Some(Level::One),
        '2' => Some(Level::Two),
        _ => None,
    }
}

/// `profiler_metadata.json`.
pub(super) fn metadata(root: Json, file: &InputFile, rank: &mut Rank) {
    root.members().for_each(|(key, value)| metadata_entry(key, value, file, rank));
}

/// One key of `profiler_metadata.json`, or one row of a database's `META_DATA`.
pub(super) fn metadata_entry(key: &str, value: Json, file: &InputFile, rank: &mut Rank) {
    match key {
        "ENV_VARIABLES" if value.is_object() && supplies(rank, Part::Environment, file, "ENV_VARIABLES") => {
            let text = |value: Json| match value.raw() {
                "null" => String::new(),
                raw => value.as_str().map_or_else(|| raw.to_owned(), String::from),
            };
            rank.setup.environment =
                value.members().map(|(name, value)| (name.into(), text(value))).collect();
            let slow = |(name, value): (&String, &String)| Some((slowdown(name, value)?, name.clone()));
            rank.setup.slow_settings = rank.setup.environment.iter().filter_map(slow).collect();
        }
        "parallel_group_info" => super::communication::read_parallel_groups(value, rank),
        "distributed_args" => {
            let size = |key| number(value, key).filter(|&size| size > 0);
            rank.setup.world_size = size("world_size").or(rank.setup.world_size);
            rank.setup.parallelism = Parallelism {
                tensor: size("tensor_model_parallel_size"),
                pipeline: size("pipeline_model_parallel_size"),
                data: size("data_parallel_size"),
                context: size("context_parallel_size"),
                expert: size("expert_model_parallel_size"),
            };
        }
        _ => {}
    }
}

fn slowdown(variable: &str, value: &str) -> Option<Slowdown> {
    const DEFAULT_CACHE: u64 = 10_000;
    match (variable, value.trim().parse().ok()?) {
        ("ASCEND_LAUNCH_BLOCKING", 1) => Some(Slowdown::BlockingLaunches),
        ("ASCEND_GLOBAL_LOG_LEVEL", 0 | 1) => Some(Slowdown::VerboseLogging),
        ("TASK_QUEUE_ENABLE", 0) => Some(Slowdown::NoLaunchThread),
        ("ACLNN_CACHE_LIMIT", ..DEFAULT_CACHE) => Some(Slowdown::SmallKernelCache),
        _ => None,
    }
}

/// `info.json.N`.
pub(super) fn device_info(root: Json, _: &InputFile, rank: &mut Rank) {
    let text = |key| root.get(key)?.as_str().map(String::from).filter(|text| !text.is_empty());
    rank.setup.host_name = rank.setup.host_name.take().or_else(|| text("hostname"));
    let Some(info) = root.get("DeviceInfo").and_then(|devices| devices.items().next()) else { return };
    let device = &mut rank.setup.device;
    if device.matrix_cores.is_none() {
        let count = |key| number(info, key).filter(|&count| count > 0);
        device.index = number(info, "id");
        (device.matrix_cores, device.vector_cores) = (count("ai_core_num"), count("aiv_num"));
        device.rated_megahertz = count("aic_frequency");
    }
}
