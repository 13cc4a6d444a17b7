//! The page's plumbing: files in, the worker, downloads out, and the page around an embedded frame.
//!
//! Views get the [`Shell`] with [`use_shell`], read its signals and call its methods.

mod boot;
mod client;
mod download;
mod embed;
mod fetching;
mod inputs;
mod picking;
mod presentation;
mod session;

use std::sync::Arc;

pub(crate) use inputs::{FileInputs, Purpose};
use leptos::prelude::*;
pub(crate) use presentation::{Presentation, Theme};
use session::Session;
use slowstep::report::Report;
use slowstep::{Error, Options, Progress};

/// Where the analysis stands. It is also the `data-state` attribute of the root element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// No files.
    Empty,
    /// Reading. There may be a report already: an early revision, or the one before a change of options.
    Loading,
    /// The report is final.
    Ready,
    /// Stopped before there was a report. The files are kept for [`Shell::retry`].
    Cancelled,
    /// There is no report, and [`Shell::failure`] says why. The files are kept.
    Failed,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Loading => "loading",
            Self::Ready => "ready",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }
}

/// Why there is no answer. Strings are technical detail, in the browser's words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// The engine says why.
    Refused(Error),
    /// The worker crashed, most likely for want of memory. A new one has taken its place.
    Died(String),
    /// A part of the site could not be fetched: the network is down or the site was upgraded. Reloading helps.
    NotLoaded(String),
    /// This dropped path or `src` address could not be read.
    Unreadable(String),
    /// The user cancelled, or opened something else. There is nothing to show.
    Cancelled,
}

/// The views' one handle on the analysis. The signals are theirs to read; only the shell writes them.
#[derive(Clone, Copy)]
pub(crate) struct Shell {
    pub(crate) state: RwSignal<State>,
    pub(crate) progress: RwSignal<Progress>,
    pub(crate) report: RwSignal<Option<Arc<Report>>>,
    /// Can stand beside a report: a refused option, or a worker that died on a query.
    pub(crate) failure: RwSignal<Option<Failure>>,
    /// Changed through [`Shell::select`].
    pub(crate) options: RwSignal<Options>,
    pub(crate) presentation: RwSignal<Presentation>,
    /// Files are being dragged over the window, all of which takes a drop.
    pub(crate) dragging: RwSignal<bool>,
    /// What a drop is for. The view that wants another run sets it.
    pub(crate) drop_purpose: RwSignal<Purpose>,
    /// The name of the run to compare with.
    pub(crate) other_run: RwSignal<Option<String>>,
    inputs: inputs::Inputs,
    session: StoredValue<Session, LocalStorage>,
}

/// Starts the worker and listens to the window. Call it once, in the root component.
pub(crate) fn provide_shell() -> Shell {
    let shell = Shell {
        state: RwSignal::new(State::Empty),
        progress: RwSignal::default(),
        report: RwSignal::default(),
        failure: RwSignal::default(),
        options: RwSignal::default(),
        presentation: RwSignal::new(Presentation::from_address()),
        dragging: RwSignal::default(),
        drop_purpose: RwSignal::default(),
        other_run: RwSignal::default(),
        inputs: inputs::Inputs::default(),
        session: StoredValue::new_local(Session::new()),
    };
    provide_context(shell);
    Effect::new(move || {
        let state = shell.state.get().name();
        document().document_element().and_then(|root| root.set_attribute("data-state", state).ok());
    });
    inputs::accept_drops(shell);
    embed::listen(shell);
    let sources = presentation::parameters().map(|parameters| parameters.get_all("src")).unwrap_or_default();
    if sources.length() > 0 {
        let addresses = sources.iter().filter_map(|address| address.as_string()).collect();
        shell.open(fetching::sources(addresses), Purpose::Open, None);
    }
    shell
}

pub(crate) fn use_shell() -> Shell {
    expect_context()
}

impl Shell {
    /// Opens a simulated sample: `late-rank`, `pipeline-imbalance` or `host-bound-gpu`.
    pub(crate) fn open_sample(self, name: &str) {
        self.open(fetching::asset(format!("simulated-{name}.zip")), Purpose::Open, None);
    }

    /// The address of the single-file page, unless this is it.
    pub(crate) fn offline_copy(self) -> Option<&'static str> {
        boot::is_hosted().then_some("slowstep.html")
    }
}
