//! Who waits for whom, and whether any link is slow.

mod across_ranks;
mod links;
mod overviews;
mod selected;

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::{self, Report, Value};

use crate::widgets::{block, bullets, card, empty, section};
use crate::words::t;

#[component]
pub(super) fn Communication(report: Arc<Report>) -> impl IntoView {
    let Some(communication) = report.communication.clone().map(Arc::new) else {
        return empty(t!("communication.none"));
    };
    let charts: Vec<_> =
        [links::matrix(&communication), links::packets(&communication)].into_iter().flatten().collect();
    let next_checks = &communication.next_checks;
    view! {
        {selected::selected(&communication)}
        {(!next_checks.is_empty()).then(|| card(t!("communication.next-checks"), vec![bullets(next_checks)]))}
        {(!charts.is_empty()).then(|| block("halves", charts))}
        <div class="stack short">
            {overviews::by_group(&communication)}
            {overviews::by_link(&communication)}
            {overviews::groups(&communication)}
        </div>
        {(!communication.coverage.is_empty()).then(|| section(t!("communication.basis"), vec![bullets(&communication.coverage)]))}
    }
    .into_any()
}

fn group_label(communication: &report::Communication, group: usize) -> Option<Value> {
    communication.groups.get(group).map(|group| group.label.clone().into())
}
