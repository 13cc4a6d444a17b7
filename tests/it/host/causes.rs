//! The rules about one kind of host call.

use slowstep::report::{Confidence, Outcome};
use slowstep_simulator::{Call, Collective, Direction, Format, Job};

use super::{WITH_CALLS, text_files, work};
use crate::support::{analyse, assert_close, finding, outcome};

fn causes(format: Format) -> [(&'static str, Call); 5] {
    let runtime = |ascend, gpu| Call::runtime(if format.is_gpu() { gpu } else { ascend });
    [
        ("data-loading", Call::data_loader()),
        ("garbage-collection", Call::GarbageCollection),
        ("runtime-compile", runtime("opCompile", "cuModuleLoadData")),
        ("allocator-churn", runtime("aclrtFreePhysical", "cudaFree")),
        ("host-sync", Call::Synchronize),
    ]
}

/// Ten milliseconds of work with a stall in the middle.
fn stalled(call: Call, stall_us: f64) -> Job {
    Job::single(|rank| rank.repeat(10, &work()).host(call, stall_us).repeat(10, &work()))
}

#[test]
fn each_cause_takes_its_gap_away_from_host_bound() {
    for format in WITH_CALLS {
        for (rule, call) in causes(format) {
            let report = analyse(stalled(call, 4000.0).files(format));
            assert_eq!(report.findings[0].rule, rule, "{format:?}");
            assert_close(report.findings[0].impact_us, 4000.0, 50.0);
            assert_eq!(outcome(&report, "host-bound"), Outcome::Passed, "{rule} {format:?}");
        }
    }
}

#[test]
fn a_stall_under_the_floor_passes() {
    for (rule, call) in causes(Format::Db) {
        assert_eq!(
            outcome(&analyse(stalled(call, 250.0).files(Format::Db)), rule),
            Outcome::Passed,
            "{rule}"
        );
    }
}

#[test]
fn a_call_that_the_queued_work_covers_costs_nothing() {
    for (rule, call) in causes(Format::Db) {
        let job =
            Job::single(|rank| rank.run(&work().lasting(9000.0)).host_at(call, 100.0, 8000.0).run(&work()));
        assert_eq!(outcome(&analyse(job.files(Format::Db)), rule), Outcome::Passed, "{rule}");
    }
}

#[test]
fn without_host_calls_no_cause_can_be_checked() {
    let report = text_files(&stalled(Call::data_loader(), 4000.0), &["kernel_details"], &[]);
    for rule in causes(Format::Db).map(|cause| cause.0).into_iter().chain(["host-device-copy"]) {
        assert_eq!(outcome(&report, rule), Outcome::MissingData, "{rule}");
    }
    let level0 = analyse(stalled(Call::data_loader(), 4000.0).files(Format::TextLevel0));
    assert_eq!(outcome(&level0, "allocator-churn"), Outcome::MissingData);
    assert_eq!(outcome(&level0, "data-loading"), Outcome::Finding);
}

#[test]
fn totals_of_host_calls_give_an_upper_bound() {
    let job = Job::single(|rank| rank.repeat(10, &work()).idle(6000.0).repeat(10, &work()));
    let runtime = "Level,API Name,Time(us),Count\nnode,launch,300,20\nacl,aclrtMalloc,2000,9
acl,aclrtSynchronizeStream,9000,2\nruntime,DevMalloc,1990,9\n";
    let framework = "Name,Host Self Duration(us),Host Total Duration(us)\naten::mm,50,90
enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__,1000,3000\n";
    let extra = [("api_statistic.csv", runtime), ("operator_details.csv", framework)];
    for names in [["kernel_details"], ["step_trace_time"]] {
        let report = text_files(&job, &names, &extra);
        for (rule, impact) in [("data-loading", 3000.0), ("allocator-churn", 2000.0), ("host-bound", 1000.0)]
        {
            assert_close(finding(&report, rule).impact_us, impact, 20.0);
            assert_eq!(finding(&report, rule).confidence, Confidence::Possible);
        }
        assert_eq!(outcome(&report, "runtime-compile"), Outcome::Passed);
        assert_eq!(outcome(&report, "host-sync"), Outcome::MissingData);
    }
}

#[test]
fn a_wait_costs_the_gap_after_it_and_not_the_time_waited() {
    for format in WITH_CALLS {
        let after_kernels = Job::single(|rank| {
            rank.run(&work().lasting(5000.0))
                .host_at(Call::Synchronize, 100.0, 4915.0)
                .idle(2000.0)
                .run(&work())
        });
        assert_close(finding(&analyse(after_kernels.files(format)), "host-sync").impact_us, 2000.0, 30.0);

        let mut job = Job::new(2);
        let pair = job.group("dp", 0..2);
        job.step().rank(1).run(&work().lasting(5000.0));
        job.collective(&Collective::all_reduce(&pair, 1024));
        let end = job.rank(0).now_us();
        job.rank(0).host_at(Call::Synchronize, 100.0, end - 95.0).idle(2000.0).run(&work());
        let report = analyse(job.without(&[1]).files(format));
        assert_close(finding(&report, "host-sync").impact_us, 2000.0, 30.0);
    }
}

#[test]
fn only_exposed_copies_to_and_from_the_host_count() {
    for format in [Format::Db, Format::Kineto] {
        let copying = |direction, time| {
            let job = Job::single(|rank| {
                rank.repeat(10, &work()).copy(direction, 64 << 20, time).repeat(10, &work())
            });
            analyse(job.files(format))
        };
        let report = copying(Direction::HostToDevice, 3000.0);
        assert_close(finding(&report, "host-device-copy").impact_us, 3000.0, 20.0);
        assert_eq!(outcome(&report, "host-bound"), Outcome::Passed);
        for report in [copying(Direction::HostToDevice, 250.0), copying(Direction::DeviceToDevice, 3000.0)] {
            assert_eq!(outcome(&report, "host-device-copy"), Outcome::Passed, "{format:?}");
        }
    }
}

#[test]
fn a_long_silence_may_be_an_unrecorded_collection() {
    // The profiler's options say that collections were recorded, so they are left out.
    let silent = |time| {
        text_files(&Job::single(|rank| rank.run(&work()).idle(time).run(&work())), &["trace_view"], &[])
    };
    assert_eq!(finding(&silent(300_000.0), "garbage-collection").confidence, Confidence::Possible);
    assert_eq!(outcome(&silent(150_000.0), "garbage-collection"), Outcome::MissingData);
}

#[test]
fn the_cause_is_found_on_a_rank_that_does_not_compute_longest() {
    let mut job = Job::new(4);
    job.step().each(|rank| rank.repeat(10, &work()));
    job.rank(0).run(&work());
    job.rank(2).host(Call::data_loader(), 4000.0).run(&work().lasting(100.0));
    assert_eq!(finding(&analyse(job.files(Format::Db)), "data-loading").ranks, [2]);
}

#[test]
fn a_slow_start_after_the_wait_that_ends_a_step_is_the_hosts_own() {
    let mut job =
        Job::single(|rank| rank.run(&work().lasting(5000.0)).host_at(Call::Synchronize, 100.0, 4905.0));
    job.step().rank(0).sequence(10, &[work()], 200.0);
    let report = analyse(job.files(Format::Db));
    assert_eq!(outcome(&report, "host-sync"), Outcome::Passed);
    assert_close(finding(&report, "host-bound").impact_us, 1800.0, 30.0);
}
