//! `late-rank`, `expert-imbalance` and `exposed-communication`.

use slowstep::report::{Confidence, Finding, Gate, Outcome};
use slowstep_simulator::{Collective, Direction, Format, Job, Kernel};

use super::{LARGE, data_parallel, product, reducing, report, section, transfer_findings, verdicts};
use crate::support::{assert_close, finding, outcome};

fn with_delay(job: Job, late: impl Fn(u32) -> u32, delay_us: f64) -> Job {
    data_parallel(job, |job, dp, step| {
        job.rank(late(step)).idle(delay_us);
        job.collective(&Collective::all_reduce(dp, LARGE));
    })
}

fn says(finding: &Finding, key: &str) -> bool {
    finding.explanation.iter().any(|line| line.key.starts_with(key))
}

#[test]
fn a_late_rank_is_named_in_every_format_whatever_the_hosts_clocks_say() {
    let mut job = with_delay(Job::new(4).ranks_per_host(2), |_| 3, 20_000.0);
    // By raw start times, rank 3 would be the earliest.
    (2..4).for_each(|rank| _ = job.rank(rank).clock_offset_us(-700_000.0));
    for format in
        [Format::Db, Format::DbLevel0, Format::Text, Format::TextLevel0, Format::TextNoTrace, Format::Kineto]
    {
        let report = report(&job, format);
        let late = finding(&report, "late-rank");
        assert_eq!((&late.ranks[..], late.confidence), (&[3][..], Confidence::Likely), "{format:?}");
        assert_close(late.impact_us, 60_000.0, 1000.0);
        assert!(says(late, "late-rank.steady") && says(late, "late-rank.cause.idle"), "{format:?}");
        assert_eq!(transfer_findings(&report), [""; 0]);
        let op = &section(&report).selected[0];
        assert_eq!(
            (op.verdict, &op.late_ranks[..], op.timing.latest_rank),
            (Gate::WaitCaused, &[3][..], Some(3))
        );
        assert_close(op.bars[3].start_us, 20_000.0, 200.0);
        let offsets: Vec<f64> =
            section(&report).ranks.iter().map(|rank| rank.clock_offset_us.unwrap()).collect();
        assert!(format != Format::Kineto || offsets.iter().all(|offset| offset.abs() < 200.0), "{offsets:?}");
    }
}

#[test]
fn a_small_delay_passes_and_one_rank_alone_cannot_be_judged() {
    assert_eq!(
        outcome(&report(&with_delay(Job::new(4), |_| 3, 1200.0), Format::Db), "late-rank"),
        Outcome::Passed
    );
    let alone = with_delay(Job::new(4), |_| 3, 20_000.0).without(&[1, 2, 3]);
    let report = report(&alone, Format::Kineto);
    assert_eq!(outcome(&report, "late-rank"), Outcome::MissingData);
    assert_eq!(verdicts(&report), [Gate::InsufficientEvidence; 3]);
    assert_eq!(section(&report).ranks[0].exposed_wait_us, None);
    assert_eq!(
        outcome(&super::report(&Job::single(|rank| rank.run(&product(900.0))), Format::Db), "late-rank"),
        Outcome::NotApplicable
    );
}

#[test]
fn an_absent_rank_is_named_by_the_waits_for_it_with_or_without_metadata() {
    for records_groups in [true, false] {
        let mut job = with_delay(Job::new(8), |_| 5, 20_000.0).without(&[1, 4, 5, 7]);
        job.records_groups = records_groups;
        for format in [Format::Db, Format::Text] {
            let report = report(&job, format);
            let late = finding(&report, "late-rank");
            assert_eq!((&late.ranks[..], late.confidence), (&[5][..], Confidence::Likely));
            assert_eq!(report.coverage.missing_ranks, [1, 4, 5, 7]);
        }
        assert_eq!(finding(&report(&job, Format::TextNoTrace), "late-rank").ranks, [0; 0]);
    }
}

