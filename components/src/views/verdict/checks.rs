//! The rules that found nothing, folded by why: "could not check" must never look like "fine".

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::{Check, Outcome, Report};

use crate::widgets::{block, facts, fold, note, prose, section};
use crate::words::t;

pub(super) fn checks(report: &Arc<Report>) -> AnyView {
    let groups = [
        (Outcome::Error, t!("checks.error"), t!("checks.error-note")),
        (Outcome::MissingData, t!("checks.missing-data"), t!("checks.missing-data-note")),
        (Outcome::Passed, t!("checks.passed"), t!("checks.passed-note")),
        (Outcome::NotApplicable, t!("checks.not-applicable"), t!("checks.not-applicable-note")),
    ];
    let folds = groups.into_iter().filter_map(|(outcome, title, about)| {
        let count = having(report, outcome).count();
        let report = report.clone();
        let content = move || {
            let pairs =
                having(&report, outcome).map(|check| (&*check.label.text, prose(&check.message.text)));
            vec![note(about), facts("checks", pairs.collect())].into_any()
        };
        (count > 0).then(|| fold(format!("{title} · {count}"), content))
    });
    section(t!("checks.title"), vec![block("folds", folds.collect())])
}

fn having(report: &Report, outcome: Outcome) -> impl Iterator<Item = &Check> {
    report.checks.iter().filter(move |check| check.outcome == outcome)
}
