//! What a view has zoomed to, searched for or chosen, kept while other views are shown.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;

use leptos::prelude::*;

use super::store::use_shell;

/// How long a remembered value holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lasts {
    /// Until other files are opened.
    Files,
    /// Until the capture, the rank or the selected steps change.
    Selection,
}

/// A signal of any type, and how long it holds.
type Entry = (Lasts, Box<dyn Any>);

#[derive(Default)]
pub(super) struct Remembered(RefCell<BTreeMap<&'static str, Entry>>);

impl Remembered {
    pub(super) fn forget_selection(&self) {
        self.0.borrow_mut().retain(|_, (lasts, _)| *lasts == Lasts::Files);
    }
}

/// The signal of this name as the view left it, or else a new one that holds `first`.
pub(crate) fn remembered<T: Send + Sync + 'static>(
    name: &'static str,
    lasts: Lasts,
    first: T,
) -> RwSignal<T> {
    let workspace = use_shell().workspace.read_untracked();
    let mut all = workspace.remembered.0.borrow_mut();
    let known = all.get(name).and_then(|(_, signal)| signal.downcast_ref::<ArcRwSignal<T>>()).cloned();
    let signal = known.unwrap_or_else(|| ArcRwSignal::new(first));
    all.insert(name, (lasts, Box::new(signal.clone())));
    signal.into()
}