#[test]
fn an_absent_rank_is_found_across_rdma_hops_without_opening_every_rank() {
    let report =
        report(&with_delay(Job::new(16).ranks_per_host(4), |_| 10, 20_000.0).without(&[10]), Format::Db);
    assert_eq!(finding(&report, "late-rank").ranks, [10]);
    assert!(report.coverage.opened_ranks.len() <= 6, "{:?}", report.coverage.opened_ranks);
}

/// Rank 1 is late, so rank 0 waits for it in their tensor group and is then late for rank 2.
fn chain() -> Job {
    let mut job = Job::new(4).parallel(2, 1, 2);
    let groups = [("tp", [0, 1]), ("tp", [2, 3]), ("dp", [0, 2]), ("dp", [1, 3])]
        .map(|(role, ranks)| job.group(role, ranks));
    for _ in 0..2 {
        job.step().each(|rank| rank.run(&product(50_000.0)));
        job.rank(1).idle(20_000.0);
        groups.iter().for_each(|group| _ = job.collective(&Collective::all_reduce(group, LARGE / 2)));
    }
    job
}

#[test]
fn waiting_is_followed_across_groups_to_the_rank_that_waits_for_nobody() {
    for missing in [&[][..], &[1], &[0]] {
        let report = report(&chain().without(missing), Format::Db);
        let late = finding(&report, "late-rank");
        assert_eq!(late.ranks, [1], "without {missing:?}");
        assert_eq!(says(late, "late-rank.messengers"), missing != [0]);
    }
    let both_absent = report(&chain().without(&[0, 1]), Format::Db);
    assert_eq!(finding(&both_absent, "late-rank").confidence, Confidence::Possible);
}

#[test]
fn a_title_counts_waiting_ranks_that_are_too_scattered_to_list() {
    let job = with_delay(Job::new(8), |_| 7, 20_000.0).without(&[1, 3, 5]);
    let title = finding(&report(&job, Format::Kineto), "late-rank").title.clone();
    assert_eq!(title, "4 ranks wait 60.0 ms for rank 7");
}

#[test]
fn a_late_rank_that_changes_is_told_from_one_that_stays() {
    let report = report(&with_delay(Job::new(4), |step| step, 20_000.0), Format::Db);
    let late = finding(&report, "late-rank");
    assert_eq!(late.ranks, [0, 1, 2]);
    assert!(
        late.message.key == "late-rank.title-changing" && says(late, "late-rank.changing"),
        "{}",
        late.title
    );
}

#[test]
fn the_finding_says_what_the_late_rank_did_instead() {
    let other = Kernel::vector("Sort", 15_000.0);
    for cause in ["slower", "more-work", "copying"] {
        let mut job = Job::new(2);
        let dp = job.group("dp", 0..2);
        job.step().each(|rank| {
            let pace = if rank.id == 1 && cause == "slower" { 1.3 } else { 1.0 };
            rank.run(&product(40_000.0 * pace)).run(&Kernel::vector("Add", 10_000.0 * pace))
        });
        match cause {
            "more-work" => _ = job.rank(1).run(&other),
            "copying" => _ = job.rank(1).copy(Direction::HostToDevice, 1 << 28, 15_000.0),
            _ => {}
        }
        job.collective(&Collective::all_reduce(&dp, LARGE));
        let report = report(&job, Format::Db);
        let late = finding(&report, "late-rank");
        assert!(
            late.ranks == [1] && says(late, &format!("late-rank.cause.{cause}")),
            "{cause}: {:?}",
            late.explanation
        );
    }
}

