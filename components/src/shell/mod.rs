//! The page's plumbing: files in, the worker, downloads out, the address, and the page around an embedded frame.
//!
//! Views get the [`Shell`] with [`use_shell`].

mod boot;
mod client;
mod connection;
mod download;
mod embed;
mod fetching;
mod history;
mod inputs;
mod opening;
mod picking;
mod presentation;
mod remembered;
mod store;
mod workspace;

pub(crate) use boot::{licences_url, offline_copy};
pub(crate) use embed::is_embedded;
pub(crate) use inputs::FileInputs;
use leptos::prelude::*;
pub(crate) use opening::Purpose;
pub(crate) use presentation::Theme;
pub(crate) use remembered::{Lasts, remembered};
pub(crate) use store::{Shell, use_shell};
pub(crate) use workspace::{Notice, State};

use crate::reactive::effect;

/// Starts the worker and listens to the window. Call it once, in the root component.
pub(crate) fn provide_shell() -> Shell {
    let shell = Shell::new();
    provide_context(shell);
    effect(move || {
        let state = shell.state.get().name();
        document().document_element().and_then(|root| root.set_attribute("data-state", state).ok());
    });
    let sources = presentation::parameters().map(|parameters| parameters.get_all("src")).unwrap_or_default();
    if sources.length() > 0 {
        shell.fetch(fetching::Served::Addresses(sources.iter().filter_map(|src| src.as_string()).collect()));
    }
    history::follow(shell);
    inputs::accept_drops(shell);
    embed::listen(shell);
    shell
}
