//! The compute cores held up by the AI CPU, another stream or a lowered clock.

use slowstep::report::Confidence;
use slowstep_simulator::{Collective, Format, Job, Kernel};

use super::{assert_lacks, assert_passes, fired, healthy, job, kernel_gain, report, report_on_file};
use crate::support::{analyse, assert_close, finding};

#[test]
fn an_operator_on_the_ai_cpu_is_a_fallback_with_its_reason() {
    let job = job(&vec![Kernel::aicpu("Cumsum", 400.0).dtypes("DOUBLE", "DOUBLE"); 5]);
    let report = analyse(job.files(Format::Db));
    assert_eq!(fired(&report), ["aicpu-fallback"]);
    let found = finding(&report, "aicpu-fallback");
    assert_close(kernel_gain(found), 2000.0, 0.01);
    assert!(format!("{:?}", found.tables).contains("DOUBLE operand"));
    assert_eq!(fired(&report_on_file(&job, Format::Text, "op_statistic.csv")), ["aicpu-fallback"]);
    let unnamed = super::job(&[Kernel::aicpu("Cumsum", 2000.0).name("Cumsum")]);
    let coreless = report_on_file(&unnamed, Format::TextLevel0, "kernel_details.csv");
    assert_lacks(&coreless, "aicpu-fallback", "ProfilerLevel.Level1");
}

#[test]
fn tiny_hidden_and_communication_tasks_are_no_fallback() {
    assert_passes(&report(&[Kernel::aicpu("Cast", 400.0)]), "aicpu-fallback");
    assert_passes(&report(&[Kernel::aicpu("allreduceAicpuKernel", 4000.0)]), "aicpu-fallback");
    let hidden = Job::single(|rank| {
        rank.run_at(100.0, &Kernel::aicpu("Sort", 4000.0).stream(5)).sequence(1, &healthy(), 0.0)
    });
    assert_passes(&analyse(hidden.files(Format::Db)), "aicpu-fallback");
}

#[test]
fn a_task_that_runs_around_its_own_kernel_is_a_scheduler() {
    let job = Job::single(|rank| {
        for _ in 0..20 {
            let start = rank.now_us();
            rank.run_at(start, &Kernel::aicpu("my_kernel", 65.0).stream(5)).idle(15.0);
            rank.run(&Kernel::vector("my_kernel", 45.0)).idle(10.0);
        }
        rank
    });
    assert_eq!(fired(&analyse(job.files(Format::Db))), [""; 0]);
}

fn mask() -> Kernel {
    Kernel::vector("DropOutGenMask", 100.0).stream(3)
}

#[test]
fn waiting_for_a_side_stream_is_found_with_or_without_its_events() {
    let job = Job::single(|rank| {
        healthy().iter().fold(rank, |rank, product| rank.run(product).wait_for(&mask())).run(&healthy()[0])
    });
    let recorded = analyse(job.files(Format::Db));
    assert_eq!(fired(&recorded), ["cross-stream-wait"]);
    for (report, confidence) in [
        (recorded, Confidence::Likely),
        (report_on_file(&job, Format::Text, "kernel_details.csv"), Confidence::Possible),
    ] {
        assert_close(kernel_gain(finding(&report, "cross-stream-wait")), 2000.0, 1.0);
        assert_eq!(finding(&report, "cross-stream-wait").confidence, confidence);
    }
    let streamless = report_on_file(&job, Format::TextLevel0, "kernel_details.csv");
    assert_lacks(&streamless, "cross-stream-wait", "ProfilerLevel.Level1");
}

#[test]
fn a_gpu_wait_counts_also_when_a_collective_follows_it() {
    let mut job = Job::new(2);
    let group = job.group("tp", 0..2);
    job.step();
    for product in healthy() {
        job.each(|rank| rank.run(&product).wait_for(&mask()))
            .collective(&Collective::all_reduce(&group, 4 << 20));
    }
    assert_close(kernel_gain(finding(&analyse(job.files(Format::Kineto)), "cross-stream-wait")), 2000.0, 1.0);
}

#[test]
fn side_work_that_overlaps_the_main_stream_is_no_wait() {
    let job = Job::single(|rank| {
        healthy().iter().fold(rank, |rank, product| {
            let start = rank.now_us();
            rank.run(product).run_at(start + 50.0, &mask())
        })
    });
    assert_passes(&analyse(job.files(Format::Db)), "cross-stream-wait");
}

#[test]
fn waiting_for_a_collective_is_not_waiting_for_the_kernel_beside_it() {
    let mut job = Job::new(2);
    let group = job.group("dp", 0..2);
    job.step().each(|rank| {
        let end = rank.sequence(1, &healthy(), 0.0).now_us();
        rank.run_at(end, &mask().lasting(2000.0))
    });
    job.collective(&Collective::all_reduce(&group, 64 << 20)).each(|rank| rank.run(&healthy()[0]));
    assert_passes(&analyse(job.files(Format::Db)), "cross-stream-wait");
}

#[test]
fn kernels_at_a_lowered_clock_lose_its_share_and_are_not_blamed_again() {
    let slowed = Kernel::matmul(4096, 4096, 4096, 1000.0).mac(0.4).mte2(0.4);
    let job = Job::single(|rank| rank.sequence(1, &healthy(), 0.0).clock_mhz(900).repeat(10, &slowed));
    for format in [Format::Db, Format::Text] {
        let report = analyse(job.files(format));
        assert_eq!(fired(&report), ["frequency-drop"]);
        let found = finding(&report, "frequency-drop");
        assert_eq!(found.evidence[1].value.as_number(), Some(10_000.0));
        assert_eq!(
            ["clock", "rated"].map(|name| found.message.args[name].as_number()),
            [Some(900.0), Some(1800.0)]
        );
    }
    assert_lacks(&analyse(job.files(Format::TextNoTrace)), "frequency-drop", "trace_view.json");
}

#[test]
fn a_lowered_clock_does_not_hide_faults_that_it_cannot_explain() {
    let wasteful = Kernel::matmul(2048, 4096, 8192, 6000.0).mac(0.1).mte1(0.1).mte2(0.1);
    let faults = [Kernel::aicpu("Cumsum", 3000.0), wasteful];
    let job = Job::single(|rank| {
        rank.run(&healthy()[0]).clock_mhz(1620).sequence(1, &faults, 0.0).sequence(1, &healthy(), 0.0)
    });
    let report = analyse(job.files(Format::Db));
    let mut rules = fired(&report);
    rules.sort_unstable();
    assert_eq!(rules, ["aicpu-fallback", "frequency-drop", "low-efficiency"]);
}

#[test]
fn a_low_clock_on_an_idle_chip_is_no_throttling() {
    let job = Job::single(|rank| {
        rank.run(&healthy()[0]).clock_mhz(800).idle(20_000.0).clock_mhz(1800).sequence(1, &healthy(), 0.0)
    });
    assert_passes(&analyse(job.files(Format::Db)), "frequency-drop");
}
