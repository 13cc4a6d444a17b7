//! The command line's contract: what it prints where, and its exit status.

mod out;
mod terminal;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use slowstep_simulator::{Collective, Format, Job, Kernel};
use tempfile::TempDir;

fn late_rank_folder() -> TempDir {
    let mut job = Job::new(4);
    let all = job.group("dp", 0..4);
    job.step().each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 480.0)));
    job.rank(2).repeat(20, &Kernel::matmul(4096, 4096, 4096, 480.0));
    job.collective(&Collective::all_reduce(&all, 1 << 20));
    let folder = TempDir::new().unwrap();
    job.write(Format::Db, &folder.path().join("profile")).unwrap();
    folder
}

fn slowstep(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slowstep"));
    let Output { status, stdout, stderr } =
        command.args(arguments.split(' ')).current_dir(folder).env_remove("COLUMNS").output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn the_json_has_every_field_of_the_contract() {
    let folder = late_rank_folder();
    let (status, json, warnings) = slowstep(folder.path(), "analyze profile --format json");
    assert_eq!((status, warnings.as_str()), (0, ""));
    let report: Value = serde_json::from_str(&json).unwrap();
    for (parent, fields) in [
        ("", "version coverage ranks computation communication findings checks"),
        ("/coverage", "level ranks missing_ranks files repairs"),
        ("/coverage/files/0", "path status note"),
        (
            "/ranks/0",
            "rank span_us computing_us exposed_communication_us exposed_copy_us free_us preparing_us",
        ),
        ("/computation", "rank kernel_count kernel_us"),
        ("/computation/op_types/0", "name count total_us"),
        ("/computation/operators/0", "name total_us bound efficiency"),
        ("/communication/selected/0", "name verdict late_ranks"),
        ("/findings/0", "rule title priority confidence impact_us ranks"),
        ("/checks/0", "rule outcome note"),
    ] {
        for field in fields.split(' ') {
            assert!(report.pointer(&format!("{parent}/{field}")).is_some(), "{parent}/{field}");
        }
    }
    assert_eq!(report["coverage"]["level"], "level1");
    assert_eq!(
        (&report["findings"][0]["rule"], &report["findings"][0]["ranks"][0]),
        (&"late-rank".into(), &2.into())
    );
}

#[test]
fn text_and_markdown_have_the_five_sections_in_both_languages() {
    let folder = late_rank_folder();
    for (flags, sections) in [
        ("", "\nSummary\n|\nEvidence\n|\nContributing factors\n|\nRecommendations\n|\nLimitations\n"),
        (
            " --format markdown",
            "## Summary|## Evidence|## Contributing factors|## Recommendations|## Limitations",
        ),
        (" --format html --lang zh", "<h2>摘要|<h2>证据|<h2>影响因素|<h2>建议|<h2>局限"),
    ] {
        let (_, report, _) = slowstep(folder.path(), &format!("analyze profile{flags}"));
        let places: Vec<usize> =
            sections.split('|').map(|section| report.find(section).expect(section)).collect();
        assert!(places.is_sorted(), "{flags}");
    }
}

#[test]
fn exit_status_tells_a_limit_from_a_refusal() {
    let folder = late_rank_folder();
    std::fs::write(folder.path().join("notes.txt"), "not a profile").unwrap();
    let (status, report, _) = slowstep(folder.path(), "analyze profile --fail-on high");
    assert!(status == 1 && report.contains("rank 2"));
    for (call, names) in [
        ("analyze notes.txt", "notes.txt"),
        ("analyze nowhere", "nowhere"),
        ("analyze profile --step 77", "77"),
        ("analyze profile --device-spec none.json", "none.json"),
        ("analyze profile --format yaml", "yaml"),
        ("compare profile ./profile --steps 1,77", "./profile: "),
        ("explain late", "late-rank"),
    ] {
        let (status, output, message) = slowstep(folder.path(), call);
        assert_eq!((status, output.as_str()), (2, ""), "{call}");
        assert!(message.contains(names), "{call}: {message}");
    }
}

#[test]
fn out_writes_the_artifacts_and_a_broken_file_is_named_on_standard_error() {
    let folder = late_rank_folder();
    std::fs::write(folder.path().join("profile/cluster_analysis.db"), "").unwrap();
    let (status, json, warnings) = slowstep(folder.path(), "analyze profile --format json --out made/here");
    assert!(status == 0 && warnings.contains("cluster_analysis.db"), "{warnings}");
    assert_eq!(std::fs::read_to_string(folder.path().join("made/here/report.json")).unwrap(), json);
    assert!(folder.path().join("made/here/timing_evidence.csv").is_file());
}

#[test]
fn completions_know_the_flags() {
    assert!(slowstep(".".as_ref(), "completions bash").1.contains("--op-name"));
}

#[test]
fn the_generated_docs_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (call, page) in
        [("explain --format markdown", "docs/rules.md"), ("schema", "docs/report.schema.json")]
    {
        let written = std::fs::read_to_string(root.join(page)).unwrap_or_default();
        assert!(slowstep(root, call).1 == written, "run `cargo run -- {call} > {page}`");
    }
}

#[test]
fn every_rule_is_checked_and_explained_in_both_languages() {
    const RULES: &str = "incomplete-capture implausible-data profiler-overhead host-bound host-sync data-loading \
        garbage-collection runtime-compile allocator-churn host-device-copy graph-overhead environment low-efficiency \
        memory-bound small-m-matmul shape-alignment layout-conversion vector-heavy aicpu-fallback dynamic-shape \
        block-dim no-bound cross-stream-wait frequency-drop fusion-candidate unfused-attention unfused-optimizer \
        late-rank pipeline-imbalance expert-imbalance exposed-communication retry relay congestion slow-link \
        small-packets bandwidth-contention misaligned-transfer communication-mode serial-devices graph-miss slow-calls \
        tensor-cores-unused attention-backend recomputation kv-cache-copy unused-logits dense-gradient scalar-bound \
        host-stall debug-mode autotuning python-loop graph-break data-imbalance pipeline-bubble memory-leak \
        memory-fragmentation out-of-memory";
    let report = crate::support::analyse_path(late_rank_folder().path());
    let mut checked: Vec<&str> = report.checks.iter().map(|check| check.rule.as_str()).collect();
    let mut named: Vec<&str> = RULES.split(' ').collect();
    checked.sort_unstable();
    named.sort_unstable();
    assert_eq!(checked, named);
    for rule in named {
        let [english, chinese] = [slowstep::Language::En, slowstep::Language::Zh].map(|language| {
            let explained = slowstep::explain(Some(rule), slowstep::Format::Markdown, language).unwrap();
            assert_eq!(explained.matches("\n- ").count(), 4, "{rule}");
            explained
        });
        assert_ne!(english, chinese);
    }
}
