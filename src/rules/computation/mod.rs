//! Rules about the kernels themselves. Each takes only the kernel time that the rules before it have left.

pub(super) mod aicpu_fallback;
pub(super) mod attention_backend;
pub(super) mod block_dim;
mod case;
mod cases;
mod conversions;
pub(super) mod cross_stream_wait;
pub(super) mod dense_gradient;
pub(super) mod dynamic_shape;
pub(super) mod frequency_drop;
mod fused;
pub(super) mod fusion_candidate;
mod fusions;
pub(super) mod kv_cache_copy;
pub(super) mod layout_conversion;
pub(super) mod low_efficiency;
pub(super) mod memory_bound;
pub(super) mod no_bound;
mod pipes;
pub(super) mod recomputation;
mod roof;
pub(super) mod scalar_bound;
pub(super) mod shape_alignment;
pub(super) mod small_m_matmul;
pub(super) mod tensor_cores_unused;
pub(super) mod unfused_attention;
pub(super) mod unfused_optimizer;
pub(super) mod unused_logits;
pub(super) mod vector_heavy;

use super::draft::NoFinding;
use crate::analysis::job::JobFacts;
use crate::analysis::target::by_computing;
use crate::finding::Experiment;
use crate::model::{Nanos, RankId};
use crate::text::{Text, Value, text};

fn passed(rule: &str) -> NoFinding {
    NoFinding::Passed(text!(format!("{rule}.passed")))
}

/// Whether a kernel fault is this rank's own: a rank without it would compute about `impact` less.
pub(super) fn is_singled_out(job: &JobFacts, rank: RankId, impact: Nanos) -> bool {
    let ranked = by_computing(job.digests, job.selection);
    let own = ranked.iter().find(|(id, _)| *id == rank).and_then(|(_, computing)| *computing);
    let least = ranked.iter().filter(|(id, _)| *id != rank).filter_map(|(_, computing)| *computing).min();
    own.zip(least).is_none_or(|(own, least)| own.saturating_sub(least) >= impact - impact / 5)
}

/// The messages `{rule}.model.*`, with `{how}` worded for the hardware where the rule has that.
fn change_model(rule: &str, subject: Text, how: Option<Text>) -> Experiment {
    let args = [("subject", subject.into()), ("how", Value::from(how))];
    Experiment::model(&format!("{rule}.model"), &args)
}
