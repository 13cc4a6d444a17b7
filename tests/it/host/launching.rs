//! `host-bound`, `environment` and `profiler-overhead`.

use slowstep::report::{Confidence, Outcome};
use slowstep_simulator::{Call, Format, Job, ns};

use super::{WITH_CALLS, text_files, work};
use crate::support::{analyse, finding, outcome};

fn gapped(gap_us: f64) -> Job {
    Job::single(|rank| rank.sequence(41, &[work()], gap_us))
}

#[test]
fn late_launches_are_host_bound() {
    for format in WITH_CALLS {
        let report = analyse(gapped(200.0).files(format));
        let found = finding(&report, "host-bound");
        assert!((7000.0..8100.0).contains(&found.impact_us), "{}", found.impact_us);
        assert_eq!((found.confidence, &found.ranks[..]), (Confidence::Likely, &[0][..]), "{format:?}");
        assert_eq!(outcome(&analyse(gapped(13.0).files(format)), "host-bound"), Outcome::Passed);
    }
}

#[test]
fn gaps_or_step_totals_alone_make_it_possible_and_operator_totals_nothing() {
    for name in ["kernel_details", "step_trace_time"] {
        let report = text_files(&gapped(200.0), &[name], &[]);
        assert!((7000.0..8020.0).contains(&finding(&report, "host-bound").impact_us), "{name}");
        assert_eq!(finding(&report, "host-bound").confidence, Confidence::Possible);
    }
    assert_eq!(
        outcome(&text_files(&gapped(200.0), &["op_statistic"], &[]), "host-bound"),
        Outcome::MissingData
    );
}

#[test]
fn gaps_before_work_that_was_already_launched_are_not_laid_on_the_hosts_code() {
    let mut job = gapped(200.0);
    for (task, index) in job.ranks[0].tasks.iter_mut().zip(0..) {
        task.launch = slowstep_simulator::Span::new(index * ns(5.0), ns(4.0));
    }
    job.rank(0).host_at(Call::data_loader(), 300.0, 20_000.0);
    let report = analyse(job.files(Format::Db));
    assert_eq!(finding(&report, "host-bound").message.key, "host-bound.title-delayed");
    assert_eq!(outcome(&report, "data-loading"), Outcome::Passed);
}

#[test]
fn a_slow_host_on_every_rank_singles_none_out() {
    let mut job = Job::new(4);
    job.step().each(|rank| rank.sequence(10, &[work()], 200.0));
    assert!(finding(&analyse(job.files(Format::Db)), "host-bound").ranks.is_empty());
}

#[test]
fn a_slow_setting_counts_only_when_set_and_when_the_device_idles() {
    let with = |gap, name, value| analyse(gapped(gap).env(name, value).files(Format::Db));
    let blocking = with(200.0, "ASCEND_LAUNCH_BLOCKING", "1");
    assert!(finding(&blocking, "environment").title.contains("ASCEND_LAUNCH_BLOCKING"));
    assert_eq!(outcome(&blocking, "host-bound"), Outcome::Passed);
    assert_eq!(
        finding(&with(200.0, "ASCEND_GLOBAL_LOG_LEVEL", "0"), "environment").confidence,
        Confidence::Possible
    );
    for (gap, name, value) in [
        (0.0, "ASCEND_LAUNCH_BLOCKING", "1"),
        (200.0, "ASCEND_GLOBAL_LOG_LEVEL", "3"),
        (200.0, "ACLNN_CACHE_LIMIT", ""),
    ] {
        assert_eq!(outcome(&with(gap, name, value), "environment"), Outcome::Passed, "{name}");
    }
    assert_eq!(
        outcome(&text_files(&gapped(200.0), &["kernel_details"], &[]), "environment"),
        Outcome::MissingData
    );
}

#[test]
fn recorded_stacks_matter_only_to_a_slow_host_and_never_open_the_verdict() {
    let with_frames = |gap| {
        let frame = Call::python("train.py(3): step");
        analyse(
            Job::single(|rank| rank.within(frame, |rank| rank.sequence(41, &[work()], gap)))
                .files(Format::Kineto),
        )
    };
    let slow = with_frames(200.0);
    assert!(!slow.verdict[0].text.contains(&finding(&slow, "profiler-overhead").title));
    assert_eq!(outcome(&with_frames(30.0), "profiler-overhead"), Outcome::Passed);
    assert_eq!(outcome(&analyse(gapped(200.0).files(Format::Kineto)), "profiler-overhead"), Outcome::Passed);
    let unknown = text_files(&gapped(200.0), &["kernel_details"], &[]);
    assert_eq!(outcome(&unknown, "profiler-overhead"), Outcome::MissingData);
}

#[test]
fn a_guess_at_a_stragglers_cause_takes_the_figure_of_the_surer_wait_and_follows_it() {
    let mut job = Job::new(4);
    let all = job.group("dp", 0..4);
    for _ in 0..3 {
        job.step()
            .each(|rank| rank.sequence(10, &[work()], 20.0))
            .rank(2)
            .idle(4000.0)
            .run(&work().lasting(1.0));
        job.collective(&slowstep_simulator::Collective::all_reduce(&all, 1024));
    }
    let report = analyse(job.files(Format::TextNoTrace));
    let first: Vec<_> =
        report.findings.iter().take(2).map(|found| (found.rule.as_str(), &found.ranks[..])).collect();
    assert_eq!(first, [("late-rank", &[2][..]), ("host-bound", &[2][..])]);
    let (wait, idle) = (&report.findings[0], &report.findings[1]);
    assert_eq!(wait.caused_by.as_deref(), Some("host-bound"));
    assert!(wait.confidence > idle.confidence);
    assert_eq!(idle.impact_us, wait.impact_us);
    assert_eq!(report.verdict.len(), 2);
}
