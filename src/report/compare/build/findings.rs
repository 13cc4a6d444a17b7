//! Follows each finding from the baseline to the new run.

use std::collections::BTreeSet;

use super::run::Run;
use super::sort_by_difference;
use crate::report::{
    Check, Comparison, Evidence, Finding, FindingChange, FindingStatus, MetricChange, Outcome, WaterfallPart,
};
use crate::text::{Text, Value, text};

/// An impact is an estimate, so a smaller change in it says nothing.
const MOVED: f64 = 0.1;
/// A change in an impact is believed when the times change by at least this share of it.
const REALISED: f64 = 0.25;
/// The share of the step by which a part may differ and still count as unchanged.
const STILL: f64 = 0.005;

pub(super) fn changes<'a>(base: &Run<'a>, new: &Run<'a>) -> Vec<FindingChange> {
    let all = base.report.findings.iter().chain(&new.report.findings);
    let rules: BTreeSet<&str> = all.map(|finding| finding.rule.as_str()).collect();
    let mut changes = Vec::new();
    for rule in rules {
        for (before, after) in pair(of_rule(base, rule), of_rule(new, rule)) {
            changes.extend(change(base, new, before, after));
        }
    }
    sort_by_difference(&mut changes, |change| change.new_us.unwrap_or(0.0) - change.base_us.unwrap_or(0.0));
    changes
}

/// An impact that changes while no time does has met other peaks or a threshold, and nothing was gained or lost.
pub(super) fn check_against_times(comparison: &mut Comparison) {
    if comparison.waterfall.is_empty() {
        return;
    }
    let differences = differences(&comparison.waterfall);
    for finding in &mut comparison.findings {
        let (base_us, new_us) = (finding.base_us.unwrap_or(0.0), finding.new_us.unwrap_or(0.0));
        let same_way = differences.iter().filter(|difference| *difference * (new_us - base_us) > 0.0);
        let is_matched = same_way.sum::<f64>().abs() >= REALISED * (new_us - base_us).abs();
        if !is_matched && has_moved(base_us, new_us) && finding.status != FindingStatus::Unknown {
            let [base, new] = [base_us, new_us].map(Value::Duration);
            finding.movement =
                finding.base_us.map(|_| text!("compare.movement.estimate", base = base, new = new));
            if finding.status != FindingStatus::Remains {
                finding.status = FindingStatus::Unknown;
            }
        }
    }
}

/// Where no time changed at all, a finding that comes or goes is only named in a warning.
pub(super) fn discount_without_change(comparison: &mut Comparison) {
    let whole_us: f64 = comparison.waterfall.iter().map(|part| part.base_us).sum();
    let is_still = |part: &WaterfallPart| (part.new_us - part.base_us).abs() <= STILL * whole_us;
    if whole_us > 0.0 && comparison.operators.is_empty() && comparison.waterfall.iter().all(is_still) {
        let came_or_went = |finding: &mut FindingChange| {
            matches!(finding.status, FindingStatus::Resolved | FindingStatus::New)
        };
        let dropped = comparison.findings.extract_if(.., came_or_went);
        let rules: Vec<Value> = dropped.map(|finding| Value::word(finding.rule)).collect();
        let warning = (!rules.is_empty()).then(|| text!("compare.warning.same-times", rules = rules));
        comparison.warnings.extend(warning);
    }
}

/// The differences of the parts that cannot be split further.
fn differences(parts: &[WaterfallPart]) -> Vec<f64> {
    let own = |part: &WaterfallPart| match part.parts.as_slice() {
        [] => vec![part.new_us - part.base_us],
        parts => differences(parts),
    };
    parts.iter().flat_map(own).collect()
}

fn has_moved(base_us: f64, new_us: f64) -> bool {
    (new_us - base_us).abs() > MOVED * base_us
}

fn of_rule<'a>(run: &Run<'a>, rule: &str) -> Vec<&'a Finding> {
    run.report.findings.iter().filter(|finding| finding.rule == rule).collect()
}

