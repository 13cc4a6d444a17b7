//! The life of an analysis: opening, changing options, asking, cancelling and recovering.

use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use slowstep::report::{FileUse, Report};
use slowstep::{Options, Progress};
use slowstep_worker::{Adopt, AdoptOther, Call, Diagnose, Download, PickedFile, Reply, Request};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::client::{Client, call_for, message_of};
use super::{Failure, Purpose, Shell, State, boot, download};

pub(super) struct Session {
    /// Kept here, so that the worker can be ended at any time.
    files: Vec<PickedFile>,
    /// The run to compare with.
    other_files: Vec<PickedFile>,
    /// The origin of the embedding page, if it supplied every one of the files.
    pub(super) supplier: Option<String>,
    client: Client,
    /// The worker has been given the files.
    adopted: bool,
    /// The options of the last final report on these files.
    settled: Option<Options>,
    /// The files of the report that is coming in.
    listed: Vec<FileUse>,
    /// Counts the user's demands. A result that comes in a later turn is no longer wanted.
    turn: u64,
    /// Counts the sets of files.
    pub(super) generation: u64,
}

impl Session {
    pub(super) fn new() -> Self {
        let client = Client::start();
        Self {
            files: Vec::new(),
            other_files: Vec::new(),
            supplier: None,
            client,
            adopted: false,
            settled: None,
            listed: Vec::new(),
            turn: 0,
            generation: 0,
        }
    }

    fn replace_worker(&mut self) {
        if self.adopted || !self.client.is_alive() {
            (self.client, self.adopted) = (Client::start(), false);
        }
    }

    fn take_files(&mut self, files: Vec<PickedFile>, supplier: Option<String>) {
        (self.files, self.supplier, self.settled) = (files, supplier, None);
        self.generation += 1;
        self.replace_worker();
    }
}

impl Shell {
    /// Reports again after `change`. Without files it only sets the options for the next ones.
    pub(crate) fn select(self, change: impl FnOnce(&mut Options)) {
        let mut options = self.options.get_untracked();
        change(&mut options);
        if self.options.with_untracked(|current| *current != options) {
            self.options.set(options);
            if self.state.get_untracked() != State::Cancelled {
                self.retry();
            }
        }
    }

    /// Analyses the kept files again, after a cancel or a failure.
    pub(crate) fn retry(self) {
        if !self.session.read_value().files.is_empty() {
            self.diagnose();
        }
    }

    fn diagnose(self) {
        let turn = self.next_turn(State::Loading);
        let options = self.options.get_untracked();
        let answer = self.call(call_for(&Diagnose { options: options.clone() }, Vec::new()), Some(turn));
        spawn_local(async move {
            let answer = answer.await;
            if !self.is_current(turn) {
                return;
            }
            let report = answer.and_then(parsed).map(|report| self.with_files(report));
            boot::pause().await;
            if self.is_current(turn) {
                self.settle(report, options);
            }
        });
    }

    /// Stops whatever the worker does, a query included. A final report stays.
    pub(crate) fn cancel(self) {
        self.session.write_value().replace_worker();
        if self.state.get_untracked() == State::Loading {
            self.next_turn(State::Loading);
            self.fall_back(State::Cancelled);
        }
    }

    /// Forgets the files.
    pub(crate) fn close(self) {
        self.next_turn(State::Empty);
        self.forget();
    }

    /// Asks the worker about the open analysis. The request is posted at once.
    pub(crate) fn request<R>(self, request: R) -> impl Future<Output = Result<R::Answer, Failure>> + use<R>
    where
        R: Request<Answer: DeserializeOwned>,
    {
        let answer = self.call(call_for(&request, Vec::new()), None);
        async move { answer.await.and_then(parsed) }
    }

    /// Has the worker make a file, and saves it. A failure goes to [`Shell::failure`].
    pub(crate) fn download(self, request: impl Request<Answer = Download>) {
        let answer = self.call(call_for(&request, Vec::new()), None);
        spawn_local(async move {
            let saved = answer.await.and_then(file).and_then(|file| {
                download::save(&file.name, &file.bytes).map_err(|error| Failure::Died(message_of(&error)))
            });
            match saved {
                Ok(()) | Err(Failure::Cancelled) => {}
                Err(failure) => self.failure.set(Some(failure)),
            }
        });
    }

    pub(super) fn open(
        self,
        files: impl Future<Output = Result<Vec<PickedFile>, Failure>> + 'static,
        purpose: Purpose,
        supplier: Option<String>,
    ) {
        if purpose == Purpose::Compare {
            return spawn_local(async move { self.take_other(files.await) });
        }
        let turn = self.next_turn(State::Loading);
        if purpose == Purpose::Open {
            self.forget();
        }
        spawn_local(async move {
            let files = files.await;
            if !self.is_current(turn) {
                return;
            }
            match files {
                Ok(files) => self.analyse(files, supplier),
                Err(failure) => self.settle(Err(failure), self.options.get_untracked()),
            }
        });
    }

