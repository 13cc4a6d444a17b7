//! Real profiles against figures that were computed independently, with SQLite and Python.

use std::path::Path;

use slowstep::report::{Level, Outcome, Priority, Report};
use slowstep::{Analysis, Options};

use super::computation;
use crate::support::{
    analyse_path, assert_close, assert_groups, finding, on_disk, outcome, real, report_with,
};

/// Computing, exposed communication, all communication, free and preparing, for ranks 0 and 1.
const STEPS: [(&str, u32, [[f64; 5]; 2]); 3] = [
    (
        "db-level1",
        1,
        [
            [8903.431, 98071.947, 102108.100, 25258.144, 18055.693],
            [8915.634, 94556.050, 98590.190, 25840.499, 17512.827],
        ],
    ),
    (
        "text-level1",
        1,
        [
            [8873.756, 101963.203, 105991.878, 25744.050, 17902.5],
            [8878.295, 96359.047, 100375.286, 26675.274, 20433.25],
        ],
    ),
    (
        "db-level0",
        0,
        [
            [8843.910, 85881.122, 89880.576, 25900.158, 16681.808],
            [8831.637, 90000.781, 93993.858, 26748.231, 18002.802],
        ],
    ),
];

fn only(path: &Path, keep: impl Fn(&str) -> bool) -> Report {
    report_with(on_disk(path).into_iter().filter(|file| keep(file.path())).collect(), |_| {})
}

#[track_caller]
fn assert_steps(report: &Report, expected: [[f64; 5]; 2], tolerance: f64) {
    assert_eq!(report.ranks.len(), 2);
    for (row, expected) in report.ranks.iter().zip(expected) {
        let t = row.times;
        let found =
            [t.computing_us, t.exposed_communication_us, t.communication_us, t.free_us, t.preparing_us];
        found
            .into_iter()
            .zip(expected)
            .for_each(|(found, expected)| assert_close(found, expected, tolerance));
    }
}

#[test]
fn steps_and_the_target_rank_are_as_delivered() {
    for (set, target, steps) in STEPS {
        let report = analyse_path(real!(format!("ascend/alexnet/{set}")));
        assert_steps(&report, steps, 0.001);
        assert_eq!(computation(&report).rank, target, "{set}");
        assert_eq!(
            report.coverage.level,
            Some(if set.ends_with('0') { Level::Level0 } else { Level::Level1 })
        );
    }
}

#[test]
fn steps_recomputed_from_events_match_the_delivered_ones() {
    for (set, _, steps) in STEPS {
        let is_summary = |path: &str| path.ends_with("analysis.db") || path.ends_with("step_trace_time.csv");
        let report = only(&real!(format!("ascend/alexnet/{set}")), |path| !is_summary(path));
        assert_steps(&report, steps, if set.starts_with("db") { 0.001 } else { 0.3 });
    }
}

#[test]
fn operator_types_are_summed_without_the_collectives() {
    let types = [
        ("ForeachAddList", 3),
        ("TransData", 57),
        ("MatMulV2", 8),
        ("Conv2D", 5),
        ("Conv2DBackpropFilter", 5),
        ("TensorMove", 11),
        ("Conv2DBackpropInput", 4),
        ("MaxPoolWithArgmaxV1", 3),
    ];
    for (set, rank, all, totals) in [
        (
            "db-level1",
            1,
            8915.634,
            [1952.238, 1407.924, 976.560, 723.334, 664.334, 575.750, 440.589, 406.748],
        ),
        (
            "db-level1",
            0,
            8903.431,
            [1947.618, 1408.147, 957.979, 723.694, 661.973, 584.114, 439.188, 407.969],
        ),
        (
            "text-level1",
            1,
            8878.275,
            [1954.139, 1416.001, 947.559, 722.494, 652.433, 571.570, 439.569, 403.668],
        ),
        (
            "text-level1",
            0,
            8873.737,
            [1959.079, 1423.202, 921.498, 723.434, 645.433, 573.790, 439.589, 409.728],
        ),
        (
            "db-level0",
            0,
            8843.910,
            [1948.578, 1400.308, 957.739, 734.354, 648.713, 569.870, 437.089, 406.388],
        ),
    ] {
        let files = on_disk(real!(format!("ascend/alexnet/{set}")));
        let report = report_with(files, |options| options.rank = Some(rank));
        let found = computation(&report);
        assert_eq!((found.kernel_count, found.types_inferred), (187, set.ends_with('0')), "{set}");
        assert_close(found.kernel_us, all, 0.002);
        for ((name, count), total) in types.into_iter().zip(totals) {
            let group = found.op_types.iter().find(|group| group.name == name).expect(name);
            assert_eq!(group.count, count, "{set} {name}");
            assert_close(group.total_us, total, 0.02);
        }
    }
}

