//! What leaves as a file: escaping, redaction, translation and saved reports.

mod folding;
mod gains;
mod hosts;
mod reopening;
mod sheets;

use std::io::{Cursor, Read};

use slowstep::report::Report;
use slowstep::{Analysis, Format as Written, InputFile, Language, Options};
use slowstep_simulator::{Call, Collective, Format, Job, Kernel};

use crate::support::in_memory;

fn open(files: Vec<InputFile>, change: impl FnOnce(&mut Options)) -> Analysis {
    let mut options = Options::default();
    change(&mut options);
    Analysis::open(files, &options).unwrap()
}

/// A straggler and a slow operator called `name`, so that the name reaches titles, tables and packages.
fn job_naming(name: &str) -> Job {
    let mut job = Job::new(2).env("ASCEND_LAUNCH_BLOCKING", "1").env("HCCL_ALGO", "planted-setting");
    let all = job.group("dp", 0..2);
    let stack = ["/home/planteduser/plantedproject/model.py(12): plantedframe"];
    job.step();
    job.each(|rank| {
        rank.host_name = "plantedhost-7".into();
        rank.within(Call::python(stack[0]), |rank| {
            rank.repeat(8, &Kernel::aicpu(name, 900.0).name(name).op(name).stack(&stack));
            rank.repeat(4, &Kernel::matmul(4096, 4096, 4096, 9000.0).stack(&stack));
            rank.run(&Kernel::vector("Add", 50.0).name("copy from 10.20.30.40 on plantedhost-7"))
        })
    });
    job.rank(1).host(Call::data_loader(), 30_000.0);
    job.collective(&Collective::all_reduce(&all, 1 << 22));
    job
}

fn in_private_folder(job: &Job, format: Format) -> Vec<InputFile> {
    in_memory(job.files(format).into_iter().map(|(path, bytes)| (format!("plantedcustomer/{path}"), bytes)))
}

/// Every export as text, with archives and workbooks unpacked.
fn every_export(analysis: &Analysis) -> Vec<(String, String)> {
    fn unpack(path: String, bytes: Vec<u8>, found: &mut Vec<(String, String)>) {
        let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(&bytes)) else {
            return found.push((path.clone(), format!("{path}\n{}", String::from_utf8_lossy(&bytes))));
        };
        for index in 0..archive.len() {
            let (mut member, mut content) = (archive.by_index(index).unwrap(), Vec::new());
            member.read_to_end(&mut content).unwrap();
            unpack(format!("{path}/{}", String::from_utf8_lossy(member.name_raw())), content, found);
        }
    }
    let mut found = vec![("text".to_owned(), analysis.render(Written::Text).unwrap())];
    unpack("exports".into(), analysis.artifacts_zip().unwrap(), &mut found);
    found
}

fn holders<'a>(exports: &'a [(String, String)], planted: &str) -> Vec<&'a str> {
    exports.iter().filter(|(_, content)| content.contains(planted)).map(|(path, _)| path.as_str()).collect()
}

#[test]
fn redaction_removes_planted_strings_from_every_export() {
    let job = job_naming("PlantedOperator");
    let address = job.groups[0].raw_name().split('%').next().unwrap().to_owned();
    let private = ["planteduser", "plantedproject", "plantedframe", "plantedcustomer", "10.20.30.40"];
    let ascend_only = ["planted-setting", "plantedhost", address.as_str()];
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let exports = |change: fn(&mut Options)| every_export(&open(in_private_folder(&job, format), change));
        let (plain, redacted) = (exports(|_| {}), exports(|options| options.redact = true));
        let nameless = exports(|options| (options.redact_names, options.language) = (true, Language::Zh));
        for planted in ["planteduser", "plantedcustomer", "10.20.30.40"] {
            assert!(!holders(&plain, planted).is_empty(), "{planted} never reaches an export of {format:?}");
        }
        for planted in private.iter().chain(ascend_only.iter().filter(|_| format == Format::Db)) {
            assert_eq!(holders(&redacted, planted), [""; 0], "{planted} in {format:?}");
            assert_eq!(holders(&nameless, planted), [""; 0], "{planted} in {format:?}");
        }
        assert!(!holders(&redacted, "PlantedOperator").is_empty());
        assert_eq!(holders(&nameless, "PlantedOperator"), [""; 0], "{format:?}");
    }
}

