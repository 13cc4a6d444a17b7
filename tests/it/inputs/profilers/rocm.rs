//! rpd and rocprofv3, with what the real samples lack.

use serde_json::{Value, json};

use super::*;
use crate::gpu::operator;
use crate::support::analyse;

/// Two processes. Each runs a GEMM in a range, a copy and a barrier, and has a kernel without a launch.
pub(super) fn rpd() -> Vec<u8> {
    rewritten(
        &[],
        "CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string TEXT);
         INSERT INTO rocpd_string VALUES (1, ''), (2, 'UserMarker'), (3, 'hipLaunchKernel'), (4, 'hipMemcpyAsync'),
             (5, 'KernelExecution'), (6, 'CopyHostToDevice'), (7, 'Barrier'), (8, 'Cijk_Alik_Bljk_BBS_BH_MT64x64'),
             (9, 'aten::mm, seq = 1, op_id = 2, sizes = [[8, 16], [16, 4]]');
         CREATE TABLE each (p); INSERT INTO each VALUES (0), (10);
         CREATE TABLE rocpd_api (id, pid, tid, start, end, apiName_id, args_id);
         INSERT INTO rocpd_api SELECT p + 1, 50 + p, 7, 1000, 5000, 2, 9 FROM each;
         INSERT INTO rocpd_api SELECT p + 2, 50 + p, 7, 2000, 3000, 3, 1 FROM each;
         INSERT INTO rocpd_api SELECT p + 3, 50 + p, 7, 6000, 7000, 4, 1 FROM each;
         CREATE TABLE rocpd_op (id, gpuId, queueId, start, end, description_id, opType_id);
         INSERT INTO rocpd_op SELECT p + 1, 2 + p, 0, 10000, 20000 + p * 1000, 8, 5 FROM each;
         INSERT INTO rocpd_op SELECT p + 2, 2 + p, 0, 40000, 41000, 1, 6 FROM each;
         INSERT INTO rocpd_op SELECT p + 3, 2 + p, 0, 41000, 90000, 1, 7 FROM each;
         INSERT INTO rocpd_op SELECT p + 4, 2 + p, 0, 1000, 2000, 8, 5 FROM each;
         CREATE TABLE rocpd_api_ops AS SELECT p + 2 api_id, p + 1 op_id FROM each UNION SELECT p + 3, p + 2 FROM each;
         CREATE TABLE rocpd_copyapi AS SELECT p + 3 api_ptr_id, 4096 size FROM each",
    )
}

#[test]
fn each_process_of_an_rpd_is_a_rank_in_either_schema() {
    let third = r#"CREATE TABLE rocpd_ustring (id INTEGER PRIMARY KEY, string TEXT);
        INSERT INTO rocpd_ustring VALUES (9, '{"seq": 1, "op_id": 2, "sizes": [[8, 16], [16, 4]]}');
        UPDATE rocpd_string SET string = 'aten::mm' WHERE id = 2"#;
    let processed = "UPDATE rocpd_string SET string = 'aten::mm' WHERE id = 9;
        CREATE TABLE ext_autogradapi AS SELECT p + 1 api_ptr_id, 1 seq, '[[8, 16], [16, 4]]' sizes FROM each";
    for sql in ["", third, processed] {
        let files = vec![("trace.rpd".to_owned(), rewritten(&rpd(), sql))];
        assert_eq!(answer(&files, "SELECT rank, sum(duration_us) FROM kernels GROUP BY rank"), "0,11 1,21");
        assert_eq!(
            answer(&files, "SELECT direction, bytes FROM copies WHERE rank = 1"),
            "host_to_device,4096"
        );
        assert_eq!(operator(&analyse(files), "aten::mm").flops, Some(1024.0), "{sql}");
    }
}

