//! The names of host calls and kernels that give an idiom away, and the files that show a profiler run by itself.

use std::collections::BTreeSet;

use crate::model::Idiom::{self, *};
use crate::model::{CallKind, Rank, StrId};

/// The first row whose words are all in a name decides.
const SIGNATURES: &[(&[&str], Idiom)] = &[
    (&["aten::scaled_dot_product_attention"], AttentionCall),
    (&["aten::_scaled_dot_product_attention_math"], AttentionFallback),
    (&["elementwise_kernel", "isneginf"], FallbackSoftmax),
    (&["transformers/", "): eager_attention_forward"], LibraryAttention),
    (&["): multi_head_attention_forward"], AttentionLayer),
    (&["aten::embedding_dense_backward"], DenseGradient),
    (&["aten::_embedding_bag_dense_backward"], DenseGradient),
    (&["EmbeddingDenseGrad"], DenseGradient),
    (&["tensorop", "16_", "_align1>"], UnalignedMatMul),
    (&["tensorop", "16_", "_align2>"], UnalignedMatMul),
    (&["Torch-Compiled Region"], CompiledRegion),
    (&["CompiledFunction"], CompiledRegion),
    (&["triton_", "_fused_"], CompiledRegion),
];

/// How the names of msprof's own exports start. A framework's profiler renames them.
const STANDALONE_FILES: &[&str] = &["op_summary", "op_statistic_", "task_time", "msprof_", "OpBasicInfo"];

pub(super) fn mark(rank: &mut Rank) {
    let names: BTreeSet<StrId> =
        rank.host.names().chain(rank.specs.iter().map(|(_, spec)| spec.name)).collect();
    let idiom = |name: StrId| {
        let holds = |words: &[&str]| words.iter().all(|word| rank.strings[name].contains(word));
        SIGNATURES.iter().find(|(words, _)| holds(words)).map(|&(_, idiom)| (name, idiom))
    };
    rank.idioms = names.into_iter().filter_map(idiom).collect();
    let mut files = rank.origins.values().filter_map(|origin| origin.path.rsplit('/').next());
    rank.standalone = rank.setup.framework.is_none()
        && !rank.host.kind.contains(&CallKind::Operator)
        && files.any(|file| STANDALONE_FILES.iter().any(|start| file.starts_with(start)));
}
