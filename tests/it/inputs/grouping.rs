//! Files find their rank and their capture, wherever they lie and whatever they are called.

use std::process::Command;

use slowstep::report::FileStatus;

use super::*;
use crate::support::{analyse, analyse_path, real, report_with};

fn rank_counts(report: &Report) -> Vec<usize> {
    report.coverage.captures.iter().map(|capture| capture.rank_count).collect()
}

fn later(mut job: Job, seconds: f64) -> Job {
    job.each(|rank| rank.clock_offset_us(seconds * 1e6));
    job
}

#[test]
fn meaningless_names_change_nothing() {
    for format in [Format::Db, Format::Text, Format::Kineto, Format::KinetoGzip] {
        let files = job(3, 1.0).files(format);
        let expected = figures(&analyse(files.clone()));
        let mut folders: Vec<&str> = files.iter().filter_map(|(path, _)| path.split('/').next()).collect();
        folders.dedup();
        let renamed = files.iter().zip(0..).map(|((path, bytes), number)| {
            let card = 9 - folders.iter().position(|folder| path.starts_with(folder)).unwrap();
            let inner = if path.contains("OUTPUT") { "输出/" } else { "" };
            (format!("下载/a/b/卡{card}/{inner}文件 ({number}).dat"), bytes.clone())
        });
        let report = analyse(renamed);
        assert_eq!((figures(&report), rank_counts(&report)), (expected, vec![3]), "{format:?}");
    }
}

#[test]
fn copies_are_counted_once() {
    let files = job(2, 1.0).files(Format::Text);
    let expected = figures(&analyse(files.clone()));
    let downloaded_again =
        moved(files.clone(), |path| path.replace(".csv", " (1).csv").replace(".json", " (1).json"));
    let beside_its_archive = vec![("p.zip".to_owned(), zip(&files))];
    for copies in [files.clone(), under("backup", files.clone()), downloaded_again, beside_its_archive] {
        let report = analyse([files.clone(), copies].concat());
        assert_eq!((figures(&report), rank_counts(&report)), (expected.clone(), vec![2]));
    }
    let report = analyse([files.clone(), under("backup", files)].concat());
    let copies = report.coverage.files.iter().filter(|file| file.path.starts_with("backup"));
    assert!(copies.map(|file| &file.message.key).all(|key| key == "intake.duplicate"));
}

#[test]
fn ranks_with_equal_files_are_still_two_ranks() {
    let kernels = one_file(Format::Text, "kernel_details.csv");
    let report =
        analyse([("rank0/kernel_details.csv", kernels.clone()), ("rank_7/kernel_details.csv", kernels)]);
    assert_eq!(report.coverage.ranks, [0, 7]);
}

#[test]
fn hosts_join_and_runs_stay_apart() {
    for format in [Format::Db, Format::Text, Format::Kineto] {
        let (old, new) = (job(4, 1.0), later(job(4, 2.0), 600.0));
        let on = |host, job: &Job, absent: [u32; 2]| under(host, job.without(&absent).files(format));
        let expected = [&new, &old].map(|job| figures(&analyse(job.files(format))));
        for files in [
            [
                on("a/n0", &old, [2, 3]),
                on("a/n1", &old, [0, 1]),
                on("b/n0", &new, [2, 3]),
                on("b/n1", &new, [0, 1]),
            ],
            [
                on("n0/a", &old, [2, 3]),
                on("n1/a", &old, [0, 1]),
                on("n0/b", &new, [2, 3]),
                on("n1/b", &new, [0, 1]),
            ],
        ] {
            for (index, expected) in expected.iter().enumerate() {
                let report = report_with(in_memory(files.concat()), |options| options.capture = Some(index));
                assert_eq!((&figures(&report), rank_counts(&report)), (expected, vec![4, 4]), "{format:?}");
            }
        }
    }
}

#[test]
fn recordings_repeated_into_one_folder_are_captures_and_the_newest_is_reported() {
    let (old, new) = (job(2, 1.0), later(job(2, 2.0), 30.0));
    let prefixed = |prefix: &str, job: &Job| moved(job.files(Format::Db), |path| format!("{prefix}{path}"));
    let report = analyse([prefixed("z", &old), prefixed("a", &new)].concat());
    assert_eq!(figures(&report), figures(&analyse(new.files(Format::Db))));
    assert_eq!(rank_counts(&report), [2, 2]);
    assert_ne!(report.coverage.captures[0].path, report.coverage.captures[1].path);
    assert_eq!(listed(&report.coverage.files, "analysis.db").message.key, "intake.other-capture");
}

#[test]
fn different_ranks_of_different_days_are_not_one_job() {
    let monday = under("monday", job(2, 1.0).without(&[1]).files(Format::Db));
    let tuesday = under("tuesday", later(job(2, 2.0), 86_400.0).without(&[0]).files(Format::Db));
    assert_eq!(rank_counts(&analyse([monday, tuesday].concat())), [1, 1]);
}

