//! Operator totals, FLOPs and bytes against TraceLens's, and the right values where TraceLens errs.

use std::path::Path;

use serde_json::json;
use slowstep::report::{OperatorRow, Report};

use super::trace::Trace;
use super::{Row, computation, number, operator, sheet};
use crate::support::{analyse_path, assert_close, real};

/// Python's tuples without their decoration.
fn bare(literal: &str) -> String {
    literal.replace([' ', '\''], "").replace(",)", ")")
}

fn is_row(ours: &OperatorRow, theirs: &Row) -> bool {
    let tuple = |items: Vec<String>| format!("({})", items.join(","));
    let dims =
        ours.arguments.iter().map(|argument| tuple(argument.dims.iter().map(u64::to_string).collect()));
    let types = ours.arguments.iter().map(|argument| argument.dtype.clone());
    let values = ours.arguments.iter().map(|argument| argument.value.clone());
    let lists = [
        ("Input Dims", dims.collect()),
        ("Input type", types.collect()),
        ("Concrete Inputs", values.collect()),
    ];
    ours.name == theirs["name"]
        && lists.into_iter().all(|(column, list)| bare(&tuple(list)) == bare(&theirs[column]))
}

fn assert_totals(report: &Report, expected: &Path, unflowed: &[(&str, f64)]) {
    for row in sheet(expected.join("ops_summary.csv")) {
        let name = &row["name"];
        // TraceLens counts copies as kernel time.
        let ours = computation(report)
            .op_types
            .iter()
            .chain(&computation(report).copies)
            .filter(|group| group.name == *name);
        let (count, total_us) =
            ours.fold((0, 0.0), |sum, group| (sum.0 + group.count, sum.1 + group.total_us));
        let missed = unflowed.iter().find(|(own, _)| own == name).map_or(0.0, |(_, time)| *time);
        assert_close(total_us, number(&row, "total_direct_kernel_time_sum") + missed, 1.0);
        assert_eq!(count as f64, number(&row, "Count"), "{name}");
    }
}

/// Returns how many rows were compared.
fn assert_costs(report: &Report, expected: &Path) -> usize {
    let rows = sheet(expected.join("unified_perf_summary.csv"));
    // A memory copy is no kernel, so it has a time and no cost.
    let rows = rows.iter().filter(|row| {
        !row["GFLOPS"].is_empty() && !row["kernel_details_summary"].starts_with("[{'name': 'Memcpy")
    });
    let compare = |row: &Row| {
        let ours = computation(report)
            .operators
            .iter()
            .find(|ours| is_row(ours, row))
            .unwrap_or_else(|| panic!("{row:?}"));
        let (mut flops, mut bytes) =
            (number(row, "GFLOPS") * 1e9, number(row, "Data Moved (MB)") * 1_048_576.0);
        match (ours.name.as_str(), ours.shapes.as_deref().unwrap_or("")) {
            // The first layer needs no gradient for its input, which the output mask says.
            ("aten::convolution_backward", shapes) if shapes.contains("10,3,224,224") => {
                (flops, bytes) = (flops / 2.0, bytes / 2.0)
            }
            // A reduction writes more than one element.
            ("aten::mean", "16,559,1024") => bytes += 4.0 * (16.0 * 559.0 - 1.0),
            ("aten::mean", "10,512,7,7") => bytes += 2.0 * (10.0 * 512.0 - 1.0),
            ("aten::sum", "10,1000") => bytes += 2.0 * 999.0,
            _ => {}
        }
        assert!((ours.flops.unwrap() - flops).abs() <= 0.5, "{ours:?} against {flops}");
        // TraceLens also counts a Python number, and a backward norm's statistics.
        let slack = if ours.name.contains("norm_backward") { 0.01 * bytes } else { 8.0 };
        assert!((ours.bytes.unwrap() - bytes).abs() <= slack, "{ours:?} against {bytes}");
    };
    rows.map(compare).count()
}

#[test]
fn totals_and_costs_match_tracelens() {
    for case in ["01-h100-qwen-inference", "02-mi300x-qwen-inference", "07-mi300x-torch-compile"] {
        let folder = real!(format!("gpu/{case}"));
        let report = analyse_path(folder.join("trace.json.gz"));
        assert_totals(&report, &folder.join("expected"), &[]);
        assert!(assert_costs(&report, &folder.join("expected")) >= 8, "{case}");
    }
}

