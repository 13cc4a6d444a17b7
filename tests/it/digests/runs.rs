//! Tasks that fail or run twice, and digests of several runs in one place.

use std::fs;
use std::process::Command;

use slowstep::report::FileStatus;
use slowstep::{Analysis, Options};
use slowstep_simulator::{Format, Sample};

use super::{Files, assert_same_first_finding, digests, digests_apart, edited, late_rank, members};
use crate::support::{analyse, analyse_path, finding, in_memory, report_with};

fn under(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)).collect()
}

/// The same digests, as if recorded an hour later.
fn later(digests: &Files) -> Files {
    let delay = |header: &mut serde_json::Value| {
        header["start"] = (header["start"].as_i64().unwrap() + 3_600_000_000_000).into()
    };
    digests
        .iter()
        .map(|(path, bytes)| (format!("later-{path}"), edited(bytes, "slowstep-digest.json", delay)))
        .collect()
}

#[test]
fn a_rank_without_a_digest_is_missing_and_is_still_named_if_the_others_wait_for_it() {
    let mut digests = digests_apart(&late_rank(Format::Db));
    digests.retain(|(path, _)| !path.starts_with("rank-2-"));
    let report = analyse(digests);
    assert_eq!(
        (&report.coverage.missing_ranks[..], &finding(&report, "late-rank").ranks[..]),
        (&[2][..], &[2][..])
    );
}

#[test]
fn a_repeated_task_writes_the_same_file_and_a_copy_counts_once() {
    let profile = late_rank(Format::Text);
    let digests = digests_apart(&profile);
    assert!(digests == digests_apart(&profile));
    let report = analyse([under("node1", digests.clone()), under("node2", digests[..1].to_vec())].concat());
    let skipped = report.coverage.files.iter().filter(|file| file.status == FileStatus::Skipped);
    assert_eq!(Vec::from_iter(skipped.map(|file| &*file.message.key)), ["intake.duplicate"]);
    assert_eq!((report.coverage.captures.len(), report.coverage.ranks.len()), (1, 4));
    assert_eq!(report.coverage.captures[0].path, "node1");
}

#[test]
fn two_runs_are_two_captures_and_a_stale_digest_does_not_stand_in_for_a_missing_one() {
    let first = digests_apart(&late_rank(Format::Db));
    let second = later(&first)[..3].to_vec();
    let in_one_folder = [first.clone(), second.clone()].concat();
    let in_two = [under("a/node", first), under("b/node", second)].concat();
    for files in [in_one_folder, in_two] {
        let report = report_with(in_memory(files), |options| options.capture = Some(1));
        assert_eq!(Vec::from_iter(report.coverage.captures.iter().map(|it| it.rank_count)), [4, 3]);
        assert_eq!(report.coverage.missing_ranks, [3]);
    }
}

#[test]
fn a_profile_of_another_run_is_not_mixed_in() {
    let digests = later(&digests_apart(&late_rank(Format::Kineto)));
    let mut other = Sample::LateRank.scenario();
    other.steps = 3;
    let files = in_memory([digests, other.run().job.files(Format::Kineto)[..1].to_vec()].concat());
    assert_eq!(Analysis::open(files, &Options::default()).err().unwrap().message.key, "digest.other-run");
}

#[test]
fn they_open_renamed_or_unpacked() {
    let digests = digests_apart(&late_rank(Format::Db));
    let renamed =
        digests.iter().enumerate().map(|(nth, (_, bytes))| (format!("download ({nth}).zip"), bytes.clone()));
    let unpacked = digests.iter().flat_map(|(path, bytes)| under(path, members(bytes)));
    for files in [Files::from_iter(renamed), unpacked.collect()] {
        let report = analyse(files);
        assert_eq!(report.findings, analyse(digests.clone()).findings);
        assert_eq!(Vec::from_iter(report.coverage.files.iter().map(|it| it.status)), [FileStatus::Used; 4]);
    }
}

#[test]
fn digests_are_not_digested_again() {
    let files = in_memory(digests(in_memory(late_rank(Format::Db))));
    let refusal = slowstep::digest(files, &Options::default(), "", drop).err().unwrap();
    assert_eq!(refusal.message.key, "digest.of-digests");
}

#[test]
fn the_command_writes_a_file_for_each_readable_rank_and_can_be_run_again() {
    let folder = tempfile::tempdir().unwrap();
    let (profile, out) = (folder.path().join("profile"), folder.path().join("profile/digests"));
    Sample::LateRank.scenario().run().job.write(Format::Kineto, &profile).unwrap();
    let full = analyse_path(&profile);
    let digest = || {
        Command::new(env!("CARGO_BIN_EXE_slowstep"))
            .arg("digest")
            .arg(&profile)
            .arg("--out")
            .arg(&out)
            .output()
            .unwrap()
    };
    for _ in 0..2 {
        let output = digest();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
        assert_eq!(
            (String::from_utf8(output.stdout).unwrap().lines().count(), fs::read_dir(&out).unwrap().count()),
            (4, 4)
        );
    }
    assert_same_first_finding(&analyse_path(&out), &full, "from the command");

    fs::remove_dir_all(&out).unwrap();
    let trace = fs::read_dir(&profile).unwrap().map(|entry| entry.unwrap().path()).max().unwrap();
    fs::write(&trace, "").unwrap();
    let warning = String::from_utf8(digest().stderr).unwrap();
    assert!(warning.contains(trace.file_name().unwrap().to_str().unwrap()), "{warning}");
    assert_eq!(analyse_path(&out).coverage.missing_ranks, [3]);
}
