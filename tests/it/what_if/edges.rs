//! Waiting follows from the graph's edges: a shorter kernel moves what depends on it, and nothing else.

use serde_json::json;
use slowstep::report::{GainBasis, PathPart};
use slowstep::what_if::{Scaled, Scenario};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{gain, kernel, leading, open, opened, what_if};
use crate::gpu::trace::Trace;
use crate::support::{analyse, assert_close, finding, in_memory};

/// `first` runs from 10 to 5,010 us, and `last` for 1 ms from `last_us`. The host launches both at once.
fn queued(between: impl FnOnce(&mut Trace), last_us: f64) -> Trace {
    let mut trace = Trace::new();
    trace.step(1, 0.0, 100.0).launch("cudaLaunchKernel", 2.0, 5.0).kernel("first", 10.0, 5000.0);
    between(&mut trace);
    trace.launch("cudaLaunchKernel", 60.0, 5.0).kernel("last", last_us, 1000.0);
    trace
}

fn aside(trace: &mut Trace, duration: f64) -> &mut Trace {
    trace.launch("cudaLaunchKernel", 20.0, 5.0).kernel("aside", 30.0, duration).on(9)
}

#[test]
fn a_kernel_moves_the_next_on_its_stream_and_one_beside_it_moves_nothing() {
    let analysis = opened(&queued(|trace| _ = aside(trace, 3000.0), 5011.0));
    assert_close(gain(&analysis, kernel("first"), 0.5), 2500.0, 20.0);
    assert_close(gain(&analysis, kernel("aside"), 0.5), 0.0, 1.0);
    // From here on the other stream ends last.
    assert_close(gain(&analysis, kernel("first"), 0.0), 6011.0 - 3030.0, 20.0);
    assert_close(gain(&analysis, kernel("aside"), 3.0), 6011.0 - 9030.0, 20.0);
    assert_eq!((leading(analysis.report()), what_if(analysis.report()).error), (PathPart::Compute, 0.0));
}

#[test]
fn a_wait_for_another_stream_holds_even_where_it_did_not_block() {
    let waiting = |stated: bool| {
        let between = |trace: &mut Trace| {
            aside(trace, 3000.0).launch("cudaEventRecord", 30.0, 2.0).launch(
                "cudaStreamWaitEvent",
                40.0,
                2.0,
            );
            let [record, wait] =
                [2, 1].map(|back| trace.events[trace.events.len() - back]["args"]["correlation"].clone());
            if stated {
                trace.host("cuda_sync", "Stream Wait Event", 40.0, 1.0).events.last_mut().unwrap()["args"] = json!({
                    "stream": 7, "wait_on_stream": 9, "wait_on_cuda_event_record_corr_id": record, "correlation": wait
                });
            }
        };
        opened(&queued(between, 5011.0))
    };
    for stated in [true, false] {
        assert_close(gain(&waiting(stated), kernel("first"), 0.0), 5011.0 - 3031.0, 20.0);
    }
}

#[test]
fn a_stated_wait_is_for_its_own_stream_alone() {
    let between = |trace: &mut Trace| {
        aside(trace, 3000.0).launch("cudaStreamWaitEvent", 40.0, 2.0);
        let wait = trace.events.last().unwrap()["args"]["correlation"].clone();
        trace.host("cuda_sync", "Stream Wait Event", 40.0, 1.0).events.last_mut().unwrap()["args"] = json!({"stream": 7, "wait_on_stream": 11, "wait_on_cuda_event_record_corr_id": 1, "correlation": wait});
    };
    assert_close(gain(&opened(&queued(between, 5011.0)), kernel("first"), 0.0), 6011.0 - 3030.0, 20.0);
}

#[test]
fn a_task_that_starts_as_another_streams_ends_has_waited_for_it() {
    let analysis = opened(&queued(|trace| _ = aside(trace, 8000.0), 8033.0));
    assert_close(gain(&analysis, kernel("first"), 0.5), 0.0, 1.0);
    assert_close(gain(&analysis, kernel("aside"), 0.5), 8033.0 - 5011.0, 20.0);
}

#[test]
fn waiting_without_a_cause_on_record_is_the_replays_error_and_makes_gains_bounds() {
    let report = queued(|_| {}, 9000.0).report();
    assert_close(what_if(&report).error, 0.374, 0.01);
    assert!(what_if(&report).notes.iter().any(|note| note.key == "what-if.error"));
    assert_eq!(finding(&report, "host-bound").gain.unwrap().basis, GainBasis::Bound);
}

#[test]
fn a_faster_kernel_gains_nothing_while_the_host_sets_the_pace_unless_the_host_waits_for_it() {
    let job = |waits: bool| {
        let mut trace = Trace::new();
        trace.step(1, 0.0, 30_000.0);
        for start in (0..30).map(|turn| 1000.0 * f64::from(turn) + 10.0) {
            trace.launched("work", start, 400.0);
            if waits {
                trace.launch("cudaStreamSynchronize", start + 5.0, 400.0);
            }
        }
        opened(trace.launch("cudaDeviceSynchronize", 29_990.0, 5.0))
    };
    assert_close(gain(&job(false), kernel("work"), 0.5), 0.0, 1.0);
    assert_eq!(leading(job(false).report()), PathPart::Host);
    assert_close(gain(&job(true), kernel("work"), 0.5), 30.0 * 200.0, 100.0);
}

