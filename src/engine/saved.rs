//! Opens a report that was saved as JSON.

use crate::api::{Error, Options};
use crate::report::{Report, VERSION};
use crate::source::{Document, InputFile};
use crate::text::{Value, text};

/// The saved report among `files`, if there is one.
pub(super) fn open(files: &[InputFile]) -> Result<Option<Report>, Error> {
    let mut found = Vec::new();
    for file in files.iter().filter(|file| opens_like_a_report(file)) {
        found.extend(read(file)?.map(|report| (file.path(), report)));
    }
    if found.len() > 1 {
        let mut paths: Vec<&str> = found.iter().map(|(path, _)| *path).collect();
        paths.sort_unstable();
        return Err(
            text!("saved.several", paths = paths.into_iter().map(Value::path).collect::<Vec<_>>()).into()
        );
    }
    Ok(found.pop().map(|(_, report)| report))
}

/// Spares reading every stray file whole. The keys may have been sorted, and the text saved as UTF-16.
fn opens_like_a_report(file: &InputFile) -> bool {
    let mut head = file.head(256).unwrap_or_default();
    head.retain(|byte| byte.is_ascii_graphic());
    file.name().ends_with(".gz") || head.starts_with(b"{\"")
}

fn read(file: &InputFile) -> Result<Option<Report>, Error> {
    let Ok(document) = Document::read(file) else { return Ok(None) };
    let root = document.root();
    let is_report = ["verdict", "coverage", "findings"].iter().any(|key| root.get(key).is_some());
    let Some(version) = root.get("version").and_then(|version| version.as_i64()).filter(|_| is_report) else {
        return Ok(None);
    };
    let path = Value::path(file.path());
    if version > VERSION.into() {
        let (version, newest) = (Value::Id(version), Value::Id(VERSION.into()));
        return Err(text!("saved.newer", path = path, version = version, newest = newest).into());
    }
    let broken = |error: serde_json::Error| {
        text!("saved.broken", path = path, cause = Value::Secret(error.to_string()))
    };
    // By way of a `Value`, as translation reads it: a second reader of every report type is a large download.
    Ok(Some(serde_json::from_str(root.raw()).and_then(serde_json::from_value).map_err(broken)?))
}

/// A saved report can change its language and nothing else.
pub(super) fn select(report: Report, options: &Options) -> Result<Report, Error> {
    let as_saved =
        options.rank.is_none_or(|rank| report.target.as_ref().is_some_and(|target| target.rank == rank))
            && options.step.is_none_or(|step| report.step == Some(step))
            && options.capture.is_none_or(|capture| capture == report.coverage.capture)
            && options.op_names.is_empty()
            && options.device.is_none()
            && options.device_spec.is_none();
    if as_saved { Ok(report.translated(options.language)) } else { Err(text!("saved.fixed").into()) }
}
