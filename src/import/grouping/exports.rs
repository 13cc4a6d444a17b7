//! Tells apart the recordings whose files lie in one folder.

use std::collections::BTreeMap;

use super::{Unit, duplicates, paths};
use crate::import::fate;
use crate::import::format::Format;
use crate::import::recognise::{Found, names};
use crate::model::FileFate;
use crate::text::{Value, text};

/// One export writes its files one after another, so their time stamps differ a little.
const SAME_EXPORT_SECONDS: u64 = 120;

/// One file, or all the slices that one file was cut into.
struct Export {
    files: Vec<Found>,
    variant: String,
    stamp: Option<i64>,
}

impl Export {
    fn is_near(&self, variant: &str, stamp: Option<i64>) -> bool {
        self.variant == variant
            && self.stamp.zip(stamp).is_none_or(|(a, b)| a.abs_diff(b) <= SAME_EXPORT_SECONDS)
    }
}

pub(super) fn by_home(files: Vec<Found>) -> BTreeMap<String, Vec<Found>> {
    let mut homes: BTreeMap<String, Vec<Found>> = BTreeMap::new();
    files
        .into_iter()
        .for_each(|file| homes.entry(paths::home(file.path()).to_owned()).or_default().push(file));
    homes
}

/// The units in one folder: one for each rank named there, and one for each export of a rank.
pub(super) fn split(home: &str, files: Vec<Found>, fates: &mut Vec<FileFate>) -> Vec<Unit> {
    let rank = |file: &Found| match file.format() {
        // One run on several devices has one of these for each.
        Format::DeviceInfo => None,
        Format::ProfilerMetadata => names::mentioned_rank(paths::last_part(file.path())),
        _ => file.clues.rank.or_else(|| names::mentioned_rank(paths::last_part(file.path()))),
    };
    let first = files.iter().find_map(rank);
    let several = files.iter().filter_map(rank).any(|other| Some(other) != first);
    let mut by_rank: BTreeMap<_, Vec<Found>> = BTreeMap::new();
    files.into_iter().for_each(|file| by_rank.entry(rank(&file).filter(|_| several)).or_default().push(file));
    let recordings: Vec<_> = by_rank.into_values().flat_map(|files| recordings(home, files, fates)).collect();
    let loose = recordings.len() > 1;
    recordings.into_iter().map(|files| Unit::new(home, loose, files)).collect()
}

fn recordings(home: &str, files: Vec<Found>, fates: &mut Vec<FileFate>) -> Vec<Vec<Found>> {
    let mut by_format = exports_by_format(duplicates::distinct_files(files, fates));
    let exported_again = |exports: &[Export]| {
        let folder =
            exports.iter().flat_map(|export| &export.files).map(|file| paths::parent(file.path())).next();
        let in_place =
            paths::is_msprof_run(home) || folder.is_some_and(|folder| folder.ends_with("_profiler_output"));
        in_place && exports.iter().all(|export| export.stamp.is_some() && export.variant.is_empty())
    };
    by_format
        .values_mut()
        .filter(|exports| exported_again(exports))
        .for_each(|exports| keep_newest(exports, fates));

    let mut lists: Vec<Vec<Export>> = by_format.into_values().collect();
    lists.sort_by_key(|exports| std::cmp::Reverse(exports.len()));
    let mut recordings: Vec<Export> = Vec::new();
    for exports in lists {
        let (alone, known) = (exports.len() == 1, recordings.len());
        let mut taken = vec![false; known];
        for export in exports {
            let near =
                (0..known).filter(|&at| !taken[at] && recordings[at].is_near(&export.variant, export.stamp));
            let nearest =
                near.min_by_key(|&at| recordings[at].stamp.zip(export.stamp).map(|(a, b)| a.abs_diff(b)));
            match nearest.or((alone && known > 0).then_some(0)) {
                Some(at) => {
                    taken[at] = true;
                    recordings[at].files.extend(export.files);
                }
                None => recordings.push(export),
            }
        }
    }
    recordings.into_iter().map(|recording| recording.files).collect()
}

/// Each format's exports, by variant and then oldest first.
fn exports_by_format(mut files: Vec<Found>) -> BTreeMap<Format, Vec<Export>> {
    files.sort_by_cached_key(|file| {
        let path = file.path();
        (names::variant(path), names::stamp(path), names::slice(path), path.to_owned())
    });
    let mut by_format: BTreeMap<Format, Vec<Export>> = BTreeMap::new();
    for file in files {
        let (variant, stamp, slice) =
            (names::variant(file.path()), names::stamp(file.path()), names::slice(file.path()));
        let continues = |export: &&mut Export| {
            let is_new_slice =
                |other: &Found| names::slice(other.path()).is_some_and(|other| Some(other) != slice);
            file.format().is_plural()
                || slice.is_some() && export.is_near(&variant, stamp) && export.files.iter().all(is_new_slice)
        };
        let exports = by_format.entry(file.format()).or_default();
        match exports.last_mut().filter(continues) {
            Some(export) => {
                export.stamp = stamp;
                export.files.push(file);
            }
            None => exports.push(Export { files: vec![file], variant, stamp }),
        }
    }
    by_format
}

fn keep_newest(exports: &mut Vec<Export>, fates: &mut Vec<FileFate>) {
    let older: Vec<Export> = exports.drain(..exports.len().saturating_sub(1)).collect();
    let Some(newest) = exports.first().and_then(|export| export.files.first()) else { return };
    for file in older.iter().flat_map(|export| &export.files) {
        fates.push(fate::skipped(
            &file.source.file,
            text!("intake.older-export", newer = Value::path(newest.path())),
        ));
    }
}
