//! Gloo's collectives, which run on the host and have no kernels.

use serde_json::json;
use slowstep::report::{Outcome, Report};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::trace::Trace;
use crate::support::{analyse, assert_close, finding, outcome};

/// Three steps of data parallelism, with two buckets in flight at once. Rank 1 waits `delay` for each batch.
fn data_parallel(rank: u32, delay: f64) -> (String, String) {
    let mut trace = Trace::of_rank(rank, 2);
    let length = delay + 32_000.0;
    trace.step(0, -1000.0, 1000.0).launched("gemm", -900.0, 900.0);
    for step in 1..4 {
        let start = f64::from(step - 1) * length;
        let (loaded, end) = (start + f64::from(rank) * delay, start + length);
        trace.step(step, start, length);
        trace.host(
            "user_annotation",
            "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
            start,
            loaded - start + 1.0,
        );
        trace.launched("gemm", loaded + 10.0, 20_000.0);
        for (thread, begins, ends) in
            [(20, loaded + 19_000.0, end - 7000.0), (21, loaded + 20_000.0, end - 2000.0)]
        {
            trace.host("user_annotation", "gloo:all_reduce", begins, ends - begins).on(thread);
            trace.arg("Input Dims", json!([[5_000_000]])).arg("Input type", json!(["float"]));
        }
        trace.launched("adam", end - 1990.0, 1990.0);
    }
    (format!("run/rank{rank}.json"), trace.json())
}

fn findings(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| &*finding.rule).collect()
}

#[test]
fn the_rank_that_waits_in_gloo_is_not_blamed_for_its_idle_device() {
    let report = analyse([0, 1].map(|rank| data_parallel(rank, 60_000.0)));
    let late = finding(&report, "late-rank");
    assert_eq!((&late.ranks[..], late.caused_by.as_deref()), (&[1][..], Some("data-loading")));
    assert_close(late.impact_us, 180_000.0, 300.0);
    // Both buckets wait at once, and the time counts once.
    assert_eq!(late.message.args["wait"], slowstep::report::Value::Duration(183_000.0));
    assert_eq!(finding(&report, "data-loading").ranks, [1]);
    assert_eq!(outcome(&report, "host-bound"), Outcome::Passed);
    // The device's own totals stay as they are.
    let victim = &report.ranks[0];
    assert_eq!(victim.times.exposed_communication_us, 0.0);
    assert_close(victim.communication_on_host_us, 210_000.0, 100.0);
}

#[test]
fn without_a_straggler_gloos_time_is_exposed_transfer() {
    let report = analyse([0, 1].map(|rank| data_parallel(rank, 0.0)));
    assert_eq!(findings(&report), ["exposed-communication"]);
    assert_close(report.findings[0].impact_us, 0.7 * 30_000.0, 100.0);
    assert_eq!(report.findings[0].experiments[0].change.key, "exposed-communication.host.change");
}

#[test]
fn one_rank_cannot_tell_waiting_from_transfer() {
    let report = analyse([data_parallel(0, 60_000.0)]);
    assert_eq!(finding(&report, "exposed-communication").message.key, "exposed-communication.title-unsplit");
    assert_eq!(
        ["late-rank", "host-bound"].map(|rule| outcome(&report, rule)),
        [Outcome::MissingData, Outcome::Passed]
    );
}

#[test]
fn a_collective_in_the_background_takes_no_idle_time_from_a_busy_host() {
    let mut trace = Trace::of_rank(0, 2);
    trace.step(1, -5.0, 29_025.0);
    for launch in 0..200 {
        trace.launched("add", f64::from(launch) * 100.0, 10.0);
    }
    trace.host("cpu_op", "aten::topk", 20_000.0, 9000.0).launched("add", 29_010.0, 10.0);
    trace.host("user_annotation", "gloo:barrier", 0.0, 28_000.0).on(20);
    let report = trace.report();
    assert_eq!(report.ranks[0].communication_on_host_us, 0.0);
    assert_eq!(findings(&report)[..2], ["host-bound", "host-stall"]);
}

#[test]
fn gloo_is_read_from_an_ascend_profile_too() {
    let mut job = Job::new(2);
    for _ in 0..3 {
        job.step().each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 5000.0)));
        job.rank(0).host(Call::op("gloo:all_reduce"), 20_500.0);
        job.rank(1).host(Call::data_loader(), 19_990.0).host(Call::op("gloo:all_reduce"), 500.0);
        job.each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 5000.0)));
    }
    for format in [Format::Db, Format::Text] {
        let report = analyse(job.files(format));
        assert_eq!(
            ["late-rank", "data-loading"].map(|rule| finding(&report, rule).ranks.clone()),
            [[1], [1]]
        );
        assert_eq!(outcome(&report, "host-bound"), Outcome::Passed);
    }
}

#[test]
fn a_member_that_leaves_a_broadcast_early_waited_for_no_one_who_came_later() {
    let rank = |rank: u32, (start, end): (f64, f64)| {
        let mut trace = Trace::of_rank(rank, 3);
        trace.step(1, 0.0, 20_000.0).launched("gemm", 10.0, 500.0);
        trace.host("user_annotation", "gloo:broadcast", start, end - start);
        trace.launched("gemm", 15_000.0, 500.0);
        (format!("run/rank{rank}.json"), trace.json())
    };
    let report = analyse([rank(0, (5000.0, 5050.0)), rank(1, (1000.0, 5060.0)), rank(2, (9000.0, 9050.0))]);
    let bars = &report.communication.as_ref().unwrap().selected[0].bars;
    assert_eq!(Vec::from_iter(bars.iter().map(|bar| bar.waits_for)), [None, Some(0), None]);
}
