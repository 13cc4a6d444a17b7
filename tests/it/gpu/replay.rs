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
use crate::support::{in_memory, on_disk, real, real_path};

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

/// The call that stands for one FP32 kernel, with each tensor as `[shape, strides]`.
fn equivalent(op_type: &str, inputs: &str, outputs: &str, formats: &str) -> Option<Value> {
    fn brief(value: &Value) -> Value {
        match value {
            Value::Object(tensor) if tensor["strides"] == json!([]) => tensor["shape"].clone(),
            Value::Object(tensor) => json!([tensor["shape"], tensor["strides"]]),
            Value::Array(items) => items.iter().map(brief).collect(),
            other => other.clone(),
        }
    }
    let floats = |shapes: &str| vec!["FLOAT"; shapes.split(';').count()].join(";");
    let kernel = Kernel::vector(op_type, 50.0).name("it").shapes(inputs, outputs);
    let kernel = kernel.dtypes(&floats(inputs), &floats(outputs)).formats(formats, "");
    let files = Job::single(|rank| rank.repeat(3, &kernel)).files(Format::Text);
    let analysis = Analysis::open(in_memory(files), &Options::default()).unwrap();
    let call = &calls(&analysis.replay_package("it").ok()?)[0];
    let arguments = call["replay_ir"]["list_pos_args"].as_array().unwrap().iter();
    Some([call["op_name"].clone()].into_iter().chain(arguments.map(|one| brief(&one["value"]))).collect())
}

#[test]
fn an_ascend_gemm_keeps_its_bias_and_its_transposes() {
    for (inputs, outputs, expected) in [
        ("32,900;400,900;400", "32,400", json!(["aten::addmm", [400], [32, 900], [[900, 400], [1, 900]]])),
        ("32,900;900,400;400", "32,400", json!(["aten::addmm", [400], [32, 900], [900, 400]])),
        ("32,400;400,400;400", "32,400", json!(["aten::addmm", [400], [32, 400], [[400, 400], [1, 400]]])),
        ("32,400;32,900", "400,900", json!(["aten::mm", [[400, 32], [1, 400]], [32, 900]])),
        ("4,8,300;4,100,300", "4,8,100", json!(["aten::bmm", [4, 8, 300], [[4, 300, 100], [30000, 1, 300]]])),
    ] {
        assert_eq!(equivalent("MatMulV2", inputs, outputs, ""), Some(expected));
    }
}

#[test]
fn a_window_its_stride_and_its_padding_follow_from_the_shapes() {
    // ResNet's first layer, whose three channels fill one tile of 16.
    let (image, weight, result) = ("2,1,224,224,16", "49,4,16,16", "2,4,112,112,16");
    let forward = |formats| equivalent("Conv2D", &format!("{image};{weight};64"), result, formats);
    let (x, w, y) = ([2, 16, 224, 224], [64, 16, 7, 7], [2, 64, 112, 112]);
    assert_eq!(
        forward("NC1HWC0;FRACTAL_Z;NCHW"),
        Some(json!(["aten::convolution", x, w, [64], [2, 2], [3, 3], [1, 1], false, [0, 0], 1]))
    );
    assert_eq!(forward("NC1HWC0;FRACTAL_Z:4;NCHW"), None, "the tiles of groups hide the window");
    let gradient = |op_type, inputs: String, outputs, formats, mask: [bool; 3]| {
        let name = "aten::convolution_backward";
        let expected = json!([name, y, x, w, null, [2, 2], [3, 3], [1, 1], false, [0, 0], 1, mask]);
        assert_eq!(equivalent(op_type, &inputs, outputs, formats), Some(expected));
    };
    let (of_input, of_weight) = (format!("4;{weight};{result}"), format!("{image};4;{result}"));
    gradient("Conv2DBackpropInput", of_input, image, "NCHW;FRACTAL_Z;NC1HWC0", [true, false, false]);
    gradient("Conv2DBackpropFilter", of_weight, weight, "NC1HWC0;NCHW;NC1HWC0", [false, true, false]);
    let seven_taps = equivalent("Conv2D", &format!("{image};7,4,16,16"), result, "NC1HWC0;FRACTAL_Z");
    assert_eq!(seven_taps, None, "they may lie along either axis");
    assert_eq!(
        equivalent("MaxPoolWithArgmaxV1", result, "2,4,56,56,16;2,4,9,197,16", "NC1HWC0"),
        Some(json!(["aten::max_pool2d_with_indices", y, [3, 3], [2, 2], [1, 1], [1, 1], false]))
    );
}

