//! Host time that is named by its cause: stalls, debugging aids, tuning, loops and graph breaks.

use serde_json::json;
use slowstep::report::{Confidence, Finding, Outcome, Report};
use slowstep_simulator::{Call, Direction, Format, Job, Kernel};

use super::{WITH_CALLS, text_files, work};
use crate::gpu::trace::Trace;
use crate::support::{analyse, assert_close, finding, outcome};

fn advice(finding: &Finding) -> &str {
    &finding.experiments[0].change.text
}

#[track_caller]
fn first<'a>(report: &'a Report, rule: &str) -> &'a Finding {
    assert_eq!(
        report.findings[0].rule,
        rule,
        "{:?}",
        Vec::from_iter(report.findings.iter().map(|it| &it.title))
    );
    &report.findings[0]
}

/// Two steps of `turns` turns of 200 us. `turn` is given each one's start.
fn repeated(turns: u32, mut turn: impl FnMut(&mut Trace, f64)) -> Trace {
    let mut trace = Trace::new();
    for step in 0..2 {
        let start = f64::from(step * turns) * 200.0;
        trace.step(step + 1, start, f64::from(turns) * 200.0);
        (0..turns).for_each(|index| turn(&mut trace, start + f64::from(index) * 200.0 + 10.0));
    }
    trace
}

#[test]
fn a_stall_is_named_by_what_the_host_does_in_it_and_is_not_host_bound() {
    for format in WITH_CALLS {
        for (call, title, change) in [
            (Some(Call::python("torch/serialization.py(945): save")), "Saving a checkpoint", "less often"),
            (
                Some(Call::op("aten::cdist")),
                "aten::cdist and the operators around it run on the CPU",
                "on the device",
            ),
            (
                Some(Call::python("metrics.py(7): upload")),
                "in metrics.py(7): upload",
                "`metrics.py(7): upload`",
            ),
            (None, "makes no call", "I/O"),
        ] {
            let job = Job::single(|rank| {
                rank.repeat(10, &work());
                match call {
                    Some(call) => rank.host(call, 20_000.0),
                    None => rank.idle(20_000.0),
                }
                .repeat(10, &work())
            });
            let report = analyse(job.files(format));
            let stall = first(&report, "host-stall");
            assert!(
                stall.title.contains(title) && advice(stall).contains(change),
                "{}: {}",
                stall.title,
                advice(stall)
            );
            assert!((15_000.0..20_600.0).contains(&stall.impact_us), "{}", stall.impact_us);
            assert_eq!(outcome(&report, "host-bound"), Outcome::Passed, "{format:?} {title}");
        }
    }
}

#[test]
fn saving_shows_without_stacks_and_its_copies_are_no_finding_of_their_own() {
    let job = Job::single(|rank| {
        rank.repeat(10, &work());
        (0..30).for_each(|_| _ = rank.copy(Direction::DeviceToHost, 4 << 20, 300.0).idle(900.0));
        rank.repeat(10, &work())
    });
    let report = analyse(job.files(Format::Kineto));
    assert!(first(&report, "host-stall").title.starts_with("Saving"));
    assert_eq!(outcome(&report, "host-device-copy"), Outcome::Passed);
}

#[test]
fn many_like_gaps_are_no_stall_however_long() {
    let report = analyse(Job::single(|rank| rank.sequence(40, &[work()], 3000.0)).files(Format::Db));
    assert_eq!(
        (outcome(&report, "host-stall"), report.findings[0].rule.as_str()),
        (Outcome::Passed, "host-bound")
    );
}

#[test]
fn without_host_calls_none_of_them_can_be_checked() {
    let report =
        text_files(&Job::single(|rank| rank.sequence(40, &[work()], 300.0)), &["kernel_details"], &[]);
    for rule in ["host-stall", "debug-mode", "autotuning", "python-loop", "graph-break"] {
        assert_eq!(outcome(&report, rule), Outcome::MissingData, "{rule}");
    }
}

#[test]
fn a_nan_check_after_most_backward_nodes_is_anomaly_mode_and_after_a_few_is_not() {
    let checking = |every: u32| {
        let mut count = 0;
        let trace = repeated(20, |trace, start| {
            trace.host("cpu_op", "autograd::engine::evaluate_function: MulBackward0", start, 180.0);
            trace.launched("gradient", start + 10.0, 30.0);
            count += 1;
            if count % every == 0 {
                trace.host("cpu_op", "aten::isnan", start + 20.0, 60.0).launched("isnan", start + 70.0, 3.0);
                trace.launch("cudaStreamSynchronize", start + 150.0, 10.0);
            }
        });
        trace.report()
    };
    let report = checking(1);
    assert!(advice(first(&report, "debug-mode")).contains("set_detect_anomaly(False)"));
    assert_eq!([outcome(&report, "host-sync"), outcome(&report, "host-bound")], [Outcome::Passed; 2]);
    assert_eq!(outcome(&checking(4), "debug-mode"), Outcome::Passed);
}

