//! What an operator does, by its name.

use super::kernels::is_generated;
use crate::import::kernel_names::without_library;
use crate::import::keywords::{Keywords, first_match};
use crate::model::OpKind::{self, *};

/// Operators that only dispatch to others, which do the work and carry the cost.
const COMPOSITES: &[&str] = &[
    "linear",
    "matmul",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "scaled_dot_product_attention",
    "softmax",
    "log_softmax",
    "rms_norm",
    "to",
    "_to_copy",
    "clone",
    "contiguous",
    "relu",
    "square",
    "dropout",
    "zero",
    "masked_fill",
    "rsub",
];

/// Operators that never launch anything, so their arguments are not worth keeping.
const VIEWS: &[&str] = &[
    "aten::as_strided",
    "aten::empty",
    "aten::empty_like",
    "aten::empty_strided",
    "aten::expand",
    "aten::narrow",
    "aten::permute",
    "aten::select",
    "aten::slice",
    "aten::t",
    "aten::transpose",
    "aten::unsqueeze",
    "aten::view",
];

/// Words in the names of operators from outside PyTorch. The first that occurs decides.
const LIBRARY_WORDS: Keywords<OpKind> = &[
    (&["moe", "grouped_topk", "topk_softmax", "fused_experts", "sorttokens"], Moe),
    (&["reshape_and_cache", "concat_and_cache"], CacheWrite),
    (&["attention", "attn", "mha_", "mla_", "_vllm_fa", "sgl_kernel::fwd"], Attention),
    (&["convolution"], Convolution),
    (&["grouped_gemm", "groupedgemm", "grouped_mm"], GroupedMatMul),
    (&["gemm", "scaled_mm"], MatMul),
    (&["rms_norm", "rmsnorm"], RmsNorm),
    (&["layer_norm", "group_norm", "groupnorm"], LayerNorm),
    (&["rotary", "rope"], Rotary),
    (&["silu_and_mul", "gelu_and_mul", "gelu_tanh_and_mul", "swiglu"], OtherElementwise),
];

/// An ATen operator's name without its namespace and its mark for working in place.
pub(super) fn aten(name: &str) -> Option<&str> {
    name.strip_prefix("aten::").map(|name| name.strip_suffix('_').unwrap_or(name))
}

/// `None` where the name does not say, and the kernels must.
pub(in crate::import) fn operator_kind(name: &str) -> Option<OpKind> {
    if let Some(name) = aten(name) {
        return aten_kind(name);
    }
    if is_generated(name) {
        return Some(Compiled);
    }
    first_match(&without_library(name).to_ascii_lowercase(), LIBRARY_WORDS)
}

fn aten_kind(name: &str) -> Option<OpKind> {
    let forward = name.trim_end_matches("_data").trim_end_matches("_backward");
    let has = |word: &str| name.contains(word);
    Some(match forward {
        "mm" | "addmm" | "_addmm_activation" | "bmm" | "baddbmm" | "_scaled_mm" | "_int_mm" | "mv"
        | "addmv" | "linear" | "matmul" => MatMul,
        "_grouped_mm" | "_scaled_grouped_mm" => GroupedMatMul,
        "_softmax" | "_log_softmax" | "_safe_softmax" | "softmax" | "log_softmax" => Softmax,
        "add" => Add,
        "sub" | "rsub" => Subtract,
        "mul" => Multiply,
        "div" | "true_divide" => Divide,
        "neg" => Negate,
        "pow" | "square" => Power,
        "exp" => Exp,
        "log" => Log,
        "sqrt" => Sqrt,
        "rsqrt" => Rsqrt,
        "sigmoid" => Sigmoid,
        "silu" => Silu,
        "gelu" => Gelu,
        "native_dropout" | "_fused_dropout" | "dropout" => Dropout,
        "masked_fill" | "where" | "tril" | "triu" => Mask,
        "fill" | "zero" => Fill,
        "relu" | "clamp" | "clamp_min" | "clamp_max" | "threshold" | "tanh" | "elu" | "leaky_relu"
        | "hardtanh" | "hardswish" | "abs" | "cos" | "sin" | "erf" | "reciprocal" | "maximum" | "minimum"
        | "addcmul" | "addcdiv" | "lerp" | "eq" | "ne" | "lt" | "le" | "gt" | "ge" => OtherElementwise,
        "sum" => ReduceSum,
        "mean" => ReduceMean,
        "max" | "amax" => ReduceMax,
        "norm" | "linalg_vector_norm" => VectorNorm,
        "min" | "amin" | "std" | "var" | "logsumexp" | "cumsum" | "cumprod" | "argmax" | "argmin" | "all"
        | "any" | "prod" => OtherReduce,
        "copy" | "clone" => Copy,
        "contiguous" => Transpose,
        "to" | "_to_copy" => Cast,
        "cat" | "_cat" | "stack" | "_chunk_cat" => Concat,
        "multinomial" => Sampling,
        "uniform" | "normal" | "exponential" | "bernoulli" | "random" => Random,
        "sort" | "topk" | "argsort" => Sort,
        "_fused_adam" | "_fused_adamw" | "_fused_sgd" | "_fused_adagrad" => FusedOptimizer,
        _ if name.starts_with("_foreach_") => MultiTensor,
        _ if has("attention") && !name.ends_with("_math") && !has("multi_head") => Attention,
        _ if has("convolution") || has("conv_") || name.ends_with('d') && has("conv") => Convolution,
        _ if has("batch_norm") || has("instance_norm") => BatchNorm,
        _ if has("layer_norm") || has("group_norm") => LayerNorm,
        _ if has("rms_norm") => RmsNorm,
        _ if has("_pool") => Pooling,
        _ if has("upsample") || has("grid_sampler") => Resize,
        _ if has("nll_loss") || has("cross_entropy") => Loss,
        _ if has("embedding_bag") => Embedding,
        _ if has("index") || has("gather") || has("scatter") || has("embedding") => Index,
        _ => return None,
    })
}

/// Whether everything under this operator is one piece of work, such as a convolution with its bias and transposes.
pub(in crate::import) fn has_own_cost(name: &str) -> bool {
    match (aten(name), operator_kind(name)) {
        (Some(name), _) if COMPOSITES.contains(&name) => false,
        (Some(_), Some(kind)) => {
            let holds_others =
                matches!(kind, Concat | Sort | Pooling | Loss | Index | Resize | Sampling | Random);
            !holds_others && !matches!(kind, MultiTensor | FusedOptimizer)
        }
        // A library's layer can hold whole GEMMs and norms, which are better shown as themselves.
        (None, Some(Attention)) => name.contains("flash_attn") || name.starts_with("FlashAttn"),
        (None, Some(MatMul)) => name == "vllm::rocm_unquantized_gemm",
        _ => false,
    }
}

pub(in crate::import) fn is_view(name: &str) -> bool {
    VIEWS.contains(&name)
}

/// A range that stands for many operators, so that it says nothing about a kernel launched straight from it.
pub(in crate::import) fn is_wrapper(name: &str) -> bool {
    const STARTS: &[&str] = &["autograd::", "CompiledFunction", "Torch-Compiled", "profiler::", "Graphed"];
    name == "execute" || STARTS.iter().any(|start| name.starts_with(start))
}

pub(in crate::import) fn is_backward(name: &str) -> bool {
    ["backward", "Backward", "_bwd", "bprop", "cutlassB_", "dgrad", "wgrad", "_bw_", "_wrw"]
        .iter()
        .any(|word| name.contains(word))
}
