//! Everything that leaves as a file. Each export starts from the report as redaction leaves it.

use std::borrow::Cow;
use std::io::{self, Cursor, Write};
use std::iter::once_with;

use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Analysis;
use crate::api::{Artifact, Error, Format};
use crate::import::is_public_name;
use crate::report::Report;
use crate::report::artifacts::{Manifest, ManifestEntry, jarvis, replay};
use crate::report::fold::{fold, is_unfolded};
use crate::report::redact::{HOLDS, redact};
use crate::report::render::{COLUMNS, brief, communication_csv, draw, layout};
use crate::report::rewrite::translated;
use crate::text::{Text, Value, text};

impl Analysis {
    /// The report as one document.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        Ok(String::from_utf8(document(&*self.exportable()?, format)).unwrap_or_default())
    }

    /// Streams the same, with text no wider than `columns`.
    #[doc(hidden)]
    pub fn write(
        &self,
        format: Format,
        columns: usize,
        out: &mut dyn Write,
    ) -> Result<io::Result<()>, Error> {
        Ok(write(&*self.exportable()?, format, columns, out))
    }

    /// Its first screen alone. That has no JSON form; asked for it, it comes as Markdown.
    #[doc(hidden)]
    pub fn render_brief(&self, format: Format, columns: usize) -> Result<String, Error> {
        Ok(brief(&*self.exportable()?, format, columns))
    }

    /// The report as JSON, Markdown and HTML, and every table and package that goes with it.
    pub fn artifacts(&self) -> Result<Vec<Artifact>, Error> {
        let mut artifacts = Vec::new();
        self.export(&[], |artifact| {
            artifacts.push(artifact);
            Ok::<(), Error>(())
        })?;
        artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(artifacts)
    }

    /// Hands those files to `save` as they are made, with a replay package for each of `operators` too.
    /// The manifest comes last.
    #[doc(hidden)]
    pub fn export<E: From<Error>>(
        &self,
        operators: &[String],
        mut save: impl FnMut(Artifact) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut report = self.exportable()?;
        if is_unfolded(&report) {
            fold(report.to_mut());
        }
        let report = &*report;
        let mut manifest = Manifest::default();
        let mut add = |artifact: Artifact| {
            debug_assert!(Manifest::could_list(&artifact.path), "{}", artifact.path);
            if manifest.files.iter().any(|entry| entry.path == artifact.path) {
                return Ok(());
            }
            manifest.files.push(ManifestEntry::of(&artifact.path, &artifact.bytes));
            save(artifact)
        };
        for operator in operators {
            add(self.requested_package(report, operator)?)?;
        }
        for operator in replay::offered(report) {
            add(self.package(operator, replay::contents(report, operator))?)?;
        }
        [("report.json", Format::Json), ("report.md", Format::Markdown), ("report.html", Format::Html)]
            .into_iter()
            .map(|(path, format)| (path, document(report, format)))
            .chain(once_with(|| communication_csv::files(report)).flatten())
            .map(|(path, bytes)| Artifact { path: path.to_owned(), bytes })
            .chain(jarvis(report))
            .try_for_each(&mut add)?;
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        let _ = write_json(&manifest, &mut bytes);
        save(Artifact { path: Manifest::NAME.to_owned(), bytes })
    }

    /// A zip archive that runs one of the target rank's operators by itself, on its recorded arguments.
    /// `operator` is a name or a type from the report's `computation.operators`.
    pub fn replay_package(&self, operator: &str) -> Result<Artifact, Error> {
        self.requested_package(&*self.exportable()?, operator)
    }

    /// The user knows `operator` by its own name, for which `exported` can have an alias.
    fn requested_package(&self, exported: &Report, operator: &str) -> Result<Artifact, Error> {
        let alias = replay::name_in(exported, &self.report, operator);
        let files = replay::contents(exported, alias).map_err(|_| {
            let cause = replay::contents(&self.report, operator).err();
            cause.unwrap_or_else(|| text!("replay.redacted", operator = Value::name(operator)))
        });
        self.package(alias, files)
    }

    fn package(&self, operator: &str, files: Result<Vec<Artifact>, Text>) -> Result<Artifact, Error> {
        let bytes =
            files.map_err(Error::from).and_then(|files| zipped(|add| files.into_iter().try_for_each(add)));
        let bytes = bytes.map_err(|error| translated(error, self.options.language))?;
        Ok(Artifact { path: replay::path(operator), bytes })
    }

    /// The files of [`Self::artifacts`] as one zip archive.
    pub fn artifacts_zip(&self) -> Result<Vec<u8>, Error> {
        zipped(|add| self.export(&[], add)).map_err(|error| translated(error, self.options.language))
    }

    fn exportable(&self) -> Result<Cow<'_, Report>, Error> {
        let mut report = Cow::Borrowed(&self.report);
        if self.is_redacting() && is_unfolded(&report) {
            fold(report.to_mut());
        }
        self.redacted(report, self.report.coverage.hosts.is_some(), |report| &mut report.limitations)
    }

    pub(super) fn is_redacting(&self) -> bool {
        self.options.redact || self.options.redact_names
    }

    /// `value`, redacted if the options say so. The first release saved no list of hosts, so there any custom name
    /// may hold one: those are replaced too, and a line in its `notes` says so.
    pub(super) fn redacted<'a, T: Clone + Serialize + DeserializeOwned + JsonSchema>(
        &self,
        mut value: Cow<'a, T>,
        lists_hosts: bool,
        notes: fn(&mut T) -> &mut Vec<Text>,
    ) -> Result<Cow<'a, T>, Error> {
        if !self.is_redacting() {
            return Ok(value);
        }
        if !lists_hosts && !self.options.redact_names {
            let (notes, note) =
                (notes(value.to_mut()), translated(text!("saved.hosts-unknown"), self.options.language));
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        let (names_too, language) = (self.options.redact_names || !lists_hosts, self.options.language);
        let refusal = || translated(text!("saved.unredactable").into(), language);
        redact(&*value, names_too.then_some(is_public_name), language).map(Cow::Owned).ok_or_else(refusal)
    }
}

