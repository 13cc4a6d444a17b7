//! Holds each finding's change against the measured times, so that only a cost that has gone is resolved.

use super::findings::has_moved;
use super::waterfall::difference_us;
use crate::report::{Comparison, FindingChange, FindingStatus, WaterfallPart};
use crate::rules::{Family, RULES};
use crate::text::{Value, text};

/// A gain can be a bound, and a fix can be partial, so a change in it is believed once this share of it shows.
const REALISED: f64 = 0.25;
/// Where other findings grew by this share of a cost, as much must have been saved.
const TAKEN_OVER: f64 = 0.5;
/// The share of the step by which a part may differ and still count as unchanged.
const STILL: f64 = 0.005;

pub(super) fn check(comparison: &mut Comparison) {
    if !comparison.waterfall.is_empty() {
        discount_without_change(comparison);
        check_against_parts(comparison);
        check_against_gain(comparison);
    }
}

/// Where no time changed at all, a finding that comes or goes is only named in a warning.
fn discount_without_change(comparison: &mut Comparison) {
    let whole_us: f64 = comparison.waterfall.iter().map(|part| part.base_us).sum();
    let is_still = |part: &WaterfallPart| difference_us(part).abs() <= STILL * whole_us;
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

/// An impact that changes while no time does has met other peaks or a threshold, and nothing was gained or lost.
fn check_against_parts(comparison: &mut Comparison) {
    let differences = differences(&comparison.waterfall);
    for finding in &mut comparison.findings {
        let (base_us, new_us) = costs(finding);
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

/// A cost that fell without a gain went to other kernels or another cause. Kernels are judged by the device's
/// work alone, since the step of a host-bound job does not follow it.
fn check_against_gain(comparison: &mut Comparison) {
    let Comparison { waterfall, findings, .. } = comparison;
    let gain_us = |ids: fn(&str) -> bool| -> f64 {
        waterfall.iter().filter(|part| ids(&part.id)).map(|part| -difference_us(part)).sum()
    };
    let (step_us, work_us) =
        (gain_us(|id| id != "one-off"), gain_us(|id| matches!(id, "computing" | "copies")));
    let family = |finding: &FindingChange| Some(RULES.iter().find(|rule| rule.name == finding.rule)?.family);
    let growth: Vec<(Option<Family>, f64)> =
        findings.iter().map(|finding| (family(finding), costs(finding).1 - costs(finding).0)).collect();
    for finding in findings {
        let own = family(finding);
        let is_credited = finding.movement.as_ref().is_some_and(|movement| {
            matches!(&*movement.key, "compare.movement.gone" | "compare.movement.fell")
        });
        let (base_us, new_us) = costs(finding);
        let (fall_us, is_work) = (base_us - new_us, own == Some(Family::Computation));
        let is_taken_over =
            growth.iter().any(|&(other, us)| (!is_work || other == own) && us >= TAKEN_OVER * fall_us);
        let gain_us = if is_work { work_us } else { step_us };
        let needed_us = fall_us * if is_taken_over { TAKEN_OVER } else { REALISED };
        if is_credited && own != Some(Family::Trust) && gain_us < needed_us {
            let what = if gain_us > 0.0 { "moved" } else { "no-gain" };
            let key = format!("compare.movement.{what}{}", if is_work { "-in-kernels" } else { "" });
            let [fall, gain] = [fall_us, gain_us.max(0.0)].map(Value::Duration);
            finding.movement = Some(text!(key, fall = fall, gain = gain));
            if finding.status == FindingStatus::Resolved {
                finding.status = FindingStatus::Moved;
            }
        }
    }
}

fn costs(finding: &FindingChange) -> (f64, f64) {
    (finding.base_us.unwrap_or(0.0), finding.new_us.unwrap_or(0.0))
}

/// The differences of the parts that cannot be split further.
fn differences(parts: &[WaterfallPart]) -> Vec<f64> {
    let own = |part: &WaterfallPart| match part.parts.as_slice() {
        [] => vec![difference_us(part)],
        parts => differences(parts),
    };
    parts.iter().flat_map(own).collect()
}
