//! Everything that leaves as a file. Each export starts from the report as redaction leaves it.

use std::borrow::Cow;
use std::io::{Cursor, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Analysis;
use crate::api::{Artifact, Error, Format};
use crate::import::is_public_name;
use crate::report::Report;
use crate::report::artifacts::{jarvis, replay};
use crate::report::redact::Redactor;
use crate::report::render::{communication_csv, draw, layout};
use crate::report::rewrite::translated;
use crate::text::{Value, text};

impl Analysis {
    /// The report as one document.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        Ok(written(&*self.exportable()?, format))
    }

    /// The report as JSON, Markdown and HTML, and every table and package that goes with it.
    pub fn artifacts(&self) -> Result<Vec<Artifact>, Error> {
        let report = self.exportable()?;
        let documents =
            [("report.json", Format::Json), ("report.md", Format::Markdown), ("report.html", Format::Html)];
        let document = |(path, format): (&str, Format)| Artifact {
            path: path.to_owned(),
            bytes: written(&report, format).into(),
        };
        let mut artifacts: Vec<Artifact> = documents.map(document).into();
        // Each topic's own files.
        artifacts.extend(
            communication_csv::files(&report)
                .into_iter()
                .map(|(path, bytes)| Artifact { path: path.to_owned(), bytes }),
        );
        artifacts.extend(jarvis(&report));
        for operator in replay::offered(&report) {
            artifacts.push(self.package(&report, operator)?);
        }
        artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(artifacts)
    }

    /// A zip archive that runs one of the target rank's operators by itself, on its recorded arguments.
    /// `operator` is a name or a type from the report's `computation.operators`.
    pub fn replay_package(&self, operator: &str) -> Result<Artifact, Error> {
        self.package(&*self.exportable()?, operator)
    }

    fn package(&self, report: &Report, operator: &str) -> Result<Artifact, Error> {
        let bytes = replay::contents(report, operator).map_err(Error::from).and_then(|files| zipped(&files));
        let bytes = bytes.map_err(|error| translated(error, self.options.language))?;
        Ok(Artifact { path: replay::path(operator), bytes })
    }

    /// The files of [`Self::artifacts`] as one zip archive.
    pub fn artifacts_zip(&self) -> Result<Vec<u8>, Error> {
        zipped(&self.artifacts()?).map_err(|error| translated(error, self.options.language))
    }

    pub(super) fn exportable(&self) -> Result<Cow<'_, Report>, Error> {
        self.redacted(&self.report)
    }

    /// `value` as the options allow it to leave.
    pub(super) fn redacted<'a, T: Clone + Serialize + DeserializeOwned>(
        &self,
        value: &'a T,
    ) -> Result<Cow<'a, T>, Error> {
        if !self.options.redact && !self.options.redact_names {
            return Ok(Cow::Borrowed(value));
        }
        let digests = self.profile.iter().flat_map(|profile| profile.store.digests_read());
        let hosts = digests.filter_map(|digest| digest.setup.host_name.clone());
        let mut redactor = Redactor::new(hosts, self.options.redact_names.then_some(is_public_name));
        let language = self.options.language;
        let refusal = || translated(text!("saved.unredactable").into(), language);
        redactor.redact(value, language).map(Cow::Owned).ok_or_else(refusal)
    }
}

fn written(report: &Report, format: Format) -> String {
    match format {
        // A report has only text keys, so it always serialises.
        Format::Json => serde_json::to_string_pretty(report).unwrap_or_default() + "\n",
        _ => draw(&layout::document(report), format, report.language),
    }
}

/// Dated at the start of the zip epoch, so that the same report gives the same bytes.
pub(super) fn zipped(artifacts: &[Artifact]) -> Result<Vec<u8>, Error> {
    let pack = || -> zip::result::ZipResult<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for artifact in artifacts {
            archive.start_file(
                &artifact.path,
                SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated),
            )?;
            archive.write_all(&artifact.bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    pack().map_err(|error| text!("saved.unzippable", cause = Value::Secret(error.to_string())).into())
}

/// The JSON Schema that every report of this release satisfies.
pub fn report_schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(Report)).unwrap_or_default() + "\n"
}
