//! What became of each finding, and what happened to operators.

use leptos::prelude::*;
use slowstep::report::{Comparison, FindingChange, FindingStatus, OperatorChangeKind, Value};

use crate::widgets::{Cell, DataTable, block, card, fold, list, note, paragraph, prose, subheading, tag};
use crate::words::{show, signed, t, word};

pub(super) fn findings(comparison: &Comparison) -> Option<AnyView> {
    let sides = [comparison.base.label.text.clone(), comparison.new.label.text.clone()];
    let findings: Vec<_> = comparison.findings.iter().map(|change| finding(change, &sides)).collect();
    (!findings.is_empty()).then(|| card(t!("compare.findings"), findings))
}

fn finding(change: &FindingChange, sides: &[String; 2]) -> AnyView {
    let status = match change.status {
        FindingStatus::Resolved => tag("good", t!("compare.resolved")),
        FindingStatus::Remains => tag("medium", t!("compare.remains")),
        FindingStatus::New => tag("high", t!("compare.new")),
        _ => tag("low", t!("compare.unknown")),
    };
    let impact = |us: Option<f64>| show(&us.map(Value::Duration).into());
    let mut parts = vec![
        paragraph("caption", &change.message.text),
        note(change.movement.as_ref().map_or("", |text| &text.text)),
    ];
    if !change.metrics.is_empty() || !change.experiments.is_empty() {
        let (change, sides) = (change.clone(), sides.clone());
        parts.push(fold(t!("compare.details").to_owned(), move || details(&change, &sides)));
    }
    let costs_time = [change.base_us, change.new_us].iter().flatten().any(|us| *us > 0.0);
    let impacts =
        costs_time.then(|| format!("{} → {}", impact(change.base_us), impact(change.new_us))).into_any();
    block("changed-finding", vec![block("", vec![status]), block("stack tight", parts), impacts])
}

fn details(change: &FindingChange, [base, new]: &[String; 2]) -> AnyView {
    let mut parts = Vec::new();
    let mut table = DataTable::new(t!("finding.evidence"), &[t!("finding.evidence"), base, new]);
    for metric in &change.metrics {
        table.push(vec![
            Value::from(metric.label.clone()).into(),
            metric.base.clone().into(),
            metric.new.clone().into(),
        ]);
    }
    parts.extend((!change.metrics.is_empty()).then(|| table.view()));
    let experiments: Vec<_> =
        change.experiments.iter().map(|experiment| prose(&experiment.change.text)).collect();
    if !experiments.is_empty() {
        parts.extend([subheading(t!("compare.proposed")), list("bullets", experiments)]);
    }
    block("stack close", parts)
}

pub(super) fn operators(comparison: &Comparison) -> Option<AnyView> {
    let (base, new) = (&*comparison.base.label.text, &*comparison.new.label.text);
    let mut table = DataTable::new(
        t!("tab.operators"),
        &[t!("compare.change"), t!("compare.happened"), base, new, t!("compare.difference")],
    );
    for change in &comparison.operators {
        let kind = match change.kind {
            OperatorChangeKind::Appeared => t!("compare.appeared"),
            OperatorChangeKind::Vanished => t!("compare.vanished"),
            OperatorChangeKind::Count => t!("operators.calls"),
            OperatorChangeKind::Shape => t!("compare.shape"),
            OperatorChangeKind::Speed => t!("compare.speed"),
            OperatorChangeKind::Fused => t!("compare.fused"),
            OperatorChangeKind::Unfused => t!("compare.unfused"),
            _ => t!("compare.renamed"),
        };
        table.push(vec![
            Cell::tag("medium", kind),
            Value::from(change.message.clone()).into(),
            Value::Duration(change.base_us).into(),
            Value::Duration(change.new_us).into(),
            word(signed(change.new_us - change.base_us)).into(),
        ]);
    }
    let table = table.verbatim(vec![false, false, true, true, true]);
    (!comparison.operators.is_empty())
        .then(|| card(t!("tab.operators"), vec![block("sentences", vec![table.view()])]))
}
