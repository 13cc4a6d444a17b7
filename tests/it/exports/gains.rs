//! How the documents state gains, the plan and the critical path.

use serde_json::{Value as Json, json};
use slowstep::report::Report;
use slowstep::{Analysis, Format as Written, Language, Options};
use slowstep_simulator::{Format, Sample};

use super::{job_naming, open};
use crate::support::in_memory;

fn late_rank(change: impl FnOnce(&mut Options)) -> Analysis {
    open(in_memory(Sample::LateRank.scenario().run().job.files(Format::Db)), change)
}

/// A saved report whose figures are known, whatever the rules predict, with only the first finding.
fn edited(edit: impl FnOnce(&mut Json)) -> Analysis {
    let mut report = serde_json::to_value(late_rank(|_| {}).report()).unwrap();
    let path = |host_us: f64| json!({"host_us": host_us, "launch_us": 2e3, "compute_us": 90e3, "communication_us": 7e3, "copy_us": 1e3});
    report["findings"].as_array_mut().unwrap().truncate(1);
    let finding = &mut report["findings"][0];
    finding["gain"] =
        json!({"us": 41e3, "low_us": 31e3, "high_us": 51e3, "basis": "replay", "per_sample": false});
    (finding["impact_us"], finding["per_step"]["us"]) = (json!(82e3), json!(41e3));
    report["what_if"] = json!({
        "error": 0.0,
        "step_us": 160e3,
        "critical_path": path(100e3),
        "unprofiled_path": path(60e3),
        "path_ranks": [{"rank": 2, "us": 150e3}, {"rank": 0, "us": 43e3}, {"rank": 3, "us": 1.0}],
        "plan": [{"rule": report["findings"][0]["rule"], "step_us": 119e3, "limit": "communication"}],
        "notes": [{"key": "what-if.basis.given", "text": "", "args": {"time": {"duration_us": 160e3}}}],
    });
    edit(&mut report);
    open(in_memory([("saved.json", report.to_string())]), |_| {})
}

fn markdown(analysis: &Analysis) -> String {
    analysis.render(Written::Markdown).unwrap()
}

#[track_caller]
fn assert_says(document: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(document.contains(phrase), "no \"{phrase}\" in:\n{document}");
    }
}

#[test]
fn every_format_has_the_gain_with_its_range_the_plan_the_path_and_the_notes() {
    let analysis = edited(|_| {});
    for format in [Written::Text, Written::Markdown, Written::Html] {
        let words = analysis.render(format).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        let phrases = [
            "should save 41.0 ms a step (31.0 ms to 51.0 ms)",
            "over which that is 82.0 ms",
            "The plan",
            "119 ms",
            "Without the profiler",
            "runs through the work of rank 2 (150 ms), rank 0 (43.0 ms).",
            "Gains are for a step of 160 ms, as given.",
        ];
        assert_says(&words, &phrases);
        assert!(!words.contains("saves up to"));
    }
    let title = &analysis.report().findings[0].per_step.as_ref().unwrap().message.text;
    let rows = [
        "| 41.0 ms | 31.0 ms to 51.0 ms |",
        "| No fix | – | 160 ms | Compute |",
        &format!("| {title} | 1 | 119 ms | Communication |"),
        "| Host | 100 ms | 50% | 60.0 ms | 38% |",
        "| Launch | 2.00 ms |",
        "| Copies | 1.00 ms |",
        "| Whole step | 200 ms | 100% | 160 ms | 100% |",
    ];
    assert_says(&markdown(&analysis), &rows);
}

#[test]
fn the_path_without_the_profiler_is_left_out_where_it_is_the_same() {
    let same =
        edited(|report| report["what_if"]["unprofiled_path"] = report["what_if"]["critical_path"].clone());
    assert_says(&markdown(&same), &["| Part | As recorded | Share |\n", "| Host | 100 ms | 50% |\n"]);
}

#[test]
fn a_bound_is_up_to_and_a_per_sample_gain_is_called_that() {
    let bound = markdown(&edited(|report| report["findings"][0]["gain"]["basis"] = json!("bound")));
    assert_says(&bound, &["| up to 41.0 ms |", "saves up to 41.0 ms a step"]);
    assert!(!bound.contains("31.0 ms to 51.0 ms"));
    let per_sample = markdown(&edited(|report| report["findings"][0]["gain"]["per_sample"] = json!(true)));
    assert_says(
        &per_sample,
        &[
            "| 41.0 ms (per-sample gain) |",
            "a per-sample gain of 41.0 ms a step",
            "today's number of samples",
        ],
    );
}

#[test]
fn a_fix_that_gains_nothing_is_no_warning_about_the_data() {
    let nothing = edited(|report| {
        report["findings"][0]["impact_us"] = json!(0.0);
        ["us", "low_us", "high_us"]
            .into_iter()
            .for_each(|end| report["findings"][0]["gain"][end] = json!(0.0));
    });
    assert_says(&markdown(&nothing), &["saves nothing by itself"]);
    assert!(!markdown(&nothing).contains("a warning about the data"));
}

#[test]
fn the_impacts_of_a_report_saved_without_gains_are_bounds() {
    let earlier = markdown(&edited(|report| {
        report.as_object_mut().unwrap().remove("what_if");
        report["findings"][0].as_object_mut().unwrap().remove("gain");
    }));
    assert_says(&earlier, &["| up to 41.0 ms |", "saves up to 41.0 ms a step"]);
    assert!(!earlier.contains("The plan") && !earlier.contains("critical path of"));
}

#[test]
fn the_short_exported_report_states_the_gain_as_the_long_one_does() {
    let artifacts = edited(|_| {}).artifacts().unwrap();
    let says = |text: &str| artifacts.iter().any(|file| String::from_utf8_lossy(&file.bytes).contains(text));
    assert!(says("Impact: should save 41.0 ms a step (31.0 ms to 51.0 ms);"));
}

#[test]
fn the_what_if_is_translated_and_survives_redaction() {
    let chinese = late_rank(|options| (options.language, options.step_time_us) = (Language::Zh, Some(150e3)));
    assert_says(
        &markdown(&chinese),
        &["收益按给定的 step 耗时 150 ms 计算", "典型 step 的关键路径", "优化计划", "预计可节省"],
    );

    let analysis =
        open(in_memory(job_naming("Planted").files(Format::Db)), |options| options.redact_names = true);
    let redacted: Report = serde_json::from_str(&analysis.render(Written::Json).unwrap()).unwrap();
    let gains = |report: &Report| Vec::from_iter(report.findings.iter().map(|finding| finding.gain));
    assert!(!redacted.what_if.as_ref().unwrap().plan.is_empty());
    assert_eq!((&redacted.what_if, gains(&redacted)), (&analysis.report().what_if, gains(analysis.report())));
}