/// A process that lives for a second from `start`, with a GEMM in a range, an all-reduce and a copy.
pub(super) fn results(process: i64, start: i64) -> Value {
    let record = |(kind, operation): (u32, u32), id: u32, from: i64, to: i64| {
        json!({"kind": kind, "operation": operation, "thread_id": process, "correlation_id": {"internal": id, "external": 0},
               "start_timestamp": start + from * 1000, "end_timestamp": start + to * 1000})
    };
    let dispatch = |kernel: u32, id, from, to| {
        let mut record = record((0, 0), id, from, to);
        record["dispatch_info"] =
            json!({"agent_id": {"handle": 71}, "queue_id": {"handle": kernel}, "kernel_id": kernel});
        record
    };
    let mut copy = record((4, 1), 9, 300, 310);
    (copy["src_agent_id"], copy["dst_agent_id"], copy["bytes"]) =
        (json!({"handle": 70}), json!({"handle": 71}), json!(512));
    let kinds = [
        &[][..],
        &["hipLaunchKernel", "__hipPushCallConfiguration"],
        &["roctxMarkA", "roctxThreadRangeA"],
        &["ncclAllReduce"],
        &["MEMORY_COPY_NONE", "MEMORY_COPY_HOST_TO_DEVICE"],
    ];
    json!({"rocprofiler-sdk-tool": [{
        "metadata": {"node": {"hostname": "host0"}, "pid": process, "init_time": start, "fini_time": start + 1_000_000_000},
        "agents": [{"id": {"handle": 70}, "type": 1, "product_name": "EPYC"},
                   {"id": {"handle": 71}, "type": 2, "product_name": "AMD Instinct MI300X"}],
        "strings": {"buffer_records": kinds.map(|operations| json!({"operations": operations})),
                    "marker_api": [{"key": 1, "value": "aten::mm, op_id = 2, sizes = [[8, 16], [16, 4]]"}, {"key": 8, "value": "a mark"}]},
        "kernel_symbols": [{"kernel_id": 1, "formatted_kernel_name": "Cijk_Alik_Bljk_BBS_BH_MT64x64"},
                           {"kernel_id": 2, "kernel_name": "ncclDevKernel_Generic.kd"}],
        "buffer_records": {
            "kernel_dispatch": [dispatch(1, 2, 100, 200), dispatch(2, 4, 150, 280)],
            "hip_api": [record((1, 1), 7, 11, 12), record((1, 0), 2, 12, 18), record((1, 0), 4, 32, 38)],
            "marker_api": [record((2, 1), 1, 10, 20), record((2, 0), 8, 25, 25)],
            "rccl_api": [record((3, 0), 3, 30, 40)],
            "memory_copy": [copy]}}]})
}

fn named(runs: &[(i64, i64)]) -> Files {
    let file = |&(process, start): &(i64, i64)| {
        (format!("host0/{process}_results.json"), results(process, start).to_string().into())
    };
    runs.iter().map(file).collect()
}

#[test]
fn rocprofv3s_host_calls_ranges_and_copies_join_its_kernels() {
    let files = named(&[(900, 5_000_000_000)]);
    let calls = "SELECT name FROM host_calls ORDER BY start_ns";
    assert_eq!(answer(&files, calls), "aten::mm hipLaunchKernel ncclAllReduce hipLaunchKernel");
    assert_eq!(answer(&files, "SELECT kind, duration_us FROM collectives"), "all_reduce,130");
    assert_eq!(answer(&files, "SELECT direction, bytes FROM copies"), "host_to_device,512");
    let report = analyse(files);
    assert_eq!(operator(&report, "aten::mm").flops, Some(1024.0));
    assert_eq!(report.coverage.device.as_deref(), Some("AMD Instinct MI300X"));
}

#[test]
fn processes_that_ran_together_are_ranks_and_others_are_captures() {
    let shape = |second: i64| {
        let coverage = analyse(named(&[(900, 5_000_000_000), (901, second)])).coverage;
        (coverage.ranks.len(), coverage.captures.len())
    };
    assert_eq!([shape(5_100_000_000), shape(7_000_000_000)], [(2, 1), (1, 2)]);
}

#[test]
fn the_table_of_kernels_is_read_unless_the_json_lies_beside_it() {
    let table = "\"Kind\",\"Agent_Id\",\"Queue_Id\",\"Stream_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\"\n\
        \"KERNEL_DISPATCH\",\"Agent 2\",1,0,\"void add<float>(float*, int)\",172352210005122,172352210008622\n";
    let table = ("host0/900_kernel_trace.csv".to_owned(), Vec::from(table));
    assert_eq!(answer(&vec![table.clone()], "SELECT duration_us FROM kernels"), "3.5");
    let both = analyse([table].into_iter().chain(named(&[(900, 5_000_000_000)])));
    assert!(says(listed(&both.coverage.files, ".csv"), "intake.same-data"));
}