#[test]
fn training_counts_memsets_without_a_flow_and_finds_the_transposes() {
    let folder = real!("gpu/03-mi300x-resnet-ddp-training");
    let report = analyse_path(folder.join("trace.json.gz"));
    assert_totals(
        &report,
        &folder.join("expected"),
        &[("aten::convolution_backward", 124.2), ("aten::miopen_convolution", 203.7)],
    );
    assert!(assert_costs(&report, &folder.join("expected")) > 50);
    assert!(super::patterns(&report, "convolution").contains(&"convolution.transposes"));
    let trees = &super::category(&report, "convolution").trees;
    let backward = trees.iter().find(|tree| computation(&report).operators[tree.operator].backward).unwrap();
    assert!(backward.parents.iter().any(|name| name.ends_with("evaluate_function: ConvolutionBackward0")));
    assert!(backward.forward.iter().any(|node| node.name.starts_with("nn.Module: Conv2d")));
    assert!(backward.subtree.iter().any(|node| node.on_device && node.name.starts_with("igemm_")));
}

#[test]
fn the_operators_beside_a_graph_replay_match_tracelens() {
    let folder = real!("gpu/04-mi300x-vllm-graph-replay");
    assert!(assert_costs(&analyse_path(folder.join("trace.json.gz")), &folder.join("expected")) > 0);
}

#[test]
fn no_shapes_means_no_efficiency() {
    let folder = real!("gpu/06-a100-ddp-no-shapes");
    let report = analyse_path(folder.join("trace.json.gz"));
    assert_totals(&report, &folder.join("expected"), &[]);
    assert!(computation(&report).operators.iter().all(|row| row.flops.is_none() && row.efficiency.is_none()));
}

fn cost(name: &str, arguments: serde_json::Value) -> (f64, f64) {
    let report = Trace::new().op(name, arguments, 10.0, 50.0).report();
    let row = operator(&report, name);
    (row.flops.unwrap(), row.bytes.unwrap())
}

#[test]
fn a_convolution_counts_its_bias() {
    let flops = |bias| {
        cost(
            "aten::convolution",
            json!([[1, 4, 8, 8], [2, 4, 1, 1], bias, "[1]", "[0]", "[1]", "False", "[0]", "1"]),
        )
        .0
    };
    assert_eq!((flops(json!(null)), flops(json!([2]))), (1024.0, 1024.0 + 128.0));
}

#[test]
fn batch_norm_in_evaluation_computes_no_statistics() {
    let flops = |training| {
        cost("aten::batch_norm", json!([[2, 4, 100], [4], [4], [4], [4], training, "0.1", "1e-05", "True"])).0
    };
    assert_eq!((flops("False"), flops("True")), (1624.0, 4024.0));
}

#[test]
fn softmax_has_a_cost() {
    assert_eq!(cost("aten::_softmax", json!([[10, 100], "-1", "False"])), (5000.0, 4000.0));
}

#[test]
fn attention_backward_recomputes_its_scores_in_either_layout() {
    let (heads_first, length_first) = (json!([2, 4, 128, 64]), json!([2, 128, 4, 64]));
    let arguments = |shape: &serde_json::Value| {
        json!([shape, shape, shape, shape, shape, null, null, null, null, null, "0.", "True"])
    };
    let expected = (2.0 * 2.0 * 4.0 * 128.0 * 128.0 * 5.0 * 64.0 / 2.0, 7.0 * 2.0 * 65_536.0);
    assert_eq!(cost("aten::_scaled_dot_product_flash_attention_backward", arguments(&heads_first)), expected);
    assert_eq!(cost("flash_attn::_flash_attn_backward", arguments(&length_first)), expected);
}

#[test]
fn absurd_shapes_give_no_cost_and_no_panic() {
    let huge = json!([i64::MAX, i64::MAX, 3, 0]);
    let mut trace = Trace::new();
    let names = [
        "aten::bmm",
        "aten::add",
        "aten::sum",
        "aten::layer_norm",
        "aten::convolution",
        "triton_poi_fused_add_0",
    ];
    for (name, start) in names.into_iter().zip(1..) {
        trace.op(
            name,
            json!([huge, huge, null, "[0, 0]", "[-9]", "[0]", "False", "[0]", "0"]),
            f64::from(start) * 100.0,
            50.0,
        );
    }
    let report = trace.report();
    assert_eq!(computation(&report).kernel_count, 6);
    assert_eq!(operator(&report, "aten::convolution").flops, None);
}
