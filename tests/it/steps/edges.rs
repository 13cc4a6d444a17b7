//! The edges of a capture, and time that happens only once.

use slowstep::report::{Confidence, Finding, OneOffKind, Phase};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use super::{one_off, phases, rules, typical};
use crate::gpu::trace::Trace;
use crate::support::{analyse, assert_close, finding};

/// Marked steps from number `first`, in each of which the host does `lead` and then launches a 10 ms kernel.
fn steps(first: u32, leads: &[(&str, &str, f64)]) -> Trace {
    let (mut trace, mut now) = (Trace::new(), 100.0);
    for (&(category, name, time), id) in leads.iter().zip(first..) {
        trace.step(id, now, time + 10_010.0).launched("gemm_kernel", now + time + 10.0, 10_000.0);
        if time > 0.0 {
            trace.host(category, name, now + 1.0, time);
        }
        now += time + 10_010.0;
    }
    trace
}

const NOTHING: (&str, &str, f64) = ("", "", 0.0);

#[test]
fn work_queued_before_the_recording_is_in_no_step_and_in_every_total() {
    let mut trace = Trace::new();
    trace.kernel("gemm_kernel", 0.0, 25_000.0).arg("correlation", 1);
    for step in 0..3 {
        let (host, device) = (100.0 * f64::from(step + 1), 25_000.0 + 10_000.0 * f64::from(step));
        trace.step(step + 2, host, 100.0).launch("cudaLaunchKernel", host + 5.0, 5.0).kernel(
            "gemm_kernel",
            device,
            10_000.0,
        );
    }
    let report = trace.report();
    assert_eq!((typical(&report).mean.us, typical(&report).count), (10_000.0, 3));
    assert_eq!(one_off(&report, OneOffKind::Queued).us, 25_000.0);
    assert_eq!(report.ranks[0].times.computing_us, 55_000.0);
    assert_eq!(report.computation.unwrap().kernel_us, 55_000.0);
}

#[test]
fn queued_work_is_told_by_its_missing_launch_even_if_it_starts_after_the_first_one() {
    let mut trace = Trace::new();
    trace.kernel("gemm_kernel", 500.0, 9500.0).arg("correlation", 1);
    trace.step(2, 0.0, 100.0).launch("cudaLaunchKernel", 5.0, 5.0).kernel("gemm_kernel", 10_000.0, 10_000.0);
    assert_eq!(typical(&trace.report()).mean.us, 10_000.0);
}

#[test]
fn a_first_task_that_waits_behind_unrecorded_work_is_no_idle_time() {
    let mut trace = Trace::new();
    trace.step(2, 0.0, 100.0).launch("cudaLaunchKernel", 5.0, 5.0).kernel("gemm_kernel", 8000.0, 10_000.0);
    assert_eq!(typical(&trace.report()).mean.us, 10_000.0);
}

