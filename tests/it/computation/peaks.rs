//! Where the peaks come from.

use slowstep::report::Peaks;
use slowstep::{Analysis, Options};
use slowstep_simulator::{Format, Job, Kernel};

use super::{computation, job};
use crate::support::{analyse, assert_close, in_memory};

fn chosen(device: Option<&str>, file: Option<&str>) -> Result<Peaks, String> {
    let mut options = Options::default();
    (options.device, options.device_spec) = (device.map(str::to_owned), file.map(str::to_owned));
    let analysis = Analysis::open(in_memory(job(&[]).files(Format::Kineto)), &options);
    Ok(computation(analysis.map_err(|error| error.to_string())?.report()).peaks.clone().unwrap())
}

#[test]
fn an_ascend_peak_is_cores_times_clock_even_without_either_recorded() {
    let mut job = Job::single(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 700.0).blocks(20)));
    (job.device.cube_cores, job.device.rated_mhz) = (20, 1500);
    for format in [Format::Db, Format::TextNoTrace] {
        let report = analyse(job.files(format));
        let peaks = computation(&report).peaks.as_ref().unwrap();
        assert_eq!((peaks.origin.as_str(), peaks.basis.as_str()), ("detected", "datasheet"));
        assert_close(peaks.tflops["matrix_bf16"], 245.76, 0.01);
        assert_close(computation(&report).operators[0].efficiency.unwrap(), 0.799, 0.001);
    }
}

#[test]
fn a_gpu_is_detected_unless_another_is_chosen() {
    let detected = chosen(None, None).unwrap();
    assert_eq!((detected.device.as_str(), detected.origin.as_str()), ("A100-80GB", "detected"));
    let other = chosen(Some("AMD Instinct mi300x"), None).unwrap();
    assert_eq!(
        (other.origin.as_str(), other.basis.as_str(), other.tflops["matrix_bf16"]),
        ("chosen", "achievable", 708.0)
    );
    assert_eq!(chosen(Some("h100"), None).unwrap().device, "H100-SXM");
}

#[test]
fn every_listed_device_can_be_chosen() {
    let report = analyse(job(&[]).files(Format::Kineto));
    for name in &computation(&report).devices {
        assert_eq!(&chosen(Some(name), None).unwrap().device, name);
    }
}

#[test]
fn a_peak_file_wins_over_a_name() {
    let file = r#"{"name": "Lab card", "mem_bw_gbps": 1000, "max_achievable_tflops": {"matrix_bf16": 500, "matrix_fp4": null}}"#;
    let peaks = chosen(Some("H200"), Some(file)).unwrap();
    assert_eq!((peaks.device.as_str(), peaks.origin.as_str(), peaks.gb_per_s), ("Lab card", "file", 1000.0));
}

#[test]
fn a_bad_name_or_file_is_refused_with_its_cause() {
    assert!(chosen(Some("H9000"), None).unwrap_err().contains("H100-SXM"));
    for (file, cause) in [
        ("{\n  oops", "line 2"),
        ("[]", "mem_bw_gbps"),
        (r#"{"mem_bw_gbps": 1000}"#, "max_achievable_tflops"),
        (r#"{"mem_bw_gbps": 1000, "max_achievable_tflops": {"matrix_bf16": -1}}"#, "matrix_bf16"),
    ] {
        let error = chosen(None, Some(file)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