    /// Adds `new` to the kept files. One picked again replaces its earlier self.
    fn analyse(self, new: Vec<PickedFile>, supplier: Option<String>) {
        self.report.set(None);
        self.session.update_value(|session| {
            let mut files = std::mem::take(&mut session.files);
            let supplier = supplier.filter(|_| files.is_empty());
            // Asking for a file's size is slow, so only that of a file with a known path is asked for.
            let path = |picked: &PickedFile| JsValue::from(&picked.path);
            if !files.is_empty() {
                let again = js_sys::Map::new();
                new.iter().for_each(|picked| drop(again.set(&path(picked), &picked.file)));
                let size = |file: JsValue| file.dyn_into::<Blob>().ok().map(|file| file.size());
                files.retain(|old| size(again.get(&path(old))).is_none_or(|size| size != old.file.size()));
            }
            files.extend(new);
            session.take_files(files, supplier);
        });
        self.diagnose();
    }

    fn take_other(self, files: Result<Vec<PickedFile>, Failure>) {
        match files {
            Ok(files) => {
                let name = files.first().and_then(|file| file.path.split('/').next()).map(str::to_owned);
                drop(self.call(call_for(&AdoptOther {}, files.clone()), None));
                self.session.write_value().other_files = files;
                self.other_run.set(name);
            }
            Err(failure) => self.failure.set(Some(failure)),
        }
    }

    fn forget(self) {
        self.other_run.set(None);
        self.session.write_value().other_files.clear();
        if !self.session.read_value().files.is_empty() {
            self.options.update(clear_selection);
        }
        self.report.set(None);
        self.session.write_value().take_files(Vec::new(), None);
    }

    fn settle(self, report: Result<Report, Failure>, options: Options) {
        let mut whole = options.clone();
        clear_selection(&mut whole);
        match report {
            Ok(report) => {
                self.session.write_value().settled = Some(options);
                self.report.set(Some(Arc::new(report)));
                self.state.set(State::Ready);
            }
            // A link may name a rank or a step that these files lack. Then the whole is still of use.
            Err(Failure::Refused(_)) if whole != options && self.session.read_value().settled.is_none() => {
                self.options.set(whole);
                self.diagnose();
            }
            Err(failure) => {
                self.failure.set(Some(failure));
                self.fall_back(State::Failed);
            }
        }
    }

    /// Returns to the last final report, or to `otherwise` if there is none.
    fn fall_back(self, otherwise: State) {
        let settled = self.session.read_value().settled.clone();
        match settled {
            Some(options) => {
                self.options.set(options);
                self.state.set(State::Ready);
            }
            None => {
                self.report.set(None);
                self.state.set(otherwise);
            }
        }
    }

    fn with_files(self, mut report: Report) -> Report {
        report.coverage.files = std::mem::take(&mut self.session.write_value().listed);
        report
    }

    fn next_turn(self, state: State) -> u64 {
        self.failure.set(None);
        self.progress.set(Progress::default());
        self.state.set(state);
        let mut session = self.session.write_value();
        session.listed.clear();
        session.turn += 1;
        session.turn
    }

    fn is_current(self, turn: u64) -> bool {
        self.session.read_value().turn == turn
    }

    /// Revisions are shown during `turn`, until there is a final report.
    pub(super) fn call(
        self,
        call: Call,
        turn: Option<u64>,
    ) -> impl Future<Output = Result<Reply, Failure>> + use<> {
        let on_news = Rc::new(move |news| match news {
            Reply::Progress(json) => self.progress.set(serde_json::from_str(&json).unwrap_or_default()),
            _ if !turn.is_some_and(|turn| self.is_current(turn)) => {}
            Reply::Files(json) => self
                .session
                .write_value()
                .listed
                .extend(serde_json::from_str::<Vec<_>>(&json).unwrap_or_default()),
            Reply::Revision(json) => {
                let report = serde_json::from_str(&json).ok().map(|report| Arc::new(self.with_files(report)));
                spawn_local(async move {
                    boot::pause().await;
                    let is_awaited = turn.is_some_and(|turn| self.is_current(turn))
                        && self.state.get_untracked() == State::Loading;
                    if is_awaited && self.session.read_value().settled.is_none() {
                        self.report.set(report);
                    }
                });
            }
            _ => {}
        });
        let mut session = self.session.write_value();
        if !session.client.is_alive() {
            session.replace_worker();
        }
        if !std::mem::replace(&mut session.adopted, true) {
            let adopt = call_for(&Adopt { options: self.options.get_untracked() }, session.files.clone());
            // If this fails, so does the call after it.
            drop(session.client.call(adopt, on_news.clone()));
            if !session.other_files.is_empty() {
                drop(
                    session
                        .client
                        .call(call_for(&AdoptOther {}, session.other_files.clone()), on_news.clone()),
                );
            }
        }
        let answer = session.client.call(call, on_news);
        async move {
            match answer.await {
                Ok(Reply::Refused(json)) => Err(Failure::Refused(from_json(&json)?)),
                Err(died @ Failure::Died(_)) => {
                    self.failure.set(Some(died.clone()));
                    Err(died)
                }
                other => other,
            }
        }
    }
}

fn clear_selection(options: &mut Options) {
    (options.capture, options.rank, options.step, options.op_names) = (None, None, None, Vec::new());
}

fn parsed<T: DeserializeOwned>(reply: Reply) -> Result<T, Failure> {
    match reply {
        Reply::Answer(json) => from_json(&json),
        _ => Err(Failure::Died("expected an answer".into())),
    }
}

pub(super) fn file(reply: Reply) -> Result<Download, Failure> {
    match reply {
        Reply::File(file) => Ok(file),
        _ => Err(Failure::Died("expected a file".into())),
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json)
        .map_err(|error| Failure::Died(format!("the worker's answer could not be read: {error}")))
}
