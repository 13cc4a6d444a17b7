//! One Web Worker, from its start to its end.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use futures_channel::oneshot;
use js_sys::Reflect;
use slowstep_worker::{Bring, Call, PickedFile, Reply, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{MessageEvent, Worker};

use super::{Failure, boot};

/// Posting a file makes the browser look it up on the disk, while the page stands still.
const FILES_PER_CALL: usize = 64;

/// Ends the worker when dropped, which is the only way to stop its work and to free its memory.
pub(super) struct Client(Rc<Line>);

type Listener = Closure<dyn Fn(JsValue)>;

struct Line {
    worker: RefCell<Option<(Worker, [Listener; 2])>>,
    /// Calls not yet posted.
    held: RefCell<VecDeque<Call>>,
    /// The worker is starting, or the page is taking a breath between two lots of files.
    holding: Cell<bool>,
    /// In the order asked, which is the order answered.
    waiting: RefCell<VecDeque<Waiting>>,
    panic: Cell<Option<String>>,
    failure: RefCell<Option<Failure>>,
}

struct Waiting {
    on_news: Rc<dyn Fn(Reply)>,
    answer: oneshot::Sender<Result<Reply, Failure>>,
}

impl Client {
    pub(super) fn start() -> Self {
        let line = Rc::new(Line {
            worker: RefCell::default(),
            held: RefCell::default(),
            holding: Cell::new(true),
            waiting: RefCell::default(),
            panic: Cell::default(),
            failure: RefCell::default(),
        });
        let weak = Rc::downgrade(&line);
        spawn_local(async move {
            let started = JsFuture::from(boot::start_worker()).await.map(JsCast::unchecked_into::<Worker>);
            match (weak.upgrade(), started) {
                (Some(line), Ok(worker)) => line.attach(worker),
                (Some(line), Err(error)) => line.fail(Failure::NotLoaded(message_of(&error))),
                (None, Ok(worker)) => worker.terminate(),
                (None, Err(_)) => {}
            }
        });
        Self(line)
    }

    pub(super) fn is_alive(&self) -> bool {
        self.0.failure.borrow().is_none()
    }

    /// Posts the call after those before it. `on_news` gets the progress and the revisions that come before the answer.
    pub(super) fn call(
        &self,
        mut call: Call,
        on_news: Rc<dyn Fn(Reply)>,
    ) -> impl Future<Output = Result<Reply, Failure>> + use<> {
        let mut files = std::mem::take(&mut call.files).into_iter();
        while files.len() > FILES_PER_CALL {
            drop(
                self.0.hold(
                    call_for(&Bring {}, files.by_ref().take(FILES_PER_CALL).collect()),
                    on_news.clone(),
                ),
            );
        }
        let answered = self.0.hold(Call { files: files.collect(), ..call }, on_news);
        self.0.post_held();
        async move { answered.await.unwrap_or(Err(Failure::Cancelled)) }
    }
}

pub(super) fn call_for<R: Request>(request: &R, files: Vec<PickedFile>) -> Call {
    // A request that cannot be written arrives empty, and the worker refuses it.
    Call { name: R::NAME.to_owned(), body: serde_json::to_string(request).unwrap_or_default(), files }
}

impl Line {
    fn attach(self: &Rc<Self>, worker: Worker) {
        let listener = |handle: fn(&Rc<Self>, JsValue)| {
            let line = Rc::downgrade(self);
            Listener::new(move |event| {
                Weak::upgrade(&line).into_iter().for_each(|line| handle(&line, JsValue::clone(&event)))
            })
        };
        let listeners = [listener(Self::receive), listener(|line, event| line.die(event))];
        worker.set_onmessage(Some(listeners[0].as_ref().unchecked_ref()));
        worker.set_onerror(Some(listeners[1].as_ref().unchecked_ref()));
        self.worker.replace(Some((worker, listeners)));
    }

    fn hold(&self, call: Call, on_news: Rc<dyn Fn(Reply)>) -> oneshot::Receiver<Result<Reply, Failure>> {
        let (answer, answered) = oneshot::channel();
        self.waiting.borrow_mut().push_back(Waiting { on_news, answer });
        self.held.borrow_mut().push_back(call);
        answered
    }

    fn post_held(self: &Rc<Self>) {
        if let Some(failure) = self.failure.borrow().clone() {
            return self.reject_all(&failure);
        }
        while !self.holding.get() {
            let Some(call) = self.held.borrow_mut().pop_front() else { return };
            self.post(&call);
            if call.name == Bring::NAME {
                self.holding.set(true);
                let line = Rc::downgrade(self);
                spawn_local(async move {
                    boot::pause().await;
                    line.upgrade().iter().for_each(Self::release);
                });
            }
        }
    }

    fn release(self: &Rc<Self>) {
        self.holding.set(false);
        self.post_held();
    }

    fn post(&self, call: &Call) {
        let posted = serde_wasm_bindgen::to_value(call).map_err(JsValue::from).and_then(|message| {
            self.worker.borrow().iter().try_for_each(|(worker, _)| worker.post_message(&message))
        });
        if let Err(error) = posted {
            self.fail(Failure::Died(message_of(&error)));
        }
    }

    fn receive(self: &Rc<Self>, event: JsValue) {
        match serde_wasm_bindgen::from_value(event.unchecked_into::<MessageEvent>().data()) {
            Ok(Reply::Ready) => self.release(),
            Ok(Reply::Panicked(message)) => self.panic.set(Some(message)),
            Ok(news @ (Reply::Progress(_) | Reply::Files(_) | Reply::Revision(_))) => {
                let on_news = self.waiting.borrow().front().map(|waiting| waiting.on_news.clone());
                if let Some(on_news) = on_news {
                    on_news(news);
                }
            }
            Ok(answer) => {
                if let Some(waiting) = self.waiting.borrow_mut().pop_front() {
                    // Whoever asked may have stopped listening.
                    let _ = waiting.answer.send(Ok(answer));
                }
            }
            Err(error) => self.fail(Failure::Died(error.to_string())),
        }
    }

    /// Running out of memory or stack leaves no last words, only the browser's.
    fn die(&self, event: JsValue) {
        self.fail(Failure::Died(self.panic.take().unwrap_or_else(|| message_of(&event))));
    }

    fn fail(&self, failure: Failure) {
        self.end_worker();
        self.reject_all(&failure);
        self.failure.replace(Some(failure));
    }

    fn reject_all(&self, failure: &Failure) {
        self.held.take();
        for waiting in self.waiting.take() {
            let _ = waiting.answer.send(Err(failure.clone()));
        }
    }

    fn end_worker(&self) {
        if let Some((worker, _)) = self.worker.borrow().as_ref() {
            worker.set_onmessage(None);
            worker.set_onerror(None);
            worker.terminate();
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.end_worker();
    }
}

/// The words of a JavaScript error or error event.
pub(super) fn message_of(error: &JsValue) -> String {
    let message = Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| error.as_string()).unwrap_or_default()
}
