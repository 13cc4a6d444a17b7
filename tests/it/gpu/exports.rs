//! The files of a JARVIS analysis.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slowstep::report::{Report, Text};
use slowstep::{Analysis, InputFile, Language, Options};
use slowstep_simulator::{Format, Job, Kernel};

use super::trace::{Trace, four_operators};
use super::{computation, operator};
use crate::support::{analyse, assert_close, in_memory};

type Files = BTreeMap<String, Vec<u8>>;

pub fn open(trace: &Trace) -> Analysis {
    Analysis::open(in_memory([("trace.json", trace.json())]), &Options::default()).unwrap()
}

fn export(files: Vec<InputFile>, change: impl FnOnce(&mut Options)) -> Files {
    let mut options = Options::default();
    change(&mut options);
    let artifacts = Analysis::open(files, &options).unwrap().artifacts().unwrap();
    artifacts.into_iter().map(|artifact| (artifact.path, artifact.bytes)).collect()
}

fn of_trace(trace: &Trace, change: impl FnOnce(&mut Options)) -> Files {
    export(in_memory([("trace.json", trace.json())]), change)
}

fn text<'a>(files: &'a Files, path: &str) -> &'a str {
    str::from_utf8(files.get(path).unwrap_or_else(|| panic!("no {path} in {:?}", files.keys()))).unwrap()
}

fn in_module() -> Trace {
    let mut trace = four_operators();
    trace.host("python_function", "/home/alice/secret/model.py(7): forward", 0.0, 4000.0);
    trace.host("python_function", "nn.Module: SecretBlock_0", 1.0, 3900.0);
    trace
}

#[test]
fn both_vendors_get_every_file_that_the_manifest_names() {
    let ascend =
        Job::single(|rank| rank.repeat(5, &Kernel::matmul(4096, 4096, 4096, 9000.0).mac(0.1).mte2(0.2)))
            .files(Format::Db);
    for files in [of_trace(&four_operators(), |_| {}), export(in_memory(ascend), |_| {})] {
        let manifest: Value =
            serde_json::from_str(text(&files, "category_data/category_manifest.json")).unwrap();
        assert_eq!(manifest["categories"][0]["name"], "gemm");
        for entry in manifest["categories"].as_array().unwrap() {
            for key in ["csv_file", "metadata_file", "tree_data_file"] {
                assert!(files.contains_key(entry[key].as_str().unwrap()));
            }
        }
        assert!(
            files.contains_key("perf_report.xlsx")
                && files.keys().any(|path| path.starts_with("replay_packages/"))
        );
        let report: Report = serde_json::from_str(text(&files, "report.json")).unwrap();
        // Markdown escapes punctuation.
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let says = |path: &str, message: &Text| letters(text(&files, path)).contains(&letters(&message.text));
        let gemm = &report.categories.as_ref().unwrap().analyses[0];
        assert!(says("category_findings/gemm_findings.md", &gemm.advice[0].kernel));
        assert!(text(&files, "category_findings/moe_findings.md").contains("NO_DATA"));
        assert!(says("standalone_analysis_rough.md", &report.limitations[0]));
        assert!(says("standalone_analysis_fair.md", &report.findings[0].experiments[0].change));
        let (summary, _) = text(&files, "standalone_analysis_fair.md").split_once("🔴 P1").unwrap();
        assert!(summary.lines().filter(|line| !line.is_empty()).count() <= 22);
    }
}

