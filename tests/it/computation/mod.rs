//! The computation section and its rules, from profiles to answers.

mod attention;
mod devices;
mod efficiency;
mod field;
mod kinds;
mod lists;
mod measured;
mod movement;
mod operators;
mod peaks;
mod precision;
mod real;
mod sequences;
mod stalls;
mod waste;

use slowstep::report::{Computation, Finding, OperatorRow, Outcome, Report};
use slowstep_simulator::{Format, Job, Kernel};

use crate::support::{analyse, outcome};

/// 10 ms of products at 78% of the simulated chip's peak, beside which a fault has to matter.
fn healthy() -> Vec<Kernel> {
    vec![Kernel::matmul(4096, 4096, 4096, 500.0); 20]
}

/// A profile of `kernels` and then the healthy products, as one step.
fn job(kernels: &[Kernel]) -> Job {
    Job::single(|rank| rank.sequence(1, kernels, 0.0).sequence(1, &healthy(), 0.0))
}

fn report(kernels: &[Kernel]) -> Report {
    analyse(job(kernels).files(Format::Db))
}

/// The report on one of a profile's files alone.
fn report_on_file(job: &Job, format: Format, name: &str) -> Report {
    analyse(job.files(format).into_iter().filter(|(path, _)| path.ends_with(name)))
}

fn computation(report: &Report) -> &Computation {
    report.computation.as_ref().expect("a computation section")
}

fn row<'a>(report: &'a Report, op_type: &str) -> &'a OperatorRow {
    computation(report).operators.iter().find(|row| row.op_type == op_type).expect("that operator")
}

/// The kernel time that a fix could save, by the finding's table. What the step gains is the replay's to say.
fn kernel_gain(found: &Finding) -> f64 {
    let table = &found.tables[0];
    let column = table.columns.iter().position(|column| column.id == "computation.gain").unwrap();
    table.rows.iter().filter_map(|row| row[column].as_number()).sum()
}

#[track_caller]
fn assert_passes(report: &Report, rule: &str) {
    assert_eq!(outcome(report, rule), Outcome::Passed, "{:#?}", report.findings);
}

/// The rule could not run, and its note names `remedy`.
#[track_caller]
fn assert_lacks(report: &Report, rule: &str, remedy: &str) {
    let check = report.checks.iter().find(|check| check.rule == rule).unwrap();
    assert_eq!(check.outcome, Outcome::MissingData, "{}", check.note);
    assert!(check.note.contains(remedy), "{}", check.note);
}

const RULES: [&str; 22] = [
    "tensor-cores-unused",
    "attention-backend",
    "recomputation",
    "kv-cache-copy",
    "unused-logits",
    "dense-gradient",
    "scalar-bound",
    "low-efficiency",
    "memory-bound",
    "small-m-matmul",
    "shape-alignment",
    "layout-conversion",
    "vector-heavy",
    "aicpu-fallback",
    "dynamic-shape",
    "block-dim",
    "no-bound",
    "cross-stream-wait",
    "frequency-drop",
    "fusion-candidate",
    "unfused-attention",
    "unfused-optimizer",
];

/// The computation rules that fired, by impact.
fn fired(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule.as_str()).filter(|rule| RULES.contains(rule)).collect()
}

#[test]
fn healthy_kernels_raise_nothing_in_any_format() {
    for format in [Format::Db, Format::DbLevel0, Format::Text, Format::TextLevel0, Format::Kineto] {
        assert_eq!(fired(&analyse(job(&[]).files(format))), [""; 0], "{format:?}");
    }
}

#[test]
fn without_kernels_no_rule_passes() {
    let report = report_on_file(&job(&[]), Format::Text, "step_trace_time.csv");
    for rule in RULES {
        assert_lacks(&report, rule, "kernel_details.csv");
    }
}

#[test]
fn level0_names_the_option_that_shape_ratio_and_block_checks_need() {
    for format in [Format::DbLevel0, Format::TextLevel0] {
        let report = analyse(job(&[]).files(format));
        for rule in [
            "low-efficiency",
            "memory-bound",
            "small-m-matmul",
            "shape-alignment",
            "dynamic-shape",
            "block-dim",
            "no-bound",
            "scalar-bound",
            "tensor-cores-unused",
            "unused-logits",
        ] {
            assert_lacks(&report, rule, "ProfilerLevel.Level1");
        }
    }
}

#[test]
fn sequence_rules_need_more_than_totals() {
    let report = report_on_file(&job(&[]), Format::Text, "op_statistic.csv");
    for rule in ["fusion-candidate", "unfused-attention", "cross-stream-wait", "frequency-drop"] {
        assert_lacks(&report, rule, "start time");
    }
}
