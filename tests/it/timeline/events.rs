//! One event: its name, its launch, its stack and its lane.

use slowstep::{Analysis, BarKind, Options};
use slowstep_simulator::{Format, Job, Kernel};

use super::{found, names, open, open_trace, over, related, stack};
use crate::gpu::trace::Trace;
use crate::support::{in_memory, on_disk, real};

/// One launch under a module, 40 library frames and 12 operators.
fn deep() -> Trace {
    let mut trace = Trace::new();
    trace.host("python_function", "train.py(5): main", 0.0, 1000.0);
    trace.host("python_function", "nn.Module: Linear_0", 5.0, 990.0);
    for depth in 1..=52 {
        let (category, name) = match depth {
            ..=40 => ("python_function", format!("torch/nn/module.py({depth}): call")),
            _ => ("cpu_op", format!("aten::op{depth}")),
        };
        trace.host(category, &name, 5.0 + f64::from(depth), 990.0 - 2.0 * f64::from(depth));
    }
    trace.launch("cudaLaunchKernel", 100.0, 5.0).kernel(
        "void at::native::gemm<4, float>(float*)",
        5000.0,
        80.0,
    );
    trace
}

#[test]
fn a_kernel_and_its_launch_lead_to_each_other_however_deep_that_is() {
    let mut analysis = open_trace(&deep());
    let kernel = found(&mut analysis, "gemm");
    assert_eq!(related(&kernel), [("launched-by", "cudaLaunchKernel"), ("operator", "aten::op52")]);
    let launch = analysis.timeline_event(kernel.related[0].place.key).unwrap();
    assert_eq!((related(&launch), launch.related[0].place), (vec![("launches", "gemm")], kernel.place));
    assert_eq!(related(&found(&mut analysis, "Linear_0")), [("launches", "gemm")]);
}

#[test]
fn the_stack_is_whole_and_marks_the_users_frames() {
    let kernel = found(&mut open_trace(&deep()), "gemm");
    assert_eq!((stack(&kernel).len(), &kernel.user_frames[..]), (54, &[53][..]));
    assert_eq!(stack(&kernel)[53], "train.py(5): main");

    let frames: Vec<String> = (0..30).map(|line| format!("model.py({line}): forward")).collect();
    let add = Kernel::vector("Add", 90.0).stack(&Vec::from_iter(frames.iter().map(String::as_str)));
    let mut ascend = open(in_memory(Job::single(|rank| rank.run(&add)).files(Format::Db)));
    assert!(stack(&found(&mut ascend, "aten::add")).ends_with(&frames));
}

#[test]
fn the_call_that_opened_a_range_is_not_on_the_stack_of_what_the_range_holds() {
    let mut trace = Trace::new();
    trace.host("python_function", "train.py(5): main", 0.0, 1000.0);
    trace.host("python_function", "torch/profiler.py(8): __enter__", 10.0, 10.0);
    trace.host("user_annotation", "forward", 15.0, 500.0).launched("gemm", 100.0, 50.0);
    assert_eq!(stack(&found(&mut open_trace(&trace), "gemm")), ["train.py(5): main"]);
}

#[test]
fn the_stack_of_a_real_backward_kernel_reaches_the_script() {
    let mut analysis = open(on_disk(real!("gpu/measured/bert_clip_loop/slow.json.gz")));
    for name in ["GeluBackwardCUDAKernelImpl", "AccumulateGrad"] {
        let lines = stack(&found(&mut analysis, name));
        assert!(lines.last().unwrap().starts_with("train.py("), "{lines:#?}");
    }
}

#[test]
fn modules_and_frames_have_lanes_and_frames_are_sent_only_on_request() {
    let mut analysis = open_trace(&deep());
    assert_eq!(names(&mut analysis, BarKind::Module), ["Linear_0"]);
    assert_eq!(names(&mut analysis, BarKind::Python), ["main · train.py(5)"]);
    assert_eq!(names(&mut analysis, BarKind::Library).len(), 40);
    let mut query = over(Some((-6000.0, 100.0)));
    let with = analysis.timeline(&query).unwrap().ranks.remove(0).lanes;
    query.python_frames = false;
    let without = analysis.timeline(&query).unwrap().ranks.remove(0).lanes;
    let emptied = with.iter().zip(&without).filter(|(a, b)| !a.bars.is_empty() && b.bars.is_empty());
    assert_eq!((with.len(), emptied.count()), (without.len(), 41));
}

#[test]
fn a_communication_kernel_keeps_its_name_and_is_found_by_either() {
    let (mut trace, kernel) = (Trace::new(), "ncclDevKernel_AllReduce_Sum_RING_LL(ncclDevComm*)");
    trace.launched("gemm", 10.0, 90.0).launched(kernel, 100.0, 500.0);
    let mut analysis = open_trace(&trace);
    assert_eq!(
        names(&mut analysis, BarKind::Collective),
        ["ncclDevKernel_AllReduce_Sum_RING_LL · all_reduce_0"]
    );
    assert_eq!(
        [found(&mut analysis, "ring_ll").name, found(&mut analysis, "all_reduce_0").name],
        [kernel; 2]
    );
}

#[test]
fn a_call_that_waits_for_the_device_is_blocked_whatever_its_name() {
    let mut trace = Trace::new();
    let mut copy = |name: &str, (called, lasts): (f64, f64), runs: f64| {
        trace.launch(name, called, lasts).kernel("Memcpy DtoH (Device -> Pageable)", runs, 5.0);
        trace.events.last_mut().unwrap()["cat"] = "gpu_memcpy".into();
    };
    copy("cudaMemcpyAsync", (20.0, 100.0), 110.0);
    copy("cudaMemcpy2DAsync", (210.0, 100.0), 1300.0);
    trace.launched("gemm", 10.0, 100.0).launched("gemm", 200.0, 1100.0);
    trace.host("cuda_runtime", "cudaFree", 400.0, 900.0).host("cuda_runtime", "cudaFreeHost", 1400.0, 900.0);
    assert_eq!(names(&mut open_trace(&trace), BarKind::Stall), ["cudaMemcpyAsync", "cudaFree"]);
}

#[test]
fn the_chosen_rank_is_shown_and_a_search_begins_in_the_chosen_step() {
    let mut job = Job::new(4);
    for _ in 0..3 {
        job.step().each(|rank| rank.run(&Kernel::vector("Add", 1000.0).name("marker")));
    }
    let mut options = Options::default();
    (options.rank, options.step) = (Some(3), Some(2));
    let mut analysis = Analysis::open(in_memory(job.files(Format::Db)), &options).unwrap();
    let shown = analysis.timeline(&over(None)).unwrap();
    assert_eq!(Vec::from_iter(shown.ranks.iter().map(|rank| rank.rank)), [3]);
    let place = found(&mut analysis, "marker").place;
    assert!(
        (shown.range_us.0..shown.range_us.1).contains(&place.start_us) && place.start_us > 900.0,
        "{place:?}"
    );
}
