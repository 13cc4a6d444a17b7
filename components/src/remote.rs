//! Detail that a view asks the worker for, kept up to date as the question changes.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use slowstep::requests::Request;
use wasm_bindgen_futures::spawn_local;

use crate::failure::Failure;
use crate::reactive::{effect, live, memo};
use crate::shell::{Shell, use_shell};
use crate::widgets::{block, button, failure_text, note, paragraph};
use crate::words::t;

/// A new worker has to read the files again, so a question that is about to be answered is waited for.
const GRACE: Duration = Duration::from_millis(400);

pub(crate) struct Remote<T> {
    answer: RwSignal<Option<Arc<T>>>,
    failure: RwSignal<Option<Failure>>,
    busy: RwSignal<bool>,
    again: Trigger,
    /// How many questions have come to an end.
    ended: StoredValue<u32>,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

/// Asks whenever a signal that `request` reads changes; `None` clears the answer. Only one request is out at a
/// time, and only the newest waits behind it, so that scrolling and panning never build a queue.
pub(crate) fn remote<R>(request: impl Fn() -> Option<R> + 'static) -> Remote<R::Answer>
where
    R: Request<Answer: DeserializeOwned + Send + Sync + 'static> + 'static,
{
    let shell = use_shell();
    let (answer, failure, busy, again, ended) = Default::default();
    let remote = Remote { answer, failure, busy, again, ended };
    // `Some(None)` says that the question was withdrawn.
    let next: Rc<Cell<Option<Option<R>>>> = Rc::default();
    let serve = move |next: Rc<Cell<Option<Option<R>>>>| async move {
        while let Some(request) = next.take() {
            let outcome = match request {
                Some(request) => shell.request(request).await.map(Some),
                None => Ok(None),
            };
            // The user may have left the view.
            if remote.busy.is_disposed() {
                return;
            }
            *remote.ended.write_value() += 1;
            remote.failure.set(outcome.as_ref().err().cloned());
            remote.answer.set(outcome.ok().flatten().map(Arc::new));
        }
        remote.busy.set(false);
    };
    effect(move || {
        remote.again.track();
        shell.reverted.track();
        next.set(Some(request()));
        if !remote.busy.get_untracked() {
            remote.busy.set(true);
            spawn_local(serve(next.clone()));
        }
    });
    remote
}

impl<T: Send + Sync + 'static> Remote<T> {
    /// The last answer, which stays while the next is awaited.
    pub(crate) fn get(self) -> Option<Arc<T>> {
        self.answer.get()
    }

    pub(crate) fn get_untracked(self) -> Option<Arc<T>> {
        self.answer.get_untracked()
    }

    pub(crate) fn has_failed(self) -> bool {
        self.failure.read().is_some()
    }

    /// Stops the question that is out, if there is one, so that the next need not wait behind it.
    pub(crate) fn give_way(self, shell: Shell) {
        let ended = self.ended.get_value();
        let stop = move || {
            if self.ended.try_get_value() == Some(ended) {
                shell.start_over();
            }
        };
        if self.busy.get_untracked() {
            set_timeout(stop, GRACE);
        }
    }

    /// Says that an answer is slow to come, or why there is none.
    pub(crate) fn status(self) -> AnyView {
        let shell = use_shell();
        let busy = memo(move || self.busy.get());
        let failure = memo(move || self.failure.get());
        live(move || match failure.get() {
            _ if busy.get() => block(
                "working",
                vec![note(t!("status.working")), button("", t!("status.cancel"), move || shell.cancel())],
            ),
            Some(refusal @ Failure::Refused(_)) => {
                view! { <div class="notice failure" role="alert">{failure_text(&refusal)}</div> }.into_any()
            }
            Some(failure) => {
                let retry = button("", t!("status.retry"), move || self.again.notify());
                // The frame has said why.
                let outcome = if failure == Failure::Cancelled {
                    t!("failure.cancelled")
                } else {
                    t!("status.unfinished")
                };
                block("notice", vec![paragraph("", outcome), retry])
            }
            None => ().into_any(),
        })
    }

    /// The status, and `show` of each answer.
    pub(crate) fn view(self, show: impl Fn(&Arc<T>) -> AnyView + Send + 'static) -> AnyView {
        let answer = live(move || self.get().map(|answer| untrack(|| show(&answer))));
        vec![self.status(), answer].into_any()
    }
}