#[test]
fn cores_are_summed_and_level0_falls_back_on_task_types() {
    let cores = |names: [&'static str; 4], counts: [u64; 4], totals: [f64; 4]| {
        [0, 1, 2, 3].map(|index| (names[index], counts[index], totals[index]))
    };
    let level1 =
        |totals| cores(["AI_VECTOR_CORE", "AI_CORE", "MIX_AIV", "DSA_SQE"], [149, 23, 13, 2], totals);
    let hints = ["KERNEL_AIVEC", "KERNEL_AICORE", "MIX_AIV", "STARS_COMMON"];
    for (set, expected) in [
        ("db-level1", level1([5799.012, 2879.158, 232.004, 5.460])),
        ("text-level1", level1([5802.755, 2837.357, 232.683, 5.480])),
        ("db-level0", cores(hints, [149, 31, 5, 2], [5759.652, 2950.117, 128.681, 5.460])),
    ] {
        assert_groups(&computation(&analyse_path(real!(format!("ascend/alexnet/{set}")))).cores, &expected);
    }
}

#[test]
fn database_and_text_give_the_same_diagnosis() {
    let ranked = |report: &Report| -> Vec<(String, Priority)> {
        let mut ranked: Vec<_> = report.findings.iter().map(|it| (it.rule.clone(), it.priority)).collect();
        // The rest gain next to nothing while the host sets the pace.
        ranked[4..].sort();
        ranked
    };
    let db = analyse_path(real!("ascend/alexnet/db-level1"));
    assert_eq!(ranked(&db), ranked(&analyse_path(real!("ascend/alexnet/text-level1"))));
    let first: Vec<&str> = db.findings.iter().take(4).map(|finding| finding.rule.as_str()).collect();
    assert_eq!(first, ["late-rank", "host-bound", "host-stall", "unfused-optimizer"]);
    for rule in ["layout-conversion", "small-m-matmul"] {
        assert_eq!(outcome(&db, rule), Outcome::Finding, "{rule}");
    }
    // Not all of the idle time can be won, and some of it is the profiler's.
    let won = finding(&db, "host-bound").impact_us + finding(&db, "host-stall").impact_us;
    assert!((0.6..1.0).contains(&(won / (25_840.0 + 17_513.0))), "{won}");
    assert!(finding(&db, "host-bound").ranks.is_empty());
    // `aten::item` waits 85 ms for the collective, and every kernel is marked dynamic.
    for rule in ["host-sync", "runtime-compile", "environment", "implausible-data"] {
        assert_eq!(outcome(&db, rule), Outcome::Passed, "{rule}");
    }
    assert_eq!(outcome(&db, "profiler-overhead"), Outcome::Finding);
}

