//! Which device a profile shows, and that no other device's figures stand in for it.

use serde_json::{Value, json};
use slowstep::report::{Outcome, Peaks, Report};
use slowstep_simulator::{Core, Format, Job, Kernel};

use super::{computation, fired, job, kernel_gain, report, report_on_file, row};
use crate::support::{analyse, assert_close, finding, in_memory, outcome, report_with};

/// Microseconds that a square GEMM of 8,192 takes at this rate.
fn gemm_us(tflops: f64) -> f64 {
    2.0 * 8192_f64.powi(3) / tflops / 1e6
}

fn gemm(tflops: f64) -> Kernel {
    Kernel::matmul(8192, 8192, 8192, gemm_us(tflops))
}

fn sweep(gb_per_s: f64, rows: u64) -> Kernel {
    let shape = format!("{rows},8192");
    let bytes = (3 * 2 * 8192 * rows) as f64;
    Kernel::vector("Add", bytes / gb_per_s / 1e3).shapes(&format!("{shape};{shape}"), &shape).vec(0.7)
}

fn on_chip(name: &str, cores: u32, megahertz: u32, kernels: &[Kernel]) -> Job {
    let mut job = Job::single(|rank| rank.sequence(5, kernels, 0.0));
    (job.device.npu_name, job.device.cube_cores, job.device.rated_mhz) = (name.into(), cores, megahertz);
    job
}

fn on_gpu(name: &str, cores: u32, gib: f64, kernel: &Kernel) -> Report {
    let files = Job::single(|rank| rank.repeat(10, kernel)).files(Format::Kineto).into_iter();
    analyse(files.map(|(path, bytes)| {
        let mut trace: Value = serde_json::from_slice(&bytes).unwrap();
        let device = &mut trace["deviceProperties"][0];
        (device["name"], device["numSms"]) = (json!(name), json!(cores));
        device["totalGlobalMem"] = json!((gib * f64::from(1 << 30)) as u64);
        (path, trace.to_string())
    }))
}

fn peaks(report: &Report) -> &Peaks {
    computation(report).peaks.as_ref().expect("peaks")
}

#[test]
fn a_950_has_its_own_cores_and_no_bandwidth_until_that_is_known() {
    let kernels = |gb_per_s| [gemm(0.9 * 432.54).blocks(32), sweep(gb_per_s, 16384).blocks(64)];
    let open = on_chip("Ascend950", 32, 1650, &kernels(1200.0));
    for format in [Format::Db, Format::Text] {
        let report = analyse(open.files(format));
        assert_close(row(&report, "MatMulV3").efficiency.unwrap(), 0.9, 0.001);
        assert_eq!((peaks(&report).gb_per_s, row(&report, "Add").efficiency), (0.0, None));
        assert_eq!((fired(&report), outcome(&report, "memory-bound")), (vec![], Outcome::MissingData));
    }
    let chosen =
        report_with(in_memory(open.files(Format::Db)), |options| options.device = Some("950PR-32".into()));
    assert_close(row(&chosen, "Add").efficiency.unwrap(), 0.75, 0.001);
    let outrun = analyse(on_chip("Ascend950", 32, 1650, &kernels(3000.0)).files(Format::Db));
    assert_eq!(peaks(&outrun).gb_per_s, 4000.0);
}

#[test]
fn many_types_that_level_off_under_one_bandwidth_suggest_that_memory() {
    let streaming = |types: &[&str], gb_per_s: f64| {
        let time = (3 * 2 * 8192 * 16384) as f64 / gb_per_s / 1e3;
        let kernel = |name: &&str| Kernel::vector(name, time).shapes("16384,8192;16384,8192", "16384,8192");
        let kernels: Vec<Kernel> = types.iter().map(kernel).map(|kernel| kernel.blocks(40)).collect();
        let report = analyse(on_chip("Ascend910B", 20, 1650, &kernels).files(Format::Text));
        (peaks(&report).gb_per_s, peaks(&report).origin == "assumed")
    };
    let types = ["Add", "Mul", "Sub", "RealDiv"];
    assert_eq!(streaming(&types, 650.0), (800.0, true));
    assert_eq!(streaming(&types, 1200.0), (1600.0, false));
    assert_eq!([streaming(&types[..2], 650.0), streaming(&types, 300.0)], [(0.0, false); 2]);
}

