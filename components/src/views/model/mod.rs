//! A typical step in the user's own model: as a flame graph, as a tree, and against the device's peaks.

mod detail;
mod explorer;
mod summary;
mod words;

use slowstep::requests::ListModules;
pub(super) use summary::summary;

use crate::prelude::*;

#[component]
pub(super) fn ModelView(report: Arc<Report>) -> impl IntoView {
    if let Some(notice) = super::coverage::needs_profile(&report) {
        return notice;
    }
    let Some(model) = &report.model else {
        return empty(match &report.computation {
            Some(_) => t!("model.totals-only"),
            None if use_shell().is_saved() => t!("model.not-saved"),
            None => t!("model.none"),
        });
    };
    let (by, measure) =
        (remembered("model.by", Lasts::Files, 0), remembered("model.measure", Lasts::Files, 0));
    let filter = remembered("model.filter", Lasts::Files, String::new());
    let by_line = memo(move || by.get() == 1);
    let groupings = [t!("model.by-module"), t!("model.by-line")];
    let tools = row(vec![
        switch(t!("model.rows"), &groupings, by),
        switch(t!("model.width"), &words::measures(), measure),
        search_field(t!("model.filter"), filter),
    ]);
    let about = match u64::from(model.steps) {
        1 => t!("model.about-one", rank = Value::Rank(model.rank)),
        count => t!("model.about", rank = Value::Rank(model.rank), count = count),
    };
    let (notes, utilisation) = (sentences("note", &model.notes), summary::utilisation(model));
    let explorer = live(move || {
        let (by_line, report) = (by_line.get(), report.clone());
        remote(move || Some(ListModules { by_line })).view(move |rows| match rows.is_empty() {
            true => empty(t!("model.no-stacks")),
            false => explorer::explorer(&report, rows, by_line, measure, filter),
        })
    });
    vec![card(&about, vec![notes, tools, explorer]), card(t!("model.use"), utilisation)].into_any()
}
