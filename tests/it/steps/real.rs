//! Steps, phases and one-offs of real profiles, and of the cases that were rebuilt from public reports.

use std::io::Read;
use std::path::Path;

use serde_json::Value as Json;
use slowstep::report::{OneOffKind, Phase, Priority, Report, StepBasis, Value};

use super::{one_off, phase, phases, rules, typical};
use crate::support::{analyse, analyse_path, assert_close, on_disk, real, report_with};

#[track_caller]
fn assert_about(actual_us: f64, expected_ms: f64) {
    assert_close(actual_us / 1000.0, expected_ms, 0.1 * expected_ms);
}

#[test]
fn sglang_has_prefill_and_decode_steps() {
    let report = analyse_path(real!("gpu/field/sglang-tp4-moe"));
    assert_eq!(phases(&report), [(Phase::Prefill, 8), (Phase::Decode, 4)]);
    assert_about(phase(&report, Phase::Prefill).mean.us, 29.0);
    assert_about(phase(&report, Phase::Decode).mean.spread.median_us, 5.0);
    assert_eq!(phase(&report, Phase::Decode).mean.batch, Some(16));
}

#[test]
fn vllm_decodes_at_batch_four() {
    let report = analyse_path(real!("gpu/field/vllm-moe"));
    let usual = &phase(&report, Phase::Decode).batches[0];
    assert_eq!((typical(&report).phase, usual.mean.batch, usual.steps), (Phase::Decode, Some(4), 14));
    assert_close(usual.mean.us, 11_200.0, 100.0);
}

#[test]
fn a_stray_kernel_before_a_decode_step_is_no_finding() {
    let report = analyse_path(real!("gpu/field/sglang-decode-mi300"));
    assert_about(typical(&report).mean.us, 10.0);
    assert_close(one_off(&report, OneOffKind::Stray).us, 463_000.0, 1000.0);
    assert!(report.findings.iter().all(|finding| finding.impact_us < 10_000.0));
}

#[test]
fn a_cold_decode_loop_is_judged_by_its_steady_tokens() {
    for (side, steady_ms) in [("before", 7.6), ("after", 2.5)] {
        let report = analyse_path(real!(format!("gpu/field/cold-decode/{side}.json.gz")));
        assert_eq!((report.step_list.len(), typical(&report).phase), (12, Phase::Decode), "{side}");
        assert_about(typical(&report).mean.us, steady_ms);
        assert_eq!(one_off(&report, OneOffKind::ModuleLoading).steps[0], 0);
        assert!(!rules(&report).contains(&"runtime-compile"));
    }
}

#[test]
fn a_rank_that_starts_the_only_step_late_is_only_possibly_late() {
    let report = analyse_path(real!("gpu/field/dlrm-8-ranks"));
    assert!(report.findings.iter().all(|it| it.rule != "late-rank" || it.priority == Priority::Low));
}

#[test]
fn a_named_warm_up_is_left_out_and_a_named_range_can_be_picked() {
    let path = real!("gpu/field/critical-path/alexnet.json.gz");
    let report = analyse_path(&path);
    assert_about(one_off(&report, OneOffKind::NamedWarmUp).us, 12_800.0);
    assert!(!rules(&report).contains(&"allocator-churn"));
    let measured = report_with(on_disk(path), |options| options.range = Some("measure|forward#1".into()));
    assert_about(typical(&measured).mean.us, 36.4);
}

#[test]
fn unmarked_training_has_its_three_steps() {
    for sample in ["sample_accelerate", "sample_cuda_only"] {
        let report = analyse_path(real!(format!("gpu/measured/{sample}")));
        assert_eq!(
            (phases(&report), typical(&report).basis),
            (vec![(Phase::Train, 3)], StepBasis::Inferred),
            "{sample}"
        );
    }
}

