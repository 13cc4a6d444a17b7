//! The examined rank's operators: overviews, the table, one operator in depth, and the roofline.

mod categories;
mod chosen;
mod detail;
mod fields;
mod labels;
mod overviews;
mod peaks;
mod roofline;
mod table;

use crate::prelude::*;

#[component]
pub(super) fn Operators(report: Arc<Report>) -> impl IntoView {
    let Some(computation) = &report.computation else {
        let instead = || super::coverage::needs_profile(&report);
        return categories::host_operators(&report)
            .or_else(instead)
            .unwrap_or_else(|| empty(&absence(&report)));
    };
    let chosen = chosen::as_left(computation);
    let totals = figures(
        "figures",
        vec![
            (t!("operators.kernels"), Some(Value::Count(computation.kernel_count))),
            (t!("operators.kernel-time"), Some(Value::Duration(computation.kernel_us))),
        ],
    );
    let reasons = report.target.as_ref().filter(|_| report.coverage.ranks.len() > 1);
    let overview = vec![
        sentences("note", reasons.map_or(&[], |target| &target.reasons)),
        totals,
        block(
            "halves",
            [overviews::categories(computation)].into_iter().chain(overviews::cores(computation)).collect(),
        ),
        computation.types_inferred.then(|| note(t!("operators.types-inferred"))).into_any(),
    ];
    let roofline = vec![peaks::choice(computation), roofline::roofline(&report, chosen)];
    view! {
        {card(&t!("operators.title", rank = Value::Rank(computation.rank)), overview)}
        {table::operator_table(computation, chosen)}
        {live(move || chosen.get().map(|row| detail::detail(&row)))}
        {card(t!("operators.roofline"), roofline)}
        {categories::analyses(&report, chosen)}
        {overviews::sequences(computation)}
        {overviews::copies(computation)}
        {overviews::streams(computation)}
    }
    .into_any()
}

fn absence(report: &Report) -> String {
    let Some(rank) = report.target.as_ref().map(|target| Value::Rank(target.rank)) else {
        return t!("operators.none").to_owned();
    };
    match report.coverage.ranks.len() > 1 && !use_shell().is_saved() {
        true => t!("operators.none-here", rank = rank),
        false => t!("operators.none-on-rank", rank = rank),
    }
}
