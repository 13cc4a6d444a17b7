//! Kernels that move data: conversions, streaming kernels, indexing and optimizer passes.

use slowstep::report::{Outcome, Value};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{assert_passes, fired, healthy, job, kernel_gain, report, report_on_file};
use crate::support::{analyse, assert_close, finding, outcome};

fn conversions(count: usize) -> Vec<Kernel> {
    let convert = Kernel::vector("TransData", 50.0).formats("ND", "FRACTAL_NZ").mte2(0.9);
    vec![convert.stack(&["torch/nn/modules/linear.py(114): forward", "model.py(42): block"]); count]
}

#[test]
fn conversions_count_in_full_and_point_at_the_users_line() {
    let report = report(&conversions(40));
    assert_eq!(fired(&report), ["layout-conversion"]);
    let found = finding(&report, "layout-conversion");
    assert_close(kernel_gain(found), 2000.0, 0.01);
    let cells = &found.tables[0].rows[0];
    assert!(cells.contains(&Value::Stack("model.py(42): block".into())), "{cells:?}");
    assert!(cells.contains(&Value::Word("ND → FRACTAL_NZ".into())), "{cells:?}");
}

#[test]
fn conversions_under_the_floor_pass() {
    assert_passes(&report(&conversions(10)), "layout-conversion");
}

#[test]
fn totals_and_level0_names_are_enough_for_conversions() {
    let job = job(&conversions(40));
    for report in
        [report_on_file(&job, Format::Text, "op_statistic.csv"), analyse(job.files(Format::TextLevel0))]
    {
        assert_close(kernel_gain(finding(&report, "layout-conversion")), 2000.0, 0.01);
    }
}

#[test]
fn a_fault_that_every_rank_has_blames_none_of_them() {
    let blamed = |faulty: &[u32]| {
        let mut job = Job::new(4);
        job.step().each(|rank| {
            let extra = conversions(if faulty.contains(&rank.id) { 40 } else { 0 });
            rank.sequence(1, &[extra, healthy()].concat(), 0.0)
        });
        finding(&analyse(job.files(Format::Db)), "layout-conversion").ranks.clone()
    };
    assert_eq!(blamed(&[0, 1, 2, 3]), [0_u32; 0]);
    assert_eq!(blamed(&[2]), [2]);
}

#[test]
fn a_rank_that_is_slower_for_another_reason_is_not_blamed_for_a_shared_fault() {
    let mut job = Job::new(4);
    job.step().each(|rank| rank.sequence(1, &[conversions(40), healthy()].concat(), 0.0));
    job.rank(2).repeat(3, &healthy()[0]);
    assert_eq!(finding(&analyse(job.files(Format::Db)), "layout-conversion").ranks, [0_u32; 0]);
}

/// Moves 403 MB: 252 us at the simulated chip's bandwidth.
fn sweep(op_type: &str, duration_us: f64) -> Kernel {
    Kernel::vector(op_type, duration_us).shapes("8192,8192;8192,8192", "8192,8192").vec(0.1).mte2(0.95)
}

#[test]
fn a_sweep_far_below_the_bandwidth_is_memory_bound() {
    let report = report(&[sweep("Add", 2000.0)]);
    assert_eq!(fired(&report), ["memory-bound"]);
    assert_close(kernel_gain(finding(&report, "memory-bound")), 2000.0 - 251.7 / 0.8, 1.0);
}

#[test]
fn at_the_roof_only_an_unfused_sweep_has_something_to_win() {
    let between_products = |op_type| {
        let pairs = healthy().into_iter().flat_map(|product| [sweep(op_type, 330.0), product]);
        report(&pairs.collect::<Vec<_>>())
    };
    assert_close(kernel_gain(finding(&between_products("Mul"), "memory-bound")), 2200.0, 1.0);
    assert_passes(&between_products("RmsNorm"), "memory-bound");
}

#[test]
fn a_sweep_that_computes_is_not_memory_bound() {
    assert_passes(&report(&[sweep("Gelu", 2000.0).vec(0.95).mte2(0.3)]), "memory-bound");
}

#[test]
fn much_indexing_is_vector_heavy() {
    let indexing = |count| vec![Kernel::vector("IndexPutV2", 100.0).vec(0.1).scalar(0.9); count];
    let much = report(&indexing(30));
    assert_eq!(fired(&much), ["vector-heavy"]);
    assert_close(kernel_gain(finding(&much, "vector-heavy")), 3000.0, 0.01);
    assert_passes(&report(&indexing(10)), "vector-heavy");
}

#[test]
fn vector_work_that_outweighs_the_products_is_vector_heavy() {
    let custom = |count| vec![Kernel::vector("MyScan", 1000.0); count];
    assert_close(kernel_gain(finding(&report(&custom(30)), "vector-heavy")), 20_000.0, 1.0);
    assert_passes(&report(&custom(12)), "vector-heavy");
    let alone = Job::single(|rank| rank.sequence(1, &custom(30), 0.0));
    assert_passes(&analyse(alone.files(Format::Db)), "vector-heavy");
}

fn with_optimizer(update: &[Kernel]) -> Job {
    Job::single(|rank| {
        rank.sequence(1, &healthy(), 0.0)
            .within(Call::op("Optimizer.step#SGD.step"), |rank| rank.sequence(1, update, 0.0))
    })
}

#[test]
fn passes_inside_the_optimizer_are_its_finding_and_no_others() {
    let job = with_optimizer(&["Mul", "Add", "Mul", "Add"].map(|op_type| sweep(op_type, 330.0)));
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let report = analyse(job.files(format));
        assert_eq!(fired(&report), ["unfused-optimizer"], "{format:?}");
        assert_close(kernel_gain(finding(&report, "unfused-optimizer")), 1320.0, 0.01);
    }
}

#[test]
fn list_kernels_show_the_optimizer_without_host_calls() {
    let job = with_optimizer(&vec![sweep("ForeachAddList", 330.0); 3]);
    let report = report_on_file(&job, Format::Text, "kernel_details.csv");
    assert_close(kernel_gain(finding(&report, "unfused-optimizer")), 990.0, 0.01);
    // A fused update still makes one pass.
    assert_close(finding(&report, "unfused-optimizer").impact_us, 0.6 * 990.0, 1.0);
}

#[test]
fn a_fused_or_absent_optimizer_is_left_alone() {
    let fused = with_optimizer(&vec![sweep("ApplyAdamWV2", 330.0); 8]);
    assert_passes(&analyse(fused.files(Format::Db)), "unfused-optimizer");
    assert_eq!(outcome(&report(&[]), "unfused-optimizer"), Outcome::NotApplicable);
}
