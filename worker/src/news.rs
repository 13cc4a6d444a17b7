//! Tells the page how a long call goes.

use std::sync::{Mutex, PoisonError};

use js_sys::Date;
use slowstep::report::Report;
use slowstep::{Observer, Progress, Stage};
use slowstep_worker::Reply;

use crate::post;
use crate::session::json;

const FILES_PER_MESSAGE: usize = 400;
const PROGRESS_EVERY_MS: f64 = 100.0;
/// Less takes under a second to read, of which making and drawing a revision would add a third.
const WORTH_A_REVISION_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub(crate) struct News {
    /// The stage last told, and when.
    told: Mutex<(Stage, f64)>,
}

impl Observer for News {
    fn progress(&self, progress: Progress) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Date::now();
        if progress.stage != told.0 || (now - told.1).abs() >= PROGRESS_EVERY_MS {
            *told = (progress.stage, now);
            post(&Reply::Progress(json(&progress)));
            crate::host::pause();
        }
    }

    fn wants_revision(&self, bytes_ahead: u64) -> bool {
        bytes_ahead >= WORTH_A_REVISION_BYTES
    }

    fn revision(&self, report: &Report) {
        post(&Reply::Revision(json(&lightened(report))));
    }
}

/// The report as the page gets it. Its files are sent now, and its steps when they are asked for.
pub(crate) fn lightened(report: &Report) -> Report {
    let mut summary = report.summary();
    summary.steps = Vec::new();
    for files in std::mem::take(&mut summary.coverage.files).chunks(FILES_PER_MESSAGE) {
        post(&Reply::Files(json(&files)));
    }
    summary
}
