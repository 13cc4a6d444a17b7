//! `--out` replaces Slowstep's own earlier export, and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use slowstep_simulator::{Format, Job, Kernel};

use super::{late_rank_folder, slowstep};

/// Every file below `folder`.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let below = |file: &slowstep::InputFile| file.path().split_once('/').unwrap().1.to_owned();
    let paths = crate::support::on_disk(folder).iter().map(below).collect::<Vec<_>>();
    paths.into_iter().map(|path| (path.clone(), fs::read(folder.join(path)).unwrap())).collect()
}

#[track_caller]
fn succeeds(folder: &Path, call: &str) -> String {
    let (status, output, message) = slowstep(folder, call);
    assert_eq!(status, 0, "{call}: {message}");
    output
}

#[track_caller]
fn is_refused(folder: &Path, call: &str, naming: &str) {
    let before = contents(folder);
    let (status, output, message) = slowstep(folder, call);
    assert!(status == 2 && output.is_empty() && message.contains(naming), "{call}: {status} {message}");
    assert!(contents(folder) == before, "{call} changed a file");
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = late_rank_folder();
    let folder = folder.path();
    succeeds(folder, "analyze profile --out d");
    is_refused(folder, "analyze d/perf_report.xlsx --out d", "perf_report.xlsx");
    is_refused(folder, "analyze ./d/../d/report.json --out profile/../d/ --redact", "report.json");
    is_refused(folder, "analyze d --out d --lang zh", "report.json");
    is_refused(folder, "analyze d/perf_report_csvs --out d", "perf_report_csvs");
    is_refused(
        folder,
        "analyze profile --device-spec d/metadata/gemm_metadata.json --out d",
        "gemm_metadata",
    );
    #[cfg(unix)]
    {
        fs::hard_link(folder.join("d/perf_report.xlsx"), folder.join("hard.xlsx")).unwrap();
        is_refused(folder, "analyze hard.xlsx --out d", "perf_report.xlsx");
        fs::create_dir(folder.join("links")).unwrap();
        std::os::unix::fs::symlink("../d/perf_report.xlsx", folder.join("links/soft.xlsx")).unwrap();
        std::os::unix::fs::symlink("d", folder.join("alias")).unwrap();
        is_refused(folder, "analyze links --out alias", "perf_report.xlsx");
    }
}

#[test]
fn a_new_export_leaves_nothing_of_the_earlier_one_and_all_of_the_users() {
    let folder = late_rank_folder();
    let folder = folder.path();
    Job::single(|rank| rank.run(&Kernel::vector("Add", 50.0)))
        .write(Format::Db, &folder.join("other"))
        .unwrap();
    succeeds(folder, "analyze profile --out d --replay MatMulV3");
    for path in ["d/notes.txt", "d/metadata/notes.txt"] {
        fs::write(folder.join(path), "mine").unwrap();
    }
    succeeds(folder, "analyze other --out d --redact-names");
    succeeds(folder, "analyze other --out fresh --redact-names");
    let mut expected = contents(&folder.join("fresh"));
    expected.extend(["notes.txt", "metadata/notes.txt"].map(|path| (path.to_owned(), b"mine".to_vec())));
    assert!(contents(&folder.join("d")) == expected);
}

#[test]
fn what_slowstep_cannot_prove_to_be_its_own_is_kept() {
    let folder = late_rank_folder();
    let folder = folder.path();
    let export = |to: &str| succeeds(folder, &format!("analyze profile --out {to}"));

    export("edited");
    let report = fs::read_to_string(folder.join("edited/report.md")).unwrap();
    fs::write(folder.join("edited/report.md"), report.replacen('S', "s", 1)).unwrap();
    is_refused(folder, "analyze profile --out edited", "report.md");

    export("unlisted");
    fs::remove_file(folder.join("unlisted/slowstep-manifest.json")).unwrap();
    is_refused(folder, "analyze profile --out unlisted", "unlisted/");

    fs::write(folder.join("report.html"), "mine").unwrap();
    is_refused(folder, "analyze profile --out .", "report.html");

    // A manifest gives no say over files outside an export.
    export("forged");
    let mut crc = flate2::Crc::new();
    crc.update(b"mine");
    let path = folder.join("forged/slowstep-manifest.json");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let entry = serde_json::json!({"path": "../report.html", "bytes": 4, "crc32": crc.sum()});
    manifest["files"].as_array_mut().unwrap().push(entry);
    fs::write(path, manifest.to_string()).unwrap();
    export("forged");
    assert!(folder.join("report.html").is_file());

    #[cfg(unix)]
    {
        fs::create_dir(folder.join("linked")).unwrap();
        std::os::unix::fs::symlink("../profile", folder.join("linked/metadata")).unwrap();
        is_refused(folder, "analyze profile --out linked", "metadata");
    }
}

#[test]
fn a_failure_leaves_the_earlier_export_whole() {
    let folder = late_rank_folder();
    let folder = folder.path();
    succeeds(folder, "analyze profile --out d");
    is_refused(folder, "analyze profile --out d --replay MatMulV3 --replay Absent", "Absent");
    is_refused(folder, "analyze profile --out new/deeper --replay Absent", "Absent");
    assert!(!folder.join("new").exists());
}

#[test]
fn an_export_inside_its_input_changes_nothing() {
    for out in ["profile/report", "profile"] {
        let folder = late_rank_folder();
        let folder = folder.path();
        let call = format!("analyze profile --format json --out {out} --replay MatMulV3");
        let first = succeeds(folder, &call);
        let written = contents(folder);
        // What a run that was killed leaves behind.
        let partial = folder.join(out).join(".slowstep-partial/new");
        fs::create_dir_all(&partial).unwrap();
        fs::copy(folder.join(out).join("perf_report.xlsx"), partial.join("perf_report.xlsx")).unwrap();
        assert!(succeeds(folder, &call) == first, "{out}");
        assert!(contents(folder) == written, "{out}");
    }
}