#[test]
fn redaction_keeps_the_figures_and_the_vendors_own_names() {
    let files = in_private_folder(&job_naming("PlantedOperator"), Format::Db);
    let analysis = open(files, |options| options.redact_names = true);
    let redacted: Report = serde_json::from_str(&analysis.render(Written::Json).unwrap()).unwrap();
    let figures = |report: &Report| {
        report.findings.iter().map(|it| (it.rule.clone(), it.impact_us)).collect::<Vec<_>>()
    };
    assert!(!redacted.findings.is_empty());
    assert_eq!((figures(&redacted), &redacted.ranks), (figures(analysis.report()), &analysis.report().ranks));
    assert!(redacted.computation.unwrap().op_types[0].name.starts_with("MatMul"));
}

#[test]
fn redacted_names_spare_the_kinds_of_collective_and_no_lookalike_of_a_runtime_call() {
    for name in ["cuda_planted", "hippo_planted"] {
        let analysis =
            open(in_memory(job_naming(name).files(Format::Db)), |options| options.redact_names = true);
        assert_eq!(holders(&every_export(&analysis), name), [""; 0]);
        let redacted: Report = serde_json::from_str(&analysis.render(Written::Json).unwrap()).unwrap();
        assert_eq!(redacted.communication.unwrap().group_overview[0].op_type, "allReduce");
    }
}

#[test]
fn a_replay_package_is_asked_for_by_the_name_that_redaction_replaces() {
    let job =
        Job::single(|rank| rank.run(&Kernel::matmul(64, 64, 64, 50.0).name("planted").op("planted::mm")));
    let package =
        |format, name| open(in_memory(job.files(format)), |to| to.redact_names = true).replay_package(name);
    assert!(package(Format::Db, "planted").unwrap().path.contains("name_"));
    assert_eq!(package(Format::Kineto, "planted::mm").unwrap_err().message.key, "replay.redacted");
    assert_eq!(package(Format::Kineto, "absent").unwrap_err().message.key, "replay.no-such-operator");
}

#[test]
fn a_comparison_of_redacted_reports_warns_that_aliases_need_not_match() {
    let warns = |redact_names| {
        let [base, new] = ["One", "Another"].map(|name| {
            let analysis =
                open(in_memory(job_naming(name).files(Format::Db)), |to| to.redact_names = redact_names);
            open(in_memory([("saved.json", analysis.render(Written::Json).unwrap())]), |_| {})
        });
        new.compare(base.report()).warnings.iter().any(|warning| warning.key == "compare.warning.aliases")
    };
    assert!(warns(true) && !warns(false));
}

#[test]
fn a_symptom_points_at_its_cause_also_when_redacted() {
    let analysis =
        open(in_memory(job_naming("Custom").files(Format::Db)), |options| options.redact_names = true);
    let mut report: Report = serde_json::from_str(&analysis.render(Written::Json).unwrap()).unwrap();
    let cause = report.findings.iter().find_map(|finding| finding.caused_by.clone()).unwrap();
    assert!(report.findings.iter().any(|finding| finding.rule == cause));
    let mentions = |report: &Report| {
        let saved = open(in_memory([("saved.json", serde_json::to_string(report).unwrap())]), |_| {});
        saved.render(Written::Markdown).unwrap().matches(&format!("`{cause}`")).count()
    };
    let with_cause = mentions(&report);
    report.findings.iter_mut().for_each(|finding| finding.caused_by = None);
    assert!(with_cause > mentions(&report));
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "<img src=x>[a](http://b) `|` \u{1b}[2J\u{202e}";
    let analysis = open(in_memory(job_naming(name).files(Format::Db)), |_| {});
    let [text, markdown, html] =
        [Written::Text, Written::Markdown, Written::Html].map(|to| analysis.render(to).unwrap());
    assert!(
        text.contains("<img src=x>")
            && markdown.contains("&lt;img src=x&gt;")
            && html.contains("&lt;img src=x&gt;")
    );
    for written in [&text, &markdown, &html] {
        assert!(!written.contains(['\u{1b}', '\u{202e}']));
    }
    assert!(!html.contains("<img") && !html.contains("<script"));
    assert!(!markdown.contains("<img") && !markdown.contains("[a]("));
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        let cells = |row: &str| row.replace("\\|", "").matches('|').count();
        assert!(table.lines().all(|row| cells(row) == cells(table.lines().next().unwrap())), "{table}");
    }
}

