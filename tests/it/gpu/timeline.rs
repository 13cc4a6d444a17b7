//! Every real trace's timeline against the complete one that TraceLens gives.

use std::path::Path;

use slowstep::report::Times;

use super::{number, sheet};
use crate::support::{analyse_path, real};

#[track_caller]
pub fn assert_timeline(times: &Times, expected: &Path) {
    let complete = expected.join("gpu_timeline_all_events.csv");
    let rows = sheet(if complete.exists() { complete } else { expected.join("gpu_timeline.csv") });
    assert!(rows.len() >= 6);
    for row in rows {
        let ours = match row["type"].as_str() {
            "computation_time" => times.computing_us,
            "exposed_comm_time" => times.exposed_communication_us,
            "exposed_memcpy_time" => times.exposed_copy_us,
            "busy_time" => times.span_us - times.free_us,
            "idle_time" => times.free_us,
            "total_time" => times.span_us,
            "total_comm_time" => times.communication_us,
            "total_memcpy_time" => times.copy_us,
            other => panic!("unknown row {other}"),
        };
        let theirs = number(&row, "time ms") * 1000.0;
        assert!((ours - theirs).abs() <= 1.0, "{expected:?} {}: {ours} against {theirs}", row["type"]);
    }
}

#[test]
fn single_traces_match_their_complete_timelines() {
    for case in [
        "01-h100-qwen-inference",
        "02-mi300x-qwen-inference",
        "03-mi300x-resnet-ddp-training",
        "04-mi300x-vllm-graph-replay",
        "06-a100-ddp-no-shapes",
        "07-mi300x-torch-compile",
        "09-old-format/old-categories",
        "09-old-format/old-flows",
        "10-mi210-gpu-only",
    ] {
        let folder = real!(format!("gpu/{case}"));
        assert_timeline(&analyse_path(folder.join("trace.json.gz")).ranks[0].times, &folder.join("expected"));
    }
}

#[test]
fn large_traces_match_their_timelines() {
    for (case, unlinked_us) in [("h100-owlv2", 0.0), ("mi300x-sd35", 1.88), ("v100-training", 0.0)] {
        let folder = real!(format!("gpu/timing/{case}"));
        let mut times = analyse_path(folder.join("trace.json.gz")).ranks[0].times;
        // TraceLens leaves out one kernel that has no launch.
        times.computing_us -= unlinked_us;
        times.free_us += unlinked_us;
        assert_timeline(&times, &folder.join("expected"));
    }
}

#[test]
fn two_ranks_match_their_timelines() {
    let folder = real!("gpu/05-cuda-two-ranks");
    let report = analyse_path(&folder);
    assert_eq!((report.coverage.ranks.as_slice(), report.coverage.missing_ranks.len()), (&[0, 1][..], 126));
    for rank in &report.ranks {
        assert_timeline(&rank.times, &folder.join(format!("expected/rank-{}", rank.rank)));
    }
}
