//! Turns paths and flags into an opened analysis.

use std::fs;
use std::path::PathBuf;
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
    let mut files = Vec::new();
    for path in paths {
        files
            .extend(InputFile::find(path).map_err(|error| Failure::reading(path, &error, options.language))?);
    }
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
