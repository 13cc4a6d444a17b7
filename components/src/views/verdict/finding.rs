//! One finding: its cost, its evidence and the experiment that would test it.

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::{Confidence, Evidence, Experiment, ExperimentPath, Finding, Priority, Report, Value};

use crate::widgets::{Hue, block, facts, fold, meter, note, paragraph, prose, report_table, tag, value};
use crate::words::{duration, percent, t, word};

#[component]
pub(super) fn FindingCard(
    report: Arc<Report>,
    /// Which of the report's findings. The first starts open.
    index: usize,
) -> impl IntoView {
    let finding = &report.findings[index];
    let (summary, rule) = (summary(finding), finding.rule.clone());
    let opened = RwSignal::new(index == 0);
    let once = Memo::new(move |_| opened.get());
    view! {
        <details class="finding" data-rule=rule open=index == 0 on:toggle=move |_| opened.set(true)>
            <summary>{summary}</summary>
            {move || once.get().then(|| body(&report, index))}
        </details>
    }
}

pub(crate) fn priority_tag(priority: Priority) -> AnyView {
    match priority {
        Priority::Critical => tag("critical", t!("priority.critical")),
        Priority::High => tag("high", t!("priority.high")),
        Priority::Medium => tag("medium", t!("priority.medium")),
        Priority::Low => tag("low", t!("priority.low")),
    }
}

fn summary(finding: &Finding) -> AnyView {
    let (confidence, meaning) = match finding.confidence {
        Confidence::Measured => (t!("confidence.measured"), t!("confidence.measured-note")),
        Confidence::Likely => (t!("confidence.likely"), t!("confidence.likely-note")),
        Confidence::Possible => (t!("confidence.possible"), t!("confidence.possible-note")),
    };
    // A warning about the data wins no time.
    let impact = (finding.impact_us > 0.0).then(|| {
        let share = finding.step_share.map(|share| {
            view! { {meter(share, Hue::Ink)} <small>{t!("finding.share", share = word(percent(share)))}</small> }
        });
        view! { <span class="impact" title=t!("finding.impact-note")><b>{duration(finding.impact_us)}</b>{share}</span> }
    });
    view! {
        <span class="headline">
            <h3>{prose(&finding.message.text)}</h3>
            <span class="marks">
                {priority_tag(finding.priority)}
                <span title=meaning>{confidence}</span>
                <code>{finding.rule.clone()}</code>
            </span>
        </span>
        {impact}
    }
    .into_any()
}

fn body(report: &Arc<Report>, index: usize) -> AnyView {
    let finding = &report.findings[index];
    let mut parts: Vec<_> = finding.explanation.iter().map(|text| paragraph("", &text.text)).collect();
    if !finding.evidence.is_empty() {
        parts.push(subheading(t!("finding.evidence")));
        parts.push(facts(
            "evidence",
            finding.evidence.iter().map(|one| (&*one.label.text, evidence(one))).collect(),
        ));
    }
    for (position, table) in finding.tables.iter().enumerate().filter(|(_, table)| !table.rows.is_empty()) {
        let report = report.clone();
        let title = format!("{} · {}", table.title.text.replace('`', ""), table.rows.len());
        parts.push(fold(title, move || report_table(&report.findings[index].tables[position])));
    }
    if !finding.experiments.is_empty() {
        parts.push(subheading(t!("finding.experiments")));
        parts.extend(finding.experiments.iter().map(experiment));
    }
    block("finding-body", parts)
}

fn subheading(title: &'static str) -> AnyView {
    view! { <h4>{title}</h4> }.into_any()
}

fn evidence(evidence: &Evidence) -> AnyView {
    let reference = evidence.reference.as_ref().map(|reference| note(&reference.text));
    let source = evidence.source.as_ref().map(|source| {
        let file = source.path.rsplit('/').next().unwrap_or_default();
        let place = source.table.as_ref().map_or(file.to_owned(), |table| format!("{file} › {table}"));
        view! { <cite title=source.path.clone()>{place}</cite> }
    });
    let class = if matches!(evidence.value, Value::Text(_)) { "" } else { "measure" };
    view! { <span class=class>{value(&evidence.value)}</span> {reference} {source} }.into_any()
}

fn experiment(experiment: &Experiment) -> AnyView {
    let path = match experiment.kind {
        ExperimentPath::Model => t!("experiment.model"),
        ExperimentPath::Kernel => t!("experiment.kernel"),
        _ => t!("experiment.measure"),
    };
    facts(
        "experiment",
        vec![
            (path, prose(&experiment.change.text)),
            (t!("experiment.expect"), prose(&experiment.expect.text)),
            (t!("experiment.refuted-if"), prose(&experiment.refuted_if.text)),
        ],
    )
}
