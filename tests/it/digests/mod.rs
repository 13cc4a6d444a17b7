//! Jobs that are diagnosed from a small file of each rank.

mod damage;
mod redaction;
mod runs;
mod same_verdict;
mod size;
mod workers;

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use slowstep::report::Report;
use slowstep::{InputFile, Options};
use slowstep_simulator::{Format, Sample};

use crate::support::{assert_close, in_memory};

type Files = Vec<(String, Vec<u8>)>;

fn digests_with(files: Vec<InputFile>, key: &str, change: impl FnOnce(&mut Options)) -> Files {
    let mut options = Options::default();
    change(&mut options);
    let digests = slowstep::digest(files, &options, key, |file| (file.path, file.bytes));
    digests.unwrap_or_else(|error| panic!("{error:#?}")).saved
}

fn digests(files: Vec<InputFile>) -> Files {
    digests_with(files, "", |_| {})
}

/// Each rank's folder or file is digested by itself, as on a node of its own.
fn digests_apart(profile: &Files) -> Files {
    let mut nodes: BTreeMap<&str, Files> = BTreeMap::new();
    for file in profile {
        nodes.entry(file.0.split('/').next().unwrap()).or_default().push(file.clone());
    }
    nodes.into_values().flat_map(|files| digests(in_memory(files))).collect()
}

/// Four ranks, of which rank 2 waits for its data loader.
fn late_rank(format: Format) -> Files {
    Sample::LateRank.scenario().run().job.files(format)
}

fn members(digest: &[u8]) -> Files {
    let mut archive = zip::ZipArchive::new(Cursor::new(digest)).unwrap();
    let member = |index| {
        let (mut member, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (String::from_utf8(member.name_raw().to_vec()).unwrap(), bytes)
    };
    (0..zip::ZipArchive::new(Cursor::new(digest)).unwrap().len()).map(member).collect()
}

fn edited(digest: &[u8], name: &str, edit: impl Fn(&mut serde_json::Value)) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, mut bytes) in members(digest) {
        if path == name {
            let mut json = serde_json::from_slice(&bytes).unwrap();
            edit(&mut json);
            bytes = serde_json::to_vec(&json).unwrap();
        }
        archive.start_file(path, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The same rule on the same ranks, with a gain that differs by a microsecond or a thousandth at most.
#[track_caller]
fn assert_same_first_finding(digested: &Report, full: &Report, name: &str) {
    let first =
        |report: &Report| report.findings.first().map(|it| (it.rule.clone(), it.ranks.clone(), it.priority));
    assert_eq!(first(digested), first(full), "{name}");
    let gain = |report: &Report| report.findings.first().and_then(|it| it.gain).map_or(0.0, |gain| gain.us);
    assert_close(gain(digested), gain(full), 1.0 + gain(full) / 1000.0);
}
