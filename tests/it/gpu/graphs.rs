//! Graph replays: their kernels by name, their operators from a capture, and their overhead.

use serde_json::json;
use slowstep::report::Outcome;

use super::trace::Trace;
use super::{category, computation, number, operator, sheet};
use crate::support::{analyse, analyse_path, assert_close, finding, outcome, real};

#[test]
fn a_replay_without_its_capture_is_still_broken_down() {
    let report = analyse_path(real!("gpu/04-mi300x-vllm-graph-replay/trace.json.gz"));
    assert_close(category(&report, "moe").share, 0.72, 0.02);
    assert!(
        ["gemm", "attention", "normalisation", "triton"]
            .iter()
            .all(|name| category(&report, name).share > 0.02)
    );
    assert!(category(&report, "other").share < 0.01);
    assert!(
        report
            .limitations
            .iter()
            .any(|limit| limit.key == "category.by-name.graph" && limit.text.contains("97%"))
    );
    assert_eq!(outcome(&report, "low-efficiency"), Outcome::MissingData);
    // The experts' kernels have no shapes, but the step's batch says how few rows they get.
    assert!(
        finding(&report, "small-m-matmul").explanation.iter().any(|it| it.key == "small-m-matmul.by-batch")
    );
}

#[test]
fn a_capture_restores_the_replayed_operators() {
    let folder = real!("gpu/04-mi300x-vllm-graph-replay");
    let report = analyse_path(&folder);
    for row in sheet(folder.join("expected_with_capture/ops_summary.csv")) {
        // TraceLens counts copies as kernel time.
        let ours = computation(&report)
            .op_types
            .iter()
            .chain(&computation(&report).copies)
            .filter(|group| group.name == row["name"]);
        assert_close(
            ours.clone().map(|group| group.total_us).sum(),
            number(&row, "total_direct_kernel_time_sum"),
            1.0,
        );
        assert_eq!(ours.map(|group| group.count).sum::<u64>() as f64, number(&row, "Count"));
    }
    let gemm = operator(&report, "vllm::rocm_unquantized_gemm");
    assert!(gemm.efficiency.is_some() && gemm.stack.is_some());
    assert_eq!(report.categories.unwrap().unattributed, None);
}

/// CUDA's launches name no kernel, so only position and batch size tell the graphs apart.
#[test]
fn a_step_takes_the_smallest_captured_batch_that_holds_it() {
    let mut capture = Trace::new();
    for (batch, start) in [(8, 0.0), (32, 100.0), (16, 200.0)] {
        capture.host("user_annotation", &format!("capture_{batch}_FULL"), start, 90.0);
        capture.launch("cudaStreamBeginCapture", start + 1.0, 1.0);
        capture.call("aten::mm", json!([[batch, 64], [64, 64]]), start + 10.0).launch(
            "cudaLaunchKernel",
            start + 11.0,
            1.0,
        );
        capture.launch("cudaStreamEndCapture", start + 50.0, 1.0);
    }
    let shapes = |annotation: &str| {
        let mut replay = Trace::new();
        replay.host("user_annotation", annotation, 0.0, 50.0).launch("cudaGraphLaunch", 5.0, 5.0).kernel(
            "nvjet_tst",
            20.0,
            9.0,
        );
        let report = analyse([
            ("run/trace.json", replay.json()),
            ("run/capture_traces/graph_capture_0.json", capture.json()),
        ]);
        operator(&report, "aten::mm").shapes.clone()
    };
    assert_eq!(shapes("execute_11_context_0").as_deref(), Some("16,64;64,64"));
    assert_eq!(shapes("decode"), None);
}

fn replays(launch: f64, gap: f64) -> Trace {
    let mut trace = Trace::new();
    let period = launch + 10.0 * (100.0 + gap);
    for start in (0..5).map(|replay| f64::from(replay) * period) {
        trace.launch("cudaGraphLaunch", start, launch);
        for kernel in 0..10 {
            trace.kernel("nvjet_tst", start + launch + f64::from(kernel) * (100.0 + gap), 100.0);
        }
    }
    trace
}

#[test]
fn idle_time_in_launches_or_inside_replays_is_graph_overhead() {
    let report = replays(500.0, 0.0).report();
    let found = finding(&report, "graph-overhead");
    assert_eq!(found.message.key, "graph-overhead.launch.title");
    // Of the 2,500 us, the profiler's own part is no gain.
    assert_close(found.impact_us, 2450.0, 50.0);
    let report = replays(1.0, 30.0).report();
    assert_eq!(finding(&report, "graph-overhead").message.key, "graph-overhead.gaps.title");
    assert!(report.findings.iter().all(|found| found.rule != "host-bound"));
}

#[test]
fn a_capture_inside_the_steps_is_graph_overhead() {
    let mut trace = Trace::new();
    trace.launched("gemm", 10.0, 1000.0).launch("cudaStreamBeginCapture", 1010.0, 10.0).launch(
        "cudaStreamEndCapture",
        3000.0,
        10.0,
    );
    trace.launch("cudaGraphLaunch", 3010.0, 1.0).kernel("gemm", 3011.0, 1000.0);
    let report = trace.report();
    assert_close(finding(&report, "graph-overhead").impact_us, 1980.0, 25.0);
}

#[test]
fn tight_replays_pass_and_no_graphs_is_not_applicable() {
    assert_eq!(outcome(&replays(5.0, 1.0).report(), "graph-overhead"), Outcome::Passed);
    assert_eq!(
        outcome(&Trace::new().launched("gemm", 10.0, 5.0).report(), "graph-overhead"),
        Outcome::NotApplicable
    );
    assert_eq!(
        outcome(&Trace::new().kernel("gemm", 10.0, 5.0).report(), "graph-overhead"),
        Outcome::MissingData
    );
}
