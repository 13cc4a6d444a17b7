//! The replay on real profiles.

use std::path::Path;

use serde_json::Value;
use slowstep::report::PathPart;
use slowstep_simulator::accuracy::measured::{MeasuredTally, score_all};

use super::{leading, what_if};
use crate::support::{analyse_path, assert_close, finding, on_disk, real, report_with};

#[test]
fn the_measured_jobs_meet_the_targets() {
    let errors = std::cell::RefCell::new(Vec::new());
    let analyse = |path: &Path| {
        let report = analyse_path(path);
        errors.borrow_mut().push(what_if(&report).error);
        serde_json::json!({"findings": report.findings, "typical_step": report.typical_step})
    };
    let jobs = score_all(&real!("gpu/measured"), &analyse).unwrap();
    let (tally, rows) =
        (MeasuredTally::of(&jobs), Vec::from_iter(jobs.iter().map(ToString::to_string)).join("\n"));
    assert!(errors.borrow().iter().all(|&error| error <= 0.03), "{errors:?}");
    assert!(tally.right.of >= 4 && tally.false_alarms.of == 3, "{tally}");
    // A fix can leave some of its cause, as a batch of 32 leaves a host that is still too slow.
    assert!(jobs.iter().filter_map(|job| job.remains).all(|share| share < 1.0 / 3.0), "{jobs:#?}");
    // The few jobs in the repository are too few for shares of gains and steps.
    if tally.right.of < 10 {
        return assert_eq!(tally.right.count, tally.right.of, "{rows}");
    }
    assert!(tally.meets_targets(), "{tally}\n{rows}");
}

#[test]
fn the_scorer_fails_a_right_rule_with_the_wrong_advice_or_in_the_wrong_place() {
    let folder = real!("gpu/measured/bert_fp32");
    let found =
        |rule: &str, title: &str| serde_json::json!({"rule": rule, "title": title, "gain": {"us": 1.0}});
    let is_right = |findings: Vec<Value>| {
        let analyse = |_: &Path| serde_json::json!({"findings": findings});
        slowstep_simulator::accuracy::measured::Measured::of(&folder, &analyse).unwrap().is_right.unwrap()
    };
    let right = found("tensor-cores-unused", "Use AUTOCAST");
    assert!(is_right(vec![right.clone()]));
    assert!(!is_right(vec![found("tensor-cores-unused", "Use a larger batch")]));
    assert!(!is_right(vec![found("host-bound", "Use autocast"), right]));
}

#[test]
fn a_slow_worker_in_a_pipeline_is_named_alone_with_its_authors_gain() {
    let report = analyse_path(real!("gpu/field/pipeline-slow-worker"));
    let first = &report.findings[0];
    assert_eq!(
        (first.rule.as_str(), &first.ranks[..], what_if(&report).path_ranks[0].rank),
        ("late-rank", &[0][..], 0)
    );
    assert_close(first.step_share.unwrap(), 0.49, 0.05);
    assert_eq!(leading(&report), PathPart::Compute);
}

#[test]
fn a_heavy_stage_gains_what_evening_the_work_out_does() {
    let report = analyse_path(real!("gpu/field/pipeline-heavy-stage"));
    assert_close(finding(&report, "pipeline-imbalance").step_share.unwrap(), 0.16, 0.06);
    assert!([6, 7].contains(&what_if(&report).path_ranks[0].rank) && what_if(&report).error < 0.03);

    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    assert!(finding(&report, "pipeline-imbalance").gain.unwrap().high_us <= 170_000.0);
    assert!(report.findings[0].impact_us <= 170_000.0);
    assert!(finding(&report, "fusion-candidate").impact_us > 50_000.0);
    assert!(finding(&report, "pipeline-bubble").impact_us > finding(&report, "pipeline-imbalance").impact_us);
}

#[test]
fn the_critical_paths_lead_with_the_part_that_holistic_trace_analysis_finds() {
    let folder = real!("gpu/field/critical-path");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, case) in expected.as_object().unwrap() {
        let range =
            case["instance"].as_u64().map(|nth| format!("{}#{nth}", case["annotation"].as_str().unwrap()));
        let trace = on_disk(folder.join(format!("{name}.json.gz")));
        // The second step of `mi250` launches nothing, and a range without device work cannot be selected.
        let report = report_with(trace, |options| {
            options.range = range.filter(|_| name != "mi250" && name != "event-sync")
        });
        let (path, theirs) = (what_if(&report).critical_path, &case["by_bound_us"]);
        assert!(theirs["cpu_bound"].as_f64() > case["total_us"].as_f64().map(|total| total / 2.0));
        assert_eq!(leading(&report), PathPart::Host, "{name}");
        if name != "mi250" {
            let compute_us = theirs["gpu_compute_bound"].as_f64().unwrap();
            assert_close(path.compute_us, compute_us, 0.1 * compute_us + 20.0);
        }
    }
}

#[test]
fn busier_experts_are_not_credited_with_the_skew_between_hosts() {
    let report = analyse_path(real!("gpu/field/sglang-tp4-moe"));
    assert_eq!(report.findings[0].rule, "late-rank");
    let experts = report.findings.iter().find(|found| found.rule == "expert-imbalance");
    assert!(experts.is_none_or(|found| found.step_share < Some(0.1)));
}

#[test]
fn a_host_that_waits_for_another_ranks_loader_gains_only_what_that_leaves() {
    let report = analyse_path(real!("gpu/measured/sample_ddp_gloo/slow"));
    assert_eq!((report.findings[0].rule.as_str(), &report.findings[0].ranks[..]), ("data-loading", &[1][..]));
    assert!(report.findings.iter().all(|it| it.rule != "host-bound" || it.step_share < Some(0.3)));
}

#[test]
fn a_path_through_peers_has_no_more_computation_than_one_of_them() {
    let report = analyse_path(real!("gpu/field/sglang-tp4-moe"));
    let own = &report.typical_step.as_ref().unwrap().mean.breakdown;
    let ratio = what_if(&report).unprofiled_path.compute_us / own.computing_us;
    assert!((0.8..1.1).contains(&ratio), "{ratio}");
}