#[test]
fn a_nested_export_is_another_view_of_its_rank() {
    let mut files = job(1, 1.0).files(Format::TextNoTrace);
    let expected = figures(&analyse(files.clone()));
    let run = format!("{}/PROF_000001_20260101120000000_A", files[0].0.split('/').next().unwrap());
    let summary = String::from_utf8(content(&mut files, "kernel_details.csv").clone()).unwrap();
    let summary =
        summary.replacen(",Name,", ",Op Name,", 1).replacen(",Duration(us)", ",Task Duration(us)", 1);
    files.push((format!("{run}/mindstudio_profiler_output/op_summary_20260101120100.csv"), summary.into()));
    files.push((format!("{run}/msprof_20260101120100.db"), one_file(Format::Db, "profiler_0.db")));
    let report = analyse(files);
    assert_eq!((figures(&report), rank_counts(&report)), (expected, vec![1]));
}

#[test]
fn files_added_later_join_the_open_capture() {
    let mut files = job(2, 1.0).files(Format::Db);
    let expected = figures(&analyse(files.clone()));
    let (path, _) = files.iter_mut().find(|(path, _)| path.ends_with("profiler_1.db")).unwrap();
    *path = "ascend_pytorch_profiler_1.db".to_owned();
    assert_eq!(figures(&analyse(files)), expected);
}