#[test]
fn exported_totals_are_the_reports_and_count_the_idle_time_before_a_step() {
    let job = Job::single(|rank| rank.idle(3000.0).run(&Kernel::matmul(4096, 4096, 4096, 1000.0)))
        .files(Format::Db);
    let (times, files) = (analyse(job.clone()).ranks[0].times, export(in_memory(job), |_| {}));
    assert!(times.lead_in_us >= 3000.0);
    let sheet = |part: &str| -> f64 {
        let row =
            text(&files, "perf_report_csvs/gpu_timeline.csv").lines().find_map(|row| row.strip_prefix(part));
        row.unwrap().split(',').next().unwrap().parse().unwrap()
    };
    let json = |path: &str, at: &str| {
        serde_json::from_str::<Value>(text(&files, path)).unwrap().pointer(at).unwrap().as_f64().unwrap()
    };
    for total_ms in [
        sheet("total_time,"),
        sheet("computation_time,") + sheet("idle_time,"),
        json("metadata/gemm_metadata.json", "/gpu_utilization/total_time_ms"),
        json("category_data/multi_kernel_data.json", "/overlap_analysis/total_time_us") / 1000.0,
    ] {
        assert_close(total_ms, times.wall_us() / 1000.0, 1e-9);
    }
    let computing = json("category_data/category_manifest.json", "/gpu_utilization/computation_time_percent");
    assert_close(computing, 100.0 * times.computing_us / times.wall_us(), 1e-9);
}

#[test]
fn tree_data_has_real_parents() {
    let files = of_trace(&in_module(), |_| {});
    let trees: Value = serde_json::from_str(text(&files, "category_data/gemm_tree_data.json")).unwrap();
    assert_eq!(trees["0"]["parent_chain"], json!(["nn.Module: SecretBlock_0"]));
    let subtree: Vec<_> =
        trees["0"]["subtree"].as_array().unwrap().iter().map(|node| &node["name"]).collect();
    assert_eq!(subtree, ["aten::mm", "cudaLaunchKernel", "some_kernel"]);
}

#[test]
fn the_workbook_and_the_category_files_open_again_with_the_same_figures() {
    let (original, files) = (four_operators().report(), of_trace(&four_operators(), |_| {}));
    for starts in [&["perf_report.xlsx"][..], &["perf_report_csvs/"], &["category_data/", "metadata/"]] {
        let again = analyse(
            files.clone().into_iter().filter(|(path, _)| starts.iter().any(|start| path.starts_with(start))),
        );
        assert_eq!(again.ranks[0].times, original.ranks[0].times, "{starts:?}");
        for row in &computation(&original).operators {
            let back = operator(&again, &row.name);
            assert_eq!(
                (back.total_us, back.flops, &back.arguments),
                (row.total_us, row.flops, &row.arguments)
            );
        }
    }
}

#[test]
fn exports_are_the_same_every_time_and_from_a_saved_report() {
    let files = of_trace(&in_module(), |_| {});
    assert!(files == of_trace(&in_module(), |_| {}));
    assert!(files == export(in_memory([("saved.json", files["report.json"].clone())]), |_| {}));
}

#[test]
fn redaction_and_translation_reach_them() {
    let holds =
        |files: &Files, word: &str| files.values().any(|bytes| String::from_utf8_lossy(bytes).contains(word));
    let plain = of_trace(&in_module(), |_| {});
    let redacted = of_trace(&in_module(), |options| options.redact_names = true);
    for word in ["alice", "SecretBlock"] {
        assert!(holds(&plain, word) && !holds(&redacted, word), "{word}");
    }
    let chinese = of_trace(&in_module(), |options| options.language = Language::Zh);
    let is_chinese =
        |files| text(files, "category_findings/gemm_findings.md").contains(|c| ('一'..='鿿').contains(&c));
    assert!(is_chinese(&chinese) && !is_chinese(&plain));
}

#[test]
fn names_from_the_profile_stay_text() {
    let mut trace = Trace::new();
    trace.op("=cmd|'/c calc'!A0", json!([[4]]), 10.0, 90.0).op(
        "<img src=x>\n```\n# heading",
        json!([[4]]),
        200.0,
        80.0,
    );
    let files = of_trace(&trace, |_| {});
    assert!(text(&files, "category_data/other_ops.csv").lines().all(|line| !line.starts_with('=')));
    assert!(!text(&files, "standalone_analysis_fair.md").contains("<img"));
    assert!(text(&files, "category_findings/other_findings.md").contains("````text\n<img"));
}
