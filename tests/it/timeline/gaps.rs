//! The Idle lane, and why each gap is one.

use slowstep::{Analysis, BarKind, EventDetail};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{bars, open, open_trace, over, related, stack};
use crate::gpu::trace::Trace;
use crate::support::{assert_close, in_memory, on_disk, real};

fn longest_gap(analysis: &mut Analysis) -> EventDetail {
    let gaps = bars(analysis, BarKind::Idle).into_iter().filter(|(_, bar)| bar.count == 1);
    let (key, _) = gaps.max_by_key(|(_, bar)| (bar.end_us - bar.start_us) as u64).unwrap();
    analysis.timeline_event(key).unwrap()
}

fn work(gap: &EventDetail) -> Vec<(String, f64, Option<&str>)> {
    gap.host_work
        .iter()
        .map(|it| (it.name.format(Default::default()), it.time_us, it.frame.as_deref()))
        .collect()
}

fn cause(gap: &EventDetail) -> &str {
    &gap.explanation.as_ref().unwrap().key
}

#[test]
fn the_gap_before_the_first_kernel_is_drawn_and_explained_in_every_format() {
    let job = Job::single(|rank| {
        rank.within(Call::python("train.py(12): step"), |rank| {
            rank.host(Call::data_loader(), 30_000.0).repeat(4, &Kernel::vector("Add", 900.0))
        })
    });
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let mut analysis = open(in_memory(job.files(format)));
        let gap = longest_gap(&mut analysis);
        assert_eq!(analysis.timeline(&over(None)).unwrap().range_us.0, gap.place.start_us);
        assert_close(gap.place.start_us, -30_020.0, 20.0);
        assert_eq!((gap.place.end_us, cause(&gap)), (0.0, "timeline.gap.starved"));
        let (name, time_us, frame) = &work(&gap)[0];
        assert!(name.contains("DataLoader"), "{name}");
        assert_eq!((*time_us, *frame), (30_000.0, Some("step · train.py(12)")));
        assert_eq!(Vec::from_iter(related(&gap).iter().map(|it| it.0)), ["ended-by", "launched-by"]);
    }
}

#[test]
fn each_moment_goes_to_the_call_that_a_user_would_name() {
    let mut trace = Trace::new();
    trace.host("python_function", "train.py(5): main", 0.0, 2000.0).launched("first", 10.0, 90.0);
    trace.host("python_function", "torch/serialization.py(9): save", 100.0, 500.0);
    trace.host("python_function", "<built-in method write of BufferedWriter object>", 150.0, 400.0);
    trace.host("cpu_op", "aten::zeros", 600.0, 330.0).host("cpu_op", "aten::empty", 610.0, 300.0);
    trace.host("cuda_runtime", "cudaMalloc", 620.0, 200.0);
    // A thread that feeds no device is not why it idles.
    trace.host("python_function", "monitor.py(3): poll", 200.0, 800.0).on(10);
    trace.launched("second", 1100.0, 50.0);
    let gap = longest_gap(&mut open_trace(&trace));
    let expected = [
        ("save · serialization.py(9)", 500.0),
        ("cudaMalloc", 200.0),
        ("main · train.py(5)", 168.0),
        ("aten::zeros", 130.0),
        ("cudaLaunchKernel", 2.0),
    ];
    assert_eq!(work(&gap), expected.map(|(name, us)| (name.to_owned(), us, Some("main · train.py(5)"))));
    assert_eq!(stack(&gap), ["torch/serialization.py(9): save", "train.py(5): main"]);
    assert_eq!(related(&gap), [("ended-by", "second"), ("launched-by", "cudaLaunchKernel")]);
}

#[test]
fn the_launching_thread_comes_before_a_busy_one() {
    let mut trace = Trace::new();
    trace.launched("first", 10.0, 90.0).host("cpu_op", "aten::add", 300.0, 600.0);
    trace.host("cpu_op", "aten::slow_backward", 100.0, 1000.0).on(10);
    trace.launch("cudaLaunchKernel", 1097.0, 2.0).on(10).kernel("second", 1100.0, 50.0);
    assert_eq!(
        work(&longest_gap(&mut open_trace(&trace))),
        [("aten::slow_backward".to_owned(), 1000.0, None)]
    );
}

#[test]
fn a_task_that_was_queued_or_has_no_launch_is_not_blamed_on_the_host() {
    let mut queued = Trace::new();
    queued.launched("first", 10.0, 90.0).launch("cudaLaunchKernel", 20.0, 2.0).kernel("second", 900.0, 50.0);
    let gap = longest_gap(&mut open_trace(&queued));
    assert_eq!(cause(&gap), "timeline.gap.queued");
    assert_eq!(gap.explanation.unwrap().args["time"].as_number(), Some(878.0));

    let mut unlinked = Trace::new();
    unlinked.kernel("first", 10.0, 90.0).kernel("second", 900.0, 50.0);
    let gap = longest_gap(&mut open_trace(&unlinked));
    assert_eq!((cause(&gap), gap.host_work.len()), ("timeline.gap.unlinked", 0));
}

#[test]
fn the_longest_gap_of_a_real_job_names_its_known_cause() {
    for (case, name) in [
        ("gpt_checkpoint_save", "save"),
        ("resnet_loader_no_workers", "dataloader"),
        ("vit_gc_collect", "collect"),
    ] {
        let gap = longest_gap(&mut open(on_disk(real!(format!("gpu/measured/{case}/slow.json.gz")))));
        let rows = work(&gap);
        assert!(rows[0].0.to_lowercase().contains(name), "{case}: {rows:?}");
        assert_close(rows.iter().map(|row| row.1).sum(), gap.place.end_us - gap.place.start_us, 0.01);
    }
}
