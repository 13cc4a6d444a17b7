//! The fault modes of a slow transfer.

use slowstep::report::{Confidence, Gate, Outcome, Report};
use slowstep_simulator::{Collective, Format, Job};

use super::{LARGE, data_parallel, product, reducing, report, section, transfer_findings, verdicts};
use crate::support::{assert_close, finding, outcome};

/// Two hosts of two ranks, whose clocks differ by a second.
fn two_hosts() -> Job {
    let mut job = Job::new(4).ranks_per_host(2);
    (2..4).for_each(|rank| _ = job.rank(rank).clock_offset_us(1e6));
    job
}

#[track_caller]
fn assert_only(report: &Report, rule: &str, ranks: &[u32]) {
    assert_eq!(transfer_findings(report), [rule]);
    assert_eq!(finding(report, rule).ranks, ranks);
    assert_ne!(outcome(report, "late-rank"), Outcome::Finding);
    let slow =
        section(report).selected.iter().find(|op| op.verdict == Gate::RealTransferSlowSuspected).unwrap();
    assert_eq!(slow.faults[0].rule, rule);
}

fn asks_for_counters(report: &Report) -> bool {
    section(report).next_checks.iter().any(|check| check.text.contains("hccn_tool"))
}

#[test]
fn healthy_links_pass_and_call_for_no_check() {
    for job in [Job::new(4), two_hosts()] {
        let report = report(&reducing(job, |op, _| op), Format::Db);
        assert_eq!(super::TRANSFER_RULES.map(|rule| outcome(&report, rule)), [Outcome::Passed; 8]);
        assert_eq!((verdicts(&report), section(&report).next_checks.len()), (vec![Gate::Normal; 3], 0));
    }
}

#[test]
fn what_a_format_does_not_record_is_not_passed() {
    let job = reducing(two_hosts(), |op, _| op);
    let unchecked = |format| {
        let report = report(&job, format);
        super::TRANSFER_RULES
            .into_iter()
            .filter(|rule| outcome(&report, rule) == Outcome::MissingData)
            .collect::<Vec<_>>()
    };
    let links = ["congestion", "slow-link", "bandwidth-contention", "misaligned-transfer"];
    assert_eq!(unchecked(Format::DbLevel0), links);
    assert_eq!(unchecked(Format::TextNoTrace), ["retry", "relay", "communication-mode"]);
    assert_eq!(unchecked(Format::Kineto), links[..3]);
    let tables = job.files(Format::TextLevel0).into_iter().filter(|(path, _)| path.ends_with(".csv"));
    assert_eq!(outcome(&crate::support::analyse(tables), "small-packets"), Outcome::MissingData);
}

#[test]
fn a_retry_is_read_from_its_flag_or_suspected_from_a_timeout() {
    let job =
        reducing(two_hosts(), |op, step| if step == 1 { op.slow_link(1, 3, 0.015).retry(3) } else { op });
    for format in [Format::Db, Format::DbLevel0] {
        let report = report(&job, format);
        assert_only(&report, "retry", &[3]);
        assert_eq!(finding(&report, "retry").confidence, Confidence::Measured);
        assert_close(finding(&report, "retry").impact_us, 4.47e6, 5e4);
        assert!(asks_for_counters(&report));
    }
    let unflagged = report(&job, Format::TextNoTrace);
    assert_only(&unflagged, "retry", &[1, 3]);
    assert_eq!(finding(&unflagged, "retry").confidence, Confidence::Possible);

    let harmless = report(&reducing(two_hosts(), |op, _| op.retry(0).retry(1).retry(2).retry(3)), Format::Db);
    assert_eq!(outcome(&harmless, "retry"), Outcome::Passed);
}

#[test]
fn a_relay_comes_before_the_slow_link_that_it_makes() {
    let slowed = report(&reducing(two_hosts(), |op, _| op.slow_link(1, 3, 6.0).relay(3)), Format::Db);
    assert_only(&slowed, "relay", &[3]);
    assert!(asks_for_counters(&slowed));
    let harmless = report(&reducing(two_hosts(), |op, _| op.relay(0).relay(1).relay(2).relay(3)), Format::Db);
    assert_eq!(outcome(&harmless, "relay"), Outcome::Passed);
}

#[test]
fn congestion_is_never_more_than_a_suspicion() {
    let congested = |rate| reducing(two_hosts(), |op, _| op.slow_link(0, 2, rate).slow_link(1, 3, rate));
    let report = report(&congested(5.0), Format::Db);
    assert_only(&report, "congestion", &[]);
    assert_eq!(finding(&report, "congestion").confidence, Confidence::Possible);
    assert!(asks_for_counters(&report));
    // What a network of 100 Gb/s reaches.
    assert_eq!(transfer_findings(&super::report(&congested(12.0), Format::Db)), [""; 0]);
}

#[test]
fn a_slow_link_names_its_ends_and_no_rank_that_it_makes_late() {
    let twice = |job, one, other, rate| {
        data_parallel(job, |job, dp, _| {
            let op = Collective::all_reduce(dp, LARGE).slow_link(one, other, rate);
            job.collective(&op).each(|rank| rank.run(&product(5000.0))).collective(&op);
        })
    };
    for format in [Format::Db, Format::TextNoTrace] {
        assert_only(&report(&twice(Job::new(4), 1, 2, 4.0), format), "slow-link", &[1, 2]);
    }
    assert_only(&report(&twice(Job::new(4), 1, 2, 4.0).without(&[2]), Format::Db), "slow-link", &[1, 2]);
    assert_only(&report(&twice(two_hosts(), 1, 3, 5.0), Format::Db), "slow-link", &[1, 3]);
    // In a ring, the transfers of ranks further on look slow too.
    let ring = twice(Job::new(8).ranks_per_host(1), 1, 2, 5.0);
    for missing in [&[][..], &[1]] {
        assert_only(&report(&ring.without(missing), Format::Db), "slow-link", &[1, 2]);
    }
    assert_eq!(outcome(&report(&twice(Job::new(4), 1, 2, 15.5), Format::Db), "slow-link"), Outcome::Passed);
}