#[test]
fn kernels_that_end_inside_their_launches_are_blocking_ones() {
    let launching = |call_us| {
        repeated(20, |trace, at| {
            _ = trace.launch("cudaLaunchKernel", at, call_us).kernel("work", at + 8.0, 100.0)
        })
    };
    assert!(advice(first(&launching(115.0).report(), "debug-mode")).contains("CUDA_LAUNCH_BLOCKING"));
    assert_eq!(outcome(&launching(12.0).report(), "debug-mode"), Outcome::Passed);
}

#[test]
fn a_convolution_that_times_its_kernels_is_tuning_unless_it_reads_values_back() {
    let tuning = |reads: bool| {
        let mut trace = Trace::new();
        for (step, start) in [(1, 0.0), (2, 10_000.0)] {
            trace.step(step, start, 10_000.0).host("cpu_op", "aten::cudnn_convolution", start + 5.0, 9000.0);
            for at in (0..8).map(|trial| start + 100.0 + 1000.0 * f64::from(trial)) {
                trace.launched("implicit_convolve_sgemm", at, 300.0);
                trace.launch(if reads { "cudaMemcpyAsync" } else { "cudaEventRecord" }, at + 2.0, 2.0);
                trace.launch("cudaEventSynchronize", at + 5.0, 300.0);
            }
            trace.launched("work", start + 9100.0, 800.0);
        }
        trace.report()
    };
    let report = tuning(false);
    assert!(advice(first(&report, "autotuning")).contains("cudnn.benchmark = False"));
    assert_eq!(outcome(&report, "host-sync"), Outcome::Passed);
    assert_eq!(outcome(&tuning(true), "autotuning"), Outcome::Passed);
}

#[test]
fn a_loop_is_named_by_what_it_runs_over_and_layers_are_no_loop() {
    let matmul = || ("aten::mm", json!([[64, 1024], [1024, 1024]]));
    let plain = |name| (name, json!([[64, 1024]]));
    for (body, change) in [
        (vec![plain("aten::index"), matmul(), plain("aten::index_add_")], Some("grouped")),
        (vec![plain("aten::gru_cell")], Some("nn.GRU")),
        (vec![matmul(), plain("aten::tanh")], Some("nn.LSTM")),
        (vec![plain("aten::lerp_")], Some("_foreach_")),
        (vec![matmul(), plain("aten::relu")], None),
        (vec![plain("aten::native_layer_norm"), matmul(), plain("aten::index_add_")], None),
    ] {
        let trace = repeated(24, |trace, start| {
            for ((name, arguments), place) in body.iter().zip(0..) {
                trace.op(name, arguments.clone(), start + 60.0 * f64::from(place), 5.0);
            }
        });
        match change {
            Some(change) => {
                assert!(advice(first(&trace.report(), "python-loop")).contains(change), "{body:?}")
            }
            None => assert_eq!(outcome(&trace.report(), "python-loop"), Outcome::Passed, "{body:?}"),
        }
    }
}

#[test]
fn a_loop_over_tensors_is_found_on_ascend_too() {
    let scale = Kernel::vector("Mul", 4.0).op("aten::mul_");
    let job = Job::single(|rank| {
        rank.repeat(4, &work()).sequence(60, std::slice::from_ref(&scale), 80.0).run(&work())
    });
    assert!(first(&analyse(job.files(Format::Db)), "python-loop").title.contains("60 tensors"));
}

#[test]
fn pieces_that_resume_inside_each_other_are_graph_breaks_and_compiled_layers_are_not() {
    let compiled = |breaks: bool| {
        let trace = repeated(6, |trace, start| {
            trace.host("cpu_op", "Torch-Compiled Region: 0/0", start, 180.0).launched(
                "triton_poi_fused_add_0",
                start + 40.0,
                10.0,
            );
            if breaks {
                trace.host("cpu_op", "Torch-Compiled Region: 1/0", start + 90.0, 80.0);
            }
            trace.launched("triton_poi_fused_mul_0", start + 160.0, 10.0);
        });
        trace.report()
    };
    assert!(advice(first(&compiled(true), "graph-break")).contains("fullgraph=True"));
    assert_eq!(outcome(&compiled(false), "graph-break"), Outcome::Passed);
    let eager = repeated(6, |trace, start| _ = trace.launched("work", start, 10.0));
    assert_eq!(outcome(&eager.report(), "graph-break"), Outcome::NotApplicable);
}

