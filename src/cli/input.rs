//! Turns paths and flags into an opened analysis.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use slowstep::{Analysis, InputFile, Language, Options};

use crate::arguments::{DeviceArguments, RedactionArguments};
use crate::console::{Failure, warn_of_damage};
use crate::progress::Bar;

pub fn options(
    device: &DeviceArguments,
    redaction: &RedactionArguments,
    language: Language,
) -> Result<Options, Failure> {
    let read =
        |path: &PathBuf| fs::read_to_string(path).map_err(|error| Failure::reading(path, &error, language));
    let mut options = Options::default();
    options.language = language;
    options.device = device.device.clone();
    options.device_spec = device.device_spec.as_ref().map(read).transpose()?;
    options.redact = redaction.redact;
    options.redact_names = redaction.redact_names;
    Ok(options)
}

pub fn open(paths: &[PathBuf], options: &Options) -> Result<Analysis, Failure> {
    let files = files(paths, options.language)?;
    let analysis = match Bar::on_terminal(options.language) {
        Some(bar) => {
            let bar = Arc::new(bar);
            let opened = Analysis::open_observed(files, options, bar.clone());
            bar.clear();
            opened?
        }
        None => Analysis::open(files, options)?,
    };
    warn_of_damage(&analysis.report().coverage.files);
    Ok(analysis)
}

/// The files under `paths`. Where two paths end alike, as `rank*/output` do, their folders tell them apart.
pub fn files(paths: &[PathBuf], language: Language) -> Result<Vec<InputFile>, Failure> {
    let absolute: Vec<PathBuf> =
        paths.iter().map(|path| fs::canonicalize(path).unwrap_or(path.clone())).collect();
    let clash = paths.iter().map(|path| path.file_name()).collect::<BTreeSet<_>>().len() < paths.len();
    let holds_all = |folder: &&Path| absolute.iter().all(|path| path.starts_with(folder));
    let common = absolute.first().filter(|_| clash).and_then(|first| first.ancestors().find(holds_all));
    let mut files = Vec::new();
    for (path, absolute) in paths.iter().zip(&absolute) {
        let found = InputFile::find(path).map_err(|error| Failure::reading(path, &error, language))?;
        let folder = common.and_then(|common| absolute.strip_prefix(common).ok()?.parent());
        files.extend(found.into_iter().map(|file| match folder {
            Some(folder) => file.with_path(folder.join(file.path()).to_string_lossy()),
            None => file,
        }));
    }
    Ok(files)
}
