//! `incomplete-capture` and `implausible-data`.

use slowstep::report::{Confidence, Outcome, Report, Value};
use slowstep::{Analysis, Options};
use slowstep_simulator::{Call, Format, Job};

use super::{WITH_CALLS, text_files, work};
use crate::support::{analyse, assert_close, finding, in_memory, outcome};

/// A kernel table from each kernel's stream, start and duration.
fn table(kernels: impl IntoIterator<Item = (u32, u64, u64)>) -> Report {
    let row = |(stream, start, time)| {
        format!("{stream},k,Add,AI_CORE,{},{time}\n", 1_778_655_624_000_000_u64 + start)
    };
    let header = "Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)\n".to_owned();
    analyse([(
        "kernel_details.csv",
        std::iter::once(header).chain(kernels.into_iter().map(row)).collect::<String>(),
    )])
}

fn steps(worked: &[bool]) -> Job {
    let mut job = Job::new(1);
    for &worked in worked {
        job.step()
            .rank(0)
            .host(Call::op("aten::empty"), 50.0)
            .repeat(usize::from(worked) * 4, &work())
            .idle(3000.0);
    }
    job
}

#[test]
fn steps_without_device_work_refuse_a_verdict_on_the_host() {
    for format in WITH_CALLS {
        let report = analyse(steps(&[true, false, false, false]).files(format));
        let warning = finding(&report, "incomplete-capture");
        let counts = ["empty", "steps"].map(|name| warning.message.args[name].as_number());
        assert_eq!(counts, [Some(3.0), Some(4.0)], "{format:?}");
        assert!(report.verdict[0].text.contains(&warning.title));
        assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
        let cut_off = analyse(steps(&[true, true, true, false]).files(format));
        assert_eq!(outcome(&cut_off, "incomplete-capture"), Outcome::Passed, "{format:?}");
    }
}

#[test]
fn a_capture_without_device_data_is_neither_idle_nor_healthy() {
    for format in WITH_CALLS {
        let report = analyse(steps(&[false]).files(format));
        assert_eq!(finding(&report, "incomplete-capture").message.key, "incomplete-capture.no-device-data");
        assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
        assert_eq!(outcome(&report, "implausible-data"), Outcome::MissingData);
    }
    let header_only = in_memory([("kernel_details.csv", "Name,Type,Start Time(us),Duration(us)\n")]);
    let error = Analysis::open(header_only, &Options::default()).err().unwrap();
    assert!(error.files[0].note.contains("no rows"), "{error:?}");
}

#[test]
fn graph_launches_without_kernels_are_not_idle_time() {
    let job = Job::single(|rank| {
        rank.run(&work());
        (0..9)
            .fold(rank, |rank, _| rank.host(Call::runtime("cudaGraphLaunch"), 20.0).idle(500.0))
            .run(&work())
    });
    let report = analyse(job.files(Format::Kineto));
    assert_eq!(finding(&report, "incomplete-capture").message.key, "incomplete-capture.replays");
    assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
}

#[test]
fn a_table_cut_short_lowers_the_confidence_of_what_rests_on_it() {
    let job = Job::single(|rank| rank.sequence(40, &[work()], 200.0));
    let mut files = job.files(Format::Text);
    let (_, kernels) = files.iter_mut().find(|(path, _)| path.ends_with("kernel_details.csv")).unwrap();
    kernels.truncate(kernels.len() - 60);
    let report = analyse(files);
    assert_eq!(finding(&report, "incomplete-capture").message.key, "incomplete-capture.damaged");
    assert_eq!(finding(&report, "host-bound").confidence, Confidence::Possible);
}

#[test]
fn absent_ranks_are_listed_and_lower_nothing() {
    let mut job = Job::new(4);
    job.group("dp", 0..4);
    job.step().each(|rank| rank.sequence(10, &[work()], 200.0));
    let report = analyse(job.without(&[2, 3]).files(Format::Kineto));
    let warning = &finding(&report, "incomplete-capture").message;
    assert_eq!(warning.key, "incomplete-capture.missing-ranks");
    assert_eq!(warning.args["ranks"], Value::Ranks(vec![2, 3]));
    assert_eq!(finding(&report, "host-bound").confidence, Confidence::Likely);
}

#[test]
fn a_rank_that_marks_no_step_is_not_compared() {
    let mut job = Job::new(2);
    job.rank(0).step();
    job.each(|rank| rank.repeat(4, &work()));
    let report = analyse(job.files(Format::Db));
    assert_eq!(finding(&report, "incomplete-capture").message.key, "incomplete-capture.ranks-without-steps");
}

#[test]
fn kernels_may_overlap_across_streams_but_not_on_one() {
    let pairs = |other| table((0..10).flat_map(|at| [(2, at * 1000, 100), (other, at * 1000 + 10, 100)]));
    assert_eq!(finding(&pairs(2), "implausible-data").message.key, "implausible-data.overlaps");
    assert_eq!(outcome(&pairs(2), "host-bound"), Outcome::MissingData);
    assert_eq!(outcome(&pairs(3), "implausible-data"), Outcome::Passed);
    assert_close(pairs(3).ranks[0].times.computing_us, 1100.0, 0.001);
}

#[test]
fn a_kernel_that_runs_past_its_successor_is_cut_and_flagged() {
    let report = table([(2, 0, 3_000_000), (2, 50, 40)]);
    assert_eq!(finding(&report, "implausible-data").message.key, "implausible-data.overrun-duration");
    assert_close(report.computation.unwrap().kernel_us, 90.0, 0.001);
}

#[test]
fn one_absurd_run_is_flagged() {
    let ending_in = |time| table((0..5).map(|at| (2, at * 20, 20)).chain([(2, 100, time)]));
    assert_eq!(finding(&ending_in(90_000), "implausible-data").message.key, "implausible-data.absurd-run");
    assert_eq!(outcome(&ending_in(1500), "implausible-data"), Outcome::Passed);
}

#[test]
fn kernels_that_start_before_their_launch_show_clocks_that_disagree() {
    let mut job = Job::single(|rank| rank.sequence(10, &[work()], 200.0));
    for task in &mut job.ranks[0].tasks {
        task.launch = slowstep_simulator::Span::new(task.launch.start + 400_000, task.launch.length());
    }
    let report = analyse(job.files(Format::Db));
    assert_eq!(finding(&report, "implausible-data").message.key, "implausible-data.early-starts");
}

#[test]
fn summaries_alone_cannot_be_checked_for_plausibility() {
    let report = text_files(&steps(&[true]), &["step_trace_time"], &[]);
    assert_eq!(outcome(&report, "implausible-data"), Outcome::MissingData);
}

#[test]
fn a_trace_cut_down_to_its_summary_track_is_doubted() {
    let trace = r#"[{"name":"process_name","pid":1,"tid":0,"ph":"M","args":{"name":"Overlap Analysis"}},
{"name":"Computing","pid":1,"tid":2,"ts":"1773285904640626.314","dur":145,"ph":"X"},
{"name":"Free","pid":1,"tid":3,"ts":"1773285904640771.314","dur":900,"ph":"X"}]"#;
    let report = analyse([("trace_view.json", trace)]);
    assert_close(report.ranks[0].times.free_us, 900.0, 0.001);
    assert!(report.verdict[0].text.contains(&finding(&report, "incomplete-capture").title));
    assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
}

#[test]
fn one_gap_between_a_few_kernels_says_nothing_about_the_host() {
    assert_eq!(outcome(&table([(2, 0, 10), (2, 900, 10)]), "host-bound"), Outcome::MissingData);
}
