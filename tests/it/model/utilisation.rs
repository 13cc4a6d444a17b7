//! MFU and the use of memory bandwidth.

use slowstep::report::Utilisation;
use slowstep_simulator::{Format, Job, Kernel};

use super::{gemm, model};
use crate::support::{analyse_path, assert_close, in_memory, real, report_with};

const PEAKS: &str =
    r#"{"name": "X", "mem_bw_gbps": 1000, "max_achievable_tflops": {"matrix_bf16": 400, "matrix_fp32": 50}}"#;

/// With the step's nanoseconds.
fn utilisation(job: &Job) -> (Utilisation, f64) {
    let report =
        report_with(in_memory(job.files(Format::Db)), |options| options.device_spec = Some(PEAKS.into()));
    (model(&report).utilisation.clone(), report.typical_step.unwrap().mean.us * 1e3)
}

fn says(found: &Utilisation, key: &str) -> bool {
    found.basis.iter().any(|sentence| sentence.key == format!("model.basis.{key}"))
}

#[test]
fn both_are_shares_of_the_whole_step_and_say_what_they_leave_out() {
    let job =
        Job::single(|rank| rank.repeat(3, &gemm(500.0)).idle(2000.0).run(&Kernel::vector("Mystery", 500.0)));
    let (found, step) = utilisation(&job);
    assert_close(found.mfu.unwrap(), 3.0 * 2.0 * 4096_f64.powi(3) / 400e3 / step, 1e-9);
    assert_close(found.bandwidth_use.unwrap(), 3.0 * 3.0 * 2.0 * 4096_f64.powi(2) / 1000.0 / step, 1e-9);
    assert_eq!((found.unmodelled_share, says(&found, "mfu"), says(&found, "wide")), (0.25, true, false));
}

#[test]
fn fp32_is_held_against_the_16_bit_peak() {
    let (found, step) =
        utilisation(&Job::single(|rank| rank.run(&gemm(3000.0).dtypes("FLOAT;FLOAT", "FLOAT"))));
    assert_close(found.mfu.unwrap(), 2.0 * 4096_f64.powi(3) / 400e3 / step, 1e-9);
    assert!(says(&found, "wide"));
}

#[test]
fn without_shapes_there_is_a_reason_and_no_figure() {
    let report = analyse_path(real!("gpu/measured/healthy_decode/trace.json.gz"));
    let found = &model(&report).utilisation;
    assert_eq!(
        (found.mfu, found.bandwidth_use, found.at_limit_share, says(found, "no-shapes")),
        (None, None, None, true)
    );
}

#[test]
fn the_last_stage_of_a_real_pipeline_is_at_eleven_and_a_half_percent() {
    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    assert_eq!(model(&report).rank, 2);
    assert_close(model(&report).utilisation.mfu.unwrap(), 0.115, 0.002);
}
