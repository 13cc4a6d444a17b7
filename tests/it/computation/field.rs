//! What the Ascend profiles from the field, and the cases rebuilt from public reports, show of their kernels.

use slowstep::report::{Outcome, Report};

use super::{computation, fired};
use crate::support::{analyse_path, assert_close, finding, outcome, real};

fn verdict(report: &Report) -> String {
    report.verdict.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_kernel_that_loops_on_its_scalar_pipe_is_scalar_bound() {
    for (path, busy) in [("field/scalar-div", "92%"), ("msprof-db-and-csv/matmul", "100%")] {
        let first = &analyse_path(real!("ascend").join(path)).findings[0];
        assert!(first.rule == "scalar-bound" && first.title.contains(busy), "{}", first.title);
    }
}

#[test]
fn totals_show_the_slices_and_copies_that_their_author_removed() {
    let before = analyse_path(real!("ascend/excerpts/tuning-before"));
    let found = finding(&before, "layout-conversion");
    assert_close(found.message.args["share"].as_number().unwrap(), 0.34, 0.005);
    assert!(found.experiments[0].change.text.contains("aclnnRotaryPositionEmbedding"));
    assert_eq!(fired(&analyse_path(real!("ascend/excerpts/tuning-after"))), [""; 0]);
}

#[test]
fn a_decode_layer_in_a_graph_is_bound_by_loading_weights() {
    let report = analyse_path(real!("ascend/field/a3-graph-layer"));
    assert_eq!(report.findings[0].rule, "small-m-matmul");
    assert!(computation(&report).categories.iter().any(|category| category.category == "attention"));
}

#[test]
fn names_alone_show_a_fallback_to_the_ai_cpu() {
    let report = analyse_path(real!("ascend/field/decode-level0"));
    assert!(finding(&report, "aicpu-fallback").title.contains("16%"));
}

#[test]
fn a_lone_kernel_is_told_by_its_pipes_and_is_no_chain() {
    let saturated = verdict(&analyse_path(real!("ascend/field/950-kernel")));
    assert!(saturated.contains("near the device's limits") && saturated.contains("vec 93%"), "{saturated}");
    let isolated = verdict(&analyse_path(real!("ascend/field/msprof-op")));
    assert!(isolated.contains("busiest pipes") && !isolated.contains("limits"), "{isolated}");
    let launches = analyse_path(real!("ascend/field/many-launches"));
    assert_eq!(outcome(&launches, "fusion-candidate"), Outcome::Passed);
}

#[test]
fn a_superkernel_hides_its_operators_and_is_not_called_fast() {
    let told = verdict(&analyse_path(real!("ascend/field/superkernel/after")));
    assert!(told.contains("Profile the operators unfused") && !told.contains("limits"), "{told}");
}

#[test]
fn a_grouped_gemm_on_part_of_its_rows_claims_no_rate_above_the_peak() {
    let report = analyse_path(real!("ascend/field/padded-gmm"));
    let grouped: Vec<_> =
        computation(&report).operators.iter().filter(|row| row.kind == "grouped_matmul").collect();
    assert!(!grouped.is_empty() && grouped.iter().all(|row| row.efficiency.is_none_or(|share| share <= 1.1)));
}

#[test]
fn expert_weights_that_are_transposed_on_every_call_are_called_weights() {
    let first = &analyse_path(real!("cases/expert-weight-copy")).findings[0];
    let change = &first.experiments[0].change.text;
    assert!(first.title.contains("weights") && change.contains("`.contiguous()`"), "{change}");
}

#[test]
fn a_launch_for_each_matrix_is_host_bound() {
    let first = &analyse_path(real!("ascend/field/many-launches")).findings[0];
    let merges = first.experiments.iter().any(|it| it.change.text.contains("one call of the kernel"));
    assert!(first.rule == "host-bound" && merges, "{first:#?}");
}

#[test]
fn broken_device_records_put_the_kernel_findings_in_doubt() {
    let report = analyse_path(real!("ascend/field/vllm-eager-tp4"));
    assert!(finding(&report, "incomplete-capture").title.contains("698,165"));
    assert!(finding(&report, "layout-conversion").doubted);
}

#[test]
fn waiting_in_fused_kernels_and_around_collectives_is_no_fault_of_a_kernel() {
    for (case, rule, late) in [
        ("mc2-late-rank", "late-rank", Some(1)),
        ("dispatch-wait", "late-rank", Some(2)),
        ("sync-around-allreduce", "host-sync", None),
    ] {
        let report = analyse_path(real!("cases").join(case));
        let found = finding(&report, rule);
        assert!(late.is_none_or(|rank| found.ranks == [rank]), "{case}: {:?}", found.ranks);
        assert_ne!(outcome(&report, "low-efficiency"), Outcome::Finding, "{case}");
    }
}
