//! What one process's tables say, in exports of any release and with any options.

use slowstep::Analysis;
use slowstep::report::Outcome;
use slowstep::what_if::Scaled;
use slowstep_simulator::{Call, Collective, Direction, Kernel};

use super::*;
use crate::gpu::{computation, operator};
use crate::support::{analyse, assert_close, finding, outcome};

fn job() -> Job {
    let mut job = Job::new(1);
    for _ in 0..3 {
        job.step();
        job.rank(0)
            .copy(Direction::HostToDevice, 4096, 20.0)
            .repeat(4, &Kernel::matmul(4096, 2048, 1024, 500.0));
    }
    job
}

/// The simulated process's `globalPid`, and its thread's `globalTid`.
const PROCESS: i64 = 1 << 48 | 3_100_000 << 24;
const THREAD: i64 = PROCESS | 3_100_000;

#[test]
fn ranges_are_operators_with_shapes_and_the_kernel_tells_their_type() {
    let report = analyse(exported(&job(), ""));
    let gemm = operator(&report, "aten::mm");
    assert_eq!((gemm.count, gemm.flops), (12, Some(2.0 * 4096.0 * 2048.0 * 1024.0)));
    assert_eq!(gemm.dtypes, operator(&analyse(job().files(Format::Kineto)), "aten::mm").dtypes);
    assert_eq!(
        (report.coverage.steps.len(), report.coverage.device.as_deref()),
        (3, Some("NVIDIA A100-SXM4-80GB"))
    );
    let untyped =
        analyse(exported(&job(), "UPDATE StringIds SET value = 'my_gemm' WHERE value LIKE 'ampere%'"));
    let gemm = operator(&untyped, "aten::mm");
    assert!(gemm.shapes.is_some() && gemm.flops.is_none());
    assert_eq!(outcome(&untyped, "low-efficiency"), Outcome::MissingData);
}

#[test]
fn a_range_is_an_operator_only_if_pytorch_made_it_one() {
    let ranges = [
        ("MyFunction, seq = 3, op_id = 9", "operator"),
        ("vllm::moe_forward, op_id = 9, sizes = [[2, 3], []], input_op_ids = [(1,0), (0,-1)]", "operator"),
        ("FSDP::all_gather, op_id = 9", "annotation"),
        ("load, then augment, op_id = 9", "annotation"),
        ("cub::DeviceReduce", "annotation"),
        ("Optimizer.step#AdamW.step, op_id = 9", "optimizer"),
    ];
    let rows = ranges.iter().zip(1..).map(|((text, _), at)| format!("({at}, {at} + 1, '{text}', {THREAD})"));
    let sql = format!(
        "DELETE FROM NVTX_EVENTS; INSERT INTO NVTX_EVENTS (start, end, text, globalTid) VALUES {};
         INSERT INTO NVTX_EVENTS (start, eventType, text, globalTid) VALUES (1, 34, 'a mark', {THREAD})",
        rows.collect::<Vec<_>>().join(",")
    );
    let files = exported(&job(), &sql);
    let found = |column| {
        answer(
            &files,
            &format!("SELECT {column} FROM host_calls WHERE name NOT LIKE 'cuda%' ORDER BY start_ns"),
        )
    };
    assert_eq!(found("kind"), ranges.map(|range| range.1).join(" "));
    assert!(
        found("name").starts_with("MyFunction vllm::moe_forward FSDP::all_gather \"load, then augment\"")
    );
}

#[test]
fn any_table_and_column_but_the_kernels_times_and_names_can_be_absent() {
    let tables = [
        "NVTX_EVENTS",
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        "TARGET_INFO_GPU",
        "TARGET_INFO_SESSION_START_TIME",
    ];
    let columns = ["globalPid", "demangledName", "deviceId", "streamId", "correlationId"];
    let changes = tables.map(|table| format!("DROP TABLE {table}")).into_iter();
    let unkeyed = "CREATE TABLE copy AS SELECT * FROM StringIds; DROP TABLE StringIds; ALTER TABLE copy RENAME TO StringIds";
    for sql in changes
        .chain(columns.map(|it| format!("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP {it}")))
        .chain([unkeyed.into()])
    {
        let report = analyse(exported(&job(), &sql).into_iter().map(|(_, bytes)| ("any name", gzip(&bytes))));
        let kernels = computation(&report);
        assert_eq!((kernels.kernel_count, kernels.kernel_us, report.ranks.len()), (12, 6000.0, 1), "{sql}");
        assert_eq!(kernels.operators[0].kind, "matmul", "{sql}");
        assert_never_says(&report, &KINETO_WORDS);
    }
}

#[test]
fn a_program_without_pytorch_hears_nothing_of_it() {
    let fp32 = Kernel::matmul(4096, 4096, 4096, 300.0).name("ampere_sgemm_128x64_nn");
    let job = Job::single(|rank| rank.sequence(40, std::slice::from_ref(&fp32), 300.0));
    let report = analyse(exported(&job, "DROP TABLE NVTX_EVENTS"));
    finding(&report, "host-bound");
    finding(&report, "tensor-cores-unused");
    assert_never_says(&report, &[&KINETO_WORDS[..], &["torch.", "--pytorch"]].concat());
    let no_kernels = analyse(exported(&job, "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL"));
    let reference = finding(&no_kernels, "incomplete-capture").evidence[0].reference.as_ref().unwrap();
    assert!(reference.text.contains("nsys profile --trace=cuda"));
}

