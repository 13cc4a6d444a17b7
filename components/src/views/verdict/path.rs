//! The critical path by its parts, and the ranks that it runs through.

use slowstep::report::{CriticalPath, RankOnPath};

use crate::prelude::*;
use crate::views::ranks::parts_legend;
use crate::views::timeline::ranks_on_timeline;

/// As many as fit on a screen.
const MOST_RANKS_SHOWN: usize = 3;

pub(super) fn critical_path(report: &Report) -> Option<AnyView> {
    let (shell, what_if) = (use_shell(), report.what_if.as_ref()?);
    let (recorded, unprofiled) = (&what_if.critical_path, &what_if.unprofiled_path);
    let longest_us = recorded.total_us().max(unprofiled.total_us());
    let named = |caption: String, path| {
        block("stack tight", vec![paragraph("caption", &caption), bar(path, longest_us)])
    };
    let time = |path: &CriticalPath| Value::Duration(path.total_us());
    let mut parts = vec![note(t!("path.about")), named(t!("path.recorded", time = time(recorded)), recorded)];
    if what_if.paths_differ() {
        parts.push(named(t!("path.unprofiled", time = time(unprofiled)), unprofiled));
    }
    let rank =
        |on: &RankOnPath| word(t!("path.rank", rank = Value::Rank(on.rank), time = Value::Duration(on.us)));
    let ranks: Vec<Value> = what_if.notable_ranks().map(rank).collect();
    parts.extend((!ranks.is_empty()).then(|| note(&t!("path.ranks", ranks = ranks))));
    if !shell.is_saved() && !report.coverage.opened_ranks.is_empty() {
        let ranks: Vec<u32> = what_if.path_ranks.iter().take(MOST_RANKS_SHOWN).map(|on| on.rank).collect();
        parts.push(row(vec![link("button", t!("path.show"), ranks_on_timeline(shell.route_now(), &ranks))]));
    }
    (longest_us > 0.0).then(|| card(t!("path.title"), parts))
}

/// With its legend. `full_us` is the time that the full width stands for.
pub(super) fn bar(path: &CriticalPath, full_us: f64) -> AnyView {
    let parts =
        path.parts().map(|(part, us)| Part { label: path_part_name(part), hue: Hue::of_path(part), us });
    vec![stacked_bar(&parts, full_us), parts_legend(&parts)].into_any()
}
