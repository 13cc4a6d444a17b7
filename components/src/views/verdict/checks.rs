//! The rules that found nothing, folded by why: "could not check" must never look like "fine".

use slowstep::report::{AdvisorItem, Check, Outcome, Standing};

use crate::prelude::*;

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
    section(t!("checks.title"), vec![block("folds", folds.chain(advisor(report)).collect())])
}

/// What the vendor's advisor says, held against this report; or how to get it to say something.
fn advisor(report: &Arc<Report>) -> Option<AnyView> {
    let advisor =
        report.advisor.clone().filter(|advisor| advisor.path.is_some() || advisor.command.is_some())?;
    let title = match advisor.path {
        Some(_) => format!("{} · {}", t!("advisor.title"), advisor.items.len()),
        None => t!("advisor.absent").to_owned(),
    };
    Some(fold(title, move || match &advisor.command {
        Some(command) => block(
            "stack close",
            vec![note(t!("advisor.run")), code_block(t!("advisor.title"), command.text.trim_matches('`'))],
        ),
        None => {
            facts("checks", advisor.items.iter().map(|item| (&*item.label.text, standing(item))).collect())
        }
    }))
}

fn standing(item: &AdvisorItem) -> AnyView {
    let standing = match item.standing {
        Standing::Supports => tag("good", t!("advisor.supports")),
        Standing::Hypothesis => tag("medium", t!("advisor.hypothesis")),
        Standing::LowImpact => tag("low", t!("advisor.low-impact")),
        Standing::Unsupported => tag("low", t!("advisor.unsupported")),
    };
    vec![standing, " ".into_any(), prose(&item.reason.text)].into_any()
}

fn having(report: &Report, outcome: Outcome) -> impl Iterator<Item = &Check> {
    report.checks.iter().filter(move |check| check.outcome == outcome)
}
