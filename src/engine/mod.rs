//! The one API behind the page, the worker and the command line: open, report, query, export.

mod compare;
mod digests;
mod explain;
mod export;
mod loaded;
mod meter;
mod operators;
mod parallel;
mod profile;
mod saved;
mod sql;
mod timeline;

use std::sync::Arc;

pub use explain::{explain, rule_help};
pub use export::report_schema;
use meter::Meter;
pub use meter::Observer;
use profile::Profile;
pub use sql::SqlConsole;
use timeline::Timelines;

use crate::api::{Error, Options};
use crate::import::survey;
use crate::report::Report;
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::text::text;

/// An opened profile, or a saved report, and its diagnosis.
pub struct Analysis {
    /// `None` for a saved report.
    profile: Option<Profile>,
    options: Options,
    report: Report,
    timelines: Timelines,
    sql: Option<SqlConsole>,
}

impl Analysis {
    /// Reads `files` and diagnoses them. A saved report alone opens as it was saved.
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
        let survey = survey(meter.watch(&files), |_| Default::default());
        if survey.captures.is_empty()
            && let Some(saved) = saved::open(&files)?
        {
            let report = saved::select(saved, options)?;
            return Ok(Self {
                profile: None,
                options: options.clone(),
                report,
                timelines: Timelines::default(),
                sql: None,
            });
        }
        let (profile, report) = Profile::open(survey, meter, options)?;
        Ok(Self {
            profile: Some(profile),
            options: options.clone(),
            report,
            timelines: Timelines::default(),
            sql: None,
        })
    }

    /// The report for the current options. Redaction applies to exports, not to this.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Reports again with other options, reading only what is new. After an error the report is as it was.
    pub fn select(&mut self, options: &Options) -> Result<&Report, Error> {
        let Options { language, redact, redact_names, .. } = *options;
        let same_figures = *options == Options { language, redact, redact_names, ..self.options.clone() };
        self.sql = None;
        if !same_figures {
            self.timelines = Timelines::default();
        }
        let report = match &mut self.profile {
            _ if same_figures => Ok(self.report.clone().translated(language)),
            Some(profile) => profile.diagnose(options),
            None => saved::select(self.report.clone(), options),
        };
        self.report = report.map_err(|error| translated(error, language))?;
        self.options = options.clone();
        Ok(&self.report)
    }

    /// The SQL console over the reported capture. A saved report has none.
    pub fn sql(&mut self) -> Result<&mut SqlConsole, Error> {
        let Some(Profile { survey, loaded, .. }) = &self.profile else {
            return Err(translated(text!("sql.saved-report").into(), self.options.language));
        };
        Ok(self.sql.get_or_insert_with(|| {
            SqlConsole::new(survey, &self.options, loaded.kept.values().map(|(rank, _)| rank.clone()))
        }))
    }

    /// The events behind the report, which a saved report lacks.
    fn profile(&mut self) -> Result<&mut Profile, Error> {
        let language = self.options.language;
        self.profile.as_mut().ok_or_else(|| translated(text!("saved.fixed").into(), language))
    }
}