#[test]
fn lists_and_axes_are_restored_unless_the_shapes_leave_them_open() {
    let list = json!([[8, 4], [8]]);
    for (op_type, inputs, outputs, expected) in [
        ("ForeachAddList", "8,4;8;8,4;8;", "32;8", Some(json!(["aten::_foreach_add", list, list, 2]))),
        ("ForeachMulScalar", "8,4;8;", "32;8", Some(json!(["aten::_foreach_mul", list, 2]))),
        ("ForeachAddList", "8,4;8;8;8,4;", "32;8", None),
        ("ReduceSum", "32,256,169;2", "256", Some(json!(["aten::sum", [32, 256, 169], [0, 2]]))),
        ("ReduceSum", "64,64;1", "1,64", Some(json!(["aten::sum", [64, 64], [0]]))),
        ("ReduceSum", "64,64;1", "64", None),
        ("ConcatD", "8,4;8,2", "8,6", Some(json!(["aten::cat", [[8, 4], [8, 2]], 1]))),
        ("BroadcastTo", "8,1;2", "8,64", None),
        ("TransData", "2,3,8,8", "2,1,8,8,16", None),
    ] {
        assert_eq!(equivalent(op_type, inputs, outputs, ""), expected, "{op_type} {inputs}");
    }
}

fn longest_packages(analysis: &Analysis) -> Vec<Artifact> {
    let rows = &analysis.report().computation.as_ref().unwrap().operators[..20];
    rows.iter().map(|row| analysis.replay_package(&row.name).unwrap()).collect()
}

#[test]
fn alexnets_longest_operators_replay_with_its_own_layers() {
    let analysis = Analysis::open(on_disk(real!("ascend/alexnet/db-level1")), &Options::default()).unwrap();
    assert_eq!(longest_packages(&analysis).len(), 20);
    // torchvision's first layer has a window of 11, a stride of 4 and a padding of 2.
    let first = &calls(&analysis.replay_package("Conv2D1").unwrap())[0]["replay_ir"]["list_pos_args"];
    assert_eq!(first[1]["value"]["shape"], json!([64, 8, 11, 11]));
    assert_eq!([&first[3]["value"], &first[4]["value"]], [&json!([4, 4]), &json!([2, 2])]);
}

#[test]
fn ascend_attentions_gradient_takes_the_arguments_of_pytorchs() {
    let analysis = Analysis::open(on_disk(real!("ascend/llm-pp2-dp2")), &Options::default()).unwrap();
    let call = &calls(&analysis.replay_package("FlashAttentionScoreGrad").unwrap())[0];
    let values: Vec<_> =
        call["replay_ir"]["list_pos_args"].as_array().unwrap().iter().map(|one| &one["value"]).collect();
    let shapes: Vec<_> = values[..4].iter().map(|tensor| tensor["shape"].clone()).collect();
    assert_eq!(shapes, [16, 16, 8, 8].map(|heads| json!([1, heads, 4096, 128])));
    assert_eq!(values[10..], [&json!(0.0), &json!(true)]);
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
    trace.launched("bare", 200.0, 5.0);
    trace.host("cpu_op", "CompiledFunction", 290.0, 9.0).launch("cudaGraphLaunch", 292.0, 2.0);
    trace.kernel("replayed", 300.0, 5.0);
    let analysis = open(&trace);
    for (name, why) in [
        ("triton_poi_fused_add_0", "replay.not-callable"),
        ("aten::mm", "replay.no-shapes"),
        ("bare", "replay.no-call"),
        ("replayed", "replay.no-call"),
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
    let alexnet = real_path("ascend/alexnet/db-level1")
        .map(|path| longest_packages(&Analysis::open(on_disk(path), &Options::default()).unwrap()));
    for package in packages.map(Result::unwrap).chain(alexnet.into_iter().flatten()) {
        let folder = tempfile::tempdir().unwrap();
        for file in ["batched_replay.py", "utils.py", "_replay_ir.json"] {
            fs::write(folder.path().join(file), member(&package, file)).unwrap();
        }
        let run = Command::new(&python)
            .args(["batched_replay.py", "--device", "cpu", "--warmup", "0", "--iterations", "1"])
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
