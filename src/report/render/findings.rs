//! Lays out findings: the overview, each one's evidence, and what to try.

use super::what_if::{gain_cell, range_cell, saving};
use super::{Block, cells, label};
use crate::report::{Citation, Evidence, Experiment, Finding, Report};
use crate::text::{Text, Value, text};

pub(crate) fn overview(report: &Report) -> Block {
    let rows = report.findings.iter().enumerate().map(|(index, finding)| {
        let gain = report.gain_of(finding);
        let cell = |of_a_step| gain.filter(|gain| gain.1 == of_a_step).map(|gain| gain_cell(gain.0));
        cells![
            "finding.number" => index + 1,
            "finding.title" => title(&report.findings, finding),
            "steps.gain" => cell(true),
            "finding.gain" => cell(false),
            "finding.range" => gain.and_then(|gain| range_cell(gain.0)),
            "finding.share" => gain.and(finding.step_share).map(Value::Ratio),
            "finding.priority" => label("priority", finding.priority),
            "finding.confidence" => label("confidence", finding.confidence),
        ]
    });
    Block::table(text!("layout.findings"), rows)
}

/// For one step, where there are steps.
pub(super) fn headline(finding: &Finding) -> &Text {
    finding.per_step.as_ref().map_or(&finding.message, |own| &own.message)
}

/// A symptom points at its cause, whose time it shares.
fn title(findings: &[Finding], finding: &Finding) -> Text {
    let title = headline(finding).clone();
    match findings.iter().position(|other| Some(&other.rule) == finding.caused_by.as_ref()) {
        Some(at) => text!("layout.symptom", title = title, number = at + 1),
        None => title,
    }
}

pub(crate) fn cause(finding: &Finding) -> Option<Text> {
    finding.caused_by.as_ref().map(|rule| text!("layout.caused-by", rule = Value::word(rule)))
}

pub(crate) fn detail(report: &Report, number: usize, finding: &Finding) -> Vec<Block> {
    let gain = report.gain_of(finding);
    let standing = text!(
        match gain {
            None => "layout.standing-of-warning",
            Some((gain, true)) if finding.adds_up_steps(gain) => "layout.standing-per-step",
            Some(_) => "layout.standing",
        },
        saving = gain.map(saving),
        rule = Value::word(&finding.rule),
        priority = label("priority", finding.priority),
        confidence = label("confidence", finding.confidence),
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
    let rows = evidence.iter().map(|row| {
        cells![
            "evidence.label" => row.label.clone(),
            "value" => row.value.clone(),
            "evidence.reference" => row.reference.clone(),
            "evidence.source" => row.source.as_ref().map(citation),
        ]
    });
    Block::table(title, rows)
}

pub(crate) fn experiments(number: usize, finding: &Finding) -> Vec<Block> {
    vec![heading(number, finding), Block::List(finding.experiments.iter().map(experiment).collect())]
}

pub(super) fn experiment(experiment: &Experiment) -> Text {
    text!(
        "layout.experiment",
        kind = label("experiment", experiment.kind),
        change = experiment.change.clone(),
        expect = experiment.expect.clone(),
        refuted = experiment.refuted_if.clone()
    )
}

fn heading(number: usize, finding: &Finding) -> Block {
    Block::Heading(3, text!("layout.numbered", number = number, title = finding.message.clone()))
}

/// The file's name alone: the finding says which rank, and the file list has the path.
fn citation(source: &Citation) -> Value {
    let file = Value::path(source.path.rsplit('/').next().unwrap_or_default());
    Value::List([file].into_iter().chain(source.table.as_deref().map(Value::word)).collect())
}
