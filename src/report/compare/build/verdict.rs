//! The comparison's opening sentences.

use super::noise::Noise;
use super::sort_by_difference;
use super::types::TypePair;
use super::waterfall::difference_us;
use crate::report::{Comparison, FindingStatus, Phase, PhaseChange, WaterfallPart, json_name};
use crate::text::{Text, Value, text};

/// A smaller change is called none.
const NO_CHANGE: f64 = 0.001;
/// Totals have no noise estimate, and those of two equal runs differ by about this share.
const SAME_TOTALS: f64 = 0.01;
/// A part is worth a mention from this share of the step, and of the largest part's difference.
const SHARE_OF_STEP: f64 = 0.01;
const SHARE_OF_LARGEST: f64 = 0.2;
const MOST_PARTS: usize = 3;
/// One sub-part that holds this share of a part's difference stands for it.
const DOMINANT: f64 = 0.7;

pub(super) fn verdict(comparison: &Comparison, noise: Option<&Noise>, types: &[TypePair]) -> Vec<Text> {
    let Comparison { base, new, .. } = comparison;
    let step_times = base.step_us.zip(new.step_us);
    let (Some((base_us, new_us)), Some(change)) =
        (step_times.or(base.kernel_us.zip(new.kernel_us)), comparison.change)
    else {
        return vec![text!("compare.verdict.nothing")];
    };
    let direction = direction(change, if step_times.is_some() { NO_CHANGE } else { SAME_TOTALS });
    let measure = if step_times.is_some() { "step" } else { "kernels" };
    let phase = base.phase.filter(|_| base.phase == new.phase).unwrap_or(Phase::Other);
    let mut sentences = vec![text!(
        format!("compare.verdict.{measure}-{direction}"),
        step = text!(format!("steps.kind.{}", json_name(phase))),
        base_label = base.label.clone(),
        new_label = new.label.clone(),
        base = Value::Duration(base_us),
        new = Value::Duration(new_us),
        difference = Value::Duration((new_us - base_us).abs()),
        share = Value::Ratio(change.abs())
    )];
    if direction != "same" {
        sentences.extend(match noise {
            Some(noise) => significance(comparison, noise),
            None if step_times.is_some() => vec![text!("compare.verdict.one-step")],
            None => vec![text!("compare.verdict.no-timing")],
        });
    }
    sentences.extend(per_call(comparison, types));
    sentences.extend(gaps(comparison, base_us, new_us));
    sentences.extend(super_kernel(comparison, base_us).or_else(|| movers(&comparison.waterfall, base_us)));
    sentences.extend(other_phases(comparison));
    sentences.extend(findings(comparison));
    sentences
}

fn direction(change: f64, least: f64) -> &'static str {
    match change {
        _ if change.abs() < least => "same",
        ..0.0 => "faster",
        _ => "slower",
    }
}

fn significance(comparison: &Comparison, noise: &Noise) -> Vec<Text> {
    let key = match (noise.usual_steps_differ, &noise.slow_steps) {
        (true, _) => Some("compare.verdict.beyond-noise"),
        (false, None) => Some("compare.verdict.within-noise"),
        (false, Some(_)) => None,
    };
    let slow_steps = noise.slow_steps.as_ref().map(|slow| {
        let run = if slow.are_in_base { &comparison.base } else { &comparison.new };
        let cost_us = (slow.mean_us - slow.usual_us) * slow.count as f64 / f64::from(run.step_count);
        text!(
            "compare.verdict.slow-steps",
            label = run.label.clone(),
            count = slow.count,
            steps = u64::from(run.step_count),
            time = Value::Duration(slow.mean_us),
            usual = Value::Duration(slow.usual_us),
            cost = Value::Duration(cost_us)
        )
    });
    key.map(|key| text!(key, noise = Value::Duration(noise.margin_us)))
        .into_iter()
        .chain(slow_steps)
        .collect()
}

