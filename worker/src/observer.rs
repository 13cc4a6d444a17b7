//! What the engine calls while it reads one input: progress and revisions for the page, and ranks for helpers.

use std::sync::{Mutex, PoisonError};

use js_sys::Date;
use slowstep::report::Report;
use slowstep::{Observer, Progress, Stage};
use slowstep_worker::{PickedFile, Reply};

use crate::replies::{json, post, post_summary};
use crate::{helpers, host};

const PROGRESS_EVERY_MS: f64 = 100.0;
/// Less takes under a second to read, of which making and drawing a revision would add a third.
const WORTH_A_REVISION_BYTES: u64 = 128 << 20;

pub(crate) struct PageObserver {
    /// The stage last posted, and when.
    last: Mutex<(Stage, f64)>,
    /// The input, for helpers.
    files: Vec<PickedFile>,
}

impl PageObserver {
    pub(crate) fn new(files: Vec<PickedFile>) -> Self {
        Self { last: Mutex::default(), files }
    }
}

impl Observer for PageObserver {
    fn progress(&self, progress: Progress) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Date::now();
        if progress.stage != last.0 || (now - last.1).abs() >= PROGRESS_EVERY_MS {
            *last = (progress.stage, now);
            post(&Reply::Progress(json(&progress)));
            host::pause();
        }
    }

    fn wants_revision(&self, bytes_ahead: u64) -> bool {
        bytes_ahead >= WORTH_A_REVISION_BYTES
    }

    fn revision(&self, report: &Report) {
        post_summary(report, Reply::Revision);
    }

    fn share_ranks(&self, capture: usize, ranks: &[u32], each: &mut dyn FnMut(u32, Option<String>)) {
        helpers::share(&self.files, capture, ranks, each);
    }
}
