//! The one owner of the page's state: diagnosing, asking, cancelling and falling back.

use std::rc::Rc;
use std::sync::Arc;

use leptos::html::Input;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use slowstep::report::Report;
use slowstep::requests::{AnyRequest, Diagnose, Request};
use slowstep::what_if::Scenario;
use slowstep::{Artifact, Options, Progress, Stage};
use slowstep_worker::PickedFile;
use wasm_bindgen_futures::spawn_local;

use super::client::{Answer, Interim};
use super::connection::prepare_worker;
use super::presentation::Presentation;
use super::workspace::{Notice, OtherRun, State, Workspace};
use super::{boot, download};
use crate::failure::{Failure, message_of};
use crate::reactive::memo;
use crate::route::Route;

/// The views' one handle on the analysis. They read its memos and call its methods.
#[derive(Clone, Copy)]
pub(crate) struct Shell {
    pub(crate) state: Memo<State>,
    pub(crate) report: Memo<Option<Arc<Report>>>,
    pub(crate) options: Memo<Options>,
    pub(crate) route: Memo<Route>,
    pub(crate) other_run: Memo<Option<OtherRun>>,
    pub(crate) notice: Memo<Option<Notice>>,
    pub(crate) scenario: Memo<Scenario>,
    pub(crate) progress: RwSignal<Progress>,
    /// Options were refused or the worker was replaced, so open questions must be asked again.
    pub(crate) reverted: Trigger,
    /// How many files the worker has yet to make.
    pub(crate) downloads: RwSignal<usize>,
    pub(crate) presentation: RwSignal<Presentation>,
    /// Files are being dragged over the window, all of which takes a drop.
    pub(crate) dragging: RwSignal<bool>,
    pub(super) workspace: RwSignal<Workspace, LocalStorage>,
    /// The last one with a final report, while new files load.
    pub(super) previous: StoredValue<Option<Workspace>, LocalStorage>,
    /// The one that was left for the landing page, for Back or Forward to return to.
    pub(super) closed: StoredValue<Option<Workspace>, LocalStorage>,
    /// The hidden inputs for files and for a folder.
    pub(super) choosers: [NodeRef<Input>; 2],
    last_id: StoredValue<u64>,
}

pub(crate) fn use_shell() -> Shell {
    expect_context()
}

impl Shell {
    pub(super) fn new() -> Self {
        prepare_worker();
        let workspace = RwSignal::new_local(Workspace::default());
        Self {
            state: memo(move || {
                workspace.with(|w| if w.side_reads.is_empty() { w.state } else { State::Loading })
            }),
            report: Memo::new_with_compare(
                move |_| workspace.read().report.clone(),
                |old, new| {
                    old.and_then(Option::as_ref).map(Arc::as_ptr)
                        != new.and_then(Option::as_ref).map(Arc::as_ptr)
                },
            ),
            options: memo(move || workspace.read().options.clone()),
            route: memo(move || workspace.read().route()),
            other_run: memo(move || workspace.read().other_run.clone()),
            notice: memo(move || workspace.read().notice.clone()),
            scenario: memo(move || workspace.read().scenario.clone()),
            progress: RwSignal::default(),
            reverted: Trigger::new(),
            downloads: RwSignal::default(),
            presentation: RwSignal::new(Presentation::from_address()),
            dragging: RwSignal::default(),
            workspace,
            previous: StoredValue::new_local(None),
            closed: StoredValue::new_local(None),
            choosers: Default::default(),
            last_id: StoredValue::new(0),
        }
    }

    /// Reports again after `change`. Without files it only sets the options for the next ones.
    pub(crate) fn select(self, change: impl FnOnce(&mut Options)) {
        self.change(Box::new(|workspace| change(&mut workspace.options)));
    }

    /// Shows `route` in place of the present one.
    pub(crate) fn navigate(self, route: Route) {
        if route != self.route.get_untracked() {
            self.change(Box::new(|workspace| {
                workspace.set_route(route);
                let is_past = |notice: &mut Notice| !matches!(notice, Notice::Question(_));
                workspace.notice.take_if(|notice| workspace.report.is_some() && is_past(notice));
            }));
        }
    }

