//! Tells the page how a long call goes.

use std::sync::{Mutex, PoisonError};

use js_sys::Date;
use slowstep::report::Report;
use slowstep::{Observer, Progress, Stage};
use slowstep_worker::Reply;

use crate::post;
use crate::session::json;

const PROGRESS_EVERY_MS: f64 = 100.0;
/// Less is read in the time that it takes to make and to draw a revision.
const WORTH_A_REVISION_BYTES: u64 = 32 << 20;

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
        post(&Reply::Revision(json(&report.summary())));
    }
}
