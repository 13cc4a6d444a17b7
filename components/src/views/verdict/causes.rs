//! The top causes on the first screen, each with its gain and the change to make.

use slowstep::report::Finding;

use super::finding::{confidence_name, headline, priority_name, show_finding};
use super::gain;
use crate::prelude::*;

/// A healthy job's small causes leave room for its model.
const MOST_WHEN_HEALTHY: usize = 1;

pub(super) fn causes(report: &Report) -> Option<AnyView> {
    let most = if report.healthy_model().is_some() { MOST_WHEN_HEALTHY } else { usize::MAX };
    let causes: Vec<AnyView> =
        report.top_causes().into_iter().take(most).map(|finding| cause(report, finding)).collect();
    (!causes.is_empty()).then(|| card(t!("verdict.causes"), vec![list("causes", causes)]))
}

fn cause(report: &Report, finding: &Finding) -> AnyView {
    let (class, priority) = priority_name(finding.priority);
    let check = report.checks.iter().find(|check| check.rule == finding.rule);
    let name = check.map_or(&finding.rule, |check| &check.label.text);
    let title = headline(finding);
    let is_told =
        report.verdict.iter().any(|sentence| sentence.names_a_cause() && sentence.text.contains(title));
    view! {
        <div class="what">
            <span class="marks">
                <a href=show_finding(use_shell().route_now(), finding)>{prose(name)}</a>
                {tag(class, priority)}
                <span>{confidence_name(finding.confidence)}</span>
            </span>
            {(!is_told).then(|| paragraph("note", title))}
            {finding.experiments.first().map(|first| paragraph("change", &first.change.text))}
        </div>
        {report.gain_of(finding).map(|gain| gain::figure(gain, finding.step_share))}
    }
    .into_any()
}
