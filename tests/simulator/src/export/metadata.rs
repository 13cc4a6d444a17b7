//! The small JSON files beside an Ascend rank's output.

use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value, json};

use super::View;

/// The variables that torch_npu records, as empty strings when they are unset.
const RECORDED_VARIABLES: [&str; 9] = [
    "ASCEND_GLOBAL_LOG_LEVEL",
    "HCCL_RDMA_TC",
    "HCCL_RDMA_SL",
    "ACLNN_CACHE_LIMIT",
    "HOST_CACHE_CAPACITY",
    "ASCEND_ENHANCE_ENABLE",
    "PYTORCH_NPU_ALLOC_CONF",
    "ASCEND_LAUNCH_BLOCKING",
    "HCCL_ALGO",
];

pub(super) fn write(view: View, folder: &Path) -> io::Result<()> {
    fs::write(folder.join(format!("profiler_info_{}.json", view.rank.id)), profiler_info(view).to_string())?;
    fs::write(folder.join("profiler_metadata.json"), Value::Object(entries(view)).to_string())?;
    let device = &view.job.device;
    if device.records_cores {
        let id = view.rank.device_id();
        let folder = folder.join(format!("PROF_000001_20251127123437000_SIMULATED/device_{id}"));
        fs::create_dir_all(&folder)?;
        let cores = json!({
            "id": id,
            "ai_core_num": device.cube_cores,
            "aiv_num": 2 * device.cube_cores,
            "aic_frequency": device.rated_mhz.to_string(),
        });
        let info = json!({"rank_id": view.rank.id, "DeviceInfo": [cores]});
        fs::write(folder.join(format!("info.json.{id}")), info.to_string())?;
    }
    Ok(())
}

fn profiler_info(view: View) -> Value {
    let level0 = view.format.is_level0();
    json!({
        "config": {
            "common_config": {
                "activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"],
                "schedule": {"wait": 0, "active": view.rank.steps.len(), "warmup": 1, "repeat": 1, "skip_first": 0},
                "record_shapes": false,
                "profile_memory": false,
                "with_stack": view.rank.kernels().any(|(_, kernel)| !kernel.stack.is_empty()),
            },
            "experimental_config": {
                "_profiler_level": if level0 { "Level0" } else { "Level1" },
                "_aic_metrics": if level0 { "ACL_AICORE_NONE" } else { "ACL_AICORE_PIPE_UTILIZATION" },
                "_export_type": [if view.format.is_db() { "db" } else { "text" }],
                "_gc_detect_threshold": 1.0,
            },
        },
        "torch_npu_version": "2.7.1",
        "cann_version": "8.3.RC1",
        "rank_id": view.rank.id,
    })
}

/// The keys of `profiler_metadata.json`, which the rank DB repeats.
pub(super) fn entries(view: View) -> Map<String, Value> {
    let (job, id) = (view.job, view.rank.id);
    let mut variables: Map<String, Value> =
        RECORDED_VARIABLES.iter().map(|name| (name.to_string(), "".into())).collect();
    variables.extend(job.environment.iter().map(|(name, value)| (name.clone(), value.as_str().into())));
    let mut entries = Map::from_iter([("ENV_VARIABLES".into(), variables.into())]);
    if let Some(parallel) = job.parallel {
        let arguments = json!({
            "tensor_model_parallel_size": parallel.tp,
            "pipeline_model_parallel_size": parallel.pp,
            "data_parallel_size": parallel.dp,
            "context_parallel_size": 1,
            "expert_model_parallel_size": parallel.ep,
            "sequence_parallel": false,
            "rank": id,
            "world_size": job.world_size,
        });
        entries.insert("distributed_args".into(), arguments);
    }
    let mut groups = Map::new();
    for group in job.groups.iter().filter(|group| job.records_groups && group.members.contains(&id)) {
        let info = json!({"group_name": *group.purpose, "group_rank": group.local(id), "global_ranks": *group.members});
        groups.insert(group.raw_name(), info);
    }
    if !groups.is_empty() {
        entries.insert("parallel_group_info".into(), groups.into());
    }
    entries
}
