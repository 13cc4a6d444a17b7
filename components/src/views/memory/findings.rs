//! The findings that are sized in bytes.

use slowstep::report::MemoryFinding;

use super::holders;
use crate::prelude::*;
use crate::views::timeline::show_on_timeline;
use crate::views::verdict::{about_check, confidence_name, evidence_list, experiment, priority_name};

/// On another view, each leads to this one.
pub(crate) fn findings(report: &Report) -> Option<AnyView> {
    let findings = &report.memory.as_ref()?.findings;
    let cards: Vec<_> = findings.iter().enumerate().map(|(place, one)| finding(one, place == 0)).collect();
    (!cards.is_empty()).then(|| section(t!("memory.findings"), cards))
}

fn finding(finding: &MemoryFinding, is_open: bool) -> AnyView {
    let (class, priority) = priority_name(finding.priority);
    view! {
        <details class="finding" data-rule=finding.rule.clone() open=is_open>
            <summary>
                <span class="headline">
                    <h3>{prose(&finding.message.text)}</h3>
                    <span class="marks">
                        {tag(class, priority)}
                        <span>{confidence_name(finding.confidence)}</span>
                        <code>{finding.rule.clone()}</code>
                    </span>
                </span>
            </summary>
            {body(finding)}
        </details>
    }
    .into_any()
}

fn body(finding: &MemoryFinding) -> AnyView {
    let route = use_shell().route_now();
    let on_timeline =
        finding.events.first().filter(|event| use_shell().has_events(event.rank)).map(|event| {
            let href = show_on_timeline(route.clone(), event.rank, (event.start_us, event.end_us), &[]);
            link("button", t!("finding.timeline"), href)
        });
    let on_curve = (route.tab != Tab::Memory)
        .then(|| link("button primary", t!("memory.open"), route.on(Tab::Memory).href()));
    let links: Vec<_> = on_curve.into_iter().chain(on_timeline).collect();
    let mut parts: Vec<_> = finding.explanation.iter().map(|text| paragraph("", &text.text)).collect();
    parts.extend((!links.is_empty()).then(|| row(links)));
    parts.extend([subheading(t!("finding.evidence")), evidence_list(&finding.evidence)]);
    for table in finding.tables.iter().cloned() {
        parts.push(fold(format!("{} · {}", table.title.text, table.rows.len()), move || holders(&table)));
    }
    parts.push(subheading(t!("finding.experiments")));
    parts.extend(finding.experiments.iter().map(experiment));
    parts.push(about_check(finding.rule.clone()));
    block("finding-body", parts)
}
