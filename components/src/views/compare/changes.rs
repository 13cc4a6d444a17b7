//! What became of each phase and each finding, and what happened to operators.

use slowstep::report::{Comparison, FindingChange, FindingStatus, OperatorChangeKind};

use crate::prelude::*;

/// With one phase, the verdict has said it all.
pub(super) fn phases(comparison: &Comparison) -> Option<AnyView> {
    comparison.phases.get(1)?;
    let table = DataTable::new(t!("compare.phases"), &comparison.phases)
        .column(t!("compare.phase"), |phase| word(phase_name(phase.name)))
        .column(t!("steps.count"), |phase| word(format!("{} → {}", phase.base_steps, phase.new_steps)))
        .column(&comparison.base.label.text, |phase| Value::Duration(phase.base_us))
        .column(&comparison.new.label.text, |phase| Value::Duration(phase.new_us))
        .column(t!("compare.difference"), |phase| word(signed(phase.new_us - phase.base_us)))
        .verbatim(vec![false, true, true, true, true]);
    Some(card(t!("compare.phases"), vec![note(t!("compare.phases-note")), table.view()]))
}

pub(super) fn findings(comparison: &Comparison) -> Option<AnyView> {
    let sides = [comparison.base.label.text.clone(), comparison.new.label.text.clone()];
    let findings: Vec<_> = comparison.findings.iter().map(|change| finding(change, &sides)).collect();
    (!findings.is_empty()).then(|| card(t!("compare.findings"), findings))
}

fn finding(change: &FindingChange, sides: &[String; 2]) -> AnyView {
    let status = match change.status {
        FindingStatus::Resolved => tag("good", t!("compare.resolved")),
        FindingStatus::Remains => tag("medium", t!("compare.remains")),
        FindingStatus::Moved => tag("medium", t!("compare.moved")),
        FindingStatus::New => tag("high", t!("compare.new")),
        _ => tag("low", t!("compare.unknown")),
    };
    let mut parts = vec![
        paragraph("caption", &change.message.text),
        note(change.movement.as_ref().map_or("", |text| &text.text)),
    ];
    if !change.metrics.is_empty() || !change.experiments.is_empty() {
        let (change, sides) = (change.clone(), sides.clone());
        parts.push(fold(t!("compare.details").to_owned(), move || details(&change, &sides)));
    }
    let impacts = match [change.base_us, change.new_us].map(|us| us.filter(|&us| us > 0.0)) {
        [Some(base), Some(new)] => format!("{} → {}", duration(base), duration(new)),
        [Some(base), None] => t!("compare.was", time = Value::Duration(base)),
        [None, new] => new.map(duration).unwrap_or_default(),
    };
    block(
        "changed-finding",
        vec![block("", vec![status]), block("stack tight", parts), paragraph("", &impacts)],
    )
}

fn details(change: &FindingChange, [base, new]: &[String; 2]) -> AnyView {
    let mut parts = Vec::new();
    let table = DataTable::new(t!("finding.evidence"), &change.metrics)
        .column(t!("finding.evidence"), |metric| Value::from(metric.label.clone()))
        .column(base, |metric| metric.base.clone())
        .column(new, |metric| metric.new.clone());
    parts.extend((!change.metrics.is_empty()).then(|| table.view()));
    let experiments: Vec<_> =
        change.experiments.iter().map(|experiment| prose(&experiment.change.text)).collect();
    if !experiments.is_empty() {
        parts.extend([subheading(t!("compare.proposed")), list("bullets", experiments)]);
    }
    block("stack close", parts)
}

pub(super) fn operators(comparison: &Comparison) -> Option<AnyView> {
    comparison.operators.first()?;
    let kind_name = |kind: &OperatorChangeKind| match kind {
        OperatorChangeKind::Appeared => t!("compare.appeared"),
        OperatorChangeKind::Vanished => t!("compare.vanished"),
        OperatorChangeKind::Count => t!("operators.calls"),
        OperatorChangeKind::Shape => t!("compare.shape"),
        OperatorChangeKind::Speed => t!("compare.speed"),
        OperatorChangeKind::Fused => t!("compare.fused"),
        OperatorChangeKind::Unfused => t!("compare.unfused"),
        _ => t!("compare.renamed"),
    };
    let table = DataTable::new(t!("tab.operators"), &comparison.operators)
        .column(t!("compare.change"), |change| Cell::tag("medium", kind_name(&change.kind)))
        .column(t!("compare.happened"), |change| Value::from(change.message.clone()))
        .column(&comparison.base.label.text, |change| Value::Duration(change.base_us))
        .column(&comparison.new.label.text, |change| Value::Duration(change.new_us))
        .column(t!("compare.difference"), |change| word(signed(change.new_us - change.base_us)))
        .verbatim(vec![false, false, true, true, true]);
    Some(card(t!("tab.operators"), vec![block("sentences stacked", vec![table.view()])]))
}
