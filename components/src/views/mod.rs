//! One module for each tab, and the landing page.

mod communication;
mod compare;
mod coverage;
mod landing;
mod memory;
mod model;
mod operators;
mod ranks;
mod sql;
mod timeline;
mod verdict;

pub(crate) use coverage::file_table;
pub(crate) use landing::Landing;

use crate::prelude::*;

/// A view shows one report. It is built anew for the next.
pub(crate) fn view_of(tab: Tab, report: Arc<Report>) -> AnyView {
    let notice = coverage::lost_input(&report).filter(|_| tab != Tab::Verdict);
    let view = match tab {
        Tab::Verdict => view! { <verdict::Verdict report /> }.into_any(),
        Tab::Model => view! { <model::ModelView report /> }.into_any(),
        Tab::Ranks => view! { <ranks::Ranks report /> }.into_any(),
        Tab::Operators => view! { <operators::Operators report /> }.into_any(),
        Tab::Communication => view! { <communication::Communication report /> }.into_any(),
        Tab::Memory => view! { <memory::Memory report /> }.into_any(),
        Tab::Timeline => view! { <timeline::Timeline /> }.into_any(),
        Tab::Sql => view! { <sql::Sql /> }.into_any(),
        Tab::Compare => view! { <compare::Compare report /> }.into_any(),
        Tab::Coverage => view! { <coverage::Coverage report /> }.into_any(),
    };
    vec![notice.into_any(), view].into_any()
}
