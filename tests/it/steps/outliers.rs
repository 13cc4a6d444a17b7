//! `slow-calls` and `graph-miss`.

use slowstep::report::{Confidence, Outcome, Phase, Report, Value};

use super::{Table, phase, rules};
use crate::gpu::trace::Trace;
use crate::support::{analyse, finding, outcome};

/// Twenty decode steps whose sampler takes 20 us, and `slow_us` in the steps that `is_slow` picks.
fn sampling(slow_us: f64, is_slow: fn(u32) -> bool) -> Report {
    let mut table = Table::default();
    for step in 0..20 {
        let duration = if is_slow(step) { slow_us } else { 20.0 };
        table.layers(8, 100.0).head(8).run("ApplyTopKTopP", "8,32000", duration);
    }
    table.report()
}

#[test]
fn a_few_slow_calls_come_first_with_their_steps() {
    let report = sampling(8020.0, |step| step % 4 == 0);
    let first = &report.findings[0];
    assert_eq!(
        (first.rule.as_str(), first.confidence, first.impact_us.round()),
        ("slow-calls", Confidence::Measured, 40_000.0)
    );
    assert_eq!(first.message.args["steps"], Value::Ranks(vec![0, 4, 8, 12, 16]));
    assert_eq!((first.per_step.as_ref().unwrap().us.round(), first.events.len()), (2000.0, 5));
}

#[test]
fn calls_that_are_a_little_slower_or_slow_in_every_step_are_no_outliers() {
    assert_eq!(outcome(&sampling(150.0, |step| step % 4 == 1), "slow-calls"), Outcome::Passed);
    let mut table = Table::default();
    for _ in 0..6 {
        table
            .layers(8, 20.0)
            .run("FusedInferAttentionScore", "8,8,128", 900.0)
            .head(8)
            .run("ArgMaxV2", "8,32000", 9.0);
    }
    assert_eq!(outcome(&table.report(), "slow-calls"), Outcome::Passed);
}

/// Marked steps of 10 ms, of which the second also has 30 ms of `extra`.
fn steps(count: u32, extra: fn(&mut Trace, f64) -> &mut Trace) -> Report {
    let (mut trace, mut now) = (Trace::new(), 100.0);
    for step in 0..count {
        let length = if step == 1 { 40_010.0 } else { 10_010.0 };
        trace.step(step + 2, now, length).launched("gemm_kernel", now + 10.0, 10_000.0);
        if step == 1 {
            extra(&mut trace, now + 10_010.0);
        }
        now += length;
    }
    trace.report()
}

#[test]
fn a_slow_step_is_told_by_what_it_does_that_the_others_do_not() {
    let report = steps(4, |trace, at| trace.launched("eval_kernel", at, 30_000.0));
    assert_eq!(rules(&report), ["slow-calls"]);
    let found = &report.findings[0];
    assert_eq!(
        (found.impact_us.round(), &found.message.args["culprit"]),
        (30_000.0, &Value::Name("eval_kernel".into()))
    );
    assert_eq!(found.message.args["steps"], Value::Ranks(vec![3]));
}

#[test]
fn a_slow_step_with_a_known_cause_is_that_causes_finding() {
    let report = steps(4, |trace, at| trace.host("user_annotation", "Python GC", at, 30_000.0));
    assert_eq!(rules(&report), ["garbage-collection"]);
    let report = steps(4, |trace, at| trace.host("user_annotation", "save_checkpoint", at, 30_000.0));
    assert_eq!(rules(&report), ["host-stall"]);
    assert_eq!(report.findings[0].message.key, "host-stall.saving.title");
}

#[test]
fn two_steps_do_not_show_which_is_slow() {
    let report = steps(2, |trace, at| trace.launched("eval_kernel", at, 30_000.0));
    assert_eq!(outcome(&report, "slow-calls"), Outcome::MissingData);
}

fn decoding(steps: impl Fn(u32) -> (u32, bool)) -> Report {
    let mut table = Table::default();
    (0..24).map(steps).for_each(|(batch, replayed)| _ = table.decode(batch, replayed));
    table.report()
}

#[test]
fn steps_that_miss_the_graphs_come_first_with_the_size_to_capture() {
    let report = decoding(|step| if step % 3 == 2 { (12, false) } else { (8, true) });
    let first = &report.findings[0];
    assert_eq!((first.rule.as_str(), first.confidence), ("graph-miss", Confidence::Measured));
    assert_eq!(
        [&first.message.args["eager"], &first.message.args["steps"]],
        [&Value::Count(8), &Value::Count(24)]
    );
    assert_eq!(first.experiments[0].change.args["size"], Value::Id(12));
    // Twenty launches of 90 us in each eager step, and the 21 us by which the very first step lacks its lead-in.
    assert!((14_400.0..14_700.0).contains(&first.impact_us), "{}", first.impact_us);
    let modes = &phase(&report, Phase::Decode).modes;
    assert_eq!(
        Vec::from_iter(modes.iter().map(|mode| (mode.graph, mode.steps))),
        [(Some(true), 16), (Some(false), 8)]
    );
}

#[test]
fn a_miss_at_a_captured_size_is_not_blamed_on_the_size() {
    let report = decoding(|step| (8, step % 3 != 2));
    assert_eq!(finding(&report, "graph-miss").experiments[0].change.key, "graph-miss.trigger.change");
}

#[test]
fn an_eager_prefill_and_a_job_without_graphs_miss_nothing() {
    let mut table = Table::default();
    table.layers(2048, 20.0).head(1);
    (0..10).for_each(|_| _ = table.decode(1, true));
    assert_eq!(outcome(&table.report(), "graph-miss"), Outcome::Passed);
    assert_eq!(outcome(&decoding(|_| (8, false)), "graph-miss"), Outcome::NotApplicable);
}

#[test]
fn totals_show_neither() {
    let report =
        analyse([("op_statistic.csv", "OP Type,Core Type,Count,Total Time(us)\nMatMulV2,AI_CORE,10,500\n")]);
    assert_eq!(["graph-miss", "slow-calls"].map(|rule| outcome(&report, rule)), [Outcome::MissingData; 2]);
    assert_eq!(report.typical_step, None);
}
