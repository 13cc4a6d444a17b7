//! Tells the report's story in a sentence or two.

use crate::report::{Confidence, Finding, Outcome, RankTimes, Report};
use crate::rules::{Family, RULES};
use crate::text::{Text, Value, text};

pub(super) fn verdict(report: &Report) -> Vec<Text> {
    let is_warning = |finding: &&Finding| {
        RULES.iter().any(|rule| rule.name == finding.rule && rule.family == Family::Trust)
    };
    // A flaw that no finding rests on is listed, but does not open the verdict.
    let doubted = |finding: &Finding| finding.explanation.iter().any(|text| text.key == "check.doubted");
    let warns =
        report.findings.iter().any(doubted) || report.findings.iter().all(|finding| is_warning(&finding));
    let mut sentences: Vec<Text> = report
        .findings
        .iter()
        .find(is_warning)
        .filter(|_| warns)
        .map(|warning| text!("verdict.warning", title = warning.message.clone()))
        .into_iter()
        .collect();
    let shown =
        report.target.as_ref().and_then(|target| report.ranks.iter().find(|row| row.rank == target.rank));
    let shown = shown.or(report.ranks.first());
    match report.findings.iter().find(|finding| !is_warning(finding)) {
        Some(first) => sentences.push(cause(first)),
        None if shown.is_none() && report.computation.is_none() && report.communication.is_none() => {
            sentences.push(text!("verdict.no-device-data"));
        }
        None if sentences.is_empty() => {
            let count = |outcome| report.checks.iter().filter(|check| check.outcome == outcome).count();
            let (passed, unchecked) =
                (count(Outcome::Passed), count(Outcome::MissingData) + count(Outcome::Error));
            let key = if unchecked == 0 { "verdict.clean" } else { "verdict.clean-so-far" };
            sentences.push(text!(key, passed = passed, unchecked = unchecked));
        }
        None => {}
    }
    if sentences.len() < 2 {
        sentences.extend(shown.map(|row| split(row, report.ranks.len() > 1)));
    }
    sentences.extend(largest_category(report).filter(|_| report.findings.is_empty()));
    sentences
}

/// With nothing to blame, a reader still wants to know what the computation consists of.
fn largest_category(report: &Report) -> Option<Text> {
    let largest = report
        .categories
        .as_ref()?
        .analyses
        .first()
        .filter(|largest| largest.share > 0.5 && largest.category != "other")?;
    Some(text!(
        "verdict.largest-category",
        category = largest.label.clone(),
        share = Value::Ratio(largest.share)
    ))
}

fn cause(finding: &Finding) -> Text {
    let certainty = match finding.confidence {
        Confidence::Measured => "measured",
        Confidence::Likely => "likely",
        Confidence::Possible => "possible",
    };
    let impact = Value::Duration(finding.impact_us);
    let gain = match finding.step_share {
        Some(share) => text!("verdict.gain-and-share", impact = impact, share = Value::Ratio(share)),
        None => text!("verdict.gain", impact = impact),
    };
    text!(format!("verdict.{certainty}"), title = finding.message.clone(), gain = gain)
}

fn split(row: &RankTimes, several_ranks: bool) -> Text {
    let times = &row.times;
    let wall = times.wall_us();
    let parts = [
        ("computing", times.computing_us),
        ("communication", times.exposed_communication_us),
        ("copies", times.exposed_copy_us),
        ("idle", times.free_us + times.lead_in_us),
    ];
    let parts: Vec<Text> = parts
        .into_iter()
        .filter(|(_, time)| *time > wall * 0.005)
        .map(|(part, time)| text!(format!("verdict.part.{part}"), share = Value::Ratio(time / wall)))
        .collect();
    let steps = u64::from(row.step_count);
    let length = match steps {
        1 => text!("verdict.length", time = Value::Duration(wall)),
        _ => text!("verdict.steps-length", time = Value::Duration(wall), steps = steps),
    };
    let key = if several_ranks { "verdict.split-on-rank" } else { "verdict.split" };
    text!(key, rank = Value::Rank(row.rank), length = length, parts = parts)
}
