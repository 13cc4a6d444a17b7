//! A gain in words: a prediction with its range, or a bound. Each comes with whether it is of one step.

use slowstep::report::Gain;

use crate::prelude::*;

/// Beside a finding's title.
pub(super) fn figure((gain, is_a_step): (Gain, bool), share: Option<f64>) -> AnyView {
    let (time, meaning) = match gain.is_bound() {
        true => (t!("gain.up-to", time = Value::Duration(gain.us)), t!("gain.bound-note")),
        false => (duration(gain.us), t!("gain.predicted-note")),
    };
    let share_words = share.map(Value::Ratio).map(|share| match is_a_step {
        true => t!("gain.share-of-step", share = share),
        false => t!("gain.share", share = share),
    });
    let lines = [
        share_words,
        gain.has_range().then(|| range(gain.low_us, gain.high_us)),
        gain.per_sample.then(|| t!("gain.per-sample").to_owned()),
    ];
    let lines: Vec<_> = lines.into_iter().flatten().map(|line| view! { <small>{line}</small> }).collect();
    let meter = share.map(|share| meter(share, Hue::Ink));
    view! { <span class="impact" title=meaning><b>{time}</b>{meter}{lines}</span> }.into_any()
}

pub(super) fn sentence((gain, is_a_step): (Gain, bool)) -> String {
    let time = Value::Duration(gain.us);
    let time = if is_a_step { word(t!("gain.a-step", time = time)) } else { time };
    let range = word(range(gain.low_us, gain.high_us));
    match (gain.is_bound(), gain.per_sample) {
        (true, false) => t!("gain.bound", time = time),
        (true, true) => t!("gain.bound-per-sample", time = time),
        (false, _) if gain.high_us <= 0.0 => t!("gain.none").to_owned(),
        (false, false) => t!("gain.predicted", time = time, range = range),
        (false, true) => t!("gain.predicted-per-sample", time = time, range = range),
    }
}

pub(super) fn range(low_us: f64, high_us: f64) -> String {
    t!("gain.range", low = Value::Duration(low_us), high = Value::Duration(high_us))
}
