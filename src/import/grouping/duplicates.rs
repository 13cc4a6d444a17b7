//! Files and ranks that were dropped twice.

use std::collections::BTreeMap;

use super::Unit;
use crate::import::fate;
use crate::import::format::Format;
use crate::import::recognise::Found;
use crate::model::FileFate;
use crate::source::InputFile;
use crate::text::{Value, text};

/// Gives every file a path of its own: exact repeats go, and other files of one path get a numbered folder.
pub(crate) fn distinct_paths(mut files: Vec<InputFile>) -> Vec<InputFile> {
    files.sort_by(|a, b| a.path().cmp(b.path()));
    let mut distinct = Vec::with_capacity(files.len());
    for namesakes in files.chunk_by(|a, b| a.path() == b.path()) {
        if let [only] = namesakes {
            distinct.push(only.clone());
            continue;
        }
        let by_content: BTreeMap<_, _> =
            namesakes.iter().map(|file| ((file.size(), file.fingerprint()), file)).collect();
        distinct.extend(by_content.into_values().enumerate().map(|(index, file)| match index {
            0 => file.clone(),
            _ => file.with_path(format!("({})/{}", index + 1, file.path())),
        }));
    }
    distinct
}

fn note_copy(copy: &Found, original: &str, fates: &mut Vec<FileFate>) {
    fates.push(fate::skipped(&copy.source.file, text!("intake.duplicate", original = Value::path(original))));
}

/// Of files with the same content, keeps the one with the shortest path.
pub(super) fn distinct_files(mut files: Vec<Found>, fates: &mut Vec<FileFate>) -> Vec<Found> {
    let shape = |file: &Found| (file.format(), file.source.file.size());
    files.sort_by(|a, b| (shape(a), a.path().len(), a.path()).cmp(&(shape(b), b.path().len(), b.path())));
    let mut distinct = Vec::new();
    for alike in files.chunk_by(|a, b| shape(a) == shape(b)) {
        let mut seen: BTreeMap<u64, &str> = BTreeMap::new();
        for file in alike {
            let fingerprint = (alike.len() > 1).then(|| file.source.file.fingerprint()).flatten();
            match fingerprint.map(|fingerprint| *seen.entry(fingerprint).or_insert(file.path())) {
                Some(original) if original != file.path() => note_copy(file, original, fates),
                _ => distinct.push(file.clone()),
            }
        }
    }
    distinct
}

/// Drops each unit whose every file is also in a fuller unit of the same rank.
pub(super) fn distinct_units(mut units: Vec<Unit>, fates: &mut Vec<FileFate>) -> Vec<Unit> {
    units.sort_by_cached_key(|unit| {
        (std::cmp::Reverse(unit.files.len()), unit.path().len(), unit.path().to_owned())
    });
    let mut kept: Vec<Unit> = Vec::new();
    // By format and size: the kept units that have such a file, and their ranks.
    let mut holders: BTreeMap<(Format, u64), Vec<_>> = BTreeMap::new();
    let shape = |file: &Found| (file.format(), file.source.file.size());
    for unit in units {
        let rank = unit.rank();
        let candidates = unit.files.first().and_then(|file| holders.get(&shape(file))).into_iter().flatten();
        // Without a bound, thousands of files of one size would each be compared with all the others.
        let mut candidates = candidates.filter(|(_, theirs)| rank.is_none() || *theirs == rank).take(8);
        match candidates.find_map(|&(index, _)| originals(&unit, &kept[index])) {
            Some(originals) => {
                unit.files
                    .iter()
                    .zip(originals)
                    .for_each(|(copy, original)| note_copy(copy, original, fates));
            }
            None => {
                unit.files
                    .iter()
                    .for_each(|file| holders.entry(shape(file)).or_default().push((kept.len(), rank)));
                kept.push(unit);
            }
        }
    }
    kept
}

/// For each file of `copy`, the path of its twin in `original`.
fn originals<'a>(copy: &Unit, original: &'a Unit) -> Option<Vec<&'a str>> {
    let twin = |found: &Found| {
        let file = &found.source.file;
        let mut same_size =
            original.files.iter().map(|other| &other.source.file).filter(|other| other.size() == file.size());
        same_size
            .find(|other| file.fingerprint().is_some_and(|print| other.fingerprint() == Some(print)))
            .map(InputFile::path)
    };
    copy.files.iter().map(twin).collect()
}