#[test]
fn an_operation_is_not_blamed_on_a_slow_link_that_adds_next_to_nothing() {
    let is_blamed = |network: f64| {
        let job = reducing(two_hosts(), |op, _| {
            op.slow_link(0, 1, 4.0).slow_link(0, 2, network).slow_link(1, 3, network)
        });
        section(&report(&job, Format::Db)).selected[0].faults.iter().any(|fault| fault.rule == "slow-link")
    };
    assert_eq!([20.0, 0.01].map(is_blamed), [true, false]);
}

#[test]
fn on_a_gpu_a_group_is_held_against_its_siblings() {
    let mut job = Job::new(4);
    let groups = [job.group("tp", 0..2), job.group("tp", 2..4)];
    for _ in 0..3 {
        job.step().each(|rank| rank.run(&product(50_000.0)));
        job.collective(&Collective::all_reduce(&groups[0], LARGE))
            .collective(&Collective::all_reduce(&groups[1], LARGE).bandwidth(4.0));
    }
    let report = report(&job, Format::Kineto);
    assert_only(&report, "slow-link", &[2, 3]);
    let evidence = &section(&report).selected[0].evidence;
    let algorithm = evidence.iter().find(|row| row.label.key.ends_with("algorithm")).unwrap();
    assert_close(algorithm.value.as_number().unwrap(), 4.0, 0.1);
}

fn many_small(job: Job, count: usize) -> Job {
    data_parallel(job, |job, dp, _| {
        (0..count).for_each(|_| _ = job.collective(&Collective::all_reduce(dp, 1024)))
    })
}

#[test]
fn many_small_collectives_are_a_pattern_and_a_few_are_not() {
    for format in [Format::Db, Format::Kineto] {
        assert_only(&report(&many_small(Job::new(2), 50), format), "small-packets", &[]);
    }
    let few = report(&many_small(Job::new(2), 5), Format::Db);
    assert_eq!((outcome(&few, "small-packets"), verdicts(&few)[0]), (Outcome::Passed, Gate::Normal));
}

#[test]
fn contention_needs_slow_transfers_beside_heavy_kernels_and_fast_ones_alone() {
    let job = |beside: f64, alone: f64| {
        data_parallel(Job::new(4), |job, dp, _| {
            job.collective(&Collective::all_reduce(dp, 4 * LARGE).bandwidth(beside).overlapped());
            job.each(|rank| rank.run(&product(15_000.0)).join());
            job.collective(&Collective::all_reduce(dp, LARGE).bandwidth(alone));
        })
    };
    let contended = report(&job(7.0, 19.0), Format::Db);
    assert_only(&contended, "bandwidth-contention", &[]);
    assert_eq!(finding(&contended, "bandwidth-contention").confidence, Confidence::Likely);
    assert_eq!(transfer_findings(&report(&job(7.0, 7.0), Format::Db)), ["congestion"]);
    assert_eq!(transfer_findings(&report(&job(17.0, 19.0), Format::Db)), [""; 0]);
}

#[test]
fn misalignment_needs_both_an_odd_size_and_a_low_bandwidth() {
    let job = |extra: u64, rate: f64| {
        reducing(Job::new(4), |op, _| Collective { count: LARGE + extra, ..op }.bandwidth(rate))
    };
    let misaligned = report(&job(12, 4.0), Format::Db);
    assert_only(&misaligned, "misaligned-transfer", &[]);
    assert_eq!(finding(&misaligned, "misaligned-transfer").confidence, Confidence::Possible);
    for (extra, rate) in [(12, 18.0), (0, 4.0)] {
        assert_eq!(outcome(&report(&job(extra, rate), Format::Db), "misaligned-transfer"), Outcome::Passed);
    }
}

#[test]
fn the_orchestration_is_held_against_the_payload() {
    let asking = |mode| Job::new(4).env("HCCL_OP_EXPANSION_MODE", mode);
    let large = |rate| report(&reducing(asking("AIV"), |op, _| op.bandwidth(rate)), Format::TextNoTrace);
    assert_only(&large(6.0), "communication-mode", &[]);
    assert_eq!(outcome(&large(18.0), "communication-mode"), Outcome::Passed);
    let small =
        |mode| outcome(&report(&many_small(asking(mode), 50), Format::TextNoTrace), "communication-mode");
    assert_eq!([small("AI_CPU"), small("AIV")], [Outcome::Finding, Outcome::Passed]);
}

#[test]
fn a_wait_caused_operation_gets_no_fault_mode() {
    let job = data_parallel(two_hosts(), |job, dp, _| {
        job.rank(0).idle(200_000.0);
        job.collective(&Collective::all_reduce(dp, LARGE).bandwidth(6.0).retry(1));
    });
    let report = report(&job, Format::Db);
    assert_eq!((verdicts(&report), transfer_findings(&report).len()), (vec![Gate::WaitCaused; 3], 0));
    assert!(section(&report).selected.iter().all(|op| op.faults.is_empty() && op.mode.is_empty()));
    assert!(!asks_for_counters(&report));
}
