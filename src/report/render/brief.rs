//! Lays out the first screen by itself: the step, the top causes, their gains and the changes to make.

use super::what_if::saving;
use super::{Block, draw, findings, label, model, steps};
use crate::report::{Finding, Format, Report};
use crate::text::{Text, text};

const MOST_LINES: usize = 40;

/// Text is cut down until it fits a terminal's screen: first the verdict's lesser sentences, then the last causes.
pub(crate) fn brief(report: &Report, format: Format, columns: usize) -> String {
    let cut =
        |(sentences, causes)| draw(&document(report, sentences, causes), format, report.language, columns);
    let fits = |text: &String| format != Format::Text || text.lines().count() <= MOST_LINES;
    [(usize::MAX, 3), (3, 3), (3, 2), (2, 2), (2, 1)]
        .into_iter()
        .map(cut)
        .find(fits)
        .unwrap_or_else(|| cut((1, 1)))
}

fn document(report: &Report, sentences: usize, causes: usize) -> Vec<Block> {
    let story = report.verdict.iter().filter(|sentence| !sentence.names_a_cause());
    let mut blocks: Vec<Block> = story.take(sentences).cloned().map(Block::Paragraph).collect();
    blocks.extend(steps::bars(report));
    let trouble = report.memory_trouble().and_then(|finding| finding.experiments.first());
    blocks
        .extend(trouble.map(|first| Block::Paragraph(text!("brief.memory", change = first.change.clone()))));
    let healthy = report.healthy_model();
    blocks.extend(healthy.into_iter().flat_map(model::summary));
    let causes = report.top_causes().into_iter().take(causes - usize::from(healthy.is_some()));
    blocks.extend(
        causes
            .zip(1_usize..)
            .map(|(finding, number)| Block::Item(title(finding, number), fix(report, finding))),
    );
    blocks
}

fn title(finding: &Finding, number: usize) -> Text {
    let (priority, confidence) =
        (label("priority", finding.priority), label("confidence", finding.confidence));
    text!(
        "brief.cause",
        number = number,
        title = findings::headline(finding).clone(),
        priority = priority,
        confidence = confidence
    )
}

fn fix(report: &Report, finding: &Finding) -> Vec<Text> {
    let change =
        finding.experiments.first().map(|first| text!("brief.change", change = first.change.clone()));
    change.into_iter().chain([text!("brief.effect", saving = report.gain_of(finding).map(saving))]).collect()
}
