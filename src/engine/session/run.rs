//! One input of a session, read when it is first needed.

use std::sync::Arc;

use crate::api::{Error, Options};
use crate::engine::{Analysis, Observer};
use crate::report::Report;
use crate::source::InputFile;

#[derive(Default)]
pub(super) struct Run {
    pub files: Vec<InputFile>,
    observer: Option<Arc<dyn Observer>>,
    /// The analysis, and the options that it was last selected with.
    read: Option<(Analysis, Options)>,
}

impl Run {
    pub fn new(files: Vec<InputFile>, observer: Option<Arc<dyn Observer>>) -> Self {
        Self { files, observer, read: None }
    }

    /// The analysis under `options`. It costs nothing while they stay the same.
    pub fn select(&mut self, options: &Options) -> Result<&mut Analysis, Error> {
        let (analysis, selected) = match &mut self.read {
            Some(read) => read,
            unread => {
                let analysis = match self.observer.clone() {
                    Some(observer) => Analysis::open_observed(self.files.clone(), options, observer)?,
                    None => Analysis::open(self.files.clone(), options)?,
                };
                unread.insert((analysis, options.clone()))
            }
        };
        if selected != options {
            analysis.select(options)?;
            *selected = options.clone();
        }
        Ok(analysis)
    }

    /// The report under the last options, or under `options` if there were none.
    pub fn any_report(&mut self, options: &Options) -> Result<&Report, Error> {
        let options = self.read.as_ref().map_or(options, |(_, selected)| selected).clone();
        Ok(self.select(&options)?.report())
    }
}
