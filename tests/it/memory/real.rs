//! Real recordings, held against the allocator's own figures.

use slowstep::report::{MemoryClock, MemoryRole, Outcome, Priority, Value};

use super::*;
use crate::support::{analyse_path, assert_close, on_disk, real, report_with};

fn truth(folder: &std::path::Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.join("truth.json")).unwrap()).unwrap()
}

#[test]
fn peaks_are_the_allocators_own_and_steady_jobs_have_no_leak() {
    let measured = real!("gpu/measured/sample_memory_leak").with_file_name("");
    let mut compared = 0;
    for folder in
        std::fs::read_dir(measured).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let truth = truth(&folder);
        let sides = truth["measured"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|_| truth["options"]["profile_memory"] == true);
        for (side, figures) in sides {
            let report = analyse_path(if side == "trace" {
                folder.clone()
            } else {
                folder.join(format!("{side}.json.gz"))
            });
            let expected = figures["peak_gb"].as_f64().unwrap() * GIB as f64;
            assert_close(memory(&report).peak_allocated_bytes as f64, expected, expected / 100.0);
            assert_eq!(check(&report, "memory-leak").0, Outcome::Passed, "{} {side}", folder.display());
            assert_eq!(memory(&report).growth_bytes_per_step, Some(0));
            let is_capped = folder.ends_with("llama_memory_cap") && side == "slow";
            let rules: Vec<&str> = memory(&report).findings.iter().map(|finding| &*finding.rule).collect();
            assert_eq!(
                rules,
                Vec::from_iter(is_capped.then_some("memory-fragmentation")),
                "{} {side}",
                folder.display()
            );
            assert_eq!(memory(&report).summary[1].key == "memory.summary.capped", is_capped);
            compared += 1;
        }
    }
    assert!(compared >= 15, "{compared}");
}

#[test]
fn a_snapshots_peak_is_the_allocators_own() {
    for name in ["sample_memory_leak", "sample_memory_oom"] {
        let folder = real!(format!("gpu/measured/{name}"));
        let expected = truth(&folder)["measured"]["trace"]["peak_allocated"].as_f64().unwrap();
        let report = analyse_path(&folder);
        assert_close(memory(&report).peak_allocated_bytes as f64, expected, expected / 100.0);
        // Adam keeps two values for each parameter.
        let (parameters, state) =
            (role(&report, MemoryRole::Parameters), role(&report, MemoryRole::OptimizerState));
        assert_close(state as f64 / parameters as f64, 2.0, 0.02);
        assert_eq!(memory(&report).peak.roles[0].role, MemoryRole::Activations);
    }
}

#[test]
fn the_hook_keeps_24_mib_a_step() {
    let report = analyse_path(real!("gpu/measured/sample_memory_leak"));
    let leak = found(&report, "memory-leak");
    assert_eq!((leak.bytes, memory(&report).growth_bytes_per_step), (24 * MIB, Some(24 * MIB)));
    assert_eq!(leak.message.args["line"], Value::Stack("/workspace/job/models.py(52): forward".into()));
    assert!(explains(leak, "memory-leak.hooked"));
    assert!(report.verdict[0].text.contains("24.0 MiB") && memory(&report).findings.len() == 1);
    assert!(report.findings.is_empty(), "a snapshot is no incomplete capture");
}

#[test]
fn the_request_for_2_gib_met_a_cap_in_a_larger_step() {
    let report = analyse_path(real!("gpu/measured/sample_memory_oom"));
    let failure = found(&report, "out-of-memory");
    assert_eq!((failure.bytes, failure.priority), (2 * GIB, Priority::Critical));
    assert_eq!(failure.message.key, "out-of-memory.title.cap");
    assert!(failure.title.contains("2.00 GiB") && failure.title.contains("models.py(68)"));
    assert!(explains(failure, "out-of-memory.held") && explains(failure, "out-of-memory.unlike"));
    // PyTorch's own message has 196.98 MiB reserved and unallocated.
    let cached = failure.message.args["cached"].as_number().unwrap();
    assert_close(cached / MIB as f64, 196.98, 3.0);
    assert_eq!((memory(&report).findings.len(), memory(&report).headroom_bytes), (1, Some(0)));
    assert!(report.verdict[0].text.starts_with("Out of memory"));
}

#[test]
fn rank_2_of_the_pipeline_reserves_10_868_mib() {
    let job = real!("ascend/llm-pp2-dp2");
    let report = analyse_path(&job);
    assert_eq!((memory(&report).rank, memory(&report).peak_reserved_bytes), (2, 10_868 * MIB));
    let ranks: Vec<_> =
        memory(&report).ranks.iter().map(|row| (row.rank, row.peak_reserved_bytes / MIB)).collect();
    assert_eq!(ranks, [(0, 10_372), (2, 10_868)]);
    let components = &memory(&report).peak.tables.last().unwrap().rows;
    assert_eq!(
        (&components[1][0], components[1][1].as_number()),
        (&Value::Word("HCCL".into()), Some(1488.9609375 * MIB as f64))
    );
    assert_eq!(
        memory(&report_with(on_disk(&job), |options| options.rank = Some(0))).peak_reserved_bytes,
        10_372 * MIB
    );
}

#[test]
fn database_and_text_agree() {
    // Four runs of one script. The graph engine's share of a peak depends on when its thread runs.
    for level in ["level0", "level1"] {
        let [db, text] = [
            analyse_path(real!(format!("ascend/alexnet/db-{level}"))),
            analyse_path(real!(format!("ascend/alexnet/text-{level}"))),
        ];
        for report in [&db, &text] {
            assert!(memory(report).ranks.iter().all(|row| row.peak_reserved_bytes == 1_600_913_408));
            assert!(
                memory(report)
                    .ranks
                    .iter()
                    .all(|row| row.curve.as_ref().unwrap().clock == MemoryClock::Timeline)
            );
            assert!(memory(report).findings.is_empty());
        }
        let peak = memory(&db).peak_allocated_bytes as f64;
        assert_close(memory(&text).peak_allocated_bytes as f64, peak, peak / 100.0);
        for part in [MemoryRole::Gradients, MemoryRole::Earlier] {
            assert_close(role(&text, part) as f64, role(&db, part) as f64, peak / 100.0);
        }
        // AlexNet has 61,100,840 parameters.
        assert_close(role(&db, MemoryRole::Gradients) as f64, 61_100_840.0 * 4.0, peak / 100.0);
    }
}

#[test]
fn the_table_of_allocations_alone_gives_the_peak() {
    let report =
        analyse_path(real!("ascend/llm-pp2-dp2/rank_2_ascend_pt/ASCEND_PROFILER_OUTPUT/operator_memory.csv"));
    assert_eq!(
        (memory(&report).peak_allocated_bytes, memory(&report).peak_reserved_bytes),
        (11_343_561_216, 10_868 * MIB)
    );
}
