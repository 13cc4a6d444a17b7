//! Matrix work in FP32.

use slowstep_simulator::{Format, Job, Kernel};

use super::{assert_passes, fired, kernel_gain, report};
use crate::support::{analyse, assert_close, finding};

const RULE: &str = "tensor-cores-unused";

/// At 78% of the simulated chip's FP32 peak, which is a quarter of its 16-bit one.
fn fp32() -> Kernel {
    Kernel::matmul(4096, 4096, 4096, 2000.0).dtypes("FLOAT", "FLOAT")
}

fn model(kernel: &Kernel) -> Job {
    Job::single(|rank| rank.repeat(10, kernel))
}

#[test]
fn a_model_in_fp32_is_told_to_use_16_bits_and_then_hf32() {
    let report = analyse(model(&fp32()).files(Format::Db));
    assert_eq!(fired(&report), [RULE]);
    let found = finding(&report, RULE);
    assert_close(kernel_gain(found), 14_300.0, 100.0);
    let changes: Vec<&str> = found.experiments.iter().map(|it| it.change.text.as_str()).collect();
    assert!(changes[0].contains("bfloat16") && changes[1].contains("allow_hf32"), "{changes:?}");
}

#[test]
fn one_layer_in_fp32_is_named_and_the_model_is_left_alone() {
    let report = report(&[fp32().stack(&["model.py(7): head"]), fp32()]);
    let change = &finding(&report, RULE).experiments[0].change.text;
    assert!(change.contains("the rest of the model") && !change.contains("autocast"), "{change}");
}

#[test]
fn gemms_in_hf32_or_16_bits_pass() {
    assert_passes(&analyse(model(&fp32().hf32().lasting(1000.0)).files(Format::Db)), RULE);
    assert_passes(&report(&[]), RULE);
}

#[test]
fn a_gpu_kernels_name_shows_its_type_without_shapes() {
    let named = |name| analyse(model(&fp32().shapes("", "").name(name)).files(Format::Kineto));
    assert_eq!(fired(&named("ampere_sgemm_128x64_tn")), [RULE]);
    for narrow in
        ["ampere_fp16_sgemm_fp16_128x64_tn", "CutlassGemmKernel", "sm80_xmma_gemm_f32f32_tf32f32_f32_tn"]
    {
        assert_passes(&named(narrow), RULE);
    }
}
