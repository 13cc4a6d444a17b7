//! The known answers of the real profiles.

use slowstep::report::Outcome;

use super::{assert_lacks, assert_passes, computation, fired, kernel_gain, row};
use crate::support::{
    analyse_path, assert_close, assert_groups, finding, on_disk, outcome, real, report_with,
};

#[test]
fn alexnet_types_and_cores_match_the_reference() {
    let types = [
        "ForeachAddList",
        "TransData",
        "MatMulV2",
        "Conv2D",
        "Conv2DBackpropFilter",
        "TensorMove",
        "Conv2DBackpropInput",
        "MaxPoolWithArgmaxV1",
    ];
    let cores = [("AI_VECTOR_CORE", 149), ("AI_CORE", 23), ("MIX_AIV", 13), ("DSA_SQE", 2)];
    #[rustfmt::skip]
    let sets: [(&str, u32, [f64; 8], &[f64]); 5] = [
        ("db-level1", 1, [1952.238, 1407.924, 976.560, 723.334, 664.334, 575.750, 440.589, 406.748], &[5799.012, 2879.158, 232.004, 5.460]),
        ("db-level1", 0, [1947.618, 1408.147, 957.979, 723.694, 661.973, 584.114, 439.188, 407.969], &[5803.593, 2859.096, 235.282, 5.460]),
        ("text-level1", 1, [1954.139, 1416.001, 947.559, 722.494, 652.433, 571.570, 439.569, 403.668], &[5802.755, 2837.357, 232.683, 5.480]),
        ("text-level1", 0, [1959.079, 1423.202, 921.498, 723.434, 645.433, 573.790, 439.589, 409.728], &[5823.400, 2805.855, 238.962, 5.520]),
        ("db-level0", 0, [1948.578, 1400.308, 957.739, 734.354, 648.713, 569.870, 437.089, 406.388], &[]),
    ];
    for (set, rank, type_times, core_times) in sets {
        let report =
            report_with(on_disk(real!("ascend/alexnet").join(set)), |options| options.rank = Some(rank));
        let computation = computation(&report);
        assert_eq!((computation.kernel_count, computation.op_types.len()), (187, 33));
        assert_eq!(computation.types_inferred, set.ends_with('0'));
        let counted = types.into_iter().zip([3, 57, 8, 5, 5, 11, 4, 3]).zip(type_times);
        assert_groups(
            &computation.op_types,
            &counted.map(|((name, count), time)| (name, count, time)).collect::<Vec<_>>(),
        );
        let counted = cores.into_iter().zip(core_times);
        assert_groups(
            &computation.cores,
            &counted.map(|((name, count), &time)| (name, count, time)).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn alexnet_has_the_same_four_findings_as_database_and_as_text() {
    let reports =
        [analyse_path(real!("ascend/alexnet/db-level1")), analyse_path(real!("ascend/alexnet/text-level1"))];
    for report in &reports {
        let mut rules = fired(report);
        rules.sort_unstable();
        assert_eq!(
            rules,
            ["layout-conversion", "small-m-matmul", "tensor-cores-unused", "unfused-optimizer"]
        );
        assert_close(kernel_gain(finding(report, "unfused-optimizer")), 2260.0, 10.0);
        assert_close(
            finding(report, "layout-conversion").evidence[0].value.as_number().unwrap(),
            1410.0,
            10.0,
        );
        for rule in [
            "dynamic-shape",
            "no-bound",
            "block-dim",
            "cross-stream-wait",
            "aicpu-fallback",
            "frequency-drop",
        ] {
            assert_passes(report, rule);
        }
    }
    for rule in fired(&reports[0]) {
        let [db, text] = reports.each_ref().map(|report| finding(report, rule));
        assert_eq!(db.priority, text.priority);
        assert!(db.ranks.is_empty(), "the ranks compute alike, so neither is at fault");
    }
}

#[test]
fn a_backward_kernel_points_at_the_line_of_its_forward_pass() {
    for set in ["db-level1", "text-level1"] {
        let report = analyse_path(real!("ascend/alexnet").join(set));
        let row = row(&report, "Conv2DBackpropFilter");
        assert_eq!(row.framework_op.as_deref(), Some("aten::convolution_backward"));
        assert!(
            row.stack.as_ref().is_some_and(|stack| stack.contains("_conv_forward")),
            "{set}: {:?}",
            row.stack
        );
    }
}

#[test]
fn alexnet_at_level0_keeps_what_names_show() {
    for set in ["db-level0", "text-level0"] {
        let report = analyse_path(real!("ascend/alexnet").join(set));
        assert_eq!(fired(&report), ["unfused-optimizer", "layout-conversion"]);
        for rule in ["small-m-matmul", "shape-alignment", "memory-bound", "no-bound", "block-dim"] {
            assert_lacks(&report, rule, "ProfilerLevel.Level1");
        }
    }
}

#[test]
fn the_last_pipeline_stage_has_an_unfused_cross_entropy() {
    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    assert_eq!((computation(&report).rank, fired(&report)[0]), (2, "fusion-candidate"));
    let found = finding(&report, "fusion-candidate");
    assert!(found.title.contains("cross-entropy"), "{}", found.title);
    assert_eq!(found.ranks, [2]);
}

#[test]
fn the_transformers_products_are_healthy_and_its_casts_are_not() {
    let report = analyse_path(real!("ascend/transformer-csv"));
    let computation = computation(&report);
    assert_eq!(computation.kernel_count, 572);
    assert_groups(
        &computation.op_types,
        &[
            ("MatMul", 9, 14070.560),
            ("ApplyAdamW", 28, 12939.380),
            ("Cast", 75, 5904.020),
            ("Mul", 35, 3370.560),
        ],
    );
    assert_groups(
        &computation.cores,
        &[
            ("AI_VECTOR_CORE", 520, 33091.800),
            ("AI_CORE", 13, 14252.720),
            ("DSA_SQE", 7, 2176.580),
            ("AI_CPU", 7, 785.180),
        ],
    );
    assert_eq!(fired(&report), ["layout-conversion"]);
    assert!(row(&report, "MatMul").efficiency.unwrap() > 0.8);
    assert_lacks(&report, "memory-bound", "PipeUtilization");
    let norm =
        computation.sequences.iter().find(|found| found.op_types.iter().any(|name| name == "LpNormUpdateV2"));
    assert_eq!(norm.unwrap().stream, Some(16));
}

#[test]
fn the_attention_excerpt_has_the_reference_totals() {
    let report = analyse_path(real!("ascend/attention-csv"));
    let types = [
        ("MatMulV3", 8, 4122.342),
        ("FlashAttentionScoreGrad", 4, 3038.440),
        ("FlashAttentionScore", 5, 2033.780),
    ];
    assert_groups(&computation(&report).op_types, &types);
    assert_groups(&computation(&report).cores, &[("MIX_AIC", 9, 5072.220), ("AI_CORE", 12, 4872.937)]);
}

#[test]
fn schedulers_and_an_idle_clock_dip_raise_nothing() {
    for set in [
        "msprof-db-and-csv/add",
        "msprof-db-and-csv/matmul",
        "excerpts/l2-counters",
        "excerpts/memory-counters",
        "excerpts/vllm-moe-decode",
    ] {
        let report = analyse_path(real!("ascend").join(set));
        for rule in ["aicpu-fallback", "frequency-drop", "cross-stream-wait", "block-dim"] {
            assert_ne!(outcome(&report, rule), Outcome::Finding, "{rule} on {set}");
        }
    }
}

#[test]
fn a_lone_small_kernel_is_named_readably_with_its_pipes() {
    let report = analyse_path(real!("ascend/msprof-one-matmul"));
    let found = finding(&report, "block-dim");
    assert!(found.title.contains("mmad_custom"), "{}", found.title);
    assert!(found.explanation.iter().any(|text| text.key == "block-dim.small-shape"));
}

#[test]
fn each_gpu_evaluation_case_has_its_bound_efficiency_and_finding() {
    for (case, bound, percent, rules) in [
        ("gemm_01_compute_few_tiles", "compute", 4.46, &["low-efficiency"][..]),
        ("gemm_03_compute_misaligned", "compute", 52.91, &["shape-alignment"]),
        ("gemm_04_memory_tall_skinny", "memory", 23.51, &["memory-bound"]),
        ("sdpa_01_long_seq_low_eff", "compute", 40.44, &["low-efficiency"]),
        ("sdpa_03_short_seq_overhead", "memory", 12.18, &[]),
        ("elem_01_add_poor_bw", "memory", 36.11, &["memory-bound"]),
        ("conv_01_large_spatial_small_ch", "compute", 2.69, &["low-efficiency"]),
        ("conv_04_depthwise", "memory", 3.62, &["memory-bound"]),
        ("conv_07_transposed", "compute", 0.73, &["low-efficiency", "memory-bound"]),
    ] {
        let trace = real!("gpu/evals").join(case).join("trace.json.gz");
        let report = report_with(on_disk(trace), |options| options.device = Some("MI300X".into()));
        let first = &computation(&report).operators[0];
        let mut found = fired(&report);
        found.sort_unstable();
        assert_eq!((first.bound.as_deref(), &found[..]), (Some(bound), rules), "{case}");
        assert_close(first.efficiency.unwrap() * 100.0, percent, 0.006);
    }
}

#[test]
fn transposes_inside_gpu_convolutions_are_layout_conversion() {
    let report = analyse_path(real!("gpu/03-mi300x-resnet-ddp-training/trace.json.gz"));
    assert_eq!(finding(&report, "layout-conversion").message.key, "layout-conversion.title-channels-first");
    // It calls `conv2d` and `batch_norm` inside `ReluBackward0`.
    finding(&report, "recomputation");
}
