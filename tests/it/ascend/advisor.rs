//! The cross-check with the vendor's advisor.

use slowstep::report::{Report, Standing};
use slowstep::{Analysis, InputFile, Options};
use slowstep_simulator::{Call, Format, Job, Kernel};

use crate::support::{analyse, in_memory, on_disk, real, report_with};

type Sheet<'a> = (&'a str, &'a [&'a [&'a str]]);

fn workbook(sheets: &[Sheet]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (row, at) in rows.iter().zip(0..) {
            sheet.write_row(at, 0, row.iter().copied()).unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

/// A run with a slow data loader and a few short casts, beside `advice`.
fn beside(format: Format, advice: &[(&str, Vec<u8>)]) -> Report {
    let job = Job::single(|rank| {
        rank.repeat(20, &Kernel::matmul(4096, 4096, 4096, 480.0)).host(Call::data_loader(), 5000.0);
        rank.repeat(3, &Kernel::aicpu("Cast", 10.0))
    });
    let advice = advice.iter().map(|(path, bytes)| (path.to_string(), bytes.clone()));
    analyse(job.files(format).into_iter().chain(advice))
}

fn standings(report: &Report) -> Vec<(&str, Standing)> {
    report.advisor.as_ref().unwrap().items.iter().map(|item| (item.topic.as_str(), item.standing)).collect()
}

#[test]
fn real_advice_on_no_bound_kernels_and_alignment_is_set_aside() {
    for output in ["advisor-en", "advisor-cn"] {
        for extension in [".xlsx", ".html"] {
            let advice = on_disk(real!(format!("ascend/alexnet-vendor-output/db-level1/{output}")));
            let advice = advice.into_iter().filter(|file| file.path().ends_with(extension));
            let files: Vec<InputFile> =
                on_disk(real!("ascend/alexnet/db-level1")).into_iter().chain(advice).collect();
            let report = report_with(files, |_| {});
            let found = standings(&report);
            assert_eq!(found.len(), 4, "{found:?}");
            assert!(found.contains(&("fused-optimizer", Standing::Supports)), "{found:?}");
            for topic in ["no-bound", "alignment"] {
                assert!(
                    found.iter().any(|item| item.0 == topic && item.1 >= Standing::LowImpact),
                    "{found:?}"
                );
            }
        }
    }
}

#[test]
fn a_workbook_is_sorted_by_what_the_profile_shows_and_wins_over_html() {
    let problems: &[&[&str]] = &[
        &["category", "description", "suggestion"],
        &["整网耗时分析", "E2E", ""],
        &["环境变量分析", "ADVISOR PROSE", "ADVISOR PROSE"],
        &["AICPU算子", "", ""],
        &["Something New", "", ""],
        &["Slow Dataloader Issues", "", ""],
    ];
    let sheets: [Sheet; 2] =
        [("问题综述", problems), ("AICPU算子", &[&["op_name", "op_type"], &["Cast", "Cast"]])];
    let html = b"<html><h1>Performance Optimization Suggestions</h1><h2>Packet Analysis</h2></html>".to_vec();
    let report = beside(
        Format::Db,
        &[("out/log/mstt_advisor_1.xlsx", workbook(&sheets)), ("out/mstt_advisor_1.html", html)],
    );
    let expected = [
        ("data-loader", Standing::Supports),
        ("other", Standing::Hypothesis),
        ("aicpu", Standing::LowImpact),
        ("environment", Standing::Unsupported),
    ];
    assert_eq!(standings(&report), expected);
    assert_eq!(report.advisor.as_ref().unwrap().items[2].time_us, Some(30.0));
    assert!(!serde_json::to_string(&report).unwrap().contains("ADVISOR PROSE"));
}

#[test]
fn cluster_advice_on_a_rank_that_was_not_examined_stays_a_hypothesis() {
    let problems: &[&[&str]] = &[
        &["category", "description"],
        &["slow rank", "There is no slow rank issues"],
        &["Stage-1: Block Dim Issues", "For rank 5, some kernels"],
        &["3号卡AIcore频率", ""],
    ];
    let report = beside(Format::Db, &[("mstt_advisor_1.xlsx", workbook(&[("problems", problems)]))]);
    assert_eq!(
        standings(&report),
        [("block-dim", Standing::Hypothesis), ("frequency", Standing::Hypothesis)]
    );
    let ranks: Vec<_> = report.advisor.unwrap().items.iter().map(|item| item.rank).collect();
    assert_eq!(ranks, [Some(5), Some(3)]);
}

#[test]
fn saved_console_output_is_read_and_unchecked_advice_is_a_hypothesis() {
    let console = "[2026-01-01 10:00:00][INFO] Start analysis
+-----+-----------------+-------------+------------+
| No. | Category        | Description | Suggestion |
+-----+-----------------+-------------+------------+
| 1   | Slow            | Found a     | 1. Check   |
|     | Dataloader      | slow one    |            |
+-----+-----------------+-------------+------------+
";
    let advice = [("advisor.log", console.as_bytes().to_vec())];
    assert_eq!(standings(&beside(Format::Db, &advice)), [("data-loader", Standing::Supports)]);
    let job = Job::single(|rank| rank.repeat(3, &Kernel::vector("Add", 10.0)));
    let kernels =
        job.files(Format::Text).into_iter().filter(|(path, _)| path.ends_with("kernel_details.csv"));
    let report = analyse(kernels.chain([("advisor.log".into(), console.into())]));
    assert_eq!(standings(&report), [("data-loader", Standing::Hypothesis)]);
}

#[test]
fn without_advice_the_command_names_the_target_folder() {
    let job = Job::single(|rank| rank.run(&Kernel::vector("Add", 10.0)));
    let command = |folder: &str| {
        let files = job.files(Format::Db).into_iter();
        let moved =
            files.map(|(path, bytes)| (format!("{folder}/{}", path.split_once('/').unwrap().1), bytes));
        analyse(moved).advisor.unwrap().command.unwrap().text
    };
    assert_eq!(
        command("run/r0_ascend_pt"),
        "msprof-analyze advisor all -d run/r0_ascend_pt -o advisor_rank0_compute"
    );
    assert!(command("my run; it's").contains(r"-d 'my run; it'\''s' -o"));
    assert!(analyse(job.files(Format::Kineto)).advisor.is_none());
}

#[test]
fn advice_alone_asks_for_its_profile() {
    let advice = workbook(&[("problems", &[&["category", "description"], &["AICPU Issues", ""]])]);
    let error =
        Analysis::open(in_memory([("mstt_advisor_1.xlsx", advice)]), &Options::default()).err().unwrap();
    assert_eq!(error.files[0].message.key, "advisor.needs-profile");
}
