//! Which process, device and export is which rank.

use slowstep_simulator::Kernel;

use super::*;
use crate::support::analyse;

/// Rank `n` computes for `n + 1` milliseconds.
fn job(ranks: u32, per_host: u32) -> Job {
    let mut job = Job::new(ranks).ranks_per_host(per_host);
    job.step();
    for id in 0..ranks {
        job.rank(id).repeat(4, &Kernel::matmul(64, 64, 64, 250.0 * f64::from(id + 1)));
    }
    job
}

/// Each rank with the simulated rank whose work it has.
fn ranks(files: Files) -> Vec<(u32, u32)> {
    let report = analyse(files);
    report.ranks.iter().map(|row| (row.rank, (row.times.computing_us / 1000.0) as u32 - 1)).collect()
}

const IN_ORDER: [(u32, u32); 4] = [(0, 0), (1, 1), (2, 2), (3, 3)];
const NO_NCCL: &str = "UPDATE NVTX_EVENTS SET binaryData = NULL;";

fn with_variables(variables: &str) -> String {
    format!(
        "{NO_NCCL} UPDATE TARGET_INFO_SYSTEM_ENV SET value = '{variables}' WHERE name = 'DeviceEnvironment';"
    )
}

#[test]
fn each_nodes_export_counts_on_from_the_nodes_before_it() {
    for sql in [String::new(), NO_NCCL.into(), with_variables("")] {
        assert_eq!(ranks(exported(&job(4, 2), &sql)), IN_ORDER, "{sql}");
    }
    assert_eq!(ranks(exported(&job(4, 2), NO_NCCL).split_off(1)), IN_ORDER[2..]);
}

#[test]
fn an_export_of_one_rank_takes_its_launchers_number() {
    let export = |id: u32, sql: &str| {
        let others = Vec::from_iter((0..4).filter(|other| *other != id));
        (format!("report{}.sqlite", 9 - id), exported(&job(4, 4).without(&others), sql).remove(0).1)
    };
    for variables in [
        "RANK=#;WORLD_SIZE=4;SLURM_PROCID=0",
        "OMPI_COMM_WORLD_RANK=#;OMPI_COMM_WORLD_SIZE=4",
        "SLURM_STEP_NUM_TASKS=4;SLURM_PROCID=#",
    ] {
        let files = Vec::from_iter(
            [1, 3].map(|id| export(id, &with_variables(&variables.replace('#', &id.to_string())))),
        );
        assert_eq!(analyse(files.clone()).coverage.missing_ranks, [0, 2]);
        assert_eq!(ranks(files), [(1, 1), (3, 3)], "{variables}");
    }
    // A batch script's own number says nothing, so the devices decide.
    assert_eq!(ranks((0..4).map(|id| export(id, &with_variables("SLURM_PROCID=0"))).collect()), IN_ORDER);
    let twice = [("before.sqlite", "A=1"), ("after.sqlite", "A=2")]
        .map(|(name, it)| (name, export(0, &with_variables(it)).1));
    assert_eq!(analyse(twice).coverage.captures.len(), 2);
}

#[test]
fn mpis_ranks_outweigh_the_order_of_devices() {
    let sql = "CREATE TABLE MPI_RANKS AS SELECT DISTINCT globalPid globalTid, 7 - deviceId rank FROM CUPTI_ACTIVITY_KIND_KERNEL";
    assert_eq!(ranks(exported(&job(2, 2), sql)), [(6, 1), (7, 0)]);
}

#[test]
fn processes_that_each_call_their_device_0_are_ranks_and_a_shared_gpu_is_noted() {
    let visible =
        "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = 0; UPDATE TARGET_INFO_CUDA_DEVICE SET cudaId = 0";
    for (sql, sharing) in
        [(format!("{NO_NCCL} {visible}"), 0), (format!("{NO_NCCL} {visible}, gpuId = 0"), 4)]
    {
        let files = exported(&job(4, 4), &sql);
        assert_eq!(repairs(&analyse(files.clone()), "shared-device"), sharing);
        assert_eq!(ranks(files), IN_ORDER);
    }
}

#[test]
fn each_device_of_one_process_is_a_rank_with_its_own_launches() {
    let sql = format!(
        "{NO_NCCL} CREATE TABLE first AS SELECT min(globalPid) process FROM CUPTI_ACTIVITY_KIND_KERNEL;
         UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET correlationId = correlationId + 100 * deviceId, globalPid = (SELECT process FROM first);
         UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET correlationId = correlationId + 100 * ((globalTid & 16777215) - 3100000),
             globalTid = (SELECT process FROM first) | (globalTid & 16777215);
         DELETE FROM NVTX_EVENTS; DELETE FROM TARGET_INFO_CUDA_STREAM"
    );
    let files = exported(&job(4, 4), &sql);
    assert_eq!(repairs(&analyse(files.clone()), "shared-host"), 4);
    assert_eq!(
        answer(&files, "SELECT count(*), sum(kind = 'launch') FROM host_calls WHERE rank = 2"),
        "16,4"
    );
    assert_eq!(ranks(files), IN_ORDER);
}
