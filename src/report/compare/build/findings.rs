//! Follows each finding from the baseline to the new run.

use std::collections::BTreeSet;

use super::run::Run;
use super::sort_by_difference;
use crate::report::{Check, Evidence, Finding, FindingChange, FindingStatus, MetricChange, Outcome};
use crate::rules::is_about_data;
use crate::text::{Text, Value, text};

/// An impact is an estimate, so a smaller change in it says nothing.
const MOVED: f64 = 0.1;
/// A cost under the rule's floor is still there while it has this share of its size above the floor.
const STILL_THERE: f64 = 1.0 / 3.0;

/// A finding as a cost of the compared step.
struct Cost<'a> {
    rule: &'a str,
    us: f64,
    message: &'a Text,
    /// `None` in a phase that the report lists only in brief.
    finding: Option<&'a Finding>,
}

pub(super) fn changes<'a>(base: &Run<'a>, new: &Run<'a>) -> Vec<FindingChange> {
    let (before, after) = (costs(base), costs(new));
    let rules: BTreeSet<&str> = before.iter().chain(&after).map(|cost| cost.rule).collect();
    let mut changes = Vec::new();
    for rule in rules {
        let [before, after] =
            [&before, &after].map(|all| all.iter().filter(|cost| cost.rule == rule).collect());
        for (before, after) in pair(before, after) {
            changes.extend(change(base, new, before, after));
        }
    }
    sort_by_difference(&mut changes, |change| change.new_us.unwrap_or(0.0) - change.base_us.unwrap_or(0.0));
    changes
}

pub(super) fn has_moved(base_us: f64, new_us: f64) -> bool {
    (new_us - base_us).abs() > MOVED * base_us
}

fn costs<'a>(run: &Run<'a>) -> Vec<Cost<'a>> {
    let report = run.report;
    if let Some(step) = run.step.as_ref().filter(|step| !step.is_typical) {
        let briefs = report.phases.iter().filter(|own| own.name == step.phase).flat_map(|own| &own.findings);
        let costs = briefs.map(|brief| Cost {
            rule: &brief.rule,
            us: brief.per_step.us / run.loops,
            message: &brief.per_step.message,
            finding: None,
        });
        return costs.collect();
    }
    let cost = |finding: &'a Finding| {
        let (us, message) = match finding.per_step.as_ref().filter(|_| !run.is_one_step()) {
            Some(own) => (own.us / run.loops, &own.message),
            None => (per_step(run, finding.impact_us), &finding.message),
        };
        Cost { rule: &finding.rule, us, message, finding: Some(finding) }
    };
    report.findings.iter().map(cost).collect()
}

/// Impacts cover the typical steps, which can be fewer than the tables'.
fn per_step(run: &Run, impact_us: f64) -> f64 {
    let typical = run.report.typical_step.as_ref().filter(|_| !run.is_one_step());
    impact_us / f64::from(typical.map_or(run.step_count, |typical| typical.count.max(1))) / run.loops
}

/// Pairs one rule's findings: first those about the same thing, then the rest in order of impact.
fn pair<'a>(
    before: Vec<&'a Cost<'a>>,
    mut after: Vec<&'a Cost<'a>>,
) -> Vec<(Option<&'a Cost<'a>>, Option<&'a Cost<'a>>)> {
    fn subject<'a>(cost: &Cost<'a>) -> (&'a str, Option<&'a [u32]>, Vec<&'a Value>) {
        let names =
            cost.message.args.values().filter(|value| matches!(value, Value::Name(_) | Value::Text(_)));
        (&cost.message.key, cost.finding.map(|finding| &finding.ranks[..]), names.collect())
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
    before: Option<&Cost>,
    after: Option<&Cost>,
) -> Option<FindingChange> {
    let latest = after.or(before)?;
    let check = |run: &Run<'a>| {
        let is_judged = run.step.as_ref().is_none_or(|step| step.is_typical);
        run.report.checks.iter().find(|check| is_judged && check.rule == latest.rule)
    };
    let was_checked = |run: &Run<'a>| {
        check(run).is_some_and(|check| !matches!(check.outcome, Outcome::MissingData | Outcome::Error))
    };
    let under_floor = |run: &Run<'a>| Some(per_step(run, impact_under_floor(check(run)?)?));
    let (mut base_us, mut new_us) = (before.map(|cost| cost.us), after.map(|cost| cost.us));
    // A cost that only crosses the rule's floor is neither resolved nor new.
    let hidden_us = match (before, after) {
        (None, _) => under_floor(base),
        (_, None) => under_floor(new),
        _ => None,
    };
    let hidden_us = hidden_us.filter(|&us| us > STILL_THERE * latest.us);
    // A far larger figure is a bound, which cannot be held against a gain.
    if let Some(us) = hidden_us.filter(|&us| STILL_THERE * us < latest.us) {
        (base_us, new_us) = (base_us.or(Some(us)), new_us.or(Some(us)));
    }
    let status = match (base_us, new_us) {
        (Some(_), Some(_)) => FindingStatus::Remains,
        _ if hidden_us.is_some() => FindingStatus::Unknown,
        (Some(_), None) if was_checked(new) => FindingStatus::Resolved,
        (None, Some(_)) if was_checked(base) => FindingStatus::New,
        _ => FindingStatus::Unknown,
    };
    let movement = base_us.filter(|_| !is_about_data(latest.rule)).map(|base_us| match (new_us, hidden_us) {
        (None, Some(us)) => text!("compare.movement.under-floor", bound = Value::Duration(us)),
        _ => movement(status, base_us, new_us),
    });
    let [before, after] = [before, after].map(|cost| cost?.finding);
    Some(FindingChange {
        rule: latest.rule.to_owned(),
        status,
        message: latest.message.clone(),
        base_us,
        new_us,
        experiments: before.map(|finding| finding.experiments.clone()).unwrap_or_default(),
        movement,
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
