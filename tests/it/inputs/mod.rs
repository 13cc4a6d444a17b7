//! Files as users bring them: archived, renamed, re-saved, damaged or hostile.

mod archives;
mod compressed;
mod damaged;
mod databases;
mod devices;
mod encodings;
mod extremes;
mod field_reports;
mod grouping;
mod hostile;
mod msprof;
mod profilers;
mod properties;
mod resaved;
mod spellings;
mod step_rows;
mod strays;
mod summaries;

use std::io::{Cursor, Write};

use rusqlite::Connection;
use slowstep::report::{FileUse, Report};
use slowstep::{Analysis, Error, Options};
use slowstep_simulator::{Collective, Format, Job, Kernel};
use zip::write::SimpleFileOptions;

use crate::support::in_memory;

type Files = Vec<(String, Vec<u8>)>;

const KERNEL_HEADER: &str = "Step Id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)\n";

/// Two steps in which the last rank computes longest. `scale` tells one run from another.
fn job(ranks: u32, scale: f64) -> Job {
    let mut job = Job::new(ranks);
    let all = job.group("dp", 0..ranks);
    for _ in 0..2 {
        job.step();
        job.each(|rank| {
            rank.run(&Kernel::matmul(512, 256, 128, 1234.567 * scale))
                .repeat(15, &Kernel::vector("Cast", 12.345))
        });
        job.rank(ranks - 1).run(&Kernel::aicpu("Unique", 2000.25 * scale));
        job.collective(&Collective::all_reduce(&all, 1 << 20));
    }
    job
}

/// The file of a one-rank job whose path ends so.
fn one_file(format: Format, ending: &str) -> Vec<u8> {
    content(&mut job(1, 1.0).files(format), ending).clone()
}

#[track_caller]
fn content<'a>(files: &'a mut Files, ending: &str) -> &'a mut Vec<u8> {
    &mut files.iter_mut().rfind(|(path, _)| path.ends_with(ending)).unwrap_or_else(|| panic!("no {ending}")).1
}

fn moved(files: Files, change: impl Fn(&str) -> String) -> Files {
    files.into_iter().map(|(path, bytes)| (change(&path), bytes)).collect()
}

fn under(folder: &str, files: Files) -> Files {
    moved(files, |path| format!("{folder}/{path}"))
}

/// All that a report measured and concluded, without the paths that it cites.
fn figures(report: &Report) -> String {
    let findings: Vec<_> =
        report.findings.iter().map(|found| (&found.rule, found.impact_us, &found.ranks)).collect();
    let outcomes: Vec<_> = report.checks.iter().map(|check| (&check.rule, check.outcome)).collect();
    let operators = report.computation.as_ref().map(|computation| &computation.operators);
    format!("{:?}\n{:?}\n{findings:?}\n{outcomes:?}\n{operators:?}", report.coverage.ranks, report.steps)
}

#[track_caller]
fn listed<'a>(files: &'a [FileUse], ending: &str) -> &'a FileUse {
    files
        .iter()
        .rfind(|file| file.path.ends_with(ending))
        .unwrap_or_else(|| panic!("no {ending} in {files:#?}"))
}

/// Whether the message `key` is the file's note or a part of it.
fn says(file: &FileUse, key: &str) -> bool {
    serde_json::to_string(&file.message).unwrap().contains(&format!("\"{key}\""))
}

fn repairs(report: &Report, kind: &str) -> u64 {
    report.coverage.repairs.iter().filter(|repair| repair.kind == kind).map(|repair| repair.count).sum()
}

fn kernel_count(report: &Report) -> u64 {
    report.computation.as_ref().map_or(0, |computation| computation.kernel_count)
}

#[track_caller]
fn refused(files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>) -> Error {
    Analysis::open(in_memory(files), &Options::default()).err().expect("the input gave a report")
}

/// The key of the message with which a lone file is refused.
#[track_caller]
fn cause(path: &str, bytes: impl Into<Vec<u8>>) -> String {
    refused([(path, bytes)]).files.pop().unwrap().message.key
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip_with(files: &[(String, Vec<u8>)], options: SimpleFileOptions) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        archive.start_file(path, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn zip(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    zip_with(files, SimpleFileOptions::default())
}

fn tar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn replace_bytes(bytes: &mut [u8], from: &[u8], to: &[u8]) {
    for at in memchr::memmem::find_iter(bytes, from).collect::<Vec<_>>() {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
}

/// The database after `sql` has run on it. Empty bytes start a new one.
fn rewritten(database: &[u8], sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, database).unwrap();
    Connection::open(&file).unwrap().execute_batch(&format!("PRAGMA synchronous = OFF; {sql}")).unwrap();
    std::fs::read(&file).unwrap()
}
