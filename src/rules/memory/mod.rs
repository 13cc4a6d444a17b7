//! The rules about memory. Their findings are sized in bytes, so they stand apart from those that gain time.

mod fragmentation;
pub(crate) mod growth;
pub(crate) mod headroom;
mod leak;
mod out_of_memory;

use std::cmp::Reverse;

use super::draft::NoFinding;
use super::rule::guarded;
use super::wording::missing_data;
use crate::analysis::memory::MemoryFacts;
use crate::finding::{Check, Confidence, Evidence, Experiment, MemoryFinding, Outcome, Priority};
use crate::model::{Framework, Profiler, RankId};
use crate::text::{Text, Value, text};

/// Peaks this close together differ by noise.
const AS_FULL: f64 = 0.99;

pub(crate) struct MemoryRule {
    pub name: &'static str,
    /// Whether a rank's digest alone points at it.
    suspects: fn(&MemoryFacts) -> bool,
    check: fn(&MemoryFacts) -> Result<MemoryFinding, NoFinding>,
}

/// Gravest first.
pub(crate) static RULES: [&MemoryRule; 3] = [&out_of_memory::RULE, &leak::RULE, &fragmentation::RULE];

pub(crate) fn is_about_memory(rule: &str) -> bool {
    RULES.iter().any(|known| known.name == rule)
}

/// Whether a verdict about time tells of it.
pub(crate) fn is_worth_telling(finding: &MemoryFinding) -> bool {
    finding.priority >= Priority::Medium
}

/// Whether it comes before all that is said of time.
pub(crate) fn is_urgent(finding: &MemoryFinding) -> bool {
    finding.priority == Priority::Critical
}

/// The rank whose allocations are worth reading: the selected one, a suspect, or the fullest.
/// Of equals, one that is `examined` anyway.
pub(crate) fn focus(ranks: &[MemoryFacts], selected: Option<RankId>, examined: &[RankId]) -> Option<RankId> {
    let best_of = |is_wanted: &dyn Fn(&MemoryFacts) -> bool| {
        let wanted = ranks.iter().filter(|facts| is_wanted(facts));
        let fullest = wanted.clone().rev().max_by_key(|facts| facts.peak.allocated)?;
        let as_full =
            wanted.filter(|facts| facts.peak.allocated as f64 >= fullest.peak.allocated as f64 * AS_FULL);
        Some(
            as_full
                .filter(|facts| examined.contains(&facts.digest.id))
                .max_by_key(|facts| facts.peak.allocated)
                .unwrap_or(fullest)
                .digest
                .id,
        )
    };
    best_of(&|facts| Some(facts.digest.id) == selected)
        .or_else(|| RULES.iter().find_map(|rule| best_of(&rule.suspects)))
        .or_else(|| best_of(&|_| true))
}

/// `focus` is among `ranks`, unless there are none.
pub(crate) fn judge(
    ranks: &[MemoryFacts],
    focus: Option<&MemoryFacts>,
    profiler: Option<Profiler>,
) -> (Vec<MemoryFinding>, Vec<Check>) {
    let (mut findings, mut checks) = (Vec::new(), Vec::new());
    for rule in RULES {
        let result = match focus {
            Some(focus) => guarded(|| settle(rule, ranks, focus))
                .unwrap_or_else(|| Err(NoFinding::Error(text!("check.failed")))),
            None => Err(missing_data("need.memory", profiler)),
        };
        let (outcome, message) = match result {
            Ok(finding) => (Outcome::Finding, findings.push_mut(finding).message.clone()),
            Err(NoFinding::Passed(why) | NoFinding::UnderFloor(why, _)) => (Outcome::Passed, why),
            Err(NoFinding::NotApplicable(why)) => (Outcome::NotApplicable, why),
            Err(NoFinding::MissingData(why)) => (Outcome::MissingData, why),
            Err(NoFinding::Error(why)) => (Outcome::Error, why),
        };
        let (label, note) = (text!(format!("{}.label", rule.name)), message.text.clone());
        checks.push(Check { rule: rule.name.to_owned(), label, outcome, note, message, impact_us: None });
    }
    findings.sort_by_key(|finding| Reverse(finding.priority));
    (findings, checks)
}

/// The rank with most detail speaks for the suspects, if it is one.
fn settle(rule: &MemoryRule, ranks: &[MemoryFacts], focus: &MemoryFacts) -> Result<MemoryFinding, NoFinding> {
    let suspects: Vec<&MemoryFacts> = ranks.iter().filter(|facts| (rule.suspects)(facts)).collect();
    let subject = suspects.first().copied().filter(|_| !(rule.suspects)(focus)).unwrap_or(focus);
    let mut finding = (rule.check)(subject)?;
    finding.ranks = suspects.iter().map(|facts| facts.digest.id).collect();
    if ranks.len() > 1 {
        let (title, ranks) = (finding.message, Value::Ranks(finding.ranks.clone()));
        finding.message = text!("memory.on-ranks", title = title, ranks = ranks);
        finding.title.clone_from(&finding.message.text);
        let is_shared = suspects.len() > 1;
        finding
            .explanation
            .extend(is_shared.then(|| text!("memory.figures-of", rank = Value::Rank(subject.digest.id))));
    }
    Ok(finding)
}

fn finding(
    rule: &MemoryRule,
    message: Text,
    bytes: u64,
    priority: Priority,
    confidence: Confidence,
) -> MemoryFinding {
    MemoryFinding {
        rule: rule.name.to_owned(),
        title: message.text.clone(),
        message,
        priority,
        confidence,
        bytes,
        ranks: Vec::new(),
        explanation: Vec::new(),
        evidence: Vec::new(),
        tables: Vec::new(),
        experiments: Vec::new(),
        events: Vec::new(),
    }
}

fn sized(key: &str, bytes: u64) -> Evidence {
    Evidence::new(text!(key), Value::Memory(bytes))
}

/// The cure for fragmentation, in the job's own terms.
fn defragment(facts: &MemoryFacts) -> Experiment {
    let setup = &facts.digest.setup;
    let setting = match setup.hardware {
        _ if setup.framework == Some(Framework::MindSpore) => "mindspore",
        Some(hardware) => hardware.key(),
        None => "any",
    };
    let key = if facts.expandable { "memory-fragmentation.regular" } else { "memory-fragmentation.expand" };
    Experiment::model(key, &[("setting", text!(format!("memory-fragmentation.setting.{setting}")).into())])
}