#[test]
fn no_csv_cell_is_a_formula_and_no_path_leaves_the_folder() {
    for (name, format) in [("=cmd|' /C calc'!A0", Format::Db), ("@SUM(1)/../../../x", Format::Kineto)] {
        let artifacts = open(in_memory(job_naming(name).files(format)), |_| {}).artifacts().unwrap();
        let mut defused = 0;
        for artifact in &artifacts {
            assert!(
                artifact.path.split(['/', '\\']).all(|part| !["", ".."].contains(&part)),
                "{}",
                artifact.path
            );
            let mut rows = csv::ReaderBuilder::new().flexible(true).from_reader(artifact.bytes.as_slice());
            for row in rows.records().take_while(|_| artifact.path.ends_with(".csv")).map(Result::unwrap) {
                assert!(!row.iter().any(|cell| cell.starts_with(['=', '@'])), "{}: {row:?}", artifact.path);
                defused += row.iter().filter(|cell| *cell == format!("'{name}")).count();
            }
        }
        assert!(defused > 0, "{name} never reaches a CSV");
    }
}

#[test]
fn a_saved_report_opens_whole_and_in_either_language() {
    let files = in_memory(job_naming("Custom").files(Format::Text));
    let (english, chinese) =
        (open(files.clone(), |_| {}), open(files, |options| options.language = Language::Zh));
    let saved = english.render(Written::Json).unwrap();
    let as_powershell_saves: Vec<u8> =
        "\u{feff}".encode_utf16().chain(saved.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(open(in_memory([("kept (1).txt", saved.clone())]), |_| {}).report(), english.report());
    assert_eq!(open(in_memory([("r.json", as_powershell_saves)]), |_| {}).report(), english.report());
    assert_eq!(
        open(in_memory([("r.json", saved)]), |options| options.language = Language::Zh).report(),
        chinese.report()
    );
    assert_ne!(english.report().findings[0].title, chinese.report().findings[0].title);
    assert!(english.render(Written::Json).unwrap().chars().all(|c| !('一'..='鿿').contains(&c)));
}

#[test]
fn a_newer_or_cut_report_is_refused_by_name() {
    let saved =
        open(in_memory(job_naming("Custom").files(Format::Db)), |_| {}).render(Written::Json).unwrap();
    let refusal = |json: &str| {
        let error = Analysis::open(in_memory([("kept.json", json)]), &Options::default()).err().unwrap();
        assert!(error.to_string().contains("kept.json"));
        error.message.key
    };
    assert_eq!(refusal(&saved.replacen("\"version\": 1", "\"version\": 99", 1)), "saved.newer");
    assert_eq!(refusal(&saved[..saved.find("\"findings\"").unwrap()]), "saved.broken");
}

/// Whether everything in `saved` is still in `reopened`, which may have gained fields.
fn is_kept(saved: &serde_json::Value, reopened: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (saved, reopened) {
        (Object(fields), _) => {
            fields.iter().all(|(name, field)| reopened.get(name).is_some_and(|kept| is_kept(field, kept)))
        }
        (Array(items), Array(kept)) => {
            items.len() == kept.len() && items.iter().zip(kept).all(|(a, b)| is_kept(a, b))
        }
        _ => saved == reopened,
    }
}

/// The files are reports on simulated jobs, saved by each release that changed the format. Never regenerate one.
#[test]
fn reports_saved_by_every_release_open_whole() {
    let mut saved = crate::support::on_disk(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/saved"));
    saved.retain(|file| !file.path().ends_with(".digest"));
    assert!(!saved.is_empty());
    for file in saved {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(file.path());
        let original =
            serde_json::from_reader(flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap()))
                .unwrap();
        let analysis = open(vec![file], |_| {});
        assert!(is_kept(&original, &serde_json::to_value(analysis.report()).unwrap()), "{}", path.display());
        assert!(analysis.artifacts().unwrap().iter().any(|artifact| artifact.path == "report.html"));
    }
}

#[test]
fn query_results_are_not_exported_while_redaction_is_on() {
    let mut analysis = open(in_memory(job_naming("Custom").files(Format::Db)), |_| {});
    let exports =
        |analysis: &mut Analysis| analysis.sql().unwrap().write_csv("SELECT 1", &mut Vec::new(), 100).is_ok();
    assert!(exports(&mut analysis));
    let mut options = Options::default();
    options.redact = true;
    analysis.select(&options).unwrap();
    assert!(!exports(&mut analysis));
}
