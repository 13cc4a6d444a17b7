//! The job's graph: stragglers, links, uneven batches and pipelines.

use slowstep::report::{Confidence, Outcome};
use slowstep::what_if::Scaled;
use slowstep_simulator::{Call, Collective, Fault, FaultKind, Format, Job, Kernel, Parallel, Scenario};

use super::{gain, open, what_if};
use crate::support::{analyse, assert_close, finding, in_memory, outcome};

/// Four ranks that meet once in each of four steps. `rows` gives a rank's batch in a step, at 10 us a row.
fn data_parallel(rows: impl Fn(u32, u32) -> u64) -> Job {
    let mut job = Job::new(4);
    let dp = job.group("dp", 0..4);
    for step in 0..4 {
        job.step().each(|rank| {
            let rows = rows(rank.id, step);
            rank.repeat(5, &Kernel::matmul(rows * 16, 8192, 8192, 2.0 * rows as f64))
        });
        job.collective(&Collective::all_reduce(&dp, 8 << 20));
    }
    job
}

#[test]
fn a_straggler_gains_only_its_lead_over_the_next_slowest_and_the_path_runs_through_it() {
    let job = data_parallel(|rank, _| [5000, 5000, 8000, 5500][rank as usize]);
    for format in [Format::Db, Format::TextNoTrace, Format::Kineto] {
        let analysis = open(in_memory(job.files(format)));
        let report = analysis.report();
        assert_close(finding(report, "late-rank").gain.unwrap().us, 25_000.0, 300.0);
        assert_eq!(what_if(report).path_ranks[0].rank, 2);
        assert_close(gain(&analysis, Scaled::Rank(2), 0.9), 8000.0, 300.0);
        assert_close(gain(&analysis, Scaled::Rank(0), 0.5), 0.0, 50.0);
        let link =
            analysis.scalable().unwrap().into_iter().find(|it| matches!(it.what, Scaled::Link(_))).unwrap();
        assert_close(gain(&analysis, link.what, 0.0), what_if(report).critical_path.communication_us, 100.0);
    }
}

#[test]
fn a_stall_on_a_rank_that_waits_anyway_gains_nothing() {
    let mut job = Job::new(2);
    let dp = job.group("dp", 0..2);
    for _ in 0..3 {
        job.step().rank(0).repeat(10, &Kernel::matmul(4096, 4096, 4096, 5000.0));
        job.rank(1).host(Call::data_loader(), 20_000.0).repeat(4, &Kernel::matmul(4096, 4096, 4096, 5000.0));
        job.collective(&Collective::all_reduce(&dp, 8 << 20));
    }
    let report = analyse(job.files(Format::Db));
    assert_eq!(
        (report.findings[0].rule.as_str(), outcome(&report, "data-loading")),
        ("late-rank", Outcome::Passed)
    );
}

#[test]
fn ranks_that_take_turns_being_late_have_uneven_batches() {
    let job = data_parallel(|rank, step| if rank == step { 9000 } else { 5000 });
    for format in [Format::Db, Format::Kineto] {
        let report = analyse(job.files(format));
        let first = &report.findings[0];
        assert_eq!(
            (first.rule.as_str(), first.confidence, &first.ranks[..]),
            ("data-imbalance", Confidence::Likely, &[][..])
        );
        assert_close(first.gain.unwrap().us, 30_000.0, 500.0);
        assert_eq!(outcome(&report, "late-rank"), Outcome::Passed);
    }
}

#[test]
fn one_rank_that_is_always_late_is_no_imbalance_and_one_rank_alone_shows_none() {
    let job = data_parallel(|rank, _| if rank == 1 { 9000 } else { 5000 });
    assert_eq!(outcome(&analyse(job.files(Format::Db)), "data-imbalance"), Outcome::Passed);
    assert_eq!(
        outcome(&analyse(job.without(&[1, 2, 3]).files(Format::Db)), "data-imbalance"),
        Outcome::MissingData
    );
}

fn pipeline(micro_batches: u32, batched_p2p: bool) -> Scenario {
    let mut scenario = Scenario::healthy(1, Parallel { tp: 1, pp: 4, dp: 1, ep: 1 });
    (scenario.steps, scenario.workload.layers) = (1, 1);
    (scenario.workload.micro_batches, scenario.workload.batched_p2p) = (micro_batches, batched_p2p);
    scenario
}

#[test]
fn the_bubble_follows_from_the_micro_batches_on_record_and_its_gain_is_per_sample() {
    for batched_p2p in [true, false] {
        let (few, enough) = (pipeline(4, batched_p2p).run(), pipeline(16, batched_p2p).run());
        let report = analyse(few.job.files(Format::Db));
        let (bubble, true_us) = (finding(&report, "pipeline-bubble"), few.step_us - enough.step_us / 4.0);
        assert!(
            bubble.title.contains("4 micro-batches") && bubble.gain.unwrap().per_sample,
            "{}",
            bubble.title
        );
        assert_close(bubble.gain.unwrap().us, true_us, 0.25 * true_us);
        assert_eq!(outcome(&report, "pipeline-imbalance"), Outcome::Passed);
        assert_eq!(outcome(&analyse(enough.job.files(Format::Db)), "pipeline-bubble"), Outcome::Passed);
    }
    let mut totals = pipeline(4, true).run().job.files(Format::Text);
    totals.retain(|(path, _)| path.contains("step_trace_time"));
    assert_eq!(outcome(&analyse(totals), "pipeline-bubble"), Outcome::MissingData);
}

#[test]
fn evening_the_stages_out_gains_what_it_does_in_the_simulation() {
    for micro_batches in [4, 12] {
        let scenario = pipeline(micro_batches, true).with(Fault::new(FaultKind::UnbalancedStage, &[3], 12.0));
        let (outcome, mended) = (scenario.run(), scenario.without_fault(0).run());
        let gain = finding(&analyse(outcome.job.files(Format::Db)), "pipeline-imbalance").gain.unwrap();
        assert_close(gain.us, outcome.step_us - mended.step_us, 0.25 * (outcome.step_us - mended.step_us));
    }
}
