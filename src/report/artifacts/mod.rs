//! The files of a JARVIS analysis, in the layout that tools built on TraceLens expect.

mod category_files;
mod documents;
mod perf_report;
pub(crate) mod replay;
mod sheet;

use super::{Artifact, Report};

/// Everything but the replay packages, which are archives of their own.
pub(crate) fn jarvis(report: &Report) -> Vec<Artifact> {
    let Some(categories) = &report.categories else { return Vec::new() };
    let mut files = perf_report::files(report);
    files.extend(category_files::files(report, categories));
    files.extend(documents::files(report, categories));
    files
}

fn file(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Artifact {
    Artifact { path: path.into(), bytes: bytes.into() }
}

fn json_file(path: impl Into<String>, json: &serde_json::Value) -> Artifact {
    file(path, format!("{json:#}\n"))
}