#[test]
fn a_launch_that_waits_for_room_in_the_queue_is_no_work_of_the_hosts() {
    let mut trace = Trace::new();
    for turn in (0..200).map(f64::from) {
        // The queue holds 20 tasks, and a launch returns when one of them ends.
        let (start, duration) =
            if turn < 21.0 { (10.0 * turn, 5.0) } else { (500.0 * (turn - 21.0) + 220.0, 295.0) };
        trace.launch("cudaLaunchKernel", start, duration).kernel("work", 10.0 + 500.0 * turn, 499.0);
    }
    assert_close(gain(&opened(trace.step(1, 0.0, 89_600.0)), kernel("work"), 0.5), 49_900.0, 500.0);
}

#[test]
fn event_tasks_order_the_streams_of_an_ascend_device() {
    let (main, side) = (Kernel::vector("Main", 1000.0), Kernel::vector("Side", 4000.0).stream(3));
    for format in [Format::Db, Format::Text] {
        let mut job = Job::single(|rank| rank.run(&main).wait_for(&side).run(&main));
        // The host is far ahead.
        job.rank(0)
            .tasks
            .iter_mut()
            .zip(0..)
            .for_each(|(task, turn)| task.launch = slowstep_simulator::Span::new(turn * 1000, 500));
        let analysis = open(in_memory(job.files(format)));
        assert_close(gain(&analysis, kernel("Side"), 0.25), 3000.0, 20.0);
    }
}

#[test]
fn the_plan_comes_to_a_kernel_once_the_host_is_fixed() {
    let cast = Kernel::vector("TransData", 60.0).shapes("4096,1024", "4096,1024");
    let mut job = Job::new(1);
    for _ in 0..2 {
        job.step().rank(0).sequence(50, &[Kernel::matmul(4096, 4096, 512, 60.0), cast.clone()], 100.0);
    }
    let analysis = open(in_memory(job.files(Format::Db)));
    let (report, plan) = (analysis.report(), &what_if(analysis.report()).plan);
    assert!(finding(report, "layout-conversion").step_share < Some(0.01));
    let order: Vec<_> = plan.iter().map(|step| (step.rule.as_str(), step.limit)).collect();
    assert_eq!(order[..2], [("host-bound", PathPart::Compute), ("layout-conversion", PathPart::Compute)]);
    assert!(plan[1].step_us < 0.7 * plan[0].step_us);
    let fixes = vec!["layout-conversion".to_owned(), "host-bound".to_owned()];
    let both = analysis.predict(&Scenario { fixes, ..Scenario::default() }).unwrap();
    assert_eq!(both.step_us, plan[1].step_us);
    assert!(both.shortest_us <= both.step_us && both.step_us < both.longest_us);
}

#[test]
fn totals_give_bounds_and_say_so() {
    let job = Job::single(|rank| {
        rank.run(&Kernel::vector("Add", 500.0))
            .host(Call::data_loader(), 4000.0)
            .run(&Kernel::vector("Add", 500.0))
    });
    let mut files = job.files(Format::Text);
    files.retain(|(path, _)| path.contains("step_trace_time"));
    let report = analyse(files.clone());
    let gain = report.findings[0].gain.unwrap();
    assert_eq!(
        (gain.basis, gain.low_us, gain.high_us, &report.what_if),
        (GainBasis::Bound, 0.0, gain.us, &None)
    );
    assert!(report.findings[0].explanation.iter().any(|line| line.key == "what-if.bound"));
    assert!(
        open(in_memory(files))
            .predict(&Scenario::default())
            .unwrap_err()
            .to_string()
            .contains("what-if needs")
    );
}

#[test]
fn a_module_is_scaled_with_its_kernels_and_an_absurd_factor_is_refused() {
    let mut trace = queued(|_| {}, 5011.0);
    let analysis = opened(trace.host("python_function", "nn.Module: Attention_3", 1.0, 10.0));
    let module = Scaled::Module("Attention".into());
    let listed = analysis.scalable().unwrap();
    assert_eq!(listed.iter().find(|it| it.what == module).unwrap().us, Some(5000.0));
    assert_close(gain(&analysis, module.clone(), 0.5), 2500.0, 10.0);
    for factor in [-1.0, f64::NAN, 1e9] {
        assert!(
            analysis
                .predict(&Scenario { scales: vec![(module.clone(), factor)], ..Scenario::default() })
                .is_err()
        );
    }
}

#[test]
fn without_host_calls_a_short_kernel_after_a_gap_still_follows_the_long_one_before() {
    let job = Job::single(|rank| {
        for _ in 0..10 {
            rank.run(&Kernel::matmul(4096, 4096, 4096, 5000.0)).idle(300.0).run(&Kernel::vector("Abs", 1.0));
        }
        rank
    });
    let files = job.files(Format::Text).into_iter().filter(|(path, _)| path.ends_with("kernel_details.csv"));
    let analysis = open(in_memory(files));
    let longest = analysis.scalable().unwrap().remove(0).what;
    assert_close(
        gain(&analysis, longest, 0.5) / analysis.report().what_if.as_ref().unwrap().step_us,
        0.45,
        0.04,
    );
}