/// Pairs one rule's findings: first those about the same thing, then the rest in order of impact.
fn pair<'a>(
    before: Vec<&'a Finding>,
    mut after: Vec<&'a Finding>,
) -> Vec<(Option<&'a Finding>, Option<&'a Finding>)> {
    fn subject(finding: &Finding) -> (&str, &[u32], Vec<&Value>) {
        let names =
            finding.message.args.values().filter(|value| matches!(value, Value::Name(_) | Value::Text(_)));
        (&finding.message.key, &finding.ranks, names.collect())
    }
    let mut pairs: Vec<_> = before.into_iter().map(|finding| (Some(finding), None)).collect();
    for (finding, partner) in &mut pairs {
        let same = after.iter().position(|other| Some(subject(other)) == finding.map(subject));
        *partner = same.map(|index| after.remove(index));
    }
    let mut rest = after.into_iter();
    pairs.iter_mut().filter(|(_, partner)| partner.is_none()).for_each(|(_, partner)| *partner = rest.next());
    pairs.extend(rest.map(|finding| (None, Some(finding))));
    pairs
}

fn change<'a>(
    base: &Run<'a>,
    new: &Run<'a>,
    before: Option<&Finding>,
    after: Option<&Finding>,
) -> Option<FindingChange> {
    let latest = after.or(before)?;
    let check = |run: &Run<'a>| run.report.checks.iter().find(|check| check.rule == latest.rule);
    let was_checked = |run: &Run<'a>| {
        check(run).is_some_and(|check| !matches!(check.outcome, Outcome::MissingData | Outcome::Error))
    };
    let under_floor = |run: &Run<'a>| Some(run.per_step(impact_under_floor(check(run)?)?));
    let mut base_us = before.map(|finding| base.per_step(finding.impact_us));
    let mut new_us = after.map(|finding| new.per_step(finding.impact_us));
    // The same cost on either side of the rule's floor is neither resolved nor new.
    if let (Some(base), Some(new)) =
        (base_us.or_else(|| under_floor(base)), new_us.or_else(|| under_floor(new)))
        && !has_moved(base, new)
    {
        (base_us, new_us) = (Some(base), Some(new));
    }
    let status = match (base_us, new_us) {
        (Some(_), Some(_)) => FindingStatus::Remains,
        (Some(_), None) if was_checked(new) => FindingStatus::Resolved,
        (None, Some(_)) if was_checked(base) => FindingStatus::New,
        _ => FindingStatus::Unknown,
    };
    Some(FindingChange {
        rule: latest.rule.clone(),
        status,
        message: latest.message.clone(),
        base_us,
        new_us,
        experiments: before.map(|finding| finding.experiments.clone()).unwrap_or_default(),
        movement: base_us.map(|base_us| movement(status, base_us, new_us)),
        metrics: before.zip(after).map(|(before, after)| metrics(before, after)).unwrap_or_default(),
    })
}

/// The first release gave the figure only as an argument of the check's message.
fn impact_under_floor(check: &Check) -> Option<f64> {
    let stated =
        || check.message.args.get("impact").filter(|_| check.outcome == Outcome::Passed)?.as_number();
    check.impact_us.or_else(stated)
}

fn movement(status: FindingStatus, base_us: f64, new_us: Option<f64>) -> Text {
    let key = match new_us {
        None if status == FindingStatus::Resolved => "compare.movement.gone",
        None => "compare.movement.unknown",
        Some(new_us) if !has_moved(base_us, new_us) => "compare.movement.none",
        Some(new_us) if new_us < base_us => "compare.movement.fell",
        Some(_) => "compare.movement.rose",
    };
    text!(key, base = Value::Duration(base_us), new = new_us.map(Value::Duration))
}

fn metrics(before: &Finding, after: &Finding) -> Vec<MetricChange> {
    let metric = |old: &Evidence| {
        let same = |other: &&Evidence| other.label.key == old.label.key && other.label.args == old.label.args;
        let new = &after.evidence.iter().find(same)?.value;
        (old.value.as_number()? != new.as_number()?).then(|| MetricChange {
            label: old.label.clone(),
            base: old.value.clone(),
            new: new.clone(),
        })
    };
    before.evidence.iter().filter_map(metric).collect()
}
