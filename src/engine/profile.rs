//! The opened input: its captures, and the one that is being reported.

use std::sync::Arc;

use super::loaded::Loaded;
use super::meter::Meter;
use crate::api::{Error, Options};
use crate::import::Survey;
use crate::report::Report;
use crate::report::build::file_uses;
use crate::text::{Value, text};

pub(super) struct Profile {
    pub survey: Survey,
    pub meter: Arc<Meter>,
    pub loaded: Loaded,
}

impl Profile {
    pub fn open(survey: Survey, meter: Arc<Meter>, options: &Options) -> Result<(Self, Report), Error> {
        let (loaded, report) = load(&survey, &meter, options)?;
        Ok((Self { survey, meter, loaded }, report))
    }

    pub fn diagnose(&mut self, options: &Options) -> Result<Report, Error> {
        if options.capture.unwrap_or(0) == self.loaded.index {
            return self.loaded.diagnose(&self.survey, &self.meter, options);
        }
        let (loaded, report) = load(&self.survey, &self.meter, options)?;
        self.loaded = loaded;
        Ok(report)
    }
}

fn load(survey: &Survey, meter: &Meter, options: &Options) -> Result<(Loaded, Report), Error> {
    let index = options.capture.unwrap_or(0);
    let Some(plan) = survey.captures.get(index) else {
        return Err(match survey.captures.len() {
            0 => Error { files: file_uses(&survey.files, []), ..text!("error.nothing-usable").into() },
            count => text!("error.no-such-capture", index = Value::Id(index as i64), count = count).into(),
        });
    };
    let mut loaded = Loaded::read(index, plan.open(), meter);
    let report = loaded.diagnose(survey, meter, options)?;
    Ok((loaded, report))
}