#[test]
fn the_first_wait_for_the_data_loader_counts_like_the_others() {
    let loading =
        ("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 30_000.0);
    let report = steps(2, &[loading; 3]).report();
    assert_eq!(typical(&report).mean.us, 40_010.0);
    let found = finding(&report, "data-loading");
    assert_close(found.impact_us, 90_000.0, 100.0);
    assert_close(found.per_step.as_ref().unwrap().us, 30_000.0, 30.0);
}

#[test]
fn host_time_after_the_last_kernel_counts() {
    let mut trace = Trace::new();
    trace.step(2, 0.0, 30_000.0).launched("gemm_kernel", 10.0, 10_000.0).host(
        "user_annotation",
        "Python GC",
        10_010.0,
        19_990.0,
    );
    let report = trace.report();
    assert_eq!(typical(&report).mean.us, 30_000.0);
    assert_close(finding(&report, "garbage-collection").impact_us, 19_990.0, 20.0);
}

#[test]
fn a_silent_tail_of_the_only_step_is_not_the_jobs() {
    let mut trace = Trace::new();
    let report = trace.step(2, 0.0, 30_000.0).launched("gemm_kernel", 10.0, 10_000.0).report();
    assert_eq!((typical(&report).mean.us, rules(&report)), (10_010.0, vec![]));
}

#[test]
fn the_profilers_own_stalls_are_shown_and_are_no_finding() {
    let report = steps(2, &[("overhead", "Activity Buffer Request", 9000.0); 4]).report();
    assert_eq!(one_off(&report, OneOffKind::ProfilerStall).us, 36_000.0);
    assert_eq!(
        (typical(&report).mean.breakdown.one_off_us, typical(&report).mean.breakdown.idle_us),
        (9000.0, 10.0)
    );
    assert_eq!(rules(&report), [""; 0]);
}

#[test]
fn a_step_that_loads_modules_is_warm_up() {
    let report =
        steps(0, &[NOTHING, ("overhead", "Runtime Triggered Module Loading", 50_000.0), NOTHING, NOTHING])
            .report();
    assert_eq!(phases(&report), [(Phase::WarmUp, 2), (Phase::Other, 2)]);
    assert_eq!((typical(&report).mean.us, rules(&report)), (10_010.0, vec![]));
    assert_eq!(one_off(&report, OneOffKind::ModuleLoading).steps, [0, 1]);
}

#[test]
fn compilation_is_warm_up_only_at_the_start_and_only_if_it_stops() {
    let compile = ("user_annotation", "backend_compile", 50_000.0);
    let first = steps(0, &[compile, NOTHING, NOTHING, NOTHING]).report();
    assert_eq!(
        (one_off(&first, OneOffKind::Compilation).steps.as_slice(), rules(&first)),
        (&[0][..], vec![])
    );
    for (first_id, leads) in
        [(0, [compile, NOTHING, compile, NOTHING]), (5, [compile, NOTHING, NOTHING, NOTHING])]
    {
        let report = steps(first_id, &leads).report();
        assert_eq!((typical(&report).count, rules(&report)), (4, vec!["runtime-compile"]));
    }
}

#[test]
fn a_cost_that_recurs_every_few_steps_is_averaged_over_them() {
    let collect = ("user_annotation", "Python GC", 40_000.0);
    let report = steps(0, &[collect, NOTHING, NOTHING, NOTHING, collect, NOTHING, NOTHING, NOTHING]).report();
    assert_eq!(typical(&report).mean.us, 20_010.0);
    assert_close(finding(&report, "garbage-collection").per_step.as_ref().unwrap().us, 10_000.0, 10.0);
}

#[test]
fn memory_that_only_the_first_step_allocates_is_no_churn() {
    let allocate = ("cuda_runtime", "cudaMalloc", 5000.0);
    let once = steps(2, &[allocate, NOTHING, NOTHING]).report();
    assert_eq!((one_off(&once, OneOffKind::PoolGrowth).us, rules(&once)), (5000.0, vec![]));
    assert_eq!(rules(&steps(2, &[allocate; 3]).report()), ["allocator-churn"]);
}

#[test]
fn a_stray_early_kernel_is_left_out_unless_the_host_was_at_work_after_it() {
    let report = |category, name| {
        let mut trace = Trace::new();
        trace
            .step(2, 0.0, 410_000.0)
            .launched("fill_kernel", 10.0, 5.0)
            .host(category, name, 20.0, 399_000.0);
        trace.launched("gemm_kernel", 400_000.0, 10_000.0).report()
    };
    let blocked = report("cuda_runtime", "cudaStreamSynchronize");
    assert_eq!((typical(&blocked).mean.us, one_off(&blocked, OneOffKind::Stray).us), (10_000.0, 399_990.0));
    assert_eq!(rules(&blocked), [""; 0]);
    assert_eq!(typical(&report("cpu_op", "aten::cdist")).mean.us, 410_000.0);
}

/// Four ranks, of which rank 3 comes 30 ms late to the first step, by opening its profiler late or in the step.
fn late_at_first(steps: usize, opens_late: bool) -> Job {
    let mut job = Job::new(4);
    let group = job.group("dp", 0..4);
    for step in 0..steps {
        if step == 0 && opens_late {
            job.rank(3).idle(30_000.0);
        }
        job.step();
        if step == 0 && !opens_late {
            job.rank(3).idle(30_000.0);
        }
        job.each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 10_000.0)));
        job.collective(&Collective::all_reduce(&group, 1 << 10));
    }
    job
}

#[test]
fn skew_between_the_profilers_starts_makes_no_straggler() {
    for format in [Format::Kineto, Format::Db] {
        let report = analyse(late_at_first(4, true).files(format));
        assert_eq!(one_off(&report, OneOffKind::Skew).steps, [1], "{format:?}");
        assert!(!rules(&report).contains(&"late-rank"), "{format:?}");
        assert_close(typical(&report).mean.us, 10_100.0, 200.0);

        let slow = analyse(late_at_first(4, false).files(format));
        assert_eq!(
            (typical(&slow).count, finding(&slow, "late-rank").ranks.as_slice()),
            (4, &[3][..]),
            "{format:?}"
        );
    }
}

#[test]
fn a_rank_that_begins_the_only_step_late_is_no_more_than_a_possible_straggler() {
    let report = |opens_late| analyse(late_at_first(1, opens_late).files(Format::Kineto));
    let is_sure = |it: &Finding| it.rule == "late-rank" && it.confidence > Confidence::Possible;
    assert!(!report(true).findings.iter().any(is_sure));
    assert!(report(false).findings.iter().any(is_sure));
}

#[test]
fn loading_that_goes_on_is_a_real_cost() {
    let load = ("overhead", "Lazy Function Loading", 20_000.0);
    let report = steps(10, &[NOTHING, NOTHING, load].repeat(3)).report();
    assert_eq!((typical(&report).count, rules(&report)), (9, vec!["runtime-compile"]));
}

#[test]
fn a_learning_rate_warm_up_makes_no_step_warm_up() {
    assert_eq!(
        typical(&steps(10, &[("user_annotation", "lr_warmup_scheduler", 20.0), NOTHING].repeat(3)).report())
            .count,
        6
    );
}

#[test]
fn a_step_number_that_comes_back_makes_no_slow_step() {
    let mut trace = Trace::new();
    for step in 0..6 {
        let start = 10_010.0 * f64::from(step);
        trace.step(step % 3 + 1, start, 10_010.0).launched("gemm_kernel", start + 10.0, 10_000.0);
    }
    let report = trace.report();
    assert_eq!((typical(&report).mean.us, rules(&report)), (10_010.0, vec![]));
}
