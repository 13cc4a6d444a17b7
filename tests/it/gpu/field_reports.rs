//! Conditions that made other tools answer wrongly, or refuse a trace.

use serde_json::json;
use slowstep::report::{Confidence, FileStatus, Report};

use super::trace::Trace;
use super::{category, computation, repairs};
use crate::support::{analyse, assert_close, finding};

#[test]
fn a_duration_that_overruns_its_stream_is_cut_and_flagged() {
    let report = Trace::new().launched("broken", 10.0, 3e6).launched("gemm", 60.0, 500.0).report();
    assert_eq!((repairs(&report, "overrun-duration"), report.ranks[0].times.span_us), (1, 550.0));
    assert_eq!(computation(&report).op_types[0].name, "gemm");
    finding(&report, "implausible-data");
    let slight = Trace::new().launched("gemm", 10.0, 60.0).launched("gemm", 60.0, 60.0).report();
    assert_eq!((repairs(&slight, "overrun-duration"), computation(&slight).kernel_us), (0, 120.0));
}

#[test]
fn steps_without_device_events_refuse_a_verdict() {
    let mut trace = Trace::new();
    for step in 0..4 {
        trace.step(step, f64::from(step) * 1000.0, 1000.0).launch(
            "cudaLaunchKernel",
            f64::from(step) * 1000.0 + 5.0,
            2.0,
        );
    }
    let report = trace.kernel("gemm", 3010.0, 900.0).report();
    finding(&report, "incomplete-capture");
    assert!(report.verdict.iter().all(|line| line.key != "verdict.clean"));
}

#[test]
fn unrecorded_replays_are_not_blamed_on_the_host() {
    let mut trace = Trace::new();
    trace.launched("gemm", 3.0, 5.0);
    for replay in 0..10 {
        trace.launch("cudaGraphLaunch", f64::from(replay) * 1000.0 + 10.0, 20.0);
    }
    let report = trace.kernel("gemm", 9030.0, 950.0).report();
    assert_eq!(repairs(&report, "unrecorded-replay"), 9);
    finding(&report, "incomplete-capture");
    assert!(
        report
            .findings
            .iter()
            .all(|found| found.rule != "host-bound" || found.confidence == Confidence::Possible)
    );
}

#[test]
fn one_graph_launch_with_many_kernels_is_classed_by_name() {
    let mut trace = Trace::new();
    trace.host("cpu_op", "my::forward", 0.0, 20.0).launch("hipGraphLaunch", 5.0, 5.0);
    trace.kernel("Cijk_Alik_Bljk_MT128x224x64", 20.0, 60.0).kernel("attn_fwd", 80.0, 40.0);
    let report = trace.report();
    assert_eq!(["gemm", "attention", "other"].map(|name| category(&report, name).share), [0.6, 0.4, 0.0]);
    assert!(
        report
            .limitations
            .iter()
            .any(|limit| limit.key == "category.by-name.graph" && limit.text.contains("100%"))
    );
}

/// Rank 1 computes 800 us longer before each of four collectives.
fn late_rank_one(collective: impl Fn(&mut Trace, u32, f64, f64)) -> Report {
    analyse([0, 1].map(|rank| {
        let mut trace = Trace::of_rank(rank, 2);
        for start in (0..4).map(|round| f64::from(round) * 1100.0 + 10.0) {
            let computing = 200.0 + f64::from(rank) * 800.0;
            trace.launched("gemm", start, computing);
            collective(&mut trace, rank, start + computing, 1100.0 - computing);
        }
        (format!("run/rank{rank}.json"), trace.json())
    }))
}

#[test]
fn collectives_match_by_group_and_order_whatever_their_ids() {
    let report = late_rank_one(|trace, rank, start, duration| {
        trace
            .launched("ncclDevKernel_Generic", start, duration)
            .on(20 + rank)
            .arg("External id", start as u32 * (rank + 2));
        trace
            .arg("Collective name", "allreduce")
            .arg("Process Group Name", "3")
            .arg("Process Group Ranks", "[0, 1]");
        trace
            .arg("Group size", 2)
            .arg("dtype", "BFloat16")
            .arg("In msg nelems", 5_000_000)
            .arg("Out msg nelems", 5_000_000);
    });
    let late = finding(&report, "late-rank");
    assert_eq!(late.ranks, [1]);
    assert_close(late.impact_us, 3200.0, 100.0);
    assert_eq!(report.communication.as_ref().unwrap().selected[0].late_ranks, [1]);
}

