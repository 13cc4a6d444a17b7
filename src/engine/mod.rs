//! The one API behind the page, the worker and the command line: open, report, query, export.

mod compare;
mod diagnose;
mod digests;
mod explain;
mod export;
mod exported;
mod judged;
mod memory;
mod meter;
mod operators;
mod parallel;
mod profile;
mod reading;
mod request;
mod saved;
mod session;
mod sql;
mod store;
mod timeline;
mod what_if;

use std::sync::Arc;

#[doc(hidden)]
pub use digests::{Digests, digest};
pub use explain::{explain, explain_within, rule_help};
pub use export::report_schema;
use meter::Meter;
pub use meter::Observer;
use profile::Profile;
#[doc(hidden)]
pub use session::{Response, Session};
pub use sql::SqlConsole;
use store::RankStore;
use timeline::Timelines;

use crate::api::{Error, Options};
use crate::report::Report;
#[doc(hidden)]
pub use crate::report::artifacts::{Manifest, ManifestEntry};
#[doc(hidden)]
pub use crate::report::render::hanging;
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::text::text;

/// An opened profile, or a saved report, and its diagnosis.
pub struct Analysis {
    /// `None` for a saved report.
    profile: Option<Profile>,
    saved_as: Option<String>,
    options: Options,
    report: Report,
    timelines: Timelines,
    sql: Option<SqlConsole>,
}

impl Analysis {
    /// Reads `files` and diagnoses them. A saved report or an export alone opens as it was saved.
    pub fn open(files: Vec<InputFile>, options: &Options) -> Result<Self, Error> {
        Self::start(files, options, None).map_err(|error| translated(error, options.language))
    }

    /// The same, telling `observer` of progress and of early revisions of the report.
    pub fn open_observed(
        files: Vec<InputFile>,
        options: &Options,
        observer: Arc<dyn Observer>,
    ) -> Result<Self, Error> {
        Self::start(files, options, Some(observer)).map_err(|error| translated(error, options.language))
    }

    fn start(
        files: Vec<InputFile>,
        options: &Options,
        observer: Option<Arc<dyn Observer>>,
    ) -> Result<Self, Error> {
        let meter = Meter::new(observer);
        let (survey, exported) = exported::survey(meter.watch(&files));
        let saved = saved::find(&survey, &exported)?;
        let (profile, report) = match &saved {
            Some(file) => (None, saved::select(saved::read(file)?, options)?),
            None => Profile::open(survey, meter, options).map(|(profile, report)| (Some(profile), report))?,
        };
        Ok(Self {
            profile,
            saved_as: saved.map(|file| file.path().to_owned()),
            options: options.clone(),
            report,
            timelines: Timelines::default(),
            sql: None,
        })
    }

    /// The path of the saved report that this was opened from.
    #[doc(hidden)]
    pub fn saved_as(&self) -> Option<&str> {
        self.saved_as.as_deref()
    }

    /// The report for the current options. Redaction applies to exports, not to this.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Reports again with other options, reading only what is new. After an error the report is as it was.
    pub fn select(&mut self, options: &Options) -> Result<&Report, Error> {
        let (profile, report) = self.report_for(options)?;
        if options.capture.unwrap_or(0) != self.options.capture.unwrap_or(0) {
            self.timelines = Timelines::default();
        }
        self.timelines.forget_path();
        (self.profile, self.report, self.options, self.sql) = (profile, report, options.clone(), None);
        Ok(&self.report)
    }

    /// What [`Self::select`] would make of `options`, leaving the selection as it is.
    fn report_for(&self, options: &Options) -> Result<(Option<Profile>, Report), Error> {
        let Options { language, redact, redact_names, .. } = *options;
        let same_figures = *options == Options { language, redact, redact_names, ..self.options.clone() };
        let selected = match &self.profile {
            _ if same_figures => Ok((self.profile.clone(), self.report.clone().translated(language))),
            Some(profile) => profile.select(options).map(|(profile, report)| (Some(profile), report)),
            None => saved::select(self.report.clone(), options).map(|report| (None, report)),
        };
        selected.map_err(|error| translated(error, language))
    }

    /// The SQL console over the reported capture. A saved report has none.
    pub fn sql(&mut self) -> Result<&mut SqlConsole, Error> {
        let Some(Profile { survey, store, .. }) = &self.profile else {
            return Err(translated(text!("sql.saved-report").into(), self.options.language));
        };
        Ok(self.sql.get_or_insert_with(|| SqlConsole::new(survey, store.clone(), &self.options)))
    }

    /// The events behind the report, which a saved report lacks.
    fn store(&self) -> Result<Arc<RankStore>, Error> {
        let store = self.profile.as_ref().map(|profile| profile.store.clone());
        store.ok_or_else(|| translated(text!("saved.fixed").into(), self.options.language))
    }
}
