//! Who is called late when the input holds only some ranks, or only some of their files.

use slowstep::report::{Confidence, Outcome, Priority, Report};
use slowstep_simulator::{Collective, Format, Job};

use super::{LARGE, data_parallel, report, section};
use crate::support::{analyse, finding, on_disk, outcome, real, report_with};

fn delayed(ranks: u32, delays_us: &[(u32, f64)]) -> Job {
    data_parallel(Job::new(ranks), |job, dp, _| {
        delays_us.iter().for_each(|&(rank, delay)| _ = job.rank(rank).idle(delay));
        job.collective(&Collective::all_reduce(dp, LARGE));
    })
}

fn only(job: &Job, name: &str) -> Report {
    let is_wanted = |path: &str| path.ends_with(name) || path.contains("profiler_info");
    analyse(job.files(Format::Text).into_iter().filter(|(path, _)| is_wanted(path)))
}

#[test]
fn the_later_of_two_ranks_that_wait_for_a_third_is_not_blamed() {
    let both_wait = delayed(8, &[(1, 10_000.0), (6, 80_000.0)]).without(&[2, 3, 4, 5, 6, 7]);
    let one_waits = delayed(8, &[(1, 80_000.0)]).without(&[2, 3, 4, 5, 6, 7]);
    for name in ["kernel_details.csv", "step_trace_time.csv"] {
        assert_eq!(outcome(&only(&both_wait, name), "late-rank"), Outcome::MissingData, "{name}");
        assert_eq!(finding(&only(&one_waits, name), "late-rank").ranks, [1], "{name}");
    }
    assert_eq!(outcome(&report(&both_wait, Format::Kineto), "late-rank"), Outcome::MissingData);
}

#[test]
fn the_last_of_a_minority_that_still_waits_is_only_a_suspect() {
    let job = delayed(8, &[(1, 10_000.0), (6, 80_000.0)]).without(&[3, 4, 5, 6, 7]);
    let report = report(&job, Format::Kineto);
    let late = finding(&report, "late-rank");
    assert_eq!((&late.ranks[..], late.confidence), (&[1][..], Confidence::Possible));
}

#[test]
fn ranks_that_are_about_equally_late_are_all_named() {
    for (second_us, expected) in [(19_000.0, &[2, 5][..]), (8000.0, &[5])] {
        let report = report(&delayed(8, &[(2, second_us), (5, 20_000.0)]), Format::Kineto);
        assert_eq!(finding(&report, "late-rank").ranks, expected);
        assert_eq!(section(&report).selected[0].late_ranks, expected);
    }
}

#[test]
fn without_step_times_a_long_wait_keeps_its_priority() {
    let report = only(&delayed(4, &[(2, 80_000.0)]), "communication.json");
    let late = finding(&report, "late-rank");
    assert_eq!(
        (&late.ranks[..], late.confidence, late.priority),
        (&[2][..], Confidence::Likely, Priority::Critical)
    );
}

#[test]
fn one_stage_alone_blames_the_other_only_beyond_filling_and_draining() {
    let folder = real!("ascend/llm-pp2-dp2");
    let stage = |ranks: [u32; 2]| {
        let files = ranks.into_iter().flat_map(|rank| on_disk(folder.join(format!("rank_{rank}_ascend_pt"))));
        report_with(files.collect(), |_| {})
    };
    assert_eq!(finding(&stage([0, 1]), "late-rank").ranks, [2, 3]);
    assert_ne!(outcome(&stage([2, 3]), "late-rank"), Outcome::Finding);
}
