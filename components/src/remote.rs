//! Detail that a view asks the worker for, kept up to date as the question changes.

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use slowstep::requests::Request;
use wasm_bindgen_futures::spawn_local;

use crate::failure::Failure;
use crate::reactive::{effect, live, memo};
use crate::shell::use_shell;
use crate::widgets::{block, button, failure_text, note, paragraph};
use crate::words::t;

// Answers are held without their type, so that the machinery is compiled once and not for each request.
type Answer = Arc<dyn Any + Send + Sync>;
type Question = Box<dyn FnOnce() -> Pin<Box<dyn Future<Output = Result<Answer, Failure>>>>>;

pub(crate) struct Remote<T> {
    exchange: Exchange,
    answer: PhantomData<fn() -> T>,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

#[derive(Clone, Copy, Default)]
struct Exchange {
    answer: RwSignal<Option<Answer>>,
    failure: RwSignal<Option<Failure>>,
    busy: RwSignal<bool>,
    again: Trigger,
}

/// Asks whenever a signal that `request` reads changes; `None` clears the answer. Only one request is out at a
/// time, and only the newest waits behind it, so that scrolling and panning never build a queue.
pub(crate) fn remote<R>(request: impl Fn() -> Option<R> + 'static) -> Remote<R::Answer>
where
    R: Request<Answer: DeserializeOwned + Send + Sync + 'static> + 'static,
{
    let shell = use_shell();
    let question = move |request: R| -> Question {
        Box::new(move || {
            let answer = shell.request(request);
            Box::pin(async move { Ok(Arc::new(answer.await?) as Answer) })
        })
    };
    Remote { exchange: Exchange::start(Box::new(move || request().map(question))), answer: PhantomData }
}

impl<T: Send + Sync + 'static> Remote<T> {
    /// The last answer, which stays while the next is awaited.
    pub(crate) fn get(self) -> Option<Arc<T>> {
        self.exchange.answer.get()?.downcast().ok()
    }

    pub(crate) fn get_untracked(self) -> Option<Arc<T>> {
        untrack(|| self.get())
    }

    /// Says that an answer is slow to come, or why there is none.
    pub(crate) fn status(self) -> AnyView {
        self.exchange.status()
    }

    /// The status, and `show` of each answer.
    pub(crate) fn view(self, show: impl Fn(&Arc<T>) -> AnyView + Send + 'static) -> AnyView {
        self.exchange
            .view(Box::new(move |answer| answer.downcast().map_or(().into_any(), |answer| show(&answer))))
    }
}

impl Exchange {
    fn start(question: Box<dyn Fn() -> Option<Question>>) -> Self {
        let (exchange, reverted) = (Self::default(), use_shell().reverted);
        // `Some(None)` says that the question was withdrawn.
        let next: Rc<Cell<Option<Option<Question>>>> = Rc::default();
        effect(move || {
            exchange.again.track();
            reverted.track();
            next.set(Some(question()));
            if !exchange.busy.get_untracked() {
                exchange.busy.set(true);
                spawn_local(exchange.serve(next.clone()));
            }
        });
        exchange
    }

    async fn serve(self, next: Rc<Cell<Option<Option<Question>>>>) {
        while let Some(question) = next.take() {
            let outcome = match question {
                Some(ask) => ask().await.map(Some),
                None => Ok(None),
            };
            // The user may have left the view.
            if self.busy.is_disposed() {
                return;
            }
            self.failure.set(outcome.as_ref().err().cloned());
            self.answer.set(outcome.ok().flatten());
        }
        self.busy.set(false);
    }

    fn status(self) -> AnyView {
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

    fn view(self, show: Box<dyn Fn(Answer) -> AnyView + Send>) -> AnyView {
        let answer = live(move || self.answer.get().map(|answer| untrack(|| show(answer))));
        vec![self.status(), answer].into_any()
    }
}