#[test]
fn waiting_that_computation_hides_costs_nothing() {
    let job = data_parallel(Job::new(2), |job, dp, _| {
        job.rank(1).run(&product(20_000.0));
        job.collective(&Collective::all_reduce(dp, LARGE).overlapped());
        job.rank(0).run(&product(20_000.0));
        job.each(|rank| rank.run(&product(30_000.0)).join());
    });
    let report = report(&job, Format::Db);
    assert_eq!(verdicts(&report), [Gate::WaitCaused; 3]);
    assert_eq!(
        ["late-rank", "exposed-communication"].map(|rule| outcome(&report, rule)),
        [Outcome::Passed; 2]
    );
}

#[test]
fn kernels_that_communicate_are_matched_like_collectives() {
    let mut job = Job::new(2);
    job.step();
    for _ in 0..10 {
        job.rank(0).run(&product(1000.0)).run(&Kernel::vector("aiv_all_reduce_bfloat16_t", 550.0));
        job.rank(1).run(&product(1000.0)).idle(500.0).run(&Kernel::vector("aiv_all_reduce_bfloat16_t", 50.0));
    }
    let report = report(&job, Format::Db);
    assert_eq!(finding(&report, "late-rank").ranks, [1]);
    assert_close(finding(&report, "late-rank").impact_us, 5000.0, 100.0);
}

fn experts(tokens: f64, pace: f64) -> Job {
    let mut job = Job::new(4);
    let ep = job.group("exp", 0..4);
    for _ in 0..2 {
        job.step().each(|rank| {
            let (tokens, pace) = if rank.id == 2 { (tokens, pace) } else { (1.0, 1.0) };
            let grouped = Kernel { op_type: "GroupedMatmul".into(), ..product(20_000.0 * tokens * pace) };
            rank.run(&product(20_000.0 * pace)).run(&Kernel::vector("Add", 5000.0 * pace)).run(&grouped)
        });
        job.collective(&Collective::all_to_all(&ep, LARGE));
    }
    job
}

#[test]
fn overloaded_experts_are_told_from_a_slow_card() {
    let overloaded = report(&experts(2.0, 1.0), Format::Db);
    assert_eq!(finding(&overloaded, "expert-imbalance").ranks, [2]);
    assert_close(finding(&overloaded, "expert-imbalance").impact_us, 30_000.0, 500.0);
    assert_eq!(outcome(&overloaded, "late-rank"), Outcome::Passed);

    let slow_card = report(&experts(1.0, 1.4), Format::Db);
    assert_eq!(outcome(&slow_card, "expert-imbalance"), Outcome::Passed);
    assert_eq!(finding(&slow_card, "late-rank").ranks, [2]);

    assert_eq!(outcome(&report(&experts(1.05, 1.0), Format::Db), "expert-imbalance"), Outcome::Passed);
    assert_eq!(
        outcome(&report(&experts(2.0, 1.0).without(&[2]), Format::Db), "expert-imbalance"),
        Outcome::MissingData
    );
}

#[test]
fn exposed_communication_keeps_only_what_waiting_leaves() {
    let healthy = report(&reducing(Job::new(4), |op, _| op), Format::Db);
    let transfer = finding(&healthy, "exposed-communication").impact_us;
    // Overlapping hides most of it.
    assert!((0.6..0.8).contains(&(transfer / healthy.ranks[0].times.exposed_communication_us)));
    assert_eq!(verdicts(&healthy), [Gate::Normal; 3]);

    let late = report(&with_delay(Job::new(4), |_| 3, 20_000.0), Format::Db);
    assert_close(finding(&late, "exposed-communication").impact_us, transfer, 100.0);
    let rank = &section(&late).ranks[0];
    assert_close(rank.exposed_wait_us.unwrap(), 60_000.0, 100.0);
    assert_close(rank.exposed_transfer_us.unwrap(), healthy.ranks[0].times.exposed_communication_us, 100.0);

    let files = reducing(Job::new(4), |op, _| op).files(Format::Text);
    let untimed =
        crate::support::analyse(files.into_iter().filter(|(path, _)| path.ends_with("communication.json")));
    assert_eq!(outcome(&untimed, "exposed-communication"), Outcome::MissingData);
}
