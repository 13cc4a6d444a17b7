//! One Web Worker, from its start to its end.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures_channel::oneshot;
use serde::de::DeserializeOwned;
use slowstep::Progress;
use slowstep::report::{FileUse, ListedStep, Report};
use slowstep_worker::{Download, Message, PickedFile, Reply};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{MessageEvent, Worker};

use super::boot;
use crate::failure::{Failure, message_of};

/// Posting a file makes the browser look it up on the disk, while the page stands still.
const FILES_PER_MESSAGE: usize = 64;

/// What comes before an answer.
pub(super) enum Interim {
    Progress(Progress),
    Revision(Box<Report>),
}

pub(super) type OnInterim = Rc<dyn Fn(Interim)>;

pub(super) enum Answer {
    Report { report: Box<Report>, is_saved: bool },
    File(Download),
    Json(String),
}

impl Answer {
    /// With whether it is a saved one.
    pub(super) fn report(self) -> Result<(Report, bool), Failure> {
        let Self::Report { report, is_saved } = self else { return Err(unreadable("expected a report")) };
        Ok((*report, is_saved))
    }

    pub(super) fn file(self) -> Result<Download, Failure> {
        if let Self::File(file) = self { Ok(file) } else { Err(unreadable("expected a file")) }
    }

    pub(super) fn parse<T: DeserializeOwned>(self) -> Result<T, Failure> {
        if let Self::Json(json) = self { from_json(&json) } else { Err(unreadable("expected JSON")) }
    }
}

/// Ends the worker when dropped, which is the only way to stop its work and to free its memory.
pub(super) struct Client(Rc<Channel>);

type Listener = Closure<dyn Fn(JsValue)>;

#[derive(Default)]
struct Channel {
    worker: RefCell<Option<(Worker, [Listener; 3])>>,
    outbox: RefCell<VecDeque<Message>>,
    /// False while the worker starts, and while the page yields between two batches of files.
    may_post: Cell<bool>,
    /// In the order asked, which is the order answered.
    pending: RefCell<VecDeque<Pending>>,
    /// The files and the steps of the report that is coming in.
    coverage: RefCell<Vec<FileUse>>,
    step_list: RefCell<Vec<ListedStep>>,
    failure: RefCell<Option<Failure>>,
}

struct Pending {
    on_interim: OnInterim,
    answer: oneshot::Sender<Result<Answer, Failure>>,
}

impl Client {
    pub(super) fn start() -> Self {
        let channel = Rc::<Channel>::default();
        let weak = Rc::downgrade(&channel);
        spawn_local(async move {
            let started = JsFuture::from(boot::start_worker()).await.map(JsCast::unchecked_into::<Worker>);
            match (weak.upgrade(), started) {
                (Some(channel), Ok(worker)) => channel.attach(worker),
                (Some(channel), Err(error)) => channel.fail(Failure::NotLoaded(message_of(&error))),
                (None, Ok(worker)) => worker.terminate(),
                (None, Err(_)) => {}
            }
        });
        Self(channel)
    }

    pub(super) fn is_alive(&self) -> bool {
        self.0.failure.borrow().is_none()
    }

    /// Posts the call after those before it.
    pub(super) fn call(
        &self,
        call: String,
        files: &[PickedFile],
        on_interim: OnInterim,
    ) -> impl Future<Output = Result<Answer, Failure>> + use<> {
        let (answer, answered) = oneshot::channel();
        self.0.pending.borrow_mut().push_back(Pending { on_interim, answer });
        let batches = files.chunks(FILES_PER_MESSAGE).map(|batch| Message::Files(batch.to_vec()));
        self.0.outbox.borrow_mut().extend(batches.chain([Message::Call(call)]));
        self.0.flush();
        async move { answered.await.unwrap_or(Err(Failure::Cancelled)) }
    }
}

impl Channel {
    fn attach(self: &Rc<Self>, worker: Worker) {
        let listener = |handle: fn(&Rc<Self>, JsValue) -> Result<(), Failure>| {
            let weak = Rc::downgrade(self);
            Listener::new(move |event| {
                if let Some(channel) = weak.upgrade()
                    && let Err(failure) = handle(&channel, event)
                {
                    channel.fail(failure);
                }
            })
        };
        let listeners = [
            listener(Self::receive),
            listener(|_, event| Err(Failure::Crashed(message_of(&event)))),
            listener(|_, _| Err(Failure::Crashed("messageerror".to_owned()))),
        ];
        worker.set_onmessage(Some(listeners[0].as_ref().unchecked_ref()));
        worker.set_onerror(Some(listeners[1].as_ref().unchecked_ref()));
        worker.set_onmessageerror(Some(listeners[2].as_ref().unchecked_ref()));
        self.worker.replace(Some((worker, listeners)));
    }