#[test]
fn a_trace_may_name_its_rank_after_its_events() {
    let traces = job(2, 1.0).files(Format::Kineto);
    let reordered = traces.iter().zip(["b.json.gz", "a.json.gz"]).map(|((_, bytes), name)| {
        let mut trace: serde_json::Map<_, _> = serde_json::from_slice(bytes).unwrap();
        let info = trace.shift_remove("distributedInfo").unwrap();
        trace.insert("distributedInfo".to_owned(), info);
        (name, gzip(&serde_json::to_vec(&trace).unwrap()))
    });
    assert_eq!(analyse(reordered).coverage.ranks, [0, 1]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_paths_that_end_alike_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    job(2, 1.0).write(Format::Db, folder.path()).unwrap();
    let outputs: Vec<_> = folder
        .path()
        .read_dir()
        .unwrap()
        .map(|rank| rank.unwrap().path().join("ASCEND_PROFILER_OUTPUT"))
        .collect();
    let mut command = Command::new(env!("CARGO_BIN_EXE_slowstep"));
    let printed = command.args(["analyze", "--format", "json"]).args(&outputs).output().unwrap().stdout;
    let report: Report = serde_json::from_slice(&printed).unwrap();
    assert_eq!((report.ranks.len(), rank_counts(&report)), (2, vec![2]));

    std::os::unix::fs::symlink(folder.path(), outputs[0].join("loop")).unwrap();
    std::os::unix::fs::symlink("nowhere", outputs[0].join("broken")).unwrap();
    let report = analyse_path(folder.path());
    assert_eq!(rank_counts(&report), [2]);
    assert_eq!(listed(&report.coverage.files, "broken").status, FileStatus::Failed);
}

#[test]
fn real_folders_hold_the_captures_that_they_are_known_to() {
    for (folder, expected) in [
        ("ascend/alexnet", &[2, 2, 2, 2][..]),
        ("ascend/rl-four-captures", &[1, 1, 1, 1]),
        ("ascend/msprof-db-and-csv", &[1, 1]),
        ("ascend/excerpts/renamed-step-files", &[1, 1]),
        ("gpu/07-mi300x-torch-compile", &[1]),
    ] {
        assert_eq!(rank_counts(&analyse_path(real!(folder))), expected, "{folder}");
    }
    let legacy =
        Analysis::open(crate::support::on_disk(real!("ascend/mindspore-legacy")), &Options::default());
    assert!(legacy.err().unwrap().files.iter().all(|file| file.message.key == "intake.legacy-mindspore"));
}

/// The files of two ranks whose names hold one of `kept`, without their folders.
fn loose(format: Format, kept: &[&str]) -> Files {
    let mut files = moved(job(2, 1.0).files(format), |path| path.rsplit('/').next().unwrap().to_owned());
    files.retain(|(name, _)| kept.iter().any(|kept| name.contains(kept)));
    files
}

fn ambiguous(report: &Report) -> Vec<&FileUse> {
    report.coverage.files.iter().filter(|file| file.message.key == "intake.ambiguous-rank").collect()
}

#[test]
fn loose_files_that_fit_several_ranks_are_named_and_not_assigned() {
    let (databases, summaries) =
        (loose(Format::Db, &["pytorch_profiler"]), loose(Format::Db, &["analysis.db"]));
    let expected = figures(&analyse(databases.clone()));
    let downloaded_in_turn =
        vec![summaries[1].clone(), ("analysis (1).db".to_owned(), summaries[0].1.clone())];
    let reversed = summaries.iter().rev().cloned().collect();
    for summaries in [summaries[..1].to_vec(), reversed, downloaded_in_turn, summaries] {
        let in_folders = moved(databases.clone(), |name| format!("{}/{name}", name.replace(".db", "")));
        for databases in [databases.clone(), in_folders] {
            let report = analyse([databases, summaries.clone()].concat());
            assert_eq!(figures(&report), expected);
            assert_eq!(ambiguous(&report).len(), summaries.len());
            for file in ambiguous(&report) {
                assert_eq!(file.status, FileStatus::Failed);
                assert!(
                    file.note.contains("profiler_0") && file.note.contains("profiler_1"),
                    "{}",
                    file.note
                );
            }
        }
    }
}

#[test]
fn loose_files_without_ranks_are_paired_by_their_devices_or_not_at_all() {
    let files = |devices: [u32; 2]| {
        let kernels = |device, us| {
            let header = "Device_id,Name,Type,Start Time(us),Duration(us)";
            ("kernel_details.csv", format!("{header}\n{device},a,Add,1778655624745700,{us}\n"))
        };
        let steps = |device, us, free| {
            ("step_trace_time.csv", format!("Device_id,Computing,Free\n{device},{us},{free}\n"))
        };
        // The smaller kernel table goes with the larger step table.
        [
            kernels(devices[0], 5),
            kernels(devices[1], 70),
            steps(devices[0], 5, 1000),
            steps(devices[1], 70, 1),
        ]
    };
    let report = analyse(files([0, 1]));
    let times: Vec<_> =
        report.ranks.iter().map(|rank| (rank.times.computing_us, rank.times.free_us)).collect();
    assert_eq!((times, ambiguous(&report).len()), (vec![(5.0, 1000.0), (70.0, 1.0)], 0));

    let report = analyse(files([0, 0]));
    assert_eq!((report.ranks[0].times.free_us, ambiguous(&report).len()), (0.0, 2));
}

#[test]
fn files_of_one_size_and_with_the_same_ends_are_not_copies() {
    let summary = one_file(Format::Db, "analysis.db");
    let padded = rewritten(&summary, "CREATE TABLE pad(a); INSERT INTO pad VALUES (zeroblob(9 << 20))");
    let mut other = padded.clone();
    other[padded.len() / 2 + 100] ^= 1;
    for path in ["analysis.db", "analysis (1).db", "b/analysis.db"] {
        let count =
            |second: &[u8]| analyse([("analysis.db", &padded[..]), (path, second)]).coverage.captures.len();
        assert_eq!((count(&padded), count(&other)), (1, 2), "{path}");
    }
}

#[test]
fn an_archive_that_does_not_open_whole_is_never_just_skipped() {
    let inner = job(2, 2.0).files(Format::Text);
    let whole = [
        ("zip", zip(&inner)),
        ("tar", tar(&inner)),
        ("tar.gz", gzip(&tar(&inner))),
        ("tgz", gzip(&tar(&inner))),
    ];
    let mut archives: Files = Vec::new();
    for (ending, bytes) in whole {
        archives.extend(
            [0, 2, 20, 200, bytes.len() / 2]
                .map(|kept| (format!("cut{kept}.{ending}"), bytes[..kept].to_vec())),
        );
    }
    let foreign: [(&str, &[u8]); 7] = [
        ("a.7z", b"7z\xBC\xAF\x27\x1C"),
        ("a.7z.002", b"\x01\x02"),
        ("a.rar", b"Rar!\x1A\x07\x01"),
        ("a.tar.zst", b"\x28\xB5\x2F\xFD"),
        ("a.tar.xz", b"\xFD7zXZ\0"),
        ("a.tar.lz4", b"\x04\x22\x4D\x18"),
        ("renamed.dat", b"7z\xBC\xAF\x27\x1C"),
    ];
    archives.extend(foreign.map(|(name, magic)| (name.to_owned(), [magic, &[0; 600]].concat())));
    let report = analyse([job(1, 1.0).files(Format::Db), archives.clone()].concat());
    for (path, _) in &archives {
        let file = listed(&report.coverage.files, path);
        assert!(file.status == FileStatus::Failed || file.partial, "{file:?}");
    }
}

#[test]
fn a_markdown_report_beside_its_input_is_no_profile() {
    let files = job(1, 1.0).files(Format::Db);
    let markdown = b"| Rank | Computing | Free |\n|---|---|---|\n| 0 | 5 | 1 |\n".to_vec();
    let report = analyse([files, vec![("report.md".to_owned(), markdown)]].concat());
    assert_eq!(listed(&report.coverage.files, "report.md").message.key, "intake.unknown");
}
