//! Who waits for whom, and whether any link is slow.

mod across_ranks;
mod links;
mod overviews;
mod selected;

use crate::prelude::*;

#[component]
pub(super) fn Communication(report: Arc<Report>) -> impl IntoView {
    let Some(communication) = report.communication.clone().map(Arc::new) else {
        return empty(t!("communication.none"));
    };
    // Only the steps' totals show it. The report says how much there is, and what would give the detail.
    if communication.selected.is_empty()
        && communication.group_overview.is_empty()
        && communication.matrix.cells.is_empty()
    {
        let texts = communication.coverage.iter().chain(&communication.next_checks);
        return card(t!("tab.communication"), texts.map(|text| paragraph("", &text.text)).collect());
    }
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
