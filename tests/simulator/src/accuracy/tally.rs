//! Adds scores up, and lays them out as Markdown tables.

use std::fmt;

use super::cases::FORMATS;
use super::{Coverage, Score};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
}

impl Rate {
    pub fn share(self) -> f64 {
        self.count as f64 / self.of.max(1) as f64
    }
}

impl FromIterator<bool> for Rate {
    fn from_iter<I: IntoIterator<Item = bool>>(answers: I) -> Self {
        answers
            .into_iter()
            .fold(Self::default(), |rate, yes| Self { count: rate.count + usize::from(yes), of: rate.of + 1 })
    }
}

/// `3/4`, or `3/4 (75.0%)` in the alternate form.
impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.of {
            0 => out.write_str("-"),
            of if out.alternate() => write!(out, "{}/{of} ({:.1}%)", self.count, 100.0 * self.share()),
            of => write!(out, "{}/{of}", self.count),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub right: Rate,
    pub wrong_rank: Rate,
    pub false_alarms: Rate,
    pub right_impact: Rate,
}

impl Tally {
    pub fn of(scores: &[Score], keep: impl Fn(&Score) -> bool) -> Self {
        let kept = || scores.iter().filter(|score| keep(score));
        Self {
            right: kept().filter_map(|score| score.is_right).collect(),
            wrong_rank: kept().map(|score| score.names_wrong_rank).collect(),
            false_alarms: kept().filter_map(|score| score.is_false_alarm).collect(),
            right_impact: kept().filter_map(|score| score.has_right_impact).collect(),
        }
    }

    pub fn meets_targets(&self) -> bool {
        self.right.share() >= 0.95
            && self.wrong_rank.count == 0
            && self.false_alarms.share() <= 0.02
            && self.right_impact.share() >= 0.95
    }
}

/// The totals by coverage, then the share of right first findings for each fault and format.
pub fn table(scores: &[Score]) -> String {
    let mut lines = vec![
        "| Profiles given | First finding right | Wrong rank named | False alarms | Impact within 25% |"
            .to_string(),
        "|---|--:|--:|--:|--:|".into(),
        "| Target | 95% or more | none | 2% or less | 95% or more |".into(),
    ];
    for (name, coverage) in [
        ("All ranks", Some(Coverage::Whole)),
        ("Without the culprit", Some(Coverage::NoCulprit)),
        ("Half the ranks", Some(Coverage::Half)),
        ("**Together**", None),
    ] {
        let Tally { right, wrong_rank, false_alarms, right_impact } =
            Tally::of(scores, |score| coverage.is_none_or(|coverage| score.coverage == coverage));
        lines.push(format!("| {name} | {right:#} | {wrong_rank} | {false_alarms:#} | {right_impact:#} |"));
    }

    let formats = FORMATS.map(|format| format.name()).join(" | ");
    lines.push(format!("\n| Fault | {formats} | Wrong rank | Impact within 25% |"));
    lines.push(format!("|---|{}", "--:|".repeat(FORMATS.len() + 2)));
    let mut families: Vec<String> = Vec::new();
    for family in scores.iter().filter(|score| !score.case.faults.is_empty()).map(|score| score.case.family())
    {
        if !families.contains(&family) {
            families.push(family);
        }
    }
    for family in families {
        let own: Vec<Score> = scores.iter().filter(|score| score.case.family() == family).cloned().collect();
        let cells =
            FORMATS.map(|format| Tally::of(&own, |score| score.case.format == format).right.to_string());
        let all = Tally::of(&own, |_| true);
        lines.push(format!(
            "| {family} | {} | {} | {} |",
            cells.join(" | "),
            all.wrong_rank.count,
            all.right_impact
        ));
    }
    lines.join("\n")
}
