//! Opens a report that was saved as JSON, by itself or as part of an export.

use std::io::BufReader;

use serde::Deserialize;

use super::exported::{Exported, document_note, is_report, leading_keys};
use super::request::selected;
use crate::api::{Error, Options};
use crate::import::Survey;
use crate::model::Usage;
use crate::report::artifacts::Manifest;
use crate::report::{Report, VERSION};
use crate::source::{InputFile, Json, leading_text, text_reader};
use crate::text::{Text, Value, text};

/// The saved report that the input stands for, if it holds no profile.
pub(super) fn find(
    survey: &Survey,
    Exported { exports, others }: &Exported,
) -> Result<Option<InputFile>, Text> {
    if !survey.captures.is_empty() {
        return Ok(None);
    }
    if let [only] = &others[..]
        && exports.is_empty()
        && let Some(note) = document_note(only)
    {
        return Err(note);
    }
    let json_files = || others.iter().filter(|file| opens_like_json(file));
    let mut reports: Vec<&InputFile> = json_files().filter(|file| is_report(file)).collect();
    // An export must stand in neither for a profile that cannot be read nor for the report that it was made from.
    let is_profile_damaged = survey.files.iter().any(|file| file.usage == Usage::Failed);
    for export in exports.iter().filter(|_| !is_profile_damaged) {
        let holds_it = |outer: &&InputFile| {
            let folder = outer.path().strip_suffix(outer.name()).unwrap_or_default();
            !folder.is_empty() && export.folder.starts_with(folder)
        };
        if !reports.iter().any(holds_it) {
            reports.extend(&export.report);
        }
    }
    reports.sort_by_key(|file| file.path());
    let path = |file: &InputFile| Value::path(file.path());
    match (&reports[..], exports.first()) {
        ([report], _) => {
            let own = exports
                .iter()
                .find(|export| report.path().strip_prefix(&export.folder) == Some("report.json"));
            match own.and_then(|export| export.edited.as_ref()) {
                Some(table) => Err(text!("saved.edited", path = Value::path(table), report = path(report))),
                None => Ok(Some((*report).clone())),
            }
        }
        ([_, ..], _) => {
            Err(text!("saved.several", paths = reports.into_iter().map(path).collect::<Vec<_>>()))
        }
        _ if is_profile_damaged => Ok(None),
        ([], Some(export)) => {
            Err(text!("saved.no-report", path = Value::path(export.folder.clone() + Manifest::NAME)))
        }
        ([], None) => {
            let is_comparison = |file: &&InputFile| {
                let keys = leading_keys(file);
                ["base", "new"].iter().all(|side| keys.iter().any(|key| key == side))
                    || keys.starts_with(&["base".to_owned(), "change".to_owned()])
            };
            let comparison = json_files().find(is_comparison);
            comparison.map_or(Ok(None), |file| Err(text!("saved.comparison", path = path(file))))
        }
    }
}

/// Spares decoding every stray file. The text may have been saved as UTF-16.
fn opens_like_json(file: &InputFile) -> bool {
    let mut head = file.head(256).unwrap_or_default();
    let is_gzip = head.starts_with(b"\x1F\x8B");
    head.retain(|byte| byte.is_ascii_graphic());
    is_gzip || head.starts_with(b"{\"")
}

/// Streams the file, so a report of any size opens.
pub(super) fn read(file: &InputFile) -> Result<Report, Text> {
    let path = Value::path(file.path());
    let report = text_reader(file).map_err(|error| Value::from(error.text())).and_then(|text| {
        Report::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(text)))
            .map_err(|error| Value::Secret(error.to_string()))
    });
    let stated = || Json::parse(&leading_text(file, 1).ok()?).get("version")?.as_i64();
    let version = report.as_ref().map_or_else(|_| stated(), |report| Some(report.version.into()));
    if let Some(version) = version.filter(|&version| version > VERSION.into()) {
        let (version, newest) = (Value::Id(version), Value::Id(VERSION.into()));
        return Err(text!("saved.newer", path = path, version = version, newest = newest));
    }
    report.map_err(|cause| text!("saved.broken", path = path, cause = cause))
}

/// A saved report can change its language and nothing else.
pub(super) fn select(report: Report, options: &Options) -> Result<Report, Error> {
    let as_saved =
        options.rank.is_none_or(|rank| report.target.as_ref().is_some_and(|target| target.rank == rank))
            && options.step.is_none_or(|step| report.step == Some(step))
            && selected(options).is_none_or(|selected| report.selection == Some(selected))
            && options.capture.is_none_or(|capture| capture == report.coverage.capture)
            && options.step_time_us.is_none()
            && options.op_names.is_empty()
            && options.device.is_none()
            && options.device_spec.is_none();
    if as_saved { Ok(report.translated(options.language)) } else { Err(text!("saved.fixed").into()) }
}