#[test]
fn graphs_are_busy_time_whether_traced_by_node_or_whole() {
    // Each step's first launch replays its four kernels.
    let by_node = "
        CREATE TABLE replays AS SELECT min(start) start, max(end) end, deviceId, streamId, globalPid, 7 graphId,
            min(correlationId) correlationId FROM CUPTI_ACTIVITY_KIND_KERNEL GROUP BY (rowid - 1) / 4;
        INSERT INTO StringIds VALUES (1, 'cudaGraphLaunch_v10000');
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET nameId = 1 WHERE correlationId IN (SELECT correlationId FROM replays);
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET graphNodeId = rowid, correlationId = correlationId - (rowid - 1) % 4;
        DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE nameId IN (SELECT id FROM StringIds WHERE value LIKE 'cudaLaunchK%');
        DELETE FROM NVTX_EVENTS WHERE text LIKE 'aten::mm%';";
    let whole = "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; ALTER TABLE replays RENAME TO CUPTI_ACTIVITY_KIND_GRAPH_TRACE";
    for (sql, kernels, replays) in [(by_node.to_owned(), 12, 0), ([by_node, whole].concat(), 3, 3)] {
        let report = analyse(exported(&job(), &sql));
        assert_eq!((computation(&report).kernel_count, repairs(&report, "whole-graph")), (kernels, replays));
        assert_eq!(
            report.categories.as_ref().unwrap().unattributed.as_ref().unwrap().graph_us.round(),
            6000.0
        );
        assert_eq!(outcome(&report, "incomplete-capture"), Outcome::Passed);
        assert!(report.limitations.iter().any(|limit| limit.text.contains("--cuda-graph-trace=node")));
    }
}

#[test]
fn idle_time_in_the_profilers_own_work_is_no_finding() {
    let mut job = job();
    job.step().rank(0).host(Call::op("flush"), 30_000.0).run(&Kernel::matmul(4096, 2048, 1024, 500.0));
    let overhead = |name: &str, thread: i64| {
        let sql = format!(
            "INSERT INTO StringIds VALUES (1, '{name}');
             CREATE TABLE PROFILER_OVERHEAD AS SELECT start, end, {thread} globalTid, 1 nameId FROM NVTX_EVENTS WHERE text LIKE 'flush%';
             DELETE FROM NVTX_EVENTS WHERE text LIKE 'flush%'"
        );
        analyse(exported(&job, &sql)).findings.iter().any(|finding| finding.impact_us > 20_000.0)
    };
    assert!(!overhead("CUPTI Buffer flush", THREAD + 9) && !overhead("Chunk allocation", THREAD));
    assert!(overhead("Chunk allocation", THREAD + 9), "the profiler's own thread holds nothing up");
}

#[test]
fn a_wait_is_for_the_stream_on_which_its_event_was_last_recorded() {
    const HOST_AHEAD: &str = "DELETE FROM NVTX_EVENTS;
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET start = (SELECT min(start) FROM CUPTI_ACTIVITY_KIND_RUNTIME) + 100 * (rowid - 1);
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET end = start + 50";
    let mut job = Job::new(1);
    // The GEMM follows `Long`, so the times alone do not show that it also waits for `Add`.
    job.step()
        .rank(0)
        .run_at(0.0, &Kernel::vector("Long", 5000.0))
        .wait_for(&Kernel::vector("Add", 4000.0).stream(7))
        .idle(1000.0)
        .run(&Kernel::matmul(4096, 2048, 1024, 2000.0));
    let call = |name| {
        format!("FROM CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON id = nameId WHERE value LIKE '{name}%'")
    };
    let stream = |name| {
        format!(
            "(SELECT streamId FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = shortName WHERE value LIKE '%{name}%')"
        )
    };
    let gain = |recorded_on: &str| {
        let sql = format!(
            "{HOST_AHEAD};
             CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT AS SELECT {PROCESS} globalPid, 5 eventId, correlationId, {recorded_on} streamId {};
             INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES ({PROCESS}, 5, 0, 99), ({PROCESS}, 5, 999, 99);
             CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION AS SELECT {PROCESS} globalPid, 5 eventId, correlationId, {} streamId, 2 syncType {}",
            call("cudaEventRecord"), stream("gemm"), call("cudaStreamWaitEvent")
        );
        let analysis = Analysis::open(in_memory(exported(&job, &sql)), &Options::default()).unwrap();
        let longest = analysis.report().computation.as_ref().unwrap().op_types[0].name.clone();
        crate::what_if::gain(&analysis, Scaled::Kernel(longest), 0.1)
    };
    assert_close(gain(&stream("Add")), 1000.0, 50.0);
    assert_close(gain("99"), 3000.0, 50.0);
}

#[test]
fn nccls_payloads_give_groups_and_sizes() {
    let mut job = Job::new(4);
    let groups = [job.group("tp", [0, 1]), job.group("tp", [2, 3])];
    job.step().each(|rank| rank.run(&Kernel::matmul(64, 64, 64, 100.0)));
    for group in &groups {
        job.collective(&Collective::all_gather(group, 1 << 20))
            .collective(&Collective::all_to_all(group, 1 << 18));
    }
    let files = exported(&job, "");
    assert_eq!(
        answer(&files, "SELECT min(rank), max(rank) FROM collectives GROUP BY group_key ORDER BY 1"),
        "0,1 2,3"
    );
    let sizes = |files| {
        let calls = serde_json::to_value(analyse(files).communication.unwrap().timings.calls).unwrap();
        let size = |call: &serde_json::Value| format!("{} {}", call["op_type"], call["tensor_bytes"]);
        std::collections::BTreeSet::from_iter(calls.as_array().unwrap().iter().map(size))
    };
    let expected = sizes(job.files(Format::Kineto));
    assert!(expected.len() == 2 && expected.iter().all(|size| !size.contains("null")));
    assert_eq!(sizes(files), expected);
    let bare = analyse(exported(&job, "UPDATE NVTX_EVENTS SET binaryData = NULL"));
    assert!(bare.checks.iter().any(|check| check.note.contains("--include-blobs")));
}