    fn change(self, change: Box<dyn FnOnce(&mut Workspace) + '_>) {
        let mut workspace = self.workspace.write();
        let before = workspace.options.clone();
        change(&mut workspace);
        let has_work = !workspace.connection.files.is_empty() && workspace.state != State::Cancelled;
        if has_work && workspace.options != before {
            drop(workspace);
            self.diagnose();
        }
    }

    pub(crate) fn set_other_is_baseline(self, is_baseline: bool) {
        self.workspace.write().other_run.iter_mut().for_each(|run| run.is_baseline = is_baseline);
    }

    pub(crate) fn change_scenario(self, change: impl FnOnce(&mut Scenario)) {
        change(&mut self.workspace.write().scenario);
    }

    /// Whether the report on screen was opened from its JSON, and so has no events.
    pub(crate) fn is_saved(self) -> bool {
        self.workspace.read_untracked().is_saved
    }

    /// Whether the timeline can show this rank, which it cannot from a saved report or a digest.
    pub(crate) fn has_events(self, rank: u32) -> bool {
        let is_digested = |report: &Arc<Report>| report.coverage.digested_ranks.binary_search(&rank).is_ok();
        !self.is_saved() && !self.report.read_untracked().as_ref().is_some_and(is_digested)
    }

    pub(crate) fn fail(self, failure: Failure) {
        self.workspace.write().notice = Some(Notice::Failed(failure));
    }

    pub(crate) fn dismiss(self) {
        self.workspace.update(|workspace| (workspace.notice, workspace.unplaced) = (None, None));
    }

    /// Stops whatever the worker does, a query included. A final report stays.
    pub(crate) fn cancel(self) {
        let was_loading = self.state.get_untracked() == State::Loading;
        self.workspace.write().interrupt();
        prepare_worker();
        let state = self.workspace.read_untracked().state;
        match state {
            State::Loading => self.fall_back(Failure::Cancelled),
            State::Ready if was_loading => {
                self.workspace.write().notice = Some(Notice::Unchanged(Failure::Cancelled))
            }
            _ => {}
        }
    }

    /// Ends the worker for the sake of a newer question, unless that would lose a report or a download.
    pub(crate) fn start_over(self) {
        if self.state.get_untracked() == State::Ready && self.downloads.get_untracked() == 0 {
            self.reverted.notify();
            self.cancel();
        }
    }

    /// Asks the worker about the open analysis. The request is posted at once.
    pub(crate) fn request<R>(self, request: R) -> impl Future<Output = Result<R::Answer, Failure>> + use<R>
    where
        R: Request<Answer: DeserializeOwned>,
    {
        let answer = self.call(request.into(), &[], None);
        async move {
            let answer = answer.await.and_then(Answer::parse);
            if let Err(failure @ (Failure::Crashed(_) | Failure::Bug(_) | Failure::NotLoaded(_))) = &answer {
                self.fail(failure.clone());
            }
            answer
        }
    }

    /// Has the worker make a file, and saves it.
    pub(crate) fn download(self, request: impl Request<Answer = Artifact>) {
        self.workspace.write().notice.take_if(|notice| matches!(notice, Notice::Failed(_)));
        let answer = self.call(request.into(), &[], None);
        *self.downloads.write() += 1;
        self.progress.set(Progress::default());
        spawn_local(async move {
            let saved = answer.await.and_then(Answer::file).and_then(|file| {
                download::save(&file.name, &file.bytes).map_err(|error| Failure::Crashed(message_of(&error)))
            });
            *self.downloads.write() -= 1;
            match saved {
                Ok(()) | Err(Failure::Cancelled) => {}
                Err(failure) => self.fail(failure),
            }
        });
    }

    pub(super) fn new_id(self) -> u64 {
        *self.last_id.write_value() += 1;
        self.last_id.get_value()
    }

    /// Starts loading. Whatever was awaited before is no longer wanted.
    pub(super) fn next_turn(self) -> u64 {
        let turn = self.new_id();
        self.progress.set(Progress::default());
        self.workspace.update(|workspace| {
            (workspace.state, workspace.turn) = (State::Loading, turn);
            workspace.notice.take_if(|notice| !matches!(notice, Notice::Question(_)));
        });
        turn
    }