fn document(report: &Report, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = write(report, format, COLUMNS, &mut bytes);
    bytes
}

fn write(report: &Report, format: Format, columns: usize, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Json => write_json(report, out),
        _ => out.write_all(draw(&layout::document(report), format, report.language, columns).as_bytes()),
    }
}

fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    out.write_all(b"\n")
}

type Add<'a> = &'a mut dyn FnMut(Artifact) -> Result<(), Error>;

/// Dated at the start of the zip epoch, so that the same report gives the same bytes.
pub(super) fn zipped(fill: impl FnOnce(Add) -> Result<(), Error>) -> Result<Vec<u8>, Error> {
    let failure =
        |cause: io::Error| Error::from(text!("saved.unzippable", cause = Value::Secret(cause.to_string())));
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    fill(&mut |artifact| {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        let started = archive.start_file(&artifact.path, options).map_err(io::Error::from);
        started.and_then(|()| archive.write_all(&artifact.bytes)).map_err(failure)
    })?;
    Ok(archive.finish().map_err(|error| failure(error.into()))?.into_inner())
}

/// The JSON Schema that every report of this release satisfies.
pub fn report_schema() -> String {
    // Strict validators refuse a keyword that they do not know.
    let settings = schemars::generate::SchemaSettings::default().with_transform(RecursiveTransform(
        |schema: &mut Schema| drop(schema.as_object_mut().map(|keywords| keywords.shift_remove(HOLDS))),
    ));
    serde_json::to_string_pretty(&settings.into_generator().into_root_schema_for::<Report>())
        .unwrap_or_default()
        + "\n"
}