fn per_call(comparison: &Comparison, types: &[TypePair]) -> Option<Text> {
    let loops = comparison.loop_ratio?;
    let shared = types.iter().filter(|pair| pair.is_in_both());
    let longest = shared.max_by(|a, b| a.base.time_us.total_cmp(&b.base.time_us))?;
    let [base, new] = [&longest.base, &longest.new].map(|calls| Value::Duration(calls.time_us / calls.count));
    let (ratio, name) = (Value::Number(loops), longest.short_name());
    Some(text!("compare.verdict.per-call", ratio = ratio, name = name, base = base, new = new))
}

/// A server's step range leaves out the time up to the next step, which the verdict counts.
fn gaps(Comparison { base, new, .. }: &Comparison, base_us: f64, new_us: f64) -> Option<Text> {
    (base.between_us.max(new.between_us) > SHARE_OF_STEP * base_us).then(|| {
        text!(
            "compare.verdict.between",
            base = Value::Duration(base.between_us),
            new = Value::Duration(new.between_us),
            base_step = Value::Duration(base_us - base.between_us),
            new_step = Value::Duration(new_us - new.between_us)
        )
    })
}

/// Time that only went into a super kernel, or came out of one, would pass for the biggest change.
fn super_kernel(comparison: &Comparison, step_us: f64) -> Option<Text> {
    let [change] = &comparison.operators[..] else { return None };
    let is_super_kernel =
        matches!(&*change.message.key, "compare.operator.wrapped" | "compare.operator.unwrapped");
    let difference_us = comparison.change? * step_us;
    let is_all = (difference_us - (change.new_us - change.base_us)).abs() <= SHARE_OF_STEP * step_us;
    let [base, new] = [change.base_us, change.new_us].map(Value::Duration);
    (is_super_kernel && is_all).then(|| {
        text!("compare.verdict.super-kernel", change = change.message.clone(), base = base, new = new)
    })
}

fn other_phases(comparison: &Comparison) -> Option<Text> {
    let brief = |phase: &PhaseChange| {
        let change = phase.new_us / phase.base_us - 1.0;
        text!(
            format!("compare.verdict.phase-{}", direction(change, NO_CHANGE)),
            phase = text!(format!("label.phase.{}", json_name(phase.name))),
            base = Value::Duration(phase.base_us),
            new = Value::Duration(phase.new_us),
            share = Value::Ratio(change.abs())
        )
    };
    let others = comparison.phases.iter().filter(|phase| Some(phase.name) != comparison.base.phase);
    let others: Vec<Text> = others.filter(|phase| phase.base_us > 0.0).map(brief).collect();
    (!others.is_empty()).then(|| text!("compare.verdict.other-phases", phases = others))
}

fn findings(comparison: &Comparison) -> Vec<Text> {
    if comparison.is_of_two_ranks() {
        return Vec::new();
    }
    let has = |status| comparison.findings.iter().any(|finding| finding.status == status);
    let moved = if has(FindingStatus::Resolved) { "moved" } else { "only-moved" };
    let sentence = |(status, key): (FindingStatus, &str)| {
        let mut rules: Vec<&str> = Vec::new();
        for finding in comparison.findings.iter().filter(|finding| finding.status == status) {
            rules.extend((!rules.contains(&&*finding.rule)).then_some(&*finding.rule));
        }
        let label = |rule: &str| Text::known(format!("{rule}.label")).map_or(Value::word(rule), Value::from);
        let labels: Vec<Value> = rules.iter().copied().map(label).collect();
        let rules: Vec<Value> = rules.into_iter().map(Value::word).collect();
        (!rules.is_empty()).then(|| text!(format!("compare.verdict.{key}"), rules = rules, labels = labels))
    };
    let statuses =
        [(FindingStatus::Resolved, "resolved"), (FindingStatus::Moved, moved), (FindingStatus::New, "new")];
    statuses.into_iter().filter_map(sentence).collect()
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
        !["rest", "in-kernels"].contains(&&*part.id) && (DOMINANT..=1.0 / DOMINANT).contains(&share)
    };
    whole.parts.iter().find(stands_for_it).map_or(whole, narrowest)
}
