//! Digests: a small file for each rank, made on the node that holds its profile, from which the job is diagnosed.

mod read;
mod write;

pub(super) use self::read::Digested;
use self::write::Writer;
use super::profile::plan_of;
use super::store::{Detail, RankStore};
use super::{exported, parallel, request};
use crate::analysis::peaks::Peaks;
use crate::api::{Artifact, Error, Options};
use crate::model::{RankId, Usage};
use crate::report::FileUse;
use crate::report::build::file_uses;
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::text::{Text, Value, text};

/// What became of the ranks and the files.
#[doc(hidden)]
pub struct Digests<T> {
    /// What `save` made of each rank's file, by rank.
    pub saved: Vec<T>,
    /// Ranks without a digest, and captures that were left out.
    pub warnings: Vec<Text>,
    pub files: Vec<FileUse>,
}

/// Hands each rank's digest to `save` as soon as it is made. Of `options`, the capture, the device and the redaction
/// apply. `key` keeps the aliases of a redacted digest from being guessed.
#[doc(hidden)]
pub fn digest<T: Send>(
    files: Vec<InputFile>,
    options: &Options,
    key: &str,
    save: impl Fn(Artifact) -> T + Sync,
) -> Result<Digests<T>, Error> {
    write_all(files, options, key, save).map_err(|error| translated(error, options.language))
}

fn write_all<T: Send>(
    files: Vec<InputFile>,
    options: &Options,
    key: &str,
    save: impl Fn(Artifact) -> T + Sync,
) -> Result<Digests<T>, Error> {
    let selection = request::selection(options)?;
    Peaks::requested(&selection)?;
    let (mut survey, _) = exported::survey(files);
    // Those of an earlier call can lie among the profiles.
    survey.captures.iter_mut().for_each(|plan| plan.digests.clear());
    let had_any = !survey.captures.is_empty();
    survey.captures.retain(|plan| plan.sources().next().is_some());
    if had_any && survey.captures.is_empty() {
        return Err(text!("digest.of-digests").into());
    }
    let index = options.capture.unwrap_or(0);
    let store = RankStore::new(index, plan_of(&survey, index)?.clone());
    let writer = Writer { store: &store, selection: &selection, options, key };
    let write = |&id: &RankId| {
        let open = store.open(id, Detail::Counters);
        match open.digest.is_empty() {
            true => Err(text!("digest.empty-rank", rank = Value::Rank(id))),
            false => writer.file(&open).map(&save).map_err(|error| *error.message),
        }
    };
    let mut results = parallel::map(&store.planned_ids(), write);
    results.extend(parallel::map(&store.further_ids(), write));
    let mut warnings: Vec<Text> =
        results.iter().filter_map(|result| result.as_ref().err()).cloned().collect();
    let saved: Vec<T> = results.into_iter().flatten().collect();
    let read = store.files_read();
    if saved.is_empty() {
        let is_told = read.iter().any(|file| file.usage == Usage::Failed);
        let why =
            warnings.into_iter().next().filter(|_| !is_told).unwrap_or_else(|| text!("error.nothing-usable"));
        return Err(Error { files: file_uses(&survey.files, &read), ..why.into() });
    }
    let count = survey.captures.len();
    warnings.extend(
        (count > 1)
            .then(|| text!("digest.one-capture", count = count, capture = Value::path(&store.plan().path))),
    );
    let (warnings, files) = translated((warnings, file_uses(&survey.files, &read)), options.language);
    Ok(Digests { saved, warnings, files })
}
