//! Inputs with operator totals only: loops of other lengths, and costs that only move.

use slowstep::report::{Comparison, FindingStatus, OperatorChangeKind as Kind};

use super::{compare_files, keys, operator_changes};
use crate::support::{assert_close, in_memory, on_disk, real};

/// A type, its calls and the time of one.
type Total = (&'static str, u32, f64);

fn compare(base: &[Total], new: &[Total]) -> Comparison {
    let [base, new] = [base, new].map(|totals| {
        let row = |&(name, count, us): &Total| {
            let core = if name.contains("MatMul") { "AI_CORE" } else { "AI_VECTOR_CORE" };
            format!("0,{name},{core},{count},{},{us},{us},{us},1\n", f64::from(count) * us)
        };
        let header = "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)";
        in_memory([("op_statistic.csv", format!("{header}\n{}", String::from_iter(totals.iter().map(row))))])
    });
    compare_files(base, new)
}

fn status(comparison: &Comparison, rule: &str) -> FindingStatus {
    comparison.findings.iter().find(|finding| finding.rule == rule).unwrap().status
}

#[test]
fn a_benchmark_that_loops_more_often_is_compared_per_call() {
    let run = |loops, us| [("MatMulV2", loops, us), ("Add", 2 * loops, 10.0), ("Fill", 2, 500.0)];
    let same = compare(&run(20, 300.0), &run(100, 300.0));
    assert_eq!((same.loop_ratio, same.change, same.operators.len()), (Some(5.0), Some(0.0), 0));
    assert_eq!(keys(&same.verdict), ["kernels-same", "per-call"]);

    let faster = compare(&run(20, 300.0), &run(100, 150.0));
    assert_eq!(keys(&faster.verdict)[0], "kernels-faster");
    assert_eq!(operator_changes(&faster), [(Kind::Speed, "MatMulV2".into(), 6000.0, 3000.0)]);
}

#[test]
fn fewer_calls_of_part_of_the_work_are_a_gain() {
    let run = |gemms| [("MatMulV2", gemms, 300.0), ("Add", 400, 10.0), ("Gelu", 100, 20.0)];
    let comparison = compare(&run(400), &run(300));
    assert_eq!((comparison.loop_ratio, keys(&comparison.verdict)[0]), (None, "kernels-faster"));
}

#[test]
fn work_that_goes_into_a_super_kernel_resolves_nothing() {
    let before = [("DynamicQuant", 150, 330.0), ("MatMulV2", 300, 45.0)];
    let after = |us| [("SuperKernel", 100, us), ("DynamicQuant", 50, 330.0), ("MatMulV2", 100, 45.0)];
    let same = compare(&before, &after(419.0));
    assert_eq!(keys(&same.verdict), ["kernels-same", "super-kernel", "only-moved"]);
    assert_eq!((same.operators[0].kind, status(&same, "vector-heavy")), (Kind::Fused, FindingStatus::Moved));
    assert_eq!(compare(&after(419.0), &before).operators[0].kind, Kind::Unfused);
}

#[test]
fn a_cost_is_resolved_only_if_the_kernels_gain_it() {
    let before = [("TransData", 100, 100.0), ("MatMulV2", 100, 300.0)];
    let after = |us| status(&compare(&before, &[("MatMulV2", 100, us)]), "layout-conversion");
    assert_eq!((after(300.0), after(400.0)), (FindingStatus::Resolved, FindingStatus::Moved));
}

#[test]
fn kernels_that_took_no_less_are_not_said_to_have_gained() {
    let before = [("TransData", 100, 100.0), ("MatMulV2", 100, 300.0)];
    let movement = |us| {
        let findings = compare(&before, &[("MatMulV2", 100, us)]).findings;
        findings.into_iter().find(|it| it.rule == "layout-conversion").unwrap().movement.unwrap()
    };
    assert_eq!(keys(&[390.0, 450.0].map(movement)), ["moved-in-kernels", "no-gain-in-kernels"]);
}

#[test]
fn a_sentence_lists_fewer_names_where_they_are_long() {
    let listed = |names: [&'static str; 3]| {
        let comparison = compare(&names.map(|name| (name, 100, 30.0)), &[("SuperKernel", 100, 40.0)]);
        let message = &comparison.operators[0].message.text;
        names.iter().filter(|name| message.contains(**name)).count()
    };
    let long = [
        "FusedInferAttentionScoreWithPagedCache",
        "GroupedMatmulSwigluQuantWeightNzV2",
        "MoeFinalizeRoutingWithSharedExpertV2",
    ];
    assert_eq!((listed(["Abs", "Mul", "Cast"]), listed(long)), (3, 2));
}

#[test]
fn a_quantisation_that_is_fused_is_matched_with_its_pieces() {
    let pieces = ["Abs", "ReduceMax", "RealDiv", "Cast"].map(|name| (name, 100, 30.0));
    let comparison = compare(&pieces, &[("DynamicQuant", 100, 40.0)]);
    assert_eq!(Vec::from_iter(comparison.operators.iter().map(|change| change.kind)), [Kind::Fused]);
}

#[test]
fn the_superkernel_pair_has_the_same_kernel_time() {
    let folder = real!("ascend/field/superkernel");
    let comparison = compare_files(on_disk(folder.join("before")), on_disk(folder.join("after")));
    assert_eq!(keys(&comparison.verdict), ["kernels-same", "super-kernel", "only-moved"]);
    assert_close(comparison.operators[0].new_us, comparison.operators[0].base_us, 200.0);
}
