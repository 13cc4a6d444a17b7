//! A canvas's width, as it changes.

use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

use crate::reactive::memo;

pub(super) fn width_of(canvas: NodeRef<Canvas>) -> Memo<f64> {
    let width = RwSignal::new(0.0);
    let measure = Closure::<dyn Fn()>::new(move || {
        if let Some(Some(canvas)) = canvas.try_get_untracked() {
            width.set(f64::from(canvas.client_width()));
        }
    });
    if let Ok(observer) = ResizeObserver::new(measure.as_ref().unchecked_ref()) {
        let watch = StoredValue::new_local(Watch { observer, _listener: measure });
        canvas.on_load(move |canvas| watch.read_value().observer.observe(&canvas));
    }
    memo(move || width.get())
}

/// Ends the observation before its listener is freed.
struct Watch {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}
