//! The top causes on the first screen, each with its gain and the change to make.

use slowstep::report::{Confidence, Experiment, Finding, MemoryFinding, Priority};

use super::finding::{confidence_name, headline, priority_name, rule_label, show_finding};
use super::gain;
use crate::prelude::*;

/// A healthy job's small causes leave room for its model.
const MOST_WHEN_HEALTHY: usize = 1;

pub(super) fn causes(report: &Report) -> Option<AnyView> {
    let most = if report.healthy_model().is_some() { MOST_WHEN_HEALTHY } else { usize::MAX };
    let causes = report.top_causes().into_iter().take(most).map(|finding| cause(report, finding));
    let rows: Vec<AnyView> =
        report.memory_trouble().map(|trouble| memory(report, trouble)).into_iter().chain(causes).collect();
    (!rows.is_empty()).then(|| card(t!("verdict.causes"), vec![list("causes", rows)]))
}

fn cause(report: &Report, finding: &Finding) -> AnyView {
    let (href, title) = (show_finding(use_shell().route_now(), finding), headline(finding));
    let is_told =
        report.verdict.iter().any(|sentence| sentence.names_a_cause() && sentence.text.contains(title));
    view! {
        <div class="what">
            {marks(report, &finding.rule, href, finding.priority, finding.confidence)}
            {(!is_told).then(|| paragraph("note", title))}
            {change(&finding.experiments)}
        </div>
        {report.gain_of(finding).map(|gain| gain::figure(gain, finding.step_share))}
    }
    .into_any()
}

/// The verdict has its title, and it gains no time.
fn memory(report: &Report, finding: &MemoryFinding) -> AnyView {
    let href = use_shell().route_now().on(Tab::Memory).href();
    block(
        "what",
        vec![
            marks(report, &finding.rule, href, finding.priority, finding.confidence),
            change(&finding.experiments),
        ],
    )
}

fn marks(report: &Report, rule: &str, href: String, priority: Priority, confidence: Confidence) -> AnyView {
    let name = rule_label(report, rule);
    let (class, priority) = priority_name(priority);
    view! { <span class="marks"><a href=href>{prose(name)}</a>{tag(class, priority)}<span>{confidence_name(confidence)}</span></span> }.into_any()
}

fn change(experiments: &[Experiment]) -> AnyView {
    experiments.first().map(|first| paragraph("change", &first.change.text)).into_any()
}