    fn flush(self: &Rc<Self>) {
        let failure = self.failure.borrow().clone();
        if let Some(failure) = failure {
            return self.fail(failure);
        }
        while self.may_post.get() {
            let Some(message) = self.outbox.borrow_mut().pop_front() else { return };
            let posted = serde_wasm_bindgen::to_value(&message).map_err(JsValue::from).and_then(|message| {
                self.worker.borrow().iter().try_for_each(|(worker, _)| worker.post_message(&message))
            });
            if let Err(error) = posted {
                return self.fail(Failure::Crashed(message_of(&error)));
            }
            if matches!(message, Message::Files(batch) if batch.len() == FILES_PER_MESSAGE) {
                self.may_post.set(false);
                let weak = Rc::downgrade(self);
                spawn_local(async move {
                    boot::pause().await;
                    weak.upgrade().iter().for_each(Self::resume);
                });
            }
        }
    }

    fn resume(self: &Rc<Self>) {
        self.may_post.set(true);
        self.flush();
    }

    /// An error ends the worker, since its later replies could not be trusted.
    fn receive(self: &Rc<Self>, event: JsValue) -> Result<(), Failure> {
        let reply = serde_wasm_bindgen::from_value(event.unchecked_into::<MessageEvent>().data());
        match reply.map_err(|error| unreadable(&error.to_string()))? {
            Reply::Ready => self.resume(),
            Reply::Panicked(message) => return Err(Failure::Bug(message)),
            Reply::Progress(json) => self.pass_on(Interim::Progress(from_json(&json)?)),
            Reply::Coverage(json) => self.coverage.borrow_mut().extend(from_json::<Vec<_>>(&json)?),
            Reply::Steps(json) => self.step_list.borrow_mut().extend(from_json::<Vec<_>>(&json)?),
            Reply::Revision(json) => self.pass_on(Interim::Revision(self.report(&json)?)),
            Reply::Report(json) => {
                self.answer(Ok(Answer::Report { report: self.report(&json)?, is_saved: false }))
            }
            Reply::SavedReport(json) => {
                self.answer(Ok(Answer::Report { report: self.report(&json)?, is_saved: true }))
            }
            Reply::File(file) => self.answer(Ok(Answer::File(file))),
            Reply::Answer(json) => self.answer(Ok(Answer::Json(json))),
            Reply::Refused(json) => self.answer(Err(Failure::Refused(from_json(&json)?))),
        }
        Ok(())
    }

    fn report(&self, json: &str) -> Result<Box<Report>, Failure> {
        let mut report: Report = from_json(json)?;
        report.coverage.files = self.coverage.take();
        report.step_list = self.step_list.take();
        Ok(Box::new(report))
    }

    fn pass_on(&self, interim: Interim) {
        let on_interim = self.pending.borrow().front().map(|pending| pending.on_interim.clone());
        if let Some(on_interim) = on_interim {
            on_interim(interim);
        }
    }

    fn answer(&self, answer: Result<Answer, Failure>) {
        if let Some(pending) = self.pending.borrow_mut().pop_front() {
            // Whoever asked may have stopped listening.
            let _ = pending.answer.send(answer);
        }
    }

    fn fail(&self, failure: Failure) {
        self.end_worker();
        self.outbox.take();
        for pending in self.pending.take() {
            let _ = pending.answer.send(Err(failure.clone()));
        }
        self.failure.replace(Some(failure));
    }

    fn end_worker(&self) {
        if let Some((worker, _)) = self.worker.borrow().as_ref() {
            worker.set_onmessage(None);
            worker.set_onerror(None);
            worker.set_onmessageerror(None);
            worker.terminate();
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.end_worker();
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|error| unreadable(&error.to_string()))
}

fn unreadable(cause: &str) -> Failure {
    Failure::Bug(format!("the worker's message could not be read: {cause}"))
}
