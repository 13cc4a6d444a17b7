//! The one API behind the page, the worker and the command line: open, report, query, export.

mod loaded;
mod meter;
mod parallel;

use std::sync::Arc;

use loaded::Loaded;
use meter::Meter;
pub use meter::Observer;

use crate::api::{Error, Options};
use crate::import::{Survey, survey};
use crate::report::Report;
use crate::report::build::file_uses;
use crate::source::InputFile;
use crate::text::{Value, text};

/// An opened profile and its report.
pub struct Analysis {
    survey: Survey,
    meter: Arc<Meter>,
    loaded: Loaded,
    options: Options,
    report: Report,
}

impl Analysis {
    /// Reads `files` and diagnoses them.
    pub fn open(files: Vec<InputFile>, options: &Options) -> Result<Self, Error> {
        Self::start(files, options, None)
    }

    /// The same, telling `observer` of progress and of early revisions of the report.
    pub fn open_observed(
        files: Vec<InputFile>,
        options: &Options,
        observer: Arc<dyn Observer>,
    ) -> Result<Self, Error> {
        Self::start(files, options, Some(observer))
    }

    fn start(
        files: Vec<InputFile>,
        options: &Options,
        observer: Option<Arc<dyn Observer>>,
    ) -> Result<Self, Error> {
        let meter = Meter::new(observer);
        let survey = survey(meter.watch(&files));
        let mut loaded = load(&survey, &meter, options)?;
        let report = loaded.diagnose(&survey, &meter, options)?;
        Ok(Self { survey, meter, loaded, options: options.clone(), report })
    }

    /// The report for the current options.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Reports again with other options, reading only what is new. After an error the report is as it was.
    pub fn select(&mut self, options: &Options) -> Result<&Report, Error> {
        self.report = if options.capture.unwrap_or(0) == self.loaded.index {
            self.loaded.diagnose(&self.survey, &self.meter, options)?
        } else {
            let mut loaded = load(&self.survey, &self.meter, options)?;
            let report = loaded.diagnose(&self.survey, &self.meter, options)?;
            self.loaded = loaded;
            report
        };
        self.options = options.clone();
        Ok(&self.report)
    }
}

fn load(survey: &Survey, meter: &Meter, options: &Options) -> Result<Loaded, Error> {
    let index = options.capture.unwrap_or(0);
    match survey.captures.get(index) {
        Some(plan) => Ok(Loaded::read(index, plan.open(), meter)),
        None if survey.captures.is_empty() => {
            Err(Error { files: file_uses(&survey.files, []), ..text!("error.nothing-usable").into() })
        }
        None => {
            let count = survey.captures.len();
            Err(text!("error.no-such-capture", index = Value::Id(index as i64), count = count).into())
        }
    }
}
