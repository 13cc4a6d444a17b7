//! The single-trace cases that JARVIS is evaluated on: the bound, the efficiency and what is said.

use slowstep::report::{Priority, Report};

use super::timeline::assert_timeline;
use super::{category, computation, patterns};
use crate::support::{analyse_path, assert_close, finding, on_disk, real, real_path, report_with};

fn eval(case: &str) -> Option<Report> {
    let folder = real_path(format!("gpu/evals/{case}"))?;
    let report =
        report_with(on_disk(folder.join("trace.json.gz")), |options| options.device = Some("MI300X".into()));
    assert_timeline(&report.ranks[0].times, &folder.join("expected"));
    Some(report)
}

#[test]
fn each_case_has_its_bound_efficiency_and_advice() {
    use Priority::{Critical, High, Low};
    for (case, bound, percent, pattern, priority) in [
        ("gemm_01_compute_few_tiles", "compute", 4.46, "gemm.few-tiles", Critical),
        ("gemm_03_compute_misaligned", "compute", 52.91, "gemm.misaligned", High),
        ("gemm_04_memory_tall_skinny", "memory", 23.51, "gemm.memory-bound", Critical),
        ("sdpa_01_long_seq_low_eff", "compute", 40.44, "attention.below-band", High),
        ("sdpa_03_short_seq_overhead", "memory", 12.18, "attention.normal", Low),
        ("elem_01_add_poor_bw", "memory", 36.11, "elementwise.low", High),
        ("conv_01_large_spatial_small_ch", "compute", 2.69, "convolution.few-channels", Critical),
        ("conv_04_depthwise", "memory", 3.62, "convolution.depthwise", Critical),
        ("conv_07_transposed", "compute", 0.73, "convolution.transposed", Critical),
    ] {
        let Some(report) = eval(case) else { return };
        let top = &computation(&report).operators[0];
        assert_eq!(top.bound.as_deref(), Some(bound), "{case}");
        assert_close(top.efficiency.unwrap() * 100.0, percent, 0.005);
        let analysis = category(&report, &top.category);
        let first = &analysis.bottlenecks[0];
        assert_eq!((first.operator, first.priority), (0, priority), "{case}");
        assert!(first.advice.iter().any(|&index| analysis.advice[index].pattern == pattern), "{case}");
        let blamed = report.findings.iter().any(|found| {
            ["low-efficiency", "memory-bound", "shape-alignment", "fusion-candidate"]
                .contains(&found.rule.as_str())
        });
        assert_eq!(
            blamed,
            priority != Low,
            "{case}: {:?}",
            report.findings.first().map(|found| &found.title)
        );
    }
}

#[test]
fn a_loop_of_one_add_is_no_chain_to_fuse() {
    let Some(report) = eval("elem_01_add_poor_bw") else { return };
    assert!(!patterns(&report, "elementwise").contains(&"elementwise.chains"));
}

#[test]
fn idle_cases_blame_the_host() {
    for (case, percent) in [
        ("sdpa_03_short_seq_overhead", 21.33),
        ("conv_07_transposed", 47.62),
        ("moe_06_tiny_batch_many_experts", 76.92),
    ] {
        let Some(report) = eval(case) else { return };
        let times = report.ranks[0].times;
        assert_close(100.0 * times.free_us / times.span_us, percent, 0.005);
        let advice = &finding(&report, "host-bound").experiments;
        assert!(
            advice.iter().any(|experiment| experiment.change.text.to_lowercase().contains("graph")),
            "{case}"
        );
    }
}

#[test]
fn a_fused_expert_layer_is_an_expert_layer() {
    let Some(report) = eval("moe_01_many_experts_few_tokens") else { return };
    let moe = category(&report, "moe");
    assert_eq!((moe.share, moe.bottlenecks[0].priority), (1.0, Priority::High));
    let Some(report) = eval("moe_06_tiny_batch_many_experts") else { return };
    assert_close(category(&report, "elementwise").efficiency.unwrap(), 0.0198, 0.00005);
}

#[test]
fn an_expert_layer_in_four_kernels_should_be_fused() {
    let report = analyse_path(real!("gpu/evals/test01_moe_fused_vs_unfused/trace1.json.gz"));
    assert!(patterns(&report, "moe").contains(&"moe.staged"));
    finding(&report, "fusion-candidate");
}

#[test]
fn the_traces_of_the_comparative_cases_match_their_timelines() {
    for case in
        ["test01_moe_fused_vs_unfused", "test04_gemm_mm_vs_linear", "test05_gemm_identical_runtime_roofline"]
    {
        for trace in ["trace1", "trace2"] {
            let folder = real!(format!("gpu/evals/{case}"));
            let report = analyse_path(folder.join(format!("{trace}.json.gz")));
            assert_timeline(&report.ranks[0].times, &folder.join("expected").join(trace));
        }
    }
}

#[test]
fn a_trace_without_device_activity_shows_the_host() {
    let report = analyse_path(real!("gpu/08-cpu-only/trace.json.gz"));
    assert!(report.ranks.is_empty() && report.computation.is_none());
    assert!(report.verdict.iter().any(|line| line.key == "verdict.no-device-data"), "{:?}", report.verdict);
    let operators = &report.categories.unwrap().host_operators;
    assert!(
        operators.iter().any(|op| op.name == "aten::copy_" && op.self_us > 0.0 && op.self_us <= op.total_us)
    );
}