#[test]
fn more_cores_do_not_shorten_a_kernels_start_up() {
    let lone = |time| {
        let kernel = Kernel::new("Tiny", Core::Vector, time).blocks(2).vec(0.2).mte2(0.2);
        analyse(Job::single(|rank| rank.run(&kernel)).files(Format::Db))
    };
    assert_eq!(outcome(&lone(2.9), "block-dim"), Outcome::Passed);
    assert_close(kernel_gain(finding(&lone(9.0), "block-dim")), 6.0, 0.01);
}

#[test]
fn one_gemm_with_shapes_does_not_clear_those_without() {
    let beside = |time| {
        let kernels = [gemm(280.0), Kernel::new("my_gemm", Core::Cube, time).name("my_gemm")];
        let report = analyse(Job::single(|rank| rank.sequence(5, &kernels, 0.0)).files(Format::Kineto));
        outcome(&report, "low-efficiency")
    };
    assert_eq!([100.0, 9000.0].map(beside), [Outcome::Passed, Outcome::MissingData]);
}

#[test]
fn a_310b_is_full_with_one_block() {
    let kernel = Kernel::matmul(1024, 1024, 1024, 238.0).dtypes("FLOAT16", "FLOAT16").blocks(1);
    let report = analyse(on_chip("Ascend310B", 1, 1224, &[kernel]).files(Format::Db));
    assert_eq!(outcome(&report, "block-dim"), Outcome::Passed);
    assert_close(row(&report, "MatMulV3").efficiency.unwrap(), 0.9, 0.001);
}

#[test]
fn a_family_that_is_not_listed_has_no_peaks() {
    for name in ["Ascend310", "Ascend960"] {
        let report = analyse(on_chip(name, 24, 1800, &[gemm(300.0)]).files(Format::Db));
        assert_eq!(
            (&computation(&report).peaks, outcome(&report, "block-dim")),
            (&None, Outcome::MissingData)
        );
    }
}

#[test]
fn the_counters_of_a_lone_table_give_cores_and_clock() {
    let job = on_chip("Ascend910B", 20, 1650, &[Kernel::matmul(32, 4096, 4096, 60.0).blocks(8)]);
    let report = report_on_file(&job, Format::Text, "kernel_details.csv");
    assert_eq!(peaks(&report).device, "Ascend A2/A3 (20 × 1650 MHz)");
    assert_eq!((peaks(&report).gb_per_s, row(&report, "MatMulV3").bound.as_deref()), (0.0, Some("memory")));
}

#[test]
fn unused_cores_are_not_taken_for_a_faster_clock() {
    let job = on_chip("Ascend910B", 26, 1800, &[gemm(300.0).blocks(24)]);
    let report = report_on_file(&job, Format::Text, "kernel_details.csv");
    assert_close(peaks(&report).tflops["matrix_bf16"], 353.9, 0.1);
}

#[test]
fn a_gpu_has_the_peaks_of_its_own_form() {
    for (name, cores, gib, tflops, gb_per_s) in [
        ("NVIDIA H100 80GB HBM3", 132, 79.2, 989.0, 3350.0),
        ("NVIDIA H100 NVL", 132, 93.0, 835.0, 3900.0),
        ("NVIDIA H100 PCIe", 114, 79.0, 756.0, 2000.0),
        ("NVIDIA H200 NVL", 132, 140.0, 835.0, 4800.0),
        ("NVIDIA GH200 480GB", 132, 95.0, 989.0, 4000.0),
        ("NVIDIA GH200 144G HBM3e", 132, 143.0, 989.0, 4900.0),
        ("NVIDIA GB200", 152, 184.0, 2500.0, 8000.0),
        ("NVIDIA H20", 78, 95.0, 148.0, 4000.0),
        ("NVIDIA L40S", 142, 44.0, 362.0, 864.0),
        ("NVIDIA A100-PCIE-40GB", 108, 39.4, 312.0, 1555.0),
        ("NVIDIA A100 80GB PCIe", 108, 79.0, 312.0, 1935.0),
        ("NVIDIA GeForce RTX 3090 Ti", 84, 23.6, 80.0, 1008.0),
        ("AMD Instinct MI250X/MI250", 104, 64.0, 181.0, 1640.0),
        ("AMD Instinct MI300X", 38, 24.0, 708.0 / 8.0, 5300.0 / 8.0),
        ("NVIDIA A100-SXM4-80GB MIG 3g.40gb", 42, 39.3, 312.0 * 42.0 / 108.0, 2039.0 / 2.0),
    ] {
        let report = on_gpu(name, cores, gib, &gemm(0.7 * tflops));
        assert_eq!((name, peaks(&report).gb_per_s, fired(&report)), (name, gb_per_s, vec![]));
        assert_close(computation(&report).operators[0].efficiency.unwrap(), 0.7, 0.001);
    }
}

