//! Sequences on one stream, and the rules that propose fusing them.

use slowstep::report::Confidence;
use slowstep_simulator::{Core, Format, Kernel};

use super::{assert_passes, computation, fired, job, kernel_gain, report};
use crate::support::{analyse, assert_close, finding};

fn on(shape: &str, op_types: &[&str], duration_us: f64) -> Vec<Kernel> {
    op_types.iter().map(|op_type| Kernel::vector(op_type, duration_us).shapes(shape, shape)).collect()
}

fn attention(scores: &str, middle: &[&str]) -> Vec<Kernel> {
    let product =
        |inputs, output| vec![Kernel::new("BatchMatMulV2", Core::Cube, 150.0).shapes(inputs, output)];
    let first = product("32,2048,128;32,128,2048", "32,2048,2048");
    [first, on(scores, middle, 450.0), product("32,2048,2048;32,2048,128", "32,2048,128")].concat()
}

#[test]
fn written_out_attention_could_win_what_lies_between_its_products() {
    let job = job(&attention("32,2048,2048", &["Mul", "Add", "SoftmaxV2", "Cast"]));
    for format in [Format::Db, Format::TextLevel0, Format::Kineto] {
        let report = analyse(job.files(format));
        assert_eq!(fired(&report), ["unfused-attention"], "{format:?}");
        assert_close(kernel_gain(finding(&report, "unfused-attention")), 1800.0, 1.0);
    }
}

#[test]
fn a_routers_softmax_is_not_attention() {
    assert_passes(&report(&attention("65536,64", &["Cast", "SoftmaxV2", "Cast"])), "unfused-attention");
    assert_passes(&report(&attention("32,2048,64", &["Cast", "SoftmaxV2", "TopKV2"])), "unfused-attention");
}

fn cross_entropy() -> Vec<Kernel> {
    let large = |op_types| on("4096,1,32000", op_types, 500.0);
    let small = || on("4096,1", &["Less", "LogicalOr", "Log"], 2.0);
    [
        large(&["Cast", "ArgMaxWithValue"]),
        small(),
        large(&["Sub"]),
        small(),
        large(&["Exp", "ReduceSum", "RealDiv"]),
    ]
    .concat()
}

#[test]
fn one_costly_cross_entropy_is_a_candidate_and_keeps_its_cast() {
    let report = report(&cross_entropy());
    assert_eq!(fired(&report), ["fusion-candidate"]);
    let found = finding(&report, "fusion-candidate");
    assert_close(kernel_gain(found), 2500.0, 1.0);
    assert_eq!(found.confidence, Confidence::Likely);
    assert!(found.experiments[0].change.text.contains("npu_cross_entropy_loss"));
}

#[test]
fn each_known_pattern_names_its_fused_operator() {
    for (op_types, fused) in [
        (&["Pows", "ReduceMean", "Add", "Rsqrt", "Mul", "Mul"][..], "npu_rms_norm"),
        (&["ReduceMean", "Sub", "Square", "ReduceMean", "Add", "Sqrt", "RealDiv"], "layer_norm"),
        (&["Mul", "Slice", "Neg", "ConcatD", "Mul", "Add"], "npu_rotary_mul"),
        (&["Slice", "Slice", "Swish", "Mul"], "npu_swiglu"),
        (&["Muls", "MaskedFill", "SoftmaxV2"], "npu_scaled_masked_softmax"),
        (&["Sort", "Sort", "GatherV2"], "npu_moe_token_permute"),
        (&["Add", "Tanh", "Mul"], "torch.compile"),
    ] {
        let report = report(&on("4096,32768", op_types, 500.0));
        let change = &finding(&report, "fusion-candidate").experiments[0].change.text;
        assert!(change.contains(fused), "{op_types:?}: {change}");
    }
}

#[test]
fn a_cheap_pattern_is_listed_and_is_no_finding() {
    let report = report(&on("4096,1024", &["Pows", "ReduceMean", "Add", "Rsqrt", "Mul"], 30.0));
    assert_passes(&report, "fusion-candidate");
    let listed = computation(&report).sequences.iter().find(|sequence| sequence.kind == "fusable").unwrap();
    assert_eq!((listed.label.text.as_str(), listed.count, listed.total_us), ("RMS norm", 1, 150.0));
}

#[test]
fn neighbours_in_time_on_different_streams_are_no_sequence() {
    let streams = cross_entropy().into_iter().zip([2, 3, 4].into_iter().cycle());
    let report = report(&streams.map(|(kernel, stream)| kernel.stream(stream)).collect::<Vec<_>>());
    assert_passes(&report, "fusion-candidate");
}

#[test]
fn repeats_short_runs_and_conversions_are_summed_up() {
    let norm = on("1024", &["MemSet", "Cumsum", "Tril"], 5.0);
    let convert = || on("4096,4096", &["TransData"], 40.0);
    let wrapped = [convert(), vec![Kernel::matmul(4096, 4096, 4096, 500.0)], convert()].concat();
    let report = report(&[vec![norm; 28].concat(), wrapped].concat());
    let summary = |kind: &str| {
        let found = computation(&report).sequences.iter().find(|sequence| sequence.kind == kind).unwrap();
        (found.op_types[..3].join(" "), found.count, found.total_us)
    };
    assert_eq!(summary("repeated"), ("MemSet Cumsum Tril".into(), 28, 420.0));
    assert_eq!(summary("short-run"), ("MemSet Cumsum Tril".into(), 1, 420.0));
    assert_eq!(summary("conversion"), ("TransData MatMulV3 TransData".into(), 1, 80.0));
}
