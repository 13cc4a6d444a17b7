//! The names of host calls and kernels that give an idiom away, and the files that show a profiler run by itself.

use std::collections::BTreeSet;

use crate::model::Idiom::{self, *};
use crate::model::{CallKind, Rank, StrId};

/// The first row whose words are all in a name decides.
const SIGNATURES: &[(&[&str], Idiom)] = &[
    (&["autograd::engine::evaluate_function"], BackwardNode),
    (&["torch/serialization.py", "): save"], Saving),
    (&["safetensors", "): save_"], Saving),
    (&["torch/distributed/checkpoint/", "): save"], Saving),
    (&["): save_pretrained"], Saving),
    (&["save_checkpoint"], Saving),
    (&["triton/testing.py", "): do_bench"], Tuning),
    (&["triton/runtime/autotuner.py", "): _bench"], Tuning),
    (&["): benchmark_all_configs"], Tuning),
    (&["aten::", "stm_cell"], RecurrentCell),
    (&["aten::", "gru_cell"], RecurrentCell),
    (&["aten::rnn_", "_cell"], RecurrentCell),
    (&["aten::index_add"], Routing),
    (&["aten::index_put"], Routing),
    (&["aten::scatter_add"], Routing),
    (&["aten::nonzero"], Routing),
    (&["<built-in function collect>"], Collecting),
    (&["<built-in", "_emptyCache"], EmptyingCache),
    (&["): empty_cache"], EmptyingCache),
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
    (&["Torch-Compiled Region"], CompiledFrame),
    (&["CompiledFunction"], CompiledRegion),
    (&["triton_", "_fused_"], CompiledRegion),
    (&["moe::dev::"], FusedExperts),
    (&["moe_align_block_size"], FusedExperts),
    (&["fused_moe_kernel"], FusedExperts),
    (&["marlin_moe"], FusedExperts),
];

/// Names that are also the start of other operators'.
const WHOLE_NAMES: &[(&str, Idiom)] = &[
    ("aten::to", Transfer),
    ("aten::copy_", Transfer),
    ("aten::isnan", NanCheck),
    ("aten::tanh", Gate),
    ("aten::sigmoid", Gate),
];

/// How the names of msprof's own exports start. A framework's profiler renames them.
const STANDALONE_FILES: &[&str] = &["op_summary", "op_statistic_", "task_time", "msprof_", "OpBasicInfo"];

pub(super) fn mark(rank: &mut Rank) {
    let names: BTreeSet<StrId> =
        rank.host.names().chain(rank.specs.iter().map(|(_, spec)| spec.name)).collect();
    let idiom = |name: StrId| {
        let holds = |words: &[&str]| words.iter().all(|word| rank.strings[name].contains(word));
        let whole = WHOLE_NAMES.iter().find(|(whole, _)| *whole == &rank.strings[name]).map(|row| row.1);
        Some((name, whole.or_else(|| SIGNATURES.iter().find(|(words, _)| holds(words)).map(|row| row.1))?))
    };
    rank.idioms = names.into_iter().filter_map(idiom).collect();
    let mut files = rank.origins.values().filter_map(|origin| origin.path.rsplit('/').next());
    rank.standalone = rank.setup.framework.is_none()
        && !rank.host.kind.contains(&CallKind::Operator)
        && files.any(|file| STANDALONE_FILES.iter().any(|start| file.starts_with(start)));
}