#[test]
fn a_gpu_that_is_not_listed_borrows_nothing_from_its_namesake_or_its_architecture() {
    for name in
        ["NVIDIA GeForce RTX 4090 Laptop GPU", "NVIDIA GeForce RTX 4080 SUPER", "NVIDIA A10G", "NVIDIA X900"]
    {
        let report = on_gpu(name, 108, 80.0, &gemm(30.0));
        assert_eq!(
            (&computation(&report).peaks, outcome(&report, "low-efficiency")),
            (&None, Outcome::MissingData)
        );
    }
}

#[test]
fn assumed_peaks_are_printed_with_the_evidence() {
    let report = on_gpu("NVIDIA Graphics Device", 108, 80.0, &gemm(30.0));
    assert_eq!(peaks(&report).origin, "assumed");
    let evidence = &finding(&report, "low-efficiency").evidence;
    assert!(evidence.iter().any(|evidence| evidence.label.text.contains("312")), "{evidence:#?}");
}

#[test]
fn stated_tf32_is_held_against_the_tf32_peak() {
    let fp32 = |tflops| gemm(tflops).dtypes("FLOAT", "FLOAT");
    let efficiency = |report: &Report| computation(report).operators[0].efficiency.unwrap();
    assert_close(efficiency(&report(&[fp32(70.78).hf32()])), 0.4, 0.001);
    assert_close(efficiency(&report(&[fp32(70.78)])), 0.8, 0.001);
    let named = fp32(59.34).name("sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x32");
    assert_close(efficiency(&on_gpu("NVIDIA H100 80GB HBM3", 132, 80.0, &named)), 0.12, 0.001);
}

#[test]
fn a_rate_far_over_the_peak_is_not_shown() {
    let padded = report(&vec![gemm(7000.0).mac(0.08); 100]);
    let refuted = &computation(&padded).operators[0];
    assert_eq!(
        (refuted.over_peak, refuted.efficiency, refuted.tflops, refuted.gb_per_s),
        (true, None, None, None)
    );
    assert_eq!((fired(&padded), outcome(&padded, "low-efficiency")), (vec![], Outcome::MissingData));
    assert!(
        computation(&padded).op_types.iter().all(|group| group.efficiency.is_none_or(|share| share < 1.0))
    );

    let cached = report(&[sweep(3200.0, 1024)]);
    let add = row(&cached, "Add");
    assert_eq!((add.over_peak, add.efficiency, add.gb_per_s.map(f64::round)), (true, None, Some(3200.0)));
}

#[test]
fn a_saturated_scalar_pipe_is_not_a_healthy_kernel() {
    let custom =
        |core, vec| vec![Kernel::new("RowDiv", core, 300.0).scalar(0.92).vec(vec).mte2(0.2).mte3(0.1); 20];
    let scalar = report(&custom(Core::Vector, 0.4));
    assert_eq!(fired(&scalar), ["scalar-bound"]);
    assert_close(kernel_gain(finding(&scalar, "scalar-bound")), 3000.0, 1.0);
    assert_eq!(outcome(&report(&custom(Core::Vector, 0.85)), "scalar-bound"), Outcome::Passed);
}

#[test]
fn short_gaps_count_once_they_rival_the_kernels() {
    let launches = |kernel_us| {
        let job = Job::single(|rank| rank.sequence(2000, &[Kernel::matmul(64, 64, 64, kernel_us)], 3.0));
        report_on_file(&job, Format::Text, "kernel_details.csv")
    };
    assert_close(finding(&launches(3.6), "host-bound").impact_us, 5700.0, 350.0);
    assert_ne!(outcome(&launches(30.0), "host-bound"), Outcome::Finding);
}

#[test]
fn the_manual_lists_every_device() {
    let (report, manual) = (analyse(job(&[]).files(Format::Db)), include_str!("../../../docs/hardware.md"));
    let unlisted = computation(&report).devices.iter().find(|name| !manual.contains(&format!("`{name}`")));
    assert_eq!(unlisted, None);
}