#[test]
fn syncs_count_although_a_slow_host_never_had_to_wait_and_the_advice_names_their_frame() {
    let trace = repeated(10, |trace, start| {
        trace.launched("scale", start, 10.0).launched("shift", start + 10.0, 10.0);
        trace.launched("work", start + 20.0, 80.0).host(
            "python_function",
            "hooks.py(12): log_norm",
            start + 105.0,
            70.0,
        );
        trace.host("cpu_op", "aten::item", start + 110.0, 60.0).launch(
            "cudaStreamSynchronize",
            start + 160.0,
            5.0,
        );
    });
    let report = trace.report();
    let sync = finding(&report, "host-sync");
    assert_eq!(
        sync.per_step.as_ref().unwrap().message.text,
        "The host stops for the device 9 times, in aten::item"
    );
    assert!(advice(sync).contains("hooks.py(12): log_norm") && sync.confidence >= Confidence::Possible);
}

#[test]
fn host_bound_names_the_code_that_launches_most() {
    let trace = repeated(10, |trace, start| {
        trace.host("python_function", "model.py(40): rotate", start - 5.0, 130.0);
        [0.0, 40.0, 80.0].into_iter().for_each(|at| _ = trace.launched("small", start + at, 3.0));
        trace.host("python_function", "model.py(9): project", start + 130.0, 50.0).launched(
            "other",
            start + 150.0,
            3.0,
        );
    });
    let report = trace.report();
    let (slow_host, text) =
        (first(&report, "host-bound"), |value: &slowstep::report::Value| value.format(Default::default()));
    assert_eq!(text(&slow_host.tables[0].rows[0][0]), "model.py(40): rotate");
    assert_close(slow_host.tables[0].rows[0][1].as_number().unwrap(), 0.75, 0.01);
    assert!(slow_host.experiments[1].change.text.contains("model.py(40): rotate"));
}

#[test]
fn a_call_of_the_users_own_is_the_first_thing_to_remove() {
    for (rule, frame, inner, change) in [
        ("garbage-collection", "<built-in function collect>", None, "Remove the `gc.collect()`"),
        (
            "allocator-churn",
            "torch/cuda/memory.py(218): empty_cache",
            Some("cudaFree"),
            "Remove the `empty_cache()`",
        ),
    ] {
        let trace = repeated(10, |trace, start| {
            trace.launched("work", start, 20.0).host(
                "python_function",
                "train.py(5): tidy",
                start + 25.0,
                150.0,
            );
            trace.host("python_function", frame, start + 30.0, 140.0);
            inner.into_iter().for_each(|call| _ = trace.launch(call, start + 35.0, 130.0));
        });
        let report = trace.report();
        let advice = advice(first(&report, rule));
        assert!(advice.contains(change) && advice.contains("train.py(5): tidy"), "{advice}");
    }
}

#[test]
fn a_pause_inside_a_convolution_is_the_librarys_planning() {
    let mut trace = Trace::new();
    for start in [0.0, 9000.0, 18_000.0] {
        trace.launched("relu", start, 100.0).host("cpu_op", "aten::cudnn_convolution", start + 50.0, 8100.0);
        trace.launched("sm90_xmma_fprop_implicit_gemm_bf16", start + 8100.0, 500.0);
    }
    let report = trace.report();
    let found = finding(&report, "host-stall");
    assert!(found.message.key == "host-stall.planning.title" && advice(found).contains("few shapes"));
}

#[test]
fn slow_views_are_no_cpu_operators_and_a_range_around_a_pause_is_not_its_cause() {
    let key = |inside: &dyn Fn(&mut Trace)| {
        let mut trace = Trace::new();
        trace.host("user_annotation", "backward", 0.0, 9000.0).launched("work", 10.0, 100.0);
        inside(&mut trace);
        finding(&trace.launched("work", 8500.0, 100.0).report(), "host-stall").message.key.clone()
    };
    assert_eq!(key(&|_| {}), "host-stall.silent.title");
    let views = |trace: &mut Trace| {
        trace.host("cpu_op", "aten::unflatten_dense_tensors", 200.0, 8100.0);
        (0..200)
            .for_each(|view| _ = trace.host("cpu_op", "aten::view", 210.0 + 40.0 * f64::from(view), 35.0));
    };
    assert_eq!(key(&views), "host-stall.code.title");
}