#[test]
fn the_rebuilt_cases_come_out_as_stated() {
    let case = |name: &str| Some(analyse_path(crate::support::real_path(format!("cases/{name}"))?));
    let Some(report) = case("prefill-decode") else { return };
    assert_eq!(phases(&report), [(Phase::Prefill, 2), (Phase::Decode, 60)]);
    let report = case("profiler-start-skew").unwrap();
    assert!(one_off(&report, OneOffKind::Skew).steps == [0] && !rules(&report).contains(&"late-rank"));
    let report = case("profiler-buffer-request").unwrap();
    assert!(one_off(&report, OneOffKind::ProfilerStall).us > 30_000.0 && rules(&report).is_empty());
    let report = case("sampling-spikes").unwrap();
    assert_eq!(rules(&report)[0], "slow-calls");
    assert!(matches!(&report.findings[0].message.args["steps"], Value::Ranks(steps) if steps.len() == 5));
    let report = case("graph-miss").unwrap();
    assert_eq!(
        (rules(&report)[0], &report.findings[0].message.args["eager"]),
        ("graph-miss", &Value::Count(8))
    );
}

/// The trace without the profiler's marks and the ranges of frameworks and optimizers.
fn unmarked(path: &Path) -> Report {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    let marks = [
        "\"ProfilerStep#",
        "\"Optimizer.step#",
        "\"execute_",
        "\"step[",
        "): execute_model\"",
        "): run_batch\"",
    ];
    analyse([(
        "trace.json",
        marks.iter().fold(text, |text, mark| text.replace(mark, &mark.to_uppercase().replace('#', " "))),
    )])
}

#[test]
fn without_their_marks_real_traces_give_the_same_steps() {
    let traces = [
        "measured/bert_fp32/slow.json.gz",
        "measured/healthy_gpt/trace.json.gz",
        "measured/healthy_mlp/trace.json.gz",
        "measured/resnet_loader_no_workers/slow.json.gz",
        "measured/mixtral_expert_loop/slow.json.gz",
        "measured/vit_gc_collect/slow.json.gz",
        "measured/qwen_all_logits/slow.json.gz",
        "measured/pointnet_cpu_operator/slow.json.gz",
        "field/vllm-moe/rank-0.pt.trace.json.gz",
    ];
    for trace in traces {
        let path = real!(format!("gpu/{trace}"));
        let (marked, inferred) = (analyse_path(&path), unmarked(&path));
        let (own, found) = (typical(&marked), typical(&inferred));
        assert_eq!(
            (found.basis, inferred.step_list.len()),
            (StepBasis::Inferred, marked.step_list.len()),
            "{trace}"
        );
        assert_about(found.mean.period_us(), own.mean.period_us() / 1000.0);
    }
}

#[test]
fn the_loops_in_which_a_compiler_times_its_kernels_are_no_steps() {
    let report = unmarked(&real!("gpu/measured/mlp_recompiles/slow.json.gz"));
    assert_eq!((typical(&report).basis, rules(&report)[0]), (StepBasis::None, "runtime-compile"));
}

#[test]
fn the_typical_step_is_the_profiled_step_of_measured_jobs() {
    let (mut near, mut far) = (0, Vec::new());
    for folder in std::fs::read_dir(real!("gpu/measured")).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(truth) = std::fs::read(folder.join("truth.json")) else { continue };
        let truth: Json = serde_json::from_slice(&truth).unwrap();
        for (file, key) in
            [("slow", "profiled_slow_ms"), ("fixed", "profiled_fixed_ms"), ("trace", "profiled_ms")]
        {
            let path = folder.join(format!("{file}.json.gz"));
            let Some(profiled_ms) = truth[key].as_f64().filter(|_| path.exists()) else { continue };
            match typical(&analyse_path(&path)).mean.us / 1000.0 / profiled_ms {
                0.9..=1.1 => near += 1,
                ratio => far.push((path, ratio)),
            }
        }
    }
    assert!(near > 0 && near >= 9 * far.len(), "{near} are within 10%, and these are not: {far:?}");
}
