//! An export as input: by itself, and beside a profile.

use slowstep::{Analysis, Format as Written, InputFile, Options};
use slowstep_simulator::{Format, Job, Kernel};

use super::{job_naming, open};
use crate::support::{analyse, in_memory};

type Files = Vec<(String, Vec<u8>)>;

fn profile() -> Files {
    under("run/", job_naming("Custom").files(Format::Db))
}

fn under(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, bytes)| (format!("{folder}{path}"), bytes)).collect()
}

fn export(analysis: &Analysis) -> Files {
    analysis.artifacts().unwrap().into_iter().map(|artifact| (artifact.path, artifact.bytes)).collect()
}

/// As a folder and as a zip, each with its manifest and as the first release wrote it.
fn forms(analysis: &Analysis) -> [Files; 4] {
    let unlisted: Files =
        export(analysis).into_iter().filter(|(path, _)| !path.starts_with("slowstep-")).collect();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in &unlisted {
        zip.start_file(path, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        std::io::Write::write_all(&mut zip, bytes).unwrap();
    }
    let zipped = |bytes| vec![("export.zip".to_owned(), bytes)];
    [
        export(analysis),
        zipped(analysis.artifacts_zip().unwrap()),
        zipped(zip.finish().unwrap().into_inner()),
        unlisted,
    ]
}

fn refusal(files: Vec<InputFile>) -> String {
    Analysis::open(files, &Options::default()).err().expect("a refusal").message.key
}

#[test]
fn an_export_reopens_as_its_report_and_changes_nothing_beside_its_profile() {
    let analysis = open(in_memory(profile()), |_| {});
    assert!(export(&analysis).iter().any(|(path, _)| path.starts_with("replay_packages/")));
    for form in forms(&analysis) {
        for folder in ["", "run/", "run/report/"] {
            let exported = under(folder, form.clone());
            assert!(&analyse(exported.clone()) == analysis.report(), "{folder}{}", form[0].0);
            assert!(&analyse([profile(), exported].concat()) == analysis.report(), "{folder}{}", form[0].0);
        }
    }
}

#[test]
fn an_export_hides_no_profile_and_stands_in_for_no_broken_one() {
    let analysis = open(in_memory(profile()), |_| {});
    let other = Job::single(|rank| rank.run(&Kernel::vector("Add", 50.0)));
    let workbook = export(&open(in_memory(other.files(Format::Kineto)), |_| {}));
    let workbook: Files = workbook.into_iter().filter(|(path, _)| path == "perf_report.xlsx").collect();
    let kernel_us = |files: Files| analyse(files).computation.unwrap().kernel_us;
    assert_eq!(kernel_us([export(&analysis), other.files(Format::Kineto)].concat()), 50.0);
    let saved = vec![("report.json".to_owned(), analysis.render(Written::Json).unwrap().into_bytes())];
    assert_eq!(kernel_us([saved, workbook.clone()].concat()), 50.0);

    let without =
        |name: &str| export(&analysis).into_iter().filter(|(path, _)| path != name).collect::<Files>();
    assert_eq!(refusal(in_memory([without("perf_report.xlsx"), workbook].concat())), "saved.edited");
    assert_eq!(refusal(in_memory(without("report.json"))), "saved.no-report");
    let broken = vec![("ascend_pytorch_profiler_0.db".to_owned(), b"not a database".to_vec())];
    assert_eq!(refusal(in_memory([export(&analysis), broken].concat())), "error.nothing-usable");
}

#[test]
fn an_edited_export_is_no_capture_of_its_own() {
    let analysis = open(in_memory(profile()), |_| {});
    let mut edited = export(&analysis);
    edited.iter_mut().filter(|(path, _)| path.ends_with(".csv")).for_each(|(_, bytes)| bytes.push(b'\n'));
    assert!(&analyse([under("a/", edited), profile()].concat()) == analysis.report());
}

#[test]
fn of_several_reports_only_one_that_holds_the_others_opens() {
    let (outer, inner) =
        (open(in_memory(profile()), |_| {}), open(in_memory(profile()), |to| to.redact = true));
    let both = |first, second| [under(first, export(&outer)), under(second, export(&inner))].concat();
    assert!(&analyse(both("a/", "a/redacted/")) == outer.report());
    for first in ["a/", ""] {
        assert_eq!(refusal(in_memory(both(first, "b/"))), "saved.several");
    }
}

#[test]
fn what_cannot_be_reopened_is_refused_as_what_it_is() {
    let analysis = open(in_memory(profile()), |_| {});
    let comparison = analysis.compare(analysis.report());
    let written = |format| analysis.render_comparison(&comparison, format).unwrap().into_bytes();
    let mut sorted: serde_json::Value = serde_json::from_slice(&written(Written::Json)).unwrap();
    sorted.sort_all_objects();
    for (name, bytes) in [
        ("c.json", written(Written::Json)),
        ("sorted.json", sorted.to_string().into_bytes()),
        ("c.md", written(Written::Markdown)),
        ("c.html", written(Written::Html)),
        ("c.csv", analysis.comparison_csv(&comparison).unwrap()),
    ] {
        assert_eq!(refusal(in_memory([(name, bytes)])), "saved.comparison", "{name}");
    }
    for (name, format) in [("r.html", Written::Html), ("r.md", Written::Markdown), ("r.txt", Written::Text)] {
        let printed = vec![(format!("run/{name}"), analysis.render(format).unwrap().into_bytes())];
        assert_eq!(refusal(in_memory(printed.clone())), "saved.document");
        let beside = analyse([profile(), printed].concat());
        assert!(
            beside.verdict == analysis.report().verdict && beside.ranks == analysis.report().ranks,
            "{name}"
        );
    }
    let mut sorted = serde_json::to_value(analysis.report()).unwrap();
    sorted.sort_all_objects();
    assert!(&analyse([("sorted.json", sorted.to_string())]) == analysis.report());
}
