//! With redaction on, a host's name leaves in no export, wherever it came from.

use serde_json::{Value, json};
use slowstep::{Analysis, Format as Written, InputFile};
use slowstep_simulator::{Format, Job, Kernel};

use super::{every_export, holders, open};
use crate::support::in_memory;

/// A trace with a `host_name`, and an operator named after that host.
fn trace(host: &str, operator: &str) -> Vec<InputFile> {
    let job = Job::single(|rank| {
        rank.repeat(4, &Kernel::vector("Add", 900.0).name(operator).op(operator));
        rank.run(&Kernel::vector("Mul", 300.0).name("custom_kernel").op("custom_op"))
    });
    let mut trace: Value = serde_json::from_slice(&job.files(Format::Kineto)[0].1).unwrap();
    trace["host_name"] = json!(host);
    in_memory([("trace.json", trace.to_string())])
}

fn saved(files: Vec<InputFile>, change: fn(&mut Value)) -> Vec<InputFile> {
    let mut report = serde_json::to_value(open(files, |_| {}).report()).unwrap();
    change(&mut report);
    in_memory([("saved.json", report.to_string())])
}

fn as_first_released(report: &mut Value) {
    report["coverage"].as_object_mut().unwrap().remove("hosts").unwrap();
}

/// The report's exports, and those of its comparison with another run in both orders.
fn exports(files: Vec<InputFile>, redact: bool) -> Vec<(String, String)> {
    let [own, other]: [Analysis; 2] =
        [files, trace("elsewhere", "plain_op")].map(|files| open(files, |options| options.redact = redact));
    let mut all = every_export(&own);
    for comparison in [own.compare(other.report()), other.compare(own.report())] {
        for format in [Written::Text, Written::Json, Written::Markdown, Written::Html] {
            all.push((
                format!("comparison {format:?}"),
                other.render_comparison(&comparison, format).unwrap(),
            ));
        }
        all.push((
            "comparison.csv".into(),
            String::from_utf8(other.comparison_csv(&comparison).unwrap()).unwrap(),
        ));
    }
    all
}

#[test]
fn from_either_side_of_a_comparison_or_a_saved_report() {
    let profile = trace("plantedbox-7.corp.example", "sync_plantedbox_7Kernel");
    assert!(holders(&exports(profile.clone(), false), "plantedbox").contains(&"comparison.csv"));
    for files in [profile.clone(), saved(profile, |_| {})] {
        let redacted = exports(files, true);
        assert_eq!(holders(&redacted, "plantedbox"), [""; 0]);
        assert!(holders(&redacted, "custom_op").contains(&"comparison.csv"));
    }
}

#[test]
fn a_report_that_does_not_list_its_hosts_loses_its_custom_names_and_says_so() {
    let redacted = exports(saved(trace("plantedbox", "plantedbox::op"), as_first_released), true);
    assert_eq!(holders(&redacted, "plantedbox"), [""; 0]);
    assert_eq!(
        holders(&redacted, "saved.hosts-unknown"),
        ["exports/report.json", "comparison Json", "comparison Json"]
    );
}

#[test]
fn a_host_that_only_the_profilers_folder_names_is_found_too() {
    let job = Job::single(|rank| {
        rank.host_name = "plantedbox".into();
        rank.run(&Kernel::vector("plantedbox_op", 900.0))
    });
    let files = in_memory(job.files(Format::Text));
    assert!(holders(&exports(files.clone(), false), "plantedbox_op").contains(&"comparison.csv"));
    assert_eq!(holders(&exports(files, true), "plantedbox"), [""; 0]);
}
