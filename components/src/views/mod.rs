//! One module for each tab, and the landing page.

mod coverage;
mod landing;
mod ranks;
mod verdict;

use std::sync::Arc;

pub(crate) use coverage::file_table;
pub(crate) use landing::Landing;
use leptos::prelude::*;
use slowstep::report::Report;

use crate::route::Tab;

/// A view shows one report. It is built anew for the next.
pub(crate) fn view_of(tab: Tab, report: Arc<Report>) -> AnyView {
    match tab {
        Tab::Verdict => view! { <verdict::Verdict report /> }.into_any(),
        Tab::Ranks => view! { <ranks::Ranks report /> }.into_any(),
        Tab::Coverage => view! { <coverage::Coverage report /> }.into_any(),
    }
}
