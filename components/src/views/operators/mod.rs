//! The examined rank's operators: overviews, the table, one operator in depth, and the roofline.

mod categories;
mod detail;
mod overviews;
mod peaks;
mod roofline;
mod table;

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::{OperatorRow, Report, Value};

use crate::reactive::live;
use crate::widgets::{block, card, empty, figures, note, sentences};
use crate::words::t;

/// The operator that is shown in depth.
type Chosen = RwSignal<Option<Arc<OperatorRow>>>;

#[component]
pub(super) fn Operators(report: Arc<Report>) -> impl IntoView {
    let Some(computation) = &report.computation else {
        return categories::host_operators(&report).unwrap_or_else(|| empty(t!("operators.none")));
    };
    let chosen: Chosen = RwSignal::new(computation.operators.first().cloned().map(Arc::new));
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
        {overviews::streams(computation)}
    }
    .into_any()
}

/// Shows an operator in depth, from a place on the page that is out of sight of it.
fn examine(chosen: Chosen, row: Arc<OperatorRow>) {
    chosen.set(Some(row));
    request_animation_frame(|| {
        if let Ok(Some(panel)) = document().query_selector(".operator") {
            panel.scroll_into_view();
        }
    });
}

/// A list with `;` between tensors, where `x (×3)` stands for three alike. Lines can break between tensors.
fn tensor_list(list: &str) -> Value {
    let tensors: Vec<&str> = list.trim_end_matches(';').split(';').collect();
    let run = |run: &[&str]| match run {
        [first, _, _, ..] if !first.is_empty() => format!("{first} (×{})", run.len()),
        few => few.join("; "),
    };
    Value::Word(tensors.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join("; "))
}

fn category_name(category: &str) -> &str {
    match category {
        "gemm" => t!("category.gemm"),
        "attention" => t!("category.attention"),
        "convolution" => t!("category.convolution"),
        "normalisation" => t!("category.normalisation"),
        "elementwise" => t!("category.elementwise"),
        "reduce" => t!("category.reduce"),
        "triton" => t!("category.triton"),
        "moe" => t!("category.moe"),
        "other" => t!("category.other"),
        newer => newer,
    }
}
