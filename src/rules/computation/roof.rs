//! How long the work that remains after a fix would take, in nanoseconds.

use crate::model::OpKind;
use crate::rules::baselines::{Band, reach};
use crate::rules::prelude::*;

/// A kind's usual share of the achievable 16-bit rate.
fn usual(kind: OpKind) -> f64 {
    match kind {
        OpKind::Attention | OpKind::Convolution => 0.55,
        _ => 0.85,
    }
}

/// The device's TFLOPS for 16-bit matrix work.
pub(super) fn narrow_peak(facts: &RankFacts) -> Option<f64> {
    let peaks = facts.peaks()?;
    ["matrix_bf16", "matrix_fp16"].into_iter().find_map(|key| peaks.tflops.get(key)).copied()
}

pub(super) fn narrow_time(facts: &RankFacts, kind: OpKind, flops: f64) -> Option<f64> {
    Some(flops / (narrow_peak(facts)? * 1e3 * reach(facts) * usual(kind)))
}

pub(super) fn streaming_time(facts: &RankFacts, bytes: f64) -> Option<f64> {
    Some(bytes / (facts.peaks()?.gb_per_s[0] * Band::BANDWIDTH.good))
}