#[test]
fn communication_kernels_without_nccl_in_their_name_show_the_straggler() {
    for kernel in [
        "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 2>(vllm::RankData*)",
        "void deep_ep::intranode::dispatch<8, 768>(int4*)",
        "void deep_ep::internode_ll::combine<false, 7168>(void*)",
        "void mori::moe::EpDispatchIntraNodeKernel<hip_bfloat16>(Args)",
    ] {
        let report = late_rank_one(|trace, _, start, duration| _ = trace.launched(kernel, start, duration));
        assert_eq!(report.ranks[0].times.exposed_communication_us, 3600.0, "{kernel}");
        assert_eq!(report.findings[0].ranks, [1], "{kernel}");
    }
}

#[test]
fn a_trace_without_rank_or_steps_opens_as_it_is() {
    let trace = json!({"traceEvents": Trace::new().launched("gemm", 10.0, 5.0).events});
    let report = analyse([("anything.json", trace.to_string())]);
    assert_eq!((report.ranks[0].rank, report.ranks[0].times.span_us), (0, 5.0));
    assert!(report.coverage.missing_ranks.is_empty() && report.coverage.steps.is_empty());
}

fn kernel(members: &str) -> String {
    format!(r#"{{"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, {members}}}"#)
}

/// The report on these events, between two sound kernels of 10 us.
fn between_kernels(events: &[u8]) -> Report {
    let [first, last] = [100, 200].map(|end| kernel(&format!(r#""ts": 1700000000000{end}, "dur": 10"#)));
    let trace =
        [b"{\"traceEvents\": [\n", first.as_bytes(), b",\n", events, b",\n", last.as_bytes(), b"\n]}"]
            .concat();
    let report = analyse([("trace.json", trace)]);
    assert_eq!((report.ranks[0].times.span_us, report.coverage.files[0].status), (110.0, FileStatus::Used));
    report
}

#[test]
fn fractions_of_a_microsecond_are_kept() {
    let report = between_kernels(kernel(r#""ts": 1700000000000150.7, "dur": 0.2"#).as_bytes());
    assert_eq!((computation(&report).kernel_count, report.ranks[0].times.computing_us), (3, 20.2));
}

#[test]
fn zero_and_negative_times_are_left_out_and_counted() {
    let events = [r#""ts": 0, "dur": 0"#, r#""ts": 0, "dur": 4"#, r#""ts": 1700000000000150, "dur": -3"#];
    let report = between_kernels(events.map(kernel).join(",").as_bytes());
    assert_eq!((repairs(&report, "zero-timestamp"), repairs(&report, "bad-event-time")), (2, 1));
}

fn frame(name: &[u8]) -> Vec<u8> {
    [
        br#"{"ph": "X", "cat": "python_function", "name": ""#,
        name,
        br#"", "pid": 1, "tid": 1, "ts": 1700000000000090, "dur": 9}"#,
    ]
    .concat()
}

#[test]
fn unescaped_frame_names_are_repaired_and_counted() {
    for name in
        [&br#"{"device": "cpu"}(12): run"#[..], br"torch\cuda\__init__.py(3): f", b"two \"quoted\"\nlines"]
    {
        let report = between_kernels(&frame(name));
        assert_eq!(report.coverage.repairs.iter().map(|repair| repair.count).sum::<u64>(), 1);
    }
}

#[test]
fn control_bytes_and_invalid_text_are_decoded() {
    let report = between_kernels(&frame(b"a\x01b\xFFc"));
    assert_eq!(repairs(&report, "invalid-text"), 1);
}

#[test]
fn bare_infinity_and_a_missing_value_are_unknown() {
    let copy = r#"{"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoD", "pid": 0, "tid": 7, "ts": 1700000000000120, "dur": 2,
        "args": {"bytes": 0, "memory bandwidth (GB/s)": inf}}"#;
    let collective = r#"{"ph": "X", "cat": "kernel", "name": "ncclKernel_AllReduce", "pid": 0, "tid": 9, "ts": 1700000000000130, "dur": 7,
        "args": {"Process Group Name": "0", "Process Group Description": , "Process Group Ranks": "[0]"}}"#;
    let report = between_kernels(format!("{copy},\n{collective}").as_bytes());
    let times = report.ranks[0].times;
    assert_eq!(
        (times.exposed_copy_us, times.exposed_communication_us, repairs(&report, "invalid-json")),
        (2.0, 7.0, 2)
    );
}
