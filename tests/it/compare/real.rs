//! Comparisons of real profiles.

use slowstep::Language;
use slowstep::report::{Comparison, FindingStatus, OperatorChange, OperatorChangeKind as Kind};

use super::{compare_files, keys};
use crate::support::{assert_close, on_disk, real};

#[test]
fn the_tuning_pair_shows_the_fused_rotary_embedding() {
    let excerpts = real!("ascend/excerpts");
    let comparison =
        compare_files(on_disk(excerpts.join("tuning-before")), on_disk(excerpts.join("tuning-after")));
    assert_eq!(comparison.span_delta_us, None);
    assert_close(comparison.base.kernel_us.unwrap(), 241_100.0, 50.0);
    assert_close(comparison.new.kernel_us.unwrap(), 182_500.0, 50.0);
    let names = |keep: fn(&slowstep::report::TypeChange) -> bool| -> Vec<&str> {
        comparison.changes.iter().filter(|row| keep(row)).map(|row| row.name.as_str()).collect()
    };
    assert_eq!(names(|row| row.new_us == 0.0), ["StridedSliceD", "Expand", "Neg"]);
    assert!(names(|row| row.base_us == 0.0).contains(&"RotaryPositionEmbedding"));
    let OperatorChange { kind, message, .. } = &comparison.operators[0];
    let side = |name: &str| message.args[name].format(Language::En);
    assert_eq!((*kind, side("new").as_str()), (Kind::Fused, "RotaryPositionEmbedding"));
    assert!(side("base").starts_with("StridedSliceD"), "{message}");
}

#[test]
fn the_comparative_gpu_cases_give_their_stated_findings() {
    let evals = real!("gpu/evals");
    let pair = |case: &str| {
        compare_files(
            on_disk(evals.join(case).join("trace1.json.gz")),
            on_disk(evals.join(case).join("trace2.json.gz")),
        )
    };
    let summary = |comparison: Comparison| -> Vec<_> {
        comparison
            .operators
            .iter()
            .map(|change| (change.kind, change.op_types.len(), change.base_us, change.new_us))
            .collect()
    };
    assert_eq!(summary(pair("test01_moe_fused_vs_unfused")), [(Kind::Fused, 5, 1160.0, 800.0)]);
    assert_eq!(summary(pair("test04_gemm_mm_vs_linear")), [(Kind::Matched, 2, 730.0, 480.0)]);
    let equal = pair("test05_gemm_identical_runtime_roofline");
    assert_eq!(keys(&equal.verdict), ["step-same"]);
    assert!(equal.findings.iter().all(|finding| finding.status == FindingStatus::Remains));
    assert_eq!(summary(equal), []);
}

#[test]
fn one_model_on_two_gpus_compares_by_category() {
    let gpu = real!("gpu");
    let trace = |case: &str| on_disk(gpu.join(case).join("trace.json.gz"));
    let comparison = compare_files(trace("01-h100-qwen-inference"), trace("02-mi300x-qwen-inference"));
    let categories = &comparison.waterfall[0].parts;
    for id in ["gemm", "elementwise", "attention"] {
        assert!(
            categories.iter().any(|part| part.id == id && part.base_us > 0.0 && part.new_us > 0.0),
            "{id}"
        );
    }
    assert!(keys(&comparison.warnings).contains(&"device"));
    // The two builds name their kernels differently, but neither fuses anything that the other does not.
    assert!(comparison.operators.iter().all(|change| !matches!(change.kind, Kind::Fused | Kind::Unfused)));
}

#[test]
fn a_cost_that_a_longer_step_pushes_under_its_floor_has_not_gone() {
    let [base, new] = ["fixed", "slow"].map(|side| format!("gpu/measured/gpt_sdpa_math/{side}.json.gz"));
    let comparison = compare_files(on_disk(real!(base)), on_disk(real!(new)));
    let change = comparison.findings.iter().find(|change| change.rule == "memory-bound").unwrap();
    assert_eq!(change.status, FindingStatus::Unknown);
    assert_eq!(change.movement.as_ref().unwrap().key, "compare.movement.under-floor");
    assert_eq!(comparison.verdict.last().unwrap().text, "New finding: Attention on a slow path.");
}
