//! Turns bytes read into progress for an observer.

use std::sync::{Arc, Mutex, PoisonError};

use crate::api::{Progress, Stage};
use crate::report::Report;
use crate::source::InputFile;

/// Hears how opening goes. Calls come from the reading threads, so they should return quickly.
pub trait Observer: Send + Sync {
    /// More bytes were read, or a stage began.
    fn progress(&self, _progress: Progress) {}

    /// Whether to make a revision, which takes time, when about `bytes_ahead` are still to be read.
    fn wants_revision(&self, _bytes_ahead: u64) -> bool {
        true
    }

    /// A report on what has been read so far. A fuller one follows.
    fn revision(&self, _report: &Report) {}

    /// Offers the reading of `ranks` to other workers, which answer `DigestRanks`. It calls `each` with the digest
    /// that came back for a rank, or with `None` for a rank to read here. Ranks that it passes over are read later.
    #[doc(hidden)]
    fn share_ranks(&self, _capture: usize, _ranks: &[u32], _each: &mut dyn FnMut(u32, Option<String>)) {}
}

pub(super) struct Meter {
    pub observer: Option<Arc<dyn Observer>>,
    progress: Mutex<Progress>,
}

impl Meter {
    pub fn new(observer: Option<Arc<dyn Observer>>) -> Arc<Self> {
        Arc::new(Self { observer, progress: Mutex::default() })
    }

    /// The same files, with their reads counted.
    pub fn watch(self: &Arc<Self>, files: &[InputFile]) -> Vec<InputFile> {
        self.begin(Stage::Recognising, files.iter().map(InputFile::size));
        let meter = self.clone();
        let on_read: Arc<dyn Fn(u64) + Send + Sync> = Arc::new(move |bytes| meter.advance(bytes));
        files.iter().map(|file| file.watched(on_read.clone())).collect()
    }

    pub fn begin(&self, stage: Stage, sizes: impl IntoIterator<Item = u64>) {
        let total_bytes = sizes.into_iter().fold(0, u64::saturating_add);
        self.update(|progress| *progress = Progress { stage, done_bytes: 0, total_bytes });
    }

    /// Begins a stage that goes through the rest of the same files, if those are what the last one read.
    pub fn resume(&self, stage: Stage, total_bytes: u64) {
        self.update(|progress| {
            let done_bytes = if progress.total_bytes == total_bytes { progress.done_bytes } else { 0 };
            *progress = Progress { stage, done_bytes, total_bytes };
        });
    }

    pub fn advance(&self, bytes: u64) {
        self.update(|progress| {
            progress.done_bytes = progress.done_bytes.saturating_add(bytes).min(progress.total_bytes);
        });
    }

    pub fn diagnosing(&self) {
        self.update(|progress| progress.stage = Stage::Diagnosing);
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        let Some(observer) = &self.observer else { return };
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut progress);
        observer.progress(*progress);
    }
}
