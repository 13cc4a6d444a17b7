//! One input of a session, read when it is first needed.

use std::sync::Arc;

use crate::analysis::digest::Digest;
use crate::api::{Error, Options};
use crate::engine::profile::plan_of;
use crate::engine::{Analysis, Observer, exported};
use crate::import::Capture;
use crate::report::Report;
use crate::source::InputFile;

#[derive(Default)]
pub(super) struct Run {
    pub files: Vec<InputFile>,
    observer: Option<Arc<dyn Observer>>,
    /// The analysis, and the options that it was last selected with.
    read: Option<(Analysis, Options)>,
    /// For digests, which need no diagnosis: a capture and its place in the survey.
    capture: Option<(Capture, usize)>,
}

impl Run {
    pub fn new(files: Vec<InputFile>, observer: Option<Arc<dyn Observer>>) -> Self {
        Self { files, observer, read: None, capture: None }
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

    pub fn digests(&mut self, ranks: &[u32], options: &Options) -> Result<Vec<String>, Error> {
        let index = options.capture.unwrap_or(0);
        let capture = match self.capture.take().filter(|(_, opened)| *opened == index) {
            Some((capture, _)) => capture,
            None => plan_of(&exported::survey(self.files.clone()).0, index)?.open(),
        };
        // A digest's keys are text or enums, so it always serialises.
        let digest = |&id| serde_json::to_string(&Digest::of(&capture.read_full(id).0)).unwrap_or_default();
        let digests = ranks.iter().map(digest).collect();
        self.capture = Some((capture, index));
        Ok(digests)
    }

    /// The report under the last options, or under `options` if there were none.
    pub fn any_report(&mut self, options: &Options) -> Result<&Report, Error> {
        let options = self.read.as_ref().map_or(options, |(_, selected)| selected).clone();
        Ok(self.select(&options)?.report())
    }
}
