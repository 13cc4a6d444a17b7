//! Lays out findings: the overview, each one's evidence, and what to try.

use super::Block;
use crate::report::{Citation, Confidence, Evidence, Experiment, ExperimentPath, Finding, Priority};
use crate::text::{Table, Text, Value, text};

pub(crate) fn overview(findings: &[Finding]) -> Block {
    let row = |(index, finding): (usize, &Finding)| {
        vec![
            (index + 1).into(),
            title(findings, finding).into(),
            impact(finding).into(),
            impact(finding).and(finding.step_share).map(Value::Ratio).into(),
            priority(finding.priority).into(),
            confidence(finding.confidence).into(),
        ]
    };
    let columns = [
        "finding.number",
        "finding.title",
        "impact",
        "finding.share",
        "finding.priority",
        "finding.confidence",
    ];
    Block::Table(
        Table::new(text!("layout.findings"), &columns).with_rows(findings.iter().enumerate().map(row)),
    )
}

/// A symptom points at its cause, whose time it shares.
fn title(findings: &[Finding], finding: &Finding) -> Text {
    match findings.iter().position(|other| Some(&other.rule) == finding.caused_by.as_ref()) {
        Some(at) => text!("layout.symptom", title = finding.message.clone(), number = at + 1),
        None => finding.message.clone(),
    }
}

pub(crate) fn cause(finding: &Finding) -> Option<Text> {
    finding.caused_by.as_ref().map(|rule| text!("layout.caused-by", rule = Value::word(rule)))
}

pub(crate) fn detail(number: usize, finding: &Finding) -> Vec<Block> {
    let standing = text!(
        if impact(finding).is_some() { "layout.standing" } else { "layout.standing-of-warning" },
        rule = Value::word(&finding.rule),
        priority = priority(finding.priority),
        confidence = confidence(finding.confidence),
        impact = Value::Duration(finding.impact_us)
    );
    let mut blocks = vec![heading(number, finding), Block::Paragraph(standing)];
    blocks
        .extend(cause(finding).into_iter().chain(finding.explanation.iter().cloned()).map(Block::Paragraph));
    blocks.push(evidence(text!("layout.evidence"), &finding.evidence));
    blocks.extend(finding.tables.iter().cloned().map(Block::Table));
    blocks
}

pub(super) fn evidence(title: Text, evidence: &[Evidence]) -> Block {
    let row = |Evidence { label, value, reference, source }: &Evidence| {
        vec![
            label.clone().into(),
            value.clone(),
            reference.clone().into(),
            source.as_ref().map(citation).into(),
        ]
    };
    let columns = ["evidence.label", "value", "evidence.reference", "evidence.source"];
    Block::Table(Table::new(title, &columns).with_rows(evidence.iter().map(row)))
}

pub(crate) fn experiments(number: usize, finding: &Finding) -> Vec<Block> {
    let item = |experiment: &Experiment| {
        let kind = match experiment.kind {
            ExperimentPath::Model => "model",
            ExperimentPath::Kernel => "kernel",
            ExperimentPath::Measure => "measure",
        };
        text!(
            "layout.experiment",
            kind = text!(format!("label.experiment.{kind}")),
            change = experiment.change.clone(),
            expect = experiment.expect.clone(),
            refuted = experiment.refuted_if.clone()
        )
    };
    vec![heading(number, finding), Block::List(finding.experiments.iter().map(item).collect())]
}

/// A warning about the data has no gain.
fn impact(finding: &Finding) -> Option<Value> {
    (finding.impact_us > 0.0).then_some(Value::Duration(finding.impact_us))
}

fn heading(number: usize, finding: &Finding) -> Block {
    Block::Heading(3, text!("layout.numbered", number = number, title = finding.message.clone()))
}

/// The file's name alone: the finding says which rank, and the file list has the path.
fn citation(source: &Citation) -> Value {
    let file = Value::path(source.path.rsplit('/').next().unwrap_or_default());
    Value::List([file].into_iter().chain(source.table.as_deref().map(Value::word)).collect())
}

pub(crate) fn priority(priority: Priority) -> Text {
    text!(match priority {
        Priority::Low => "label.priority.low",
        Priority::Medium => "label.priority.medium",
        Priority::High => "label.priority.high",
        Priority::Critical => "label.priority.critical",
    })
}

pub(crate) fn confidence(confidence: Confidence) -> Text {
    text!(match confidence {
        Confidence::Possible => "label.confidence.possible",
        Confidence::Likely => "label.confidence.likely",
        Confidence::Measured => "label.confidence.measured",
    })
}
