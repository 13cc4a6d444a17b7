//! The comparison's opening sentences.

use super::sort_by_difference;
use super::waterfall::difference_us;
use crate::report::{Comparison, FindingStatus, WaterfallPart};
use crate::text::{Text, Value, text};

/// A smaller change is called none.
const NO_CHANGE: f64 = 0.001;
/// A part is worth a mention from this share of the step, and of the largest part's difference.
const SHARE_OF_STEP: f64 = 0.01;
const SHARE_OF_LARGEST: f64 = 0.2;
const MOST_PARTS: usize = 3;
/// One sub-part that holds this share of a part's difference stands for it.
const DOMINANT: f64 = 0.7;

pub(super) fn verdict(comparison: &Comparison) -> Vec<Text> {
    let Comparison { base, new, .. } = comparison;
    let step_times = base.step_us.zip(new.step_us);
    let (Some((base_us, new_us)), Some(change)) =
        (step_times.or(base.kernel_us.zip(new.kernel_us)), comparison.change)
    else {
        return vec![text!("compare.verdict.nothing")];
    };
    let direction = match change {
        _ if change.abs() < NO_CHANGE => "same",
        ..0.0 => "faster",
        _ => "slower",
    };
    let measure = if step_times.is_some() { "step" } else { "kernels" };
    let mut sentences = vec![text!(
        format!("compare.verdict.{measure}-{direction}"),
        base_label = base.label.clone(),
        new_label = new.label.clone(),
        base = Value::Duration(base_us),
        new = Value::Duration(new_us),
        difference = Value::Duration((new_us - base_us).abs()),
        share = Value::Ratio(change.abs())
    )];
    if direction != "same" {
        let key = match comparison.noise_us {
            Some(noise_us) if (new_us - base_us).abs() > noise_us => "compare.verdict.beyond-noise",
            Some(_) => "compare.verdict.within-noise",
            None if step_times.is_some() => "compare.verdict.one-step",
            None => "compare.verdict.no-timing",
        };
        sentences.push(text!(key, noise = comparison.noise_us.map(Value::Duration)));
    }
    sentences.extend(movers(&comparison.waterfall, base_us));
    for (status, key) in
        [(FindingStatus::Resolved, "compare.verdict.resolved"), (FindingStatus::New, "compare.verdict.new")]
    {
        let mut rules: Vec<Value> = Vec::new();
        for finding in comparison.findings.iter().filter(|finding| finding.status == status) {
            let rule = Value::word(&finding.rule);
            rules.extend((!rules.contains(&rule)).then_some(rule));
        }
        sentences.extend((!rules.is_empty()).then(|| text!(key, rules = rules)));
    }
    sentences
}

/// The parts that moved most, each named as closely as the figures allow.
fn movers(waterfall: &[WaterfallPart], step_us: f64) -> Option<Text> {
    let top = match waterfall {
        [only] if !only.parts.is_empty() => &only.parts,
        parts => parts,
    };
    let mut parts: Vec<&WaterfallPart> = top.iter().map(narrowest).collect();
    sort_by_difference(&mut parts, |part| difference_us(part));
    let floor_us = (SHARE_OF_STEP * step_us).max(SHARE_OF_LARGEST * difference_us(parts.first()?).abs());
    let moved =
        parts.into_iter().take(MOST_PARTS).filter(|part| difference_us(part).abs() > floor_us).map(|part| {
            let key = if difference_us(part) < 0.0 { "compare.verdict.less" } else { "compare.verdict.more" };
            text!(key, part = part.label.clone(), difference = Value::Duration(difference_us(part).abs()))
        });
    let moved: Vec<Text> = moved.collect();
    (!moved.is_empty()).then(|| text!("compare.verdict.movers", parts = moved))
}

fn narrowest(whole: &WaterfallPart) -> &WaterfallPart {
    let stands_for_it = |part: &&WaterfallPart| {
        let share = difference_us(part) / difference_us(whole);
        part.id != "rest" && (DOMINANT..=1.0 / DOMINANT).contains(&share)
    };
    whole.parts.iter().find(stands_for_it).map_or(whole, narrowest)
}
