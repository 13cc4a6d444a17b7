//! JAX's traces, with what the real sample lacks.

use serde_json::{Value, json};

use super::*;
use crate::support::{analyse, finding};

const HOST: u32 = 701;

fn name(what: &str, pid: u32, tid: u32, name: &str) -> Value {
    json!({"ph": "M", "pid": pid, "tid": tid, "name": what, "args": {"name": name}})
}

fn event((pid, tid): (u32, u32), name: &str, ts: u32, dur: u32, args: Value) -> Value {
    json!({"ph": "X", "pid": pid, "tid": tid, "ts": ts, "dur": dur, "name": name, "args": args})
}

/// Four steps on devices of this `kind`. The last two begin with `pause` on the host.
pub(super) fn trace(kind: &str, devices: u32, pause: Option<&str>) -> Vec<u8> {
    let mut events = vec![name("process_name", HOST, 0, "/host:CPU")];
    for pid in 1..=devices {
        events.push(name("process_name", pid, 0, &format!("/device:{kind}:{}", pid - 1)));
        events.extend([
            name("thread_name", pid, 14, "Stream #14(Compute)"),
            name("thread_name", pid, 99, "XLA Ops"),
        ]);
    }
    let (host, mut now) = ((HOST, 5), 100);
    for step in 0..4 {
        let paused = if step >= 2 && pause.is_some() { 50_000 } else { 0 };
        events.push(event(host, "train", now, paused + 3000, json!({"step_num": (step + 7).to_string()})));
        events.extend(pause.filter(|_| paused > 0).map(|name| event(host, name, now + 1, paused, json!({}))));
        now += paused + 10;
        for pid in 1..=devices {
            let copied =
                json!({"memcpy_details": "kind_src:pageable kind_dst:device size:2048 dest:0 async:1"});
            let tasks = [
                ("MemcpyH2D", 10, copied),
                ("gemm_fusion_dot_1", 2000, json!({"hlo_op": "gemm_fusion_dot.1"})),
                (
                    "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)",
                    500,
                    json!({"hlo_op": "all-to-all.3"}),
                ),
            ];
            let mut start = now + 100;
            for ((name, length, mut args), nth) in tasks.into_iter().zip(0..) {
                args["correlation_id"] = (step * 100 + pid * 10 + nth).to_string().into();
                events.push(event(
                    host,
                    name,
                    now + pid * 20 + nth * 5,
                    4,
                    json!({"correlation_id": args["correlation_id"]}),
                ));
                events.extend([
                    event((pid, 14), name, start, length, args),
                    event((pid, 99), "op", start, length, json!({})),
                ]);
                start += length;
            }
        }
        now += 2990;
    }
    events.push(json!({}));
    gzip(json!({"displayTimeUnit": "ns", "traceEvents": events}).to_string().as_bytes())
}

#[test]
fn each_device_is_a_rank_with_its_streams_work_alone() {
    let files = vec![("vm.trace.json.gz".to_owned(), trace("GPU", 2, None))];
    let kernels = "SELECT rank, min(step), count(launch_id), sum(duration_us) FROM kernels GROUP BY rank";
    assert_eq!(answer(&files, kernels), "0,7,4,8000 1,7,4,8000");
    assert_eq!(answer(&files, "SELECT DISTINCT kind FROM collectives"), "all_to_all");
    assert_eq!(answer(&files, "SELECT DISTINCT direction, bytes FROM copies"), "host_to_device,2048");
    assert_never_says(&analyse(files), &[&KINETO_WORDS[..], &["torch."]].concat());
}

#[test]
fn the_hosts_of_one_recording_are_one_job_and_other_traces_are_not() {
    let shape = |folder: &str| {
        let names = ["a.trace.json.gz", "b.trace.json.gz", "perfetto_trace.json.gz"].into_iter();
        let pauses = [None, Some("x"), Some("y")];
        let files =
            names.zip(pauses).map(|(name, pause)| (format!("{folder}/{name}"), trace("GPU", 2, pause)));
        let coverage = analyse(files).coverage;
        (coverage.ranks, coverage.captures.len())
    };
    assert_eq!(shape("plugins/profile/2026_01_02_03_04_05"), (vec![0, 1, 2, 3], 1));
    assert_eq!(shape("runs"), (vec![0, 1], 2));
    assert_eq!(analyse([("perfetto_trace.json.gz", trace("GPU", 1, None))]).ranks.len(), 1);
}

#[test]
fn the_hosts_work_is_named_and_the_advice_is_for_jax() {
    let report = |pause| analyse([("vm.trace.json.gz", trace("GPU", 1, Some(pause)))]);
    let compiling = report("$compiler.py:292 backend_compile_and_load");
    assert!(
        finding(&compiling, "runtime-compile")
            .experiments
            .iter()
            .any(|it| it.change.text.contains("jax_explain_cache_misses"))
    );
    assert_never_says(&compiling, &["torch."]);
    assert_eq!(report("$gc collect").findings[0].rule, "garbage-collection");
}

#[test]
fn a_run_on_the_cpu_is_told_from_one_on_an_unknown_accelerator() {
    let report = analyse([("vm.trace.json.gz", trace("GPU", 0, None))]);
    assert!(
        finding(&report, "incomplete-capture").evidence[0]
            .reference
            .as_ref()
            .unwrap()
            .text
            .contains("jax.devices()")
    );
    let of_pytorch = json!({"schemaVersion": 1, "traceEvents": [
        {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 5, "dur": 9},
        {"ph": "X", "cat": "mtia_ccp_events", "name": "job", "pid": 0, "tid": 1, "ts": 9, "dur": 9},
    ]});
    for (bytes, device) in [(trace("TPU", 2, None), "TPU"), (of_pytorch.to_string().into(), "mtia")] {
        let file = refused([("vm.trace.json", bytes)]).files.remove(0);
        assert!(says(&file, "source.unknown-accelerator") && file.note.contains(device), "{file:?}");
    }
}
