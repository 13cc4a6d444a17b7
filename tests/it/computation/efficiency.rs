//! Kernels held against their peaks, pipes and cores.

use slowstep::report::{Confidence, Outcome};
use slowstep_simulator::{Core, Format, Kernel};

use super::{assert_lacks, assert_passes, fired, job, kernel_gain, report};
use crate::support::{analyse, assert_close, finding, outcome};

/// 388 us of arithmetic at the simulated chip's peak.
fn product(duration_us: f64) -> Kernel {
    Kernel::matmul(2048, 4096, 8192, duration_us).mac(350.0 / duration_us).mte1(0.3).mte2(0.5)
}

#[test]
fn a_product_far_below_peak_is_low_efficiency_on_either_vendor() {
    let slow = job(&[product(4000.0)]);
    let ascend = analyse(slow.files(Format::Db));
    assert_eq!(fired(&ascend), ["low-efficiency"]);
    assert_close(kernel_gain(finding(&ascend, "low-efficiency")), 4000.0 - 388.4 / 0.8, 1.0);
    let gpu = analyse(slow.files(Format::Kineto));
    assert_close(kernel_gain(finding(&gpu, "low-efficiency")), 4000.0 - 440.5 / 0.8, 1.0);
}

#[test]
fn a_product_at_half_of_peak_passes() {
    assert_passes(&report(&vec![product(760.0); 10]), "low-efficiency");
}

#[test]
fn a_busy_matrix_pipe_overrules_the_cost_model() {
    assert_eq!(fired(&report(&[product(4000.0).mac(0.9)])), [""; 0]);
}

#[test]
fn an_unknown_gpu_has_no_efficiency_to_judge() {
    let files = job(&[product(4000.0)]).files(Format::Kineto).into_iter().map(|(path, bytes)| {
        (path, String::from_utf8(bytes).unwrap().replace("deviceProperties", "other").into_bytes())
    });
    let report = analyse(files);
    assert_lacks(&report, "low-efficiency", "--device");
    assert_lacks(&report, "memory-bound", "--device");
}

#[test]
fn few_rows_are_a_small_m_product_and_not_also_memory_bound() {
    let starved = |rows| vec![Kernel::matmul(rows, 8192, 8192, 120.0).mac(0.05).mte2(0.97); 20];
    let few = report(&starved(16));
    assert_eq!(fired(&few), ["small-m-matmul"]);
    let found = finding(&few, "small-m-matmul");
    assert!(found.message.args["rows"].as_number() == Some(16.0), "{}", found.title);
    assert_eq!(found.confidence, Confidence::Likely);
    assert_close(kernel_gain(found), 2400.0 * 0.95 * 0.75, 2.0);
    assert_passes(&report(&starved(160)), "small-m-matmul");
}

#[test]
fn small_weights_are_not_worth_a_larger_batch() {
    assert_passes(&report(&vec![Kernel::matmul(16, 64, 64, 120.0).mac(0.05); 20]), "small-m-matmul");
}

#[test]
fn an_odd_dimension_counts_only_when_the_kernel_is_slow() {
    let odd = |duration_us| vec![product(duration_us).shapes("2048,4099;4099,8192", "2048,8192"); 5];
    let slow = report(&odd(1000.0));
    assert_eq!(fired(&slow), ["shape-alignment"]);
    assert!(finding(&slow, "shape-alignment").experiments[0].change.text.contains("4099 → 4112"));
    assert_passes(&report(&odd(470.0)), "shape-alignment");
    assert_passes(&report(&vec![product(1000.0); 5]), "shape-alignment");
}

#[test]
fn few_blocks_leave_cores_idle() {
    let on = |blocks| [product(2400.0).mac(0.9).blocks(blocks)];
    let few = report(&on(4));
    assert_eq!(fired(&few), ["block-dim"]);
    assert_close(kernel_gain(finding(&few, "block-dim")), 2000.0, 1.0);
    assert!(finding(&report(&on(25)), "block-dim").title.contains("25 blocks on 24 cores"));
    assert_passes(&report(&on(20)), "block-dim");
    assert_eq!(outcome(&analyse(job(&on(4)).files(Format::Kineto)), "block-dim"), Outcome::NotApplicable);
}

#[test]
fn more_cores_would_not_help_a_kernel_that_waits_for_memory() {
    assert_passes(&report(&vec![product(2400.0).mte2(0.98).blocks(16); 4]), "block-dim");
}

#[test]
fn a_long_kernel_with_no_busy_pipe_has_no_bound() {
    let custom = |duration_us, busy| {
        Kernel::new("MyScan", Core::Vector, duration_us).vec(busy).scalar(0.1).mte2(0.1).mte3(0.1)
    };
    let idle = report(&vec![custom(200.0, 0.2); 10]);
    assert_eq!(fired(&idle), ["no-bound"]);
    assert_close(kernel_gain(finding(&idle, "no-bound")), 1500.0, 1.0);
    assert_passes(&report(&vec![custom(200.0, 0.65); 10]), "no-bound");
    assert_passes(&report(&vec![custom(10.0, 0.2); 200]), "no-bound");
}

/// Products at one width, of which every second size runs three times slower than it should.
fn sizes(count: u64) -> Vec<Kernel> {
    let sized = |index: u64| {
        let (rows, slowness) = (1024 + 256 * index, if index.is_multiple_of(2) { 1.0 } else { 3.0 });
        Kernel::matmul(rows, 2048, 2048, rows as f64 * 0.03 * slowness)
    };
    (0..count).map(sized).cycle().take(60).collect()
}

#[test]
fn many_sizes_at_uneven_rates_are_a_dynamic_shape_problem() {
    assert!(finding(&report(&sizes(20)), "dynamic-shape").message.args["shapes"].as_number() == Some(20.0));
    assert_passes(&report(&sizes(11)), "dynamic-shape");
}

#[test]
fn the_dynamic_flag_can_only_clear_a_kernel() {
    let flagged = |kernels: &[Kernel]| analyse(job(kernels).files(Format::Text));
    assert_passes(&flagged(&[]), "dynamic-shape");
    assert_passes(
        &flagged(&sizes(20).into_iter().map(Kernel::static_shape).collect::<Vec<_>>()),
        "dynamic-shape",
    );
}
