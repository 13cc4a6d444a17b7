//! Replay packages: what they hold and, where PyTorch is at hand, that they run.

use std::io::{Cursor, Read};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use slowstep::{Analysis, Artifact, Options};
use slowstep_simulator::{Format, Job, Kernel};
use zip::ZipArchive;

use super::exports::open;
use super::trace::{Trace, four_operators};
use crate::support::in_memory;

const OPERATORS: [&str; 4] =
    ["aten::mm", "aten::convolution", "aten::_scaled_dot_product_flash_attention", "aten::add"];

fn member(package: &Artifact, ending: &str) -> String {
    let mut archive = ZipArchive::new(Cursor::new(&package.bytes)).unwrap();
    let index = (0..archive.len()).find(|&index| {
        archive.by_index(index).unwrap().enclosed_name().unwrap().to_string_lossy().ends_with(ending)
    });
    let mut text = String::new();
    archive.by_index(index.unwrap()).unwrap().read_to_string(&mut text).unwrap();
    text
}

fn calls(package: &Artifact) -> Value {
    serde_json::from_str(&member(package, "_replay_ir.json")).unwrap()
}

fn ascend() -> Analysis {
    let job = Job::single(|rank| rank.repeat(3, &Kernel::matmul(64, 32, 16, 50.0).name("Gemm0")));
    Analysis::open(in_memory(job.files(Format::Db)), &Options::default()).unwrap()
}

#[test]
fn large_inefficient_operators_get_a_package_unasked() {
    let artifacts = open(&four_operators()).artifacts().unwrap();
    let packages: Vec<_> =
        artifacts.iter().filter_map(|artifact| artifact.path.strip_prefix("replay_packages/aten_")).collect();
    let expected = ["_scaled_dot_product_flash_attention", "convolution", "mm"]
        .map(|name| format!("{name}_replay_package.zip"));
    assert_eq!(packages, expected);
}

#[test]
fn a_package_holds_the_recorded_arguments() {
    let analysis = open(&four_operators());
    let gemm = calls(&analysis.replay_package("aten::mm").unwrap());
    let weight =
        json!({"shape": [512, 128], "dtype": "c10::BFloat16", "strides": [1, 512], "init": "normal"});
    assert_eq!(
        gemm[0]["replay_ir"]["list_pos_args"][1],
        json!({"arg_name": "mat2", "arg_type": "Tensor", "value": weight})
    );
    let attention = &calls(&analysis.replay_package(OPERATORS[2]).unwrap())[0]["replay_ir"];
    let values: Vec<_> = attention["list_pos_args"].as_array().unwrap()[3..]
        .iter()
        .map(|argument| &argument["value"])
        .collect();
    assert_eq!(values, [&json!(0.0), &json!(true), &json!(false)]);
    assert_eq!(
        attention["list_kwargs"],
        json!([{"arg_name": "scale", "arg_type": "float?", "value": 0.125}])
    );
}

#[test]
fn an_ascend_kernel_replays_as_the_operator_that_does_its_work() {
    let gemm = &calls(&ascend().replay_package("Gemm0").unwrap())[0];
    assert_eq!(gemm["op_name"], "aten::mm");
    assert_eq!(gemm["replay_ir"]["list_pos_args"][1]["value"]["shape"], json!([32, 16]));
}

#[test]
fn a_hostile_name_reaches_neither_the_runner_nor_a_path() {
    let name = "../x::y\"); import os; os.system(\"id";
    let package = open(Trace::new().op(name, json!([[4]]), 10.0, 5.0)).replay_package(name).unwrap();
    let plain = open(&four_operators()).replay_package("aten::mm").unwrap();
    assert!(!package.path.contains("..") && package.path.matches('/').count() == 1);
    assert!(
        ["batched_replay.py", "utils.py"].iter().all(|file| member(&package, file) == member(&plain, file))
    );
    assert_eq!(calls(&package)[0]["op_name"], name);
}

#[test]
fn what_cannot_be_replayed_says_why() {
    let mut trace = Trace::new();
    trace.op("triton_poi_fused_add_0", json!([[4], "4"]), 10.0, 5.0);
    trace.host("cpu_op", "aten::mm", 90.0, 9.0).launched("gemm", 100.0, 5.0);
    let analysis = open(&trace);
    for (name, why) in [
        ("triton_poi_fused_add_0", "replay.not-callable"),
        ("aten::mm", "replay.no-shapes"),
        ("aten::nope", "replay.no-such-operator"),
    ] {
        assert_eq!(analysis.replay_package(name).unwrap_err().message.key, why);
    }
}

#[test]
#[ignore = "needs PyTorch: set SLOWSTEP_PYTHON to an interpreter that has it"]
fn packages_run_under_pytorch() {
    let python = env::var("SLOWSTEP_PYTHON").unwrap_or_else(|_| "python3".to_owned());
    let gpu = open(&four_operators());
    let packages =
        OPERATORS.map(|name| gpu.replay_package(name)).into_iter().chain([ascend().replay_package("Gemm0")]);
    for package in packages.map(Result::unwrap) {
        let folder = tempfile::tempdir().unwrap();
        for file in ["batched_replay.py", "utils.py", "_replay_ir.json"] {
            fs::write(folder.path().join(file), member(&package, file)).unwrap();
        }
        let run = Command::new(&python)
            .args(["batched_replay.py", "--device", "cpu"])
            .current_dir(&folder)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&run.stdout);
        assert!(
            run.status.success() && printed.contains(" us on cpu"),
            "{}",
            String::from_utf8_lossy(&run.stderr)
        );
        print!("{printed}");
    }
}
