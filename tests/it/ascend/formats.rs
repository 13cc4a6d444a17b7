//! One generated run, read from each of its exports and from mixtures of them.

use slowstep::report::{FileStatus, Level, Report};
use slowstep_simulator::{Call, Format, Job, Kernel};

use super::{computation, file};
use crate::support::{analyse, assert_close, finding};

type Files = Vec<(String, Vec<u8>)>;

fn job() -> Job {
    let gemm = Kernel::matmul(4096, 4096, 4096, 480.0).op("aten::mm").stack(&["model.py(7): forward"]);
    let mut job = Job::new(1);
    for _ in 0..2 {
        job.step().rank(0).host(Call::data_loader(), 900.0).sequence(5, std::slice::from_ref(&gemm), 200.0);
        job.rank(0).repeat(10, &Kernel::vector("Cast", 30.0).mte2(0.9));
    }
    job
}

fn only(files: Files, names: &[&str]) -> Files {
    files.into_iter().filter(|(path, _)| names.iter().any(|name| path.contains(name))).collect()
}

/// The database of the job after `sql` has changed it.
fn altered_database(sql: &str) -> Report {
    let (name, bytes) = only(job().files(Format::Db), &["profiler_0.db"]).remove(0);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rank.db");
    std::fs::write(&path, bytes).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    analyse([(name, std::fs::read(path).unwrap())])
}

#[track_caller]
fn assert_whole(report: &Report) {
    assert_eq!(computation(report).kernel_count, 30);
    assert_close(computation(report).kernel_us, 5400.0, 0.01);
    assert_close(report.ranks[0].times.computing_us, 5400.0, 0.01);
    assert_eq!(report.coverage.steps, [1, 2]);
}

#[test]
fn every_export_and_every_lone_file_has_the_same_kernels() {
    for format in [Format::Db, Format::DbLevel0, Format::Text, Format::TextLevel0, Format::TextNoTrace] {
        assert_whole(&analyse(job().files(format)));
    }
    for (format, name, level) in [
        (Format::Db, "profiler_0.db", Some(Level::Level1)),
        (Format::DbLevel0, "profiler_0.db", Some(Level::Level0)),
        (Format::Text, "kernel_details", Some(Level::Level1)),
        (Format::TextLevel0, "kernel_details", Some(Level::Level0)),
    ] {
        let report = analyse(only(job().files(format), &[name]));
        assert_whole(&report);
        assert_eq!(report.coverage.level, level, "{format:?}");
    }
    assert_whole(&analyse(only(job().files(Format::Text), &["trace_view"])));
}

#[test]
fn a_database_beside_its_text_export_counts_once() {
    let text = only(job().files(Format::Text), &[".csv", "trace_view"]);
    let report = analyse(job().files(Format::Db).into_iter().chain(text));
    assert_whole(&report);
    assert_eq!(file(&report, "profiler_0.db").status, FileStatus::Used);
    assert_eq!(file(&report, "trace_view.json").status, FileStatus::Skipped);
}

#[test]
fn text_stands_in_for_a_broken_database() {
    let (path, whole) = only(job().files(Format::Db), &["profiler_0.db"]).remove(0);
    for broken in [b"not a database".to_vec(), whole[..whole.len() - 4096].to_vec()] {
        let report = analyse(job().files(Format::Text).into_iter().chain([(path.clone(), broken)]));
        assert_whole(&report);
        assert_eq!(file(&report, "profiler_0.db").status, FileStatus::Failed);
    }
}

#[test]
fn kernels_lead_to_their_operator_and_stack_in_every_export() {
    for format in [Format::Db, Format::Text, Format::TextLevel0] {
        let report = analyse(job().files(format));
        let waited_for = serde_json::to_string(&finding(&report, "host-bound").tables[1].rows[0]).unwrap();
        assert!(
            waited_for.contains("aten::mm") && waited_for.contains("model.py(7)"),
            "{format:?}: {waited_for}"
        );
    }
}

#[test]
fn other_schemas_and_missing_tables_are_read() {
    for sql in [
        "ALTER TABLE COMPUTE_TASK_INFO DROP COLUMN opState; DROP TABLE META_DATA; DROP TABLE NPU_INFO",
        "DROP TABLE PYTORCH_API; DROP TABLE CONNECTION_IDS; DROP TABLE TASK_PMU_INFO",
        "DROP TABLE STEP_TIME",
        "DROP TABLE CANN_API",
        "UPDATE PYTORCH_API SET name = NULL WHERE type = 50002",
        "CREATE TABLE turned AS SELECT * FROM TASK ORDER BY startNs DESC; DROP TABLE TASK; ALTER TABLE turned RENAME TO TASK",
    ] {
        assert_whole(&altered_database(sql));
    }
}

#[test]
fn replays_that_share_a_task_id_are_each_a_kernel() {
    let again = "INSERT INTO TASK SELECT startNs + 1000000000, endNs + 1000000000, deviceId, connectionId,
        globalTaskId, globalPid, taskType, contextId, streamId, taskId, 7 FROM TASK";
    assert_eq!(computation(&altered_database(again)).kernel_count, 60);
}

#[test]
fn step_totals_alone_give_a_breakdown() {
    for (format, name) in [(Format::Db, "analysis.db"), (Format::Text, "step_trace_time")] {
        let report = analyse(only(job().files(format), &[name]));
        assert_close(report.ranks[0].times.computing_us, 5400.0, 0.01);
        assert!(report.computation.is_none());
    }
}

#[test]
fn a_file_that_cannot_win_a_part_is_not_read() {
    let mut text = only(job().files(Format::Text), &["step_trace_time", "trace_view"]);
    for (path, bytes) in &mut text {
        match path.ends_with(".csv") {
            true => bytes.extend(b"0,3,-1,-1,-1,-1,-1,-1,-1,-1,-1\n"),
            false => bytes.truncate(bytes.len() - 50),
        }
    }
    let alone = analyse(text.clone());
    assert!(file(&alone, "trace_view.json").partial && !alone.coverage.repairs.is_empty());
    let report = analyse(job().files(Format::Db).into_iter().chain(text));
    assert!(!file(&report, "trace_view.json").partial && report.coverage.repairs.is_empty());
}

#[test]
fn a_device_that_a_database_only_touches_is_no_rank_wherever_its_rows_begin() {
    for device in ["0", "9", "rowid + 8"] {
        let report = altered_database(&format!(
            "UPDATE TASK SET deviceId = 7; UPDATE COMMUNICATION_OP SET deviceId = 7;
            CREATE TABLE mixed AS SELECT * FROM TASK LIMIT 3;
            UPDATE mixed SET deviceId = {device}, endNs = startNs + 1; INSERT INTO mixed SELECT * FROM TASK;
            DROP TABLE TASK; ALTER TABLE mixed RENAME TO TASK"
        ));
        assert_whole(&report);
        assert_eq!(super::repairs(&report, "other-device"), if device.len() == 1 { 1 } else { 3 });
    }
}

#[test]
fn counters_stay_with_their_kernels_when_a_database_is_out_of_order() {
    let turned = "CREATE TABLE turned AS SELECT * FROM TASK ORDER BY startNs DESC; DROP TABLE TASK;
        ALTER TABLE turned RENAME TO TASK";
    let counters = |report: &Report| -> Vec<_> {
        let operators = computation(report).operators.iter();
        operators.map(|operator| serde_json::to_string(operator).unwrap()).collect()
    };
    let in_order = counters(&altered_database(""));
    assert_ne!(in_order, counters(&altered_database("DROP TABLE TASK_PMU_INFO")));
    assert_eq!(in_order, counters(&altered_database(turned)));
}
