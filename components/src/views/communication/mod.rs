//! Who waits for whom, and whether any link is slow.

mod across_ranks;
mod chooser;
mod links;
mod overviews;
mod picked;
mod selected;

use slowstep::report;

use crate::prelude::*;

#[component]
pub(super) fn Communication(report: Arc<Report>) -> impl IntoView {
    let Some(communication) = report.communication.clone().map(Arc::new) else {
        return card(t!("communication.none"), vec![paragraph("", t!("communication.none-why"))]);
    };
    // Only the steps' totals show it. The report says how much there is, and what would give the detail.
    if communication.selected.is_empty()
        && communication.group_overview.is_empty()
        && communication.matrix.cells.is_empty()
    {
        let texts = communication.coverage.iter().chain(&communication.next_checks);
        return card(t!("tab.communication"), texts.map(|text| paragraph("", &text.text)).collect());
    }
    let shell = use_shell();
    let rank = memo(move || shell.route.read().rank);
    live(move || {
        let rank = rank.get();
        untrack(|| sections(&communication, rank))
    })
}

/// With a `rank` picked, they keep to what that rank takes part in.
fn sections(communication: &Arc<report::Communication>, rank: Option<u32>) -> AnyView {
    let charts: Vec<_> =
        [links::matrix(communication, rank), links::packets(communication)].into_iter().flatten().collect();
    let next_checks = &communication.next_checks;
    let no_links = communication.link_overview.is_empty().then(|| t!("communication.no-links"));
    let basis: Vec<_> =
        communication.coverage.iter().map(|line| &*line.text).chain(no_links).map(prose).collect();
    view! {
        {rank.map(|rank| picked::summary(communication, rank))}
        {selected::selected(communication, rank)}
        {(!next_checks.is_empty()).then(|| card(t!("communication.next-checks"), vec![bullets(next_checks)]))}
        {(!charts.is_empty()).then(|| block("halves", charts))}
        <div class="stack short">
            {overviews::by_group(communication, rank)}
            {overviews::by_link(communication, rank)}
            {overviews::groups(communication, rank)}
        </div>
        {(!basis.is_empty()).then(|| section(t!("communication.basis"), vec![list("bullets", basis)]))}
    }
    .into_any()
}