    pub(super) fn is_current(self, turn: u64) -> bool {
        self.workspace.read_untracked().turn == turn
    }

    pub(super) fn diagnose(self) {
        let turn = self.next_turn();
        let answer = self.call(Diagnose {}.into(), &[], Some(turn));
        spawn_local(async move {
            let report = answer.await.and_then(Answer::report);
            boot::pause().await;
            if self.is_current(turn) {
                self.settle(report);
            }
        });
    }

    fn settle(self, report: Result<(Report, bool), Failure>) {
        let (options, is_first) = self.workspace.with_untracked(|w| (w.options.clone(), w.settled.is_none()));
        match report {
            Ok((report, is_saved)) => {
                self.previous.set_value(None);
                let mut workspace = self.workspace.write();
                if workspace
                    .captures_before
                    .take()
                    .is_some_and(|count| report.coverage.captures.len() > count)
                {
                    workspace.notice = Some(Notice::OtherCapture);
                }
                if let Some(refusal) = workspace.given_up.take() {
                    workspace.notice = Some(Notice::Failed(refusal));
                }
                // A change of redaction leaves the report, and so the view, as it is.
                if workspace.report.as_deref() != Some(&report) {
                    workspace.report = Some(Arc::new(report));
                }
                (workspace.state, workspace.settled, workspace.is_saved) =
                    (State::Ready, Some(options), is_saved);
            }
            // A link may name a rank or a step that these files lack. Then the whole is still of use.
            Err(refusal @ Failure::Refused(_)) if is_first && options != options.unselected() => {
                self.workspace.write().given_up = Some(refusal);
                self.select(|options| *options = options.unselected());
            }
            Err(failure) => self.fall_back(failure),
        }
    }

    /// Returns to the last final report: of these files, or else of those before them.
    pub(super) fn fall_back(self, failure: Failure) {
        let notice = (failure != Failure::Cancelled).then(|| Notice::Failed(failure.clone()));
        if self.workspace.write().revert() {
            self.workspace.write().notice = notice;
            if matches!(failure, Failure::Refused(_)) {
                self.reverted.notify();
            }
        } else if let Some(previous) = self.previous.try_update_value(Option::take).flatten() {
            self.restore(previous);
            self.workspace.write().notice = Some(Notice::Unchanged(failure));
        } else {
            let state = if notice.is_some() { State::Failed } else { State::Cancelled };
            self.workspace.update(|w| (w.report, w.state, w.notice) = (None, state, notice));
        }
    }

    pub(super) fn restore(self, mut workspace: Workspace) {
        workspace.keep_wording(&self.options.get_untracked());
        let language = workspace.options.language;
        let is_outdated = workspace.report.as_ref().is_some_and(|report| report.language != language);
        self.workspace.set(workspace);
        if is_outdated {
            self.diagnose();
        }
    }

    /// Revisions are shown during `turn`, until there is a final report.
    pub(super) fn call(
        self,
        request: AnyRequest,
        files: &[PickedFile],
        turn: Option<u64>,
    ) -> impl Future<Output = Result<Answer, Failure>> + use<> {
        let on_interim = move |interim| match interim {
            Interim::Progress(progress) => {
                // The new files are a profile, so they need the old worker's memory more than it does.
                if progress.stage != Stage::Recognising && turn.is_some_and(|turn| self.is_current(turn)) {
                    self.previous.read_value().iter().for_each(|previous| previous.connection.stop());
                }
                self.progress.set(progress);
            }
            Interim::Revision(report) => spawn_local(async move {
                boot::pause().await;
                let mut workspace = self.workspace.write();
                if turn == Some(workspace.turn)
                    && workspace.state == State::Loading
                    && workspace.settled.is_none()
                {
                    workspace.report = Some(report.into());
                }
            }),
        };
        let (connection, options) =
            self.workspace.with_untracked(|w| (w.connection.clone(), w.options.clone()));
        connection.call(request, options, files, Rc::new(on_interim))
    }
}
