//! Takes files in: in place of the open ones, beside them, or as a run to compare with. Whatever fails, the open
//! report stays as it was.

use std::future::ready;
use std::pin::Pin;
use std::rc::Rc;

use leptos::prelude::*;
use slowstep::Progress;
use slowstep::requests::{AnyRequest, Membership, OpenOther, PlaceFiles, Placement};
use slowstep_worker::PickedFile;
use wasm_bindgen_futures::spawn_local;

use super::client::Answer;
use super::connection::{Connection, prepare_worker};
use super::fetching::Served;
use super::store::Shell;
use super::workspace::{Notice, Origin, OtherRun, State, Workspace};
use crate::failure::Failure;
use crate::route::Route;

/// Files that may still have to be listed or fetched.
pub(super) type Incoming = Pin<Box<dyn Future<Output = Result<Vec<PickedFile>, Failure>>>>;

/// What chosen files are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They replace what is open.
    #[default]
    Open,
    /// They join what is open.
    Add,
    /// They are another run, to compare with what is open.
    Compare,
}

impl Shell {
    /// Opens one of the samples that `site/assemble.js` puts beside the page.
    pub(crate) fn open_sample(self, file: &str) {
        // A link's view was meant for other files.
        self.workspace.write().set_route(Route::default());
        self.fetch(Served::Asset(file.to_owned()));
    }

    pub(super) fn fetch(self, served: Served) {
        self.open(Box::pin(served.clone().files()), Origin::Site(served));
    }

    /// Whether there is anything for [`Shell::retry`] to do.
    pub(crate) fn can_retry(self) -> bool {
        self.workspace
            .with_untracked(|w| !w.connection.files.is_empty() || matches!(w.origin, Origin::Site(_)))
    }

    /// Tries again after a cancel or a failure.
    pub(crate) fn retry(self) {
        match self.workspace.with_untracked(|w| (w.connection.files.is_empty(), w.origin.clone())) {
            (false, _) => self.diagnose(),
            (true, Origin::Site(served)) => self.fetch(served),
            (true, _) => {}
        }
    }

    pub(super) fn take(self, files: Incoming, purpose: Purpose) {
        let has_files = !self.workspace.read_untracked().connection.files.is_empty();
        match purpose {
            Purpose::Add if has_files => self.add(files, PlaceFiles { added: None, open: None }),
            Purpose::Compare if has_files => self.compare_with(files),
            _ => self.open(files, Origin::User),
        }
    }

    pub(super) fn open(self, files: Incoming, origin: Origin) {
        let mut new = self.workspace.read_untracked().emptied(self.new_id());
        // The first files keep the view that a link asked for. Later ones open on their verdict.
        if self.report.read_untracked().is_none() && self.previous.read_value().is_none() {
            new.set_route(self.route.get_untracked());
        }
        let is_supplied = matches!(origin, Origin::Parent(_));
        new.origin = origin;
        self.replace(new);
        // An embedding page must never take the old report for that of its new files.
        if is_supplied {
            self.previous.set_value(None);
        }
        let turn = self.next_turn();
        spawn_local(async move {
            match files.await {
                _ if !self.is_current(turn) => {}
                Ok(files) => {
                    self.workspace.write().connection = Rc::new(Connection::new(files, Vec::new()));
                    self.diagnose();
                }
                Err(failure) => self.fall_back(failure),
            }
        });
    }

    /// Returns to the landing page.
    pub(super) fn close(self) {
        let empty = self.workspace.read_untracked().emptied(self.new_id());
        self.replace(empty);
        let closed = self.previous.try_update_value(Option::take).flatten();
        closed.iter().for_each(|closed| closed.connection.stop());
        self.closed.set_value(closed);
        prepare_worker();
    }

    /// Undoes [`Shell::close`], unless other files were opened since.
    pub(super) fn reopen(self) {
        if let Some(closed) = self.closed.try_update_value(Option::take).flatten() {
            self.restore(closed);
        }
    }

    /// Keeps the old workspace to fall back on, if it has a final report.
    fn replace(self, new: Workspace) {
        let mut old = std::mem::replace(&mut *self.workspace.write(), new);
        if old.state == State::Loading || !old.side_reads.is_empty() {
            old.interrupt();
        }
        self.closed.set_value(None);
        if old.revert() {
            (old.notice, old.unplaced) = (None, None);
            self.previous.set_value(Some(old));
        }
    }

    /// Goes on with the addition that a [`Notice::Question`] held up.
    pub(crate) fn answer(self, about_open: bool, membership: Membership) {
        let Some((files, mut answers)) = self.workspace.write().unplaced.take() else { return };
        *(if about_open { &mut answers.open } else { &mut answers.added }) = Some(membership);
        self.add(Box::pin(ready(Ok(files))), answers);
    }

    fn add(self, files: Incoming, answers: PlaceFiles) {
        self.read_beside(files, answers.clone().into(), move |files, answer| {
            match answer.parse()? {
                Placement::Ask(question) => self.workspace.update(|workspace| {
                    workspace.notice = Some(Notice::Question(question));
                    workspace.unplaced = Some((files, answers));
                }),
                Placement::Paths { open_prefix, added } => {
                    let new = self.workspace.with_untracked(|workspace| {
                        let moved = |open: &PickedFile| PickedFile {
                            path: format!("{open_prefix}{}", open.path),
                            file: open.file.clone(),
                        };
                        let placed = files.into_iter().zip(added);
                        let placed = placed.filter_map(|(new, path)| Some(PickedFile { path: path?, ..new }));
                        let all = workspace.connection.files.iter().map(moved).chain(placed);
                        workspace.extended(self.new_id(), all.collect())
                    });
                    self.replace(new);
                    self.diagnose();
                }
            }
            Ok(())
        });
    }

    fn compare_with(self, files: Incoming) {
        self.read_beside(files, OpenOther { lazy: false }.into(), move |files, _| {
            let name =
                files.first().and_then(|file| file.path.split('/').next()).unwrap_or_default().to_owned();
            let mut workspace = self.workspace.write();
            let is_baseline = workspace.other_run.as_ref().is_none_or(|earlier| earlier.is_baseline);
            workspace.other_run = Some(OtherRun { name, is_baseline, id: self.new_id() });
            workspace.connection.other_files.replace(files);
            Ok(())
        });
    }

    /// Sends `files` to the open worker with `request`, while the report stays on screen.
    fn read_beside(
        self,
        files: Incoming,
        request: AnyRequest,
        then: impl FnOnce(Vec<PickedFile>, Answer) -> Result<(), Failure> + 'static,
    ) {
        let id = self.new_id();
        self.dismiss();
        self.progress.set(Progress::default());
        self.workspace.write().side_reads.push(id);
        let is_wanted = move || self.workspace.read_untracked().side_reads.contains(&id);
        let read = async move {
            let files =
                files.await.and_then(|files| is_wanted().then_some(files).ok_or(Failure::Cancelled))?;
            let answer = self.call(request, &files, None).await?;
            Ok((files, answer))
        };
        spawn_local(async move {
            let read: Result<_, Failure> = read.await;
            if !is_wanted() {
                return;
            }
            self.workspace.write().side_reads.retain(|other| *other != id);
            if let Err(failure) = read.and_then(|(files, answer)| then(files, answer)) {
                let mut workspace = self.workspace.write();
                let notice = if workspace.report.is_some() { Notice::Unchanged } else { Notice::Failed };
                workspace.notice = Some(notice(failure));
            }
        });
    }
}
