//! Two layouts that only msprof writes: its export of 2023, and the output of `msprof op`.

use serde_json::json;
use slowstep::report::{FileStatus, OperatorRow};

use super::*;
use crate::support::{analyse, assert_close};

/// Twelve iterations of one kernel, which takes longer on a later device.
fn export_of_2023(run: &str, device: u32) -> Files {
    let mut files = Files::new();
    for iteration in 1..=12 {
        let start = 56_635_864_000_u64 + iteration * 1000;
        let events = json!([
            {"name": "process_name", "ph": "M", "pid": 3, "tid": 0, "args": {"name": "Ascend Hardware"}},
            {"name": format!("Iteration {iteration}"), "cat": "Iteration Time", "ph": "X", "pid": 3, "tid": 99,
             "ts": start, "dur": 900, "args": {"Iteration ID": iteration}},
            {"name": "Default/MatMul-op1", "ph": "X", "pid": 3, "tid": 2, "ts": start + 5,
             "dur": 100 + device * 50, "args": {"Task Type": "AI_CORE"}},
        ]);
        for kind in ["msprof", "task_time"] {
            let path = format!("{run}/device_{device}/timeline/{kind}_{device}_2_{iteration}.json");
            files.push((path, events.to_string().into()));
        }
    }
    files
}

#[test]
fn the_iterations_of_each_device_are_one_rank() {
    let (first, second) = ("PROF_000001_20230818142704322_A", "PROF_000001_20230818142704567_B");
    let apart = [export_of_2023(first, 0), export_of_2023(second, 1)].concat();
    let in_one_run = [export_of_2023(first, 0), export_of_2023(first, 1)].concat();
    let loose = moved(apart.clone(), |path| path.rsplit('/').next().unwrap().to_owned());
    for files in [apart, in_one_run, loose] {
        let report = analyse(files);
        let ranks: Vec<_> = report.ranks.iter().map(|row| (row.step_count, row.times.computing_us)).collect();
        assert_eq!((ranks, report.coverage.captures.len()), (vec![(12, 1200.0), (12, 1800.0)], 1));
        assert_eq!(listed(&report.coverage.files, "task_time_1_2_3.json").status, FileStatus::Skipped);
    }
    let later = [export_of_2023(first, 0), export_of_2023("PROF_000001_20230818152704567_B", 1)].concat();
    assert_eq!(analyse(later).coverage.captures.len(), 2);
}

/// A launch on two vector cores, of which the second takes three times as long.
fn launch(folder: &str, stamp: &str, device: u32) -> Files {
    let basic = format!(
        "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq,\n\
         my_kernel,vector,32.5,2,NA,{device},18,1800,1800,\n"
    );
    let blocks = "block_id,sub_block_id,aic_time(us),aiv_time(us)";
    let pipes = format!(
        "{blocks},aic_cube_ratio,aiv_vec_ratio,aiv_scalar_ratio,\n\
         0,vector0,NA,10.0,NA,0.1,0.5,\n1,vector0,NA,30.0,NA,0.1,0.9,\n"
    );
    let memory = format!("{blocks},GM_to_UB_datas(KB),\n0,vector0,NA,10.0,4,\n1,vector0,NA,30.0,12,\n");
    let files = [("OpBasicInfo", basic), ("PipeUtilization", pipes), ("Memory", memory)];
    files
        .map(|(name, text)| (format!("OPPROF_20260101120000_A/{folder}{name}{stamp}.csv"), text.into()))
        .into()
}

fn operator(report: &Report) -> &OperatorRow {
    &report.computation.as_ref().unwrap().operators[0]
}

fn busiest_pipe(report: &Report) -> f64 {
    operator(report).pipes.values().copied().fold(0.0, f64::max)
}

#[test]
fn msprof_op_gives_a_kernels_pipe_use() {
    let report = analyse(launch("", "", 4));
    assert_eq!((operator(&report).name.as_str(), operator(&report).total_us), ("my_kernel", 32.5));
    assert_close(busiest_pipe(&report), 0.8, 1e-6);
    assert_eq!(operator(&report).counters["gm_to_ub_datas(kb)"], 16.0);
    assert!(report.coverage.files.iter().all(|file| file.status == FileStatus::Used));
    let text = serde_json::to_string(&report).unwrap();
    assert!(!text.contains("need.starts") && !text.contains("starts-lost"));

    let counters_alone = analyse([launch("", "", 4).remove(1)]);
    assert_eq!(operator(&counters_alone).total_us, 30.0);
    assert_close(busiest_pipe(&counters_alone), 0.8, 1e-6);
}

#[test]
fn msprof_op_may_measure_several_launches_on_several_devices() {
    let launches = [(0, 0), (0, 1), (0, 2), (1, 0)].map(|(device, number)| {
        launch(&format!("device{device}/my_kernel/{number}/"), &format!("_2026010112000{number}123"), device)
    });
    let report = analyse(launches.concat());
    assert_eq!((report.coverage.captures.len(), &report.coverage.ranks[..]), (1, &[0, 1][..]));
    assert_eq!(operator(&report).count, 3);
    assert_close(busiest_pipe(&report), 0.8, 1e-6);
}

#[test]
fn a_real_export_of_2023_agrees_with_its_own_overlap_lane() {
    let report = crate::support::analyse_path(crate::support::real!("ascend/field/msprof-2023.tar.gz"));
    assert_eq!(report.ranks.len(), 2);
    let first = &report.steps[0].times;
    assert_close(first.exposed_communication_us, 41_534.0, 1.0);
    assert_close(first.free_us, 114.0, 1.0);
}