#[test]
fn a_lone_transformer_table_suggests_a_slow_host() {
    let report = analyse_path(real!("ascend/transformer-csv"));
    let (found, times) = (computation(&report), report.ranks[0].times);
    assert_eq!(found.kernel_count, 572);
    assert_close(found.kernel_us, 50_408.3, 0.002);
    let parts = [times.span_us, times.computing_us, times.exposed_communication_us, times.free_us];
    parts
        .into_iter()
        .zip([516_885.54, 49_171.58, 345_405.4, 122_308.56])
        .for_each(|(a, b)| assert_close(a, b, 0.002));
    let types = [
        ("MatMul", 9, 14_070.56),
        ("ApplyAdamW", 28, 12_939.38),
        ("Cast", 75, 5904.02),
        ("Mul", 35, 3370.56),
        ("DSAStatelessGenBitMask", 7, 2176.58),
        ("Add", 43, 2129.8),
    ];
    assert_groups(&found.op_types, &types);
    let cores = [
        ("AI_VECTOR_CORE", 520, 33_091.8),
        ("AI_CORE", 13, 14_252.72),
        ("DSA_SQE", 7, 2176.58),
        ("AI_CPU", 7, 785.18),
        ("MIX_AIV", 25, 102.02),
    ];
    assert_groups(&found.cores, &cores);
    assert_eq!(finding(&report, "host-bound").confidence, slowstep::report::Confidence::Possible);
    assert_eq!(outcome(&report, "implausible-data"), Outcome::Passed);
}

#[test]
fn an_edited_attention_table_is_flagged_and_not_called_idle() {
    let report = analyse_path(real!("ascend/attention-csv"));
    let types = [
        ("MatMulV3", 8, 4122.342),
        ("FlashAttentionScoreGrad", 4, 3038.44),
        ("FlashAttentionScore", 5, 2033.78),
        ("MatMulV2", 4, 750.595),
        ("Add", 8, 116.002),
    ];
    assert_groups(&computation(&report).op_types, &types);
    let cores = [("MIX_AIC", 9, 5072.22), ("AI_CORE", 12, 4872.937), ("AI_VECTOR_CORE", 8, 116.002)];
    assert_groups(&computation(&report).cores, &cores);
    assert!(report.verdict[0].text.contains(&finding(&report, "implausible-data").title));
    assert_eq!(outcome(&report, "host-bound"), Outcome::MissingData);
}

#[test]
fn msprof_gives_the_same_totals_from_database_tables_and_both() {
    for (run, count, total_us) in [("matmul", 55, 4_419_269.0), ("add", 900, 43_128.636)] {
        let path = real!(format!("ascend/msprof-db-and-csv/{run}"));
        let reports =
            [".csv", ".db", "nothing"].map(|left_out| only(&path, |file| !file.ends_with(left_out)));
        let cores = |report| {
            computation(report).cores.iter().map(|core| (&core.name, core.count)).collect::<Vec<_>>()
        };
        for report in &reports {
            assert_eq!(computation(report).kernel_count, count);
            assert_close(computation(report).kernel_us, total_us, 0.002);
            assert_close(report.ranks[0].times.span_us, reports[0].ranks[0].times.span_us, 0.002);
            assert_eq!(cores(report), cores(&reports[0]));
        }
    }
}

#[test]
fn totals_outrank_an_excerpt_of_the_kernels() {
    let report = analyse_path(real!("ascend/excerpts/310p-prefill"));
    assert_groups(&computation(&report).op_types, &[("QwenW4A8Int4MatmulV310", 400, 3_980_757.988)]);
}

#[test]
fn ranks_without_kernels_are_named() {
    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    assert_eq!(computation(&report).rank, 2);
    assert_eq!(finding(&report, "incomplete-capture").title, "Ranks 1, 3 have no kernel data");
}

#[test]
fn every_folder_gives_a_report_or_names_each_file_and_its_cause() {
    let folders = |path: &Path| {
        let entries = std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.is_dir()).collect::<Vec<_>>()
    };
    let top = folders(&real!("ascend"));
    for folder in top.iter().flat_map(|folder| folders(folder)).chain(top.clone()) {
        match Analysis::open(on_disk(&folder), &Options::default()) {
            Ok(analysis) => {
                let report = analysis.report();
                assert!(!report.verdict.is_empty(), "{folder:?}");
                assert!(report.checks.iter().all(|check| check.outcome != Outcome::Error), "{folder:?}");
            }
            Err(error) => assert_eq!(error.files.len(), on_disk(&folder).len(), "{folder:?}"),
        }
    }
    let legacy = Analysis::open(on_disk(real!("ascend/mindspore-legacy")), &Options::default());
    assert!(legacy.err().unwrap().files.iter().any(|file| file.message.key == "intake.legacy-mindspore"));
}
