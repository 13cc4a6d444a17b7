//! Problem sizes of attention, from its arguments and, over a paged cache, from the batch's lengths.

use super::arguments::Arguments;
use super::operators::aten;
use crate::model::{AttentionProblem, BatchLengths, Mask, Problem, Window, Workload};

/// Operators over a paged cache, by a part of their name, and where the query stands. Keys and values follow it.
const PAGED: &[(&str, usize)] = &[
    ("::unified_attention", 0),
    ("_vllm_fa2_C::varlen_fwd", 0),
    ("_vllm_fa3_C::fwd", 0),
    ("sgl_kernel::fwd", 0),
    ("mha_varlen_fwd", 0),
    ("mha_batch_prefill", 0),
    ("paged_attention_ragged", 2),
];

/// Where an operator takes a mask or a bias.
const MASKS: &[(&str, usize)] = &[
    ("scaled_dot_product_attention", 3),
    ("_scaled_dot_product_efficient_attention", 3),
    ("_scaled_dot_product_cudnn_attention", 3),
    ("_scaled_dot_product_efficient_attention_backward", 4),
    ("_scaled_dot_product_cudnn_attention_backward", 8),
];

fn paged_query(name: &str) -> Option<usize> {
    PAGED.iter().find(|(part, _)| name.contains(part)).map(|&(_, query)| query)
}

/// Whether the operator's cost follows from the lengths of the server's batch.
pub(in crate::import) fn is_paged_attention(name: &str) -> bool {
    paged_query(name).is_some()
}

pub(super) fn attention(name: &str, arguments: Arguments, lengths: Option<BatchLengths>) -> Option<Workload> {
    match paged_query(name) {
        Some(query) => paged(query, arguments, lengths?),
        None => dense(name, arguments),
    }
}

fn dense(name: &str, arguments: Arguments) -> Option<Workload> {
    // Whether heads come before the sequence, and where the causal flag and the window stand.
    let name = aten(name).unwrap_or(name);
    let (heads_first, causal, window) = match name {
        "_scaled_dot_product_flash_attention" | "_scaled_dot_product_flash_attention_for_cpu" => {
            (true, 4, None)
        }
        "scaled_dot_product_attention" => (true, 5, None),
        "_scaled_dot_product_efficient_attention" | "_scaled_dot_product_cudnn_attention" => (true, 6, None),
        "_scaled_dot_product_flash_attention_backward" => (true, 11, None),
        "_scaled_dot_product_efficient_attention_backward" => (true, 11, None),
        "_scaled_dot_product_cudnn_attention_backward" => (true, 14, None),
        "_flash_attention_forward" => (false, 8, Some(11)),
        "_flash_attention_backward" => (false, 11, Some(15)),
        "_efficient_attention_forward" => (false, 9, Some(13)),
        "_efficient_attention_backward" => (false, 14, Some(18)),
        "FlashAttnFunc" | "flash_attn::_flash_attn_forward" => (false, 5, Some(6)),
        "aiter::mha_fwd" | "aiter::fmha_v3_fwd" => (false, 5, Some(6)),
        "flash_attn::_flash_attn_backward" => (false, 11, Some(12)),
        "aiter::mha_bwd" | "aiter::fmha_v3_bwd" => (false, 8, Some(9)),
        _ => return None,
    };
    // A backward pass starts with a gradient.
    let backward = name.ends_with("_backward") || name.ends_with("_bwd");
    let query = usize::from(backward);
    let sizes = |index| match *arguments.dims(index)? {
        [batch, heads, length, dim] if heads_first => Some([batch, heads, length, dim]),
        [batch, length, heads, dim] => Some([batch, heads, length, dim]),
        _ => None,
    };
    let [batch, query_heads, query_length, key_dim] = sizes(query)?;
    let [_, key_heads, key_length, _] = sizes(query + 1)?;
    let [.., value_dim] = sizes(query + 2)?;
    let mask = MASKS.iter().find(|(operator, _)| *operator == name).and_then(|&(_, at)| arguments.tensor(at));
    let problem = Problem::Attention(AttentionProblem {
        batch,
        query_heads,
        key_heads,
        query_length,
        key_length,
        key_dim,
        value_dim,
        causal: arguments.flag(causal),
        mask: mask.and_then(|mask| Mask::of(mask, query_length, key_length)),
        backward,
        window: window.map(|at| window_at(at, name, arguments)).unwrap_or_default(),
        paged: None,
    });
    Some(Workload { dtype: arguments.dtype(query)?, problem })
}

/// A negative side has no limit.
fn window_at(at: usize, name: &str, arguments: Arguments) -> Window {
    let side = |size: i64| u64::try_from(size).ok();
    match arguments.integers(at).as_deref() {
        // One size that counts the query's own key, and 0 for none.
        Some(&[size]) if name.starts_with("_efficient") => {
            Window { left: side(size.saturating_sub(1)), right: None }
        }
        Some(&[left]) => Window { left: side(left), right: arguments.integer(at + 1) },
        Some(&[left, right]) => Window { left: side(left), right: side(right) },
        _ => Window::default(),
    }
}

/// Keys and values are the new tokens' or the whole cache. Either way they end with heads and their size.
fn paged(query: usize, arguments: Arguments, lengths: BatchLengths) -> Option<Workload> {
    let &[_, .., key_heads, key_dim] = arguments.dims(query + 1)? else { return None };
    let &[_, .., value_dim] = arguments.dims(query + 2)? else { return None };
    let (tokens, query_heads) = match *arguments.dims(query)? {
        [tokens, heads, dim] if dim == key_dim => (tokens, heads),
        [tokens, width] if width.checked_rem(key_dim)? == 0 => (tokens, width / key_dim),
        _ => return None,
    };
    // A call on fewer tokens, as of a draft model, is not about this batch.
    if tokens < lengths.queries || query_heads.checked_rem(key_heads)? != 0 {
        return None;
    }
    let query_length = lengths.squares.div_ceil(lengths.queries);
    let batch = lengths.queries.div_ceil(query_length);
    let problem = Problem::Attention(AttentionProblem {
        batch,
        query_heads,
        key_heads,
        query_length,
        key_length: lengths.keys.div_ceil(batch),
        key_dim,
        value_dim,
        causal: Some(true),
        mask: None,
        backward: false,
        window: Window::default(),
        paged: Some((lengths, arguments.dtype(query + 1)?)),
    });
    Some(Workload { dtype: arguments.dtype(query)?, problem })
}
