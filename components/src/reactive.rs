//! Leptos compiles an effect, a memo or a changing view anew for each closure, at about a kilobyte each.
//! These box the closure first.

use leptos::either::Either;
use leptos::prelude::*;

/// A view that is built afresh whenever a signal that `build` reads changes.
pub(crate) fn live<V: IntoAny>(build: impl Fn() -> V + Send + 'static) -> AnyView {
    fn erased(build: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
        // Leptos would patch the old elements, and so hand an open fold or a scroll position on to the new view.
        // It never patches one side of an `Either` into the other.
        let mut left = false;
        let alternating = move || {
            left = !left;
            if left { Either::Left(build()) } else { Either::Right(build()) }
        };
        alternating.into_any()
    }
    erased(Box::new(move || build().into_any()))
}

pub(crate) fn effect(run: impl Fn() + 'static) {
    fn erased(run: Box<dyn Fn()>) {
        Effect::new(run);
    }
    erased(Box::new(run));
}

pub(crate) fn memo<T: PartialEq + Send + Sync + 'static>(
    compute: impl Fn() -> T + Send + Sync + 'static,
) -> Memo<T> {
    fn erased<T: PartialEq + Send + Sync + 'static>(compute: Box<dyn Fn() -> T + Send + Sync>) -> Memo<T> {
        Memo::new(move |_| compute())
    }
    erased(Box::new(compute))
}

/// Runs `act` whenever a signal that `track` reads changes, and not at the start.
pub(crate) fn on_change(track: impl Fn() + 'static, act: impl Fn() + 'static) {
    fn erased(track: Box<dyn Fn()>, act: Box<dyn Fn()>) {
        Effect::watch(track, move |_, _, _| act(), false);
    }
    erased(Box::new(track), Box::new(act));
}
