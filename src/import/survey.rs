//! The first look at the input: opens archives, recognises files and groups them.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::CapturePlan;
use super::recognise::{names, recognise};
use super::{digests, grouping, status};
use crate::model::{FileOutcome, Usage};
use crate::source::{Entry, InputFile, is_database, unpack};
use crate::text::{Text, Value, text};

/// In a browser each look into a file costs milliseconds, and a cluster has thousands of files.
const MOST_FILES_LOOKED_INTO: usize = 100;
/// Recognising a file reads this much of it.
const GLANCE_BYTES: u64 = 64 << 10;

/// The input, sorted.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// The one to report by default comes first.
    pub captures: Vec<CapturePlan>,
    /// Every file, as it stands if nothing reads it.
    pub files: Vec<FileOutcome>,
    /// Every database, whether or not it is of use to the report.
    pub databases: Vec<InputFile>,
}

/// `claim` sees every file once archives are open. The paths that it returns are never taken for a profile,
/// and are listed as skipped with their notes.
pub(crate) fn survey(
    dropped: Vec<InputFile>,
    claim: impl FnOnce(&[InputFile]) -> BTreeMap<String, Text>,
) -> Survey {
    let mut statuses = Vec::new();
    let (dropped, namesakes) = grouping::distinct_paths(dropped);
    let mut files = open_archives(dropped, &mut statuses);
    let digests = digests::take(&mut files, &mut statuses);
    let mut claimed = claim(&files);
    files.retain(|file| {
        claimed.remove(file.path()).map(|note| statuses.push(status::skipped(file, note))).is_none()
    });
    drop_timeline_parts(&mut files, &mut statuses);
    let trust_names = files.len() > MOST_FILES_LOOKED_INTO;
    let (mut found, mut databases) = (Vec::new(), Vec::new());
    // In the order stored, since going backwards in a compressed archive is slow.
    for file in &files {
        let recognised = recognise(file, trust_names);
        let is_database = match &recognised {
            Ok(found) => found.format().sql_name.is_some(),
            Err(_) => names::of_no_use(file.path()).is_none() && is_database(file),
        };
        databases.extend(is_database.then(|| file.clone()));
        match recognised {
            Ok(file) => found.push(file),
            Err(status) => statuses.push(status),
        }
    }
    found.sort_by(|a, b| a.path().cmp(b.path()));
    found.iter_mut().for_each(|file| file.shared_path = namesakes.get(file.path()).cloned());
    databases.sort_by(|a, b| a.path().cmp(b.path()));

    let mut captures = grouping::group(found, &mut statuses);
    name_apart(&mut captures);
    digests::join(digests, &mut captures, &mut statuses);
    statuses.extend(other_captures(&captures));
    // The first outcome of a file stands, so these come before the others and the catch-all comes last.
    statuses.splice(0..0, files.iter().filter_map(unmerged_log));
    statuses.extend(files.iter().map(|file| status::skipped(file, text!("intake.not-needed"))));
    let mut seen = BTreeSet::new();
    statuses.retain(|status| seen.insert(status.path.clone()));
    Survey { captures, files: statuses, databases }
}

fn open_archives(dropped: Vec<InputFile>, statuses: &mut Vec<FileOutcome>) -> Vec<InputFile> {
    let trust_names = dropped.len() > MOST_FILES_LOOKED_INTO;
    let is_no_archive = |path: &str| {
        names::of_no_use(path).is_some()
            || trust_names && (names::certain_format(path).is_some() || digests::is_member(path))
    };
    let is_glanced_at = |file: &&InputFile| file.size() <= GLANCE_BYTES && !is_no_archive(file.path());
    dropped.iter().filter(is_glanced_at).for_each(InputFile::announce);
    let (mut files, mut paths) = (Vec::new(), BTreeSet::new());
    for entry in dropped.into_iter().flat_map(|file| unpack(file, &is_no_archive)) {
        let (path, usage, note) = match entry {
            Entry::File(file) => {
                files.push(digests::with_header_read(file));
                continue;
            }
            Entry::Archive { path, stopped: None, guessed: None } => {
                (path, Usage::Used, text!("intake.archive"))
            }
            Entry::Archive { path, stopped: None, guessed: Some(encoding) } => {
                (path, Usage::Used, text!("intake.guessed-names", encoding = Value::word(encoding)))
            }
            Entry::Archive { path, stopped: Some(cause), .. } => (
                path,
                Usage::Partial,
                text!("intake.partial", supplied = text!("intake.archive"), cause = cause.text()),
            ),
            Entry::Failed { path, error } => (path, Usage::Failed, error.text()),
        };
        statuses.push(FileOutcome { path, usage, note, past_limit: false });
    }
    // An archive that was appended to holds a path twice, and the later member replaces the earlier.
    files.reverse();
    files.retain(|file| paths.insert(file.path().to_owned()));
    files.reverse();
    files
}

/// msprof writes each track of its timeline a second time, in a file of its own.
fn drop_timeline_parts(files: &mut Vec<InputFile>, statuses: &mut Vec<FileOutcome>) {
    let folder = |file: &InputFile| file.path().strip_suffix(file.name()).map(str::to_owned);
    let whole: BTreeSet<_> =
        files.iter().filter(|file| names::is_whole_timeline(file.path())).map(folder).collect();
    let is_part =
        |file: &mut InputFile| whole.contains(&folder(file)) && names::is_timeline_part(file.path());
    let parts = files.extract_if(.., is_part);
    statuses.extend(parts.map(|file| status::skipped(&file, text!("intake.timeline-part"))));
}

/// What is said of each capture's files while another is reported.
fn other_captures(captures: &[CapturePlan]) -> Vec<FileOutcome> {
    let mut downloads: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for plan in captures {
        for source in plan.sources() {
            downloads.entry(names::first_download(source.file.path())).or_default().insert(&plan.path);
        }
    }
    let status = |plan: &CapturePlan, file: &InputFile| {
        let was_downloaded_twice = downloads[&names::first_download(file.path())].len() > 1;
        let is_in_doubt = was_downloaded_twice && plan.rank_count() == 1 && file.path() == plan.path;
        let key = if is_in_doubt { "intake.other-download" } else { "intake.other-capture" };
        status::skipped(file, text!(key, capture = Value::path(&plan.path)))
    };
    captures.iter().flat_map(|plan| plan.sources().map(|source| status(plan, &source.file))).collect()
}

/// Captures recorded one after another into one folder are told apart by their first rank.
fn name_apart(captures: &mut [CapturePlan]) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    captures.iter().for_each(|plan| *counts.entry(plan.path.clone()).or_default() += 1);
    for plan in captures.iter_mut().filter(|plan| counts[&plan.path] > 1) {
        if let Some(first) = plan.folders.values().next() {
            plan.path = first.clone();
        }
    }
}

/// A write-ahead log holds rows that its database does not have yet.
fn unmerged_log(file: &InputFile) -> Option<FileOutcome> {
    const LOG_HEADER_BYTES: u64 = 32;
    let database = file.path().strip_suffix("-wal").filter(|_| file.size() > LOG_HEADER_BYTES)?;
    Some(status::failed(file, text!("intake.unmerged-log", database = Value::path(database))))
}
