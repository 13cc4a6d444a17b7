//! Problem sizes of GEMMs, attention, convolutions and expert layers, from their arguments.

use super::arguments::{Arguments, product};
use super::operators::aten;
use super::sweeps::sweep;
use crate::model::{AttentionProblem, ConvolutionProblem, OpKind, Problem, Strings, Tensor, Workload};

/// `None` where the operator has no cost model, or an argument that its cost depends on was not recorded.
pub(in crate::import) fn workload(
    name: &str,
    kind: OpKind,
    tensors: &[Tensor],
    strings: &Strings,
) -> Option<Workload> {
    let arguments = Arguments { tensors, strings };
    match kind {
        OpKind::MatMul => matmul(name, arguments),
        OpKind::GroupedMatMul => grouped_matmul(name, arguments),
        OpKind::Attention => attention(name, arguments),
        OpKind::Convolution => convolution(aten(name)?, arguments),
        OpKind::Moe => experts(name, arguments),
        _ => sweep(name, kind, arguments),
    }
}

fn matmul(name: &str, arguments: Arguments) -> Option<Workload> {
    let name = aten(name).unwrap_or(name);
    let left = match name {
        "addmm" | "_addmm_activation" | "baddbmm" | "addmv" => 1,
        "mm" | "bmm" | "_scaled_mm" | "_int_mm" | "mv" | "matmul" => 0,
        "linear" | "vllm::rocm_unquantized_gemm" => return linear(arguments),
        _ => return None,
    };
    let (&k, outer) = arguments.dims(left)?.split_last()?;
    let (batch, m, inner, n) = match (outer, arguments.dims(left + 1)?) {
        (_, &[inner]) => (1, product(outer)?, inner, 1),
        (_, &[inner, n]) => (1, product(outer)?, inner, n),
        (&[ref batch @ .., m], &[.., inner, n]) => (product(batch)?, m, inner, n),
        _ => return None,
    };
    let problem = Problem::MatMul { batch, m, n, k, bias: left == 1 };
    (inner == k).then_some(Workload { dtype: arguments.dtype(left)?, problem })
}

fn linear(arguments: Arguments) -> Option<Workload> {
    let (&k, outer) = arguments.dims(0)?.split_last()?;
    let &[n, inner] = arguments.dims(1)? else { return None };
    let problem = Problem::MatMul { batch: 1, m: product(outer)?, n, k, bias: arguments.tensor(2).is_some() };
    (inner == k).then_some(Workload { dtype: arguments.dtype(0)?, problem })
}

fn grouped_matmul(name: &str, arguments: Arguments) -> Option<Workload> {
    aten(name)?;
    let (&k, outer) = arguments.dims(0)?.split_last()?;
    let &[groups, inner, n] = arguments.dims(1)? else { return None };
    let problem = Problem::GroupedMatMul { groups, m: product(outer)?, n, k };
    (inner == k).then_some(Workload { dtype: arguments.dtype(0)?, problem })
}

fn attention(name: &str, arguments: Arguments) -> Option<Workload> {
    // Whether heads come before the sequence, and where the causal flag stands. A backward pass starts with a gradient.
    let (heads_first, causal, backward) = match aten(name).unwrap_or(name) {
        "_scaled_dot_product_flash_attention" | "_scaled_dot_product_flash_attention_for_cpu" => {
            (true, 4, false)
        }
        "scaled_dot_product_attention" => (true, 5, false),
        "_scaled_dot_product_efficient_attention" | "_scaled_dot_product_cudnn_attention" => (true, 6, false),
        "_scaled_dot_product_flash_attention_backward" => (true, 11, true),
        "_scaled_dot_product_efficient_attention_backward" => (true, 11, true),
        "_scaled_dot_product_cudnn_attention_backward" => (true, 14, true),
        "_flash_attention_forward" => (false, 8, false),
        "_flash_attention_backward" => (false, 11, true),
        "_efficient_attention_forward" => (false, 9, false),
        "_efficient_attention_backward" => (false, 14, true),
        "FlashAttnFunc" | "flash_attn::_flash_attn_forward" => (false, 5, false),
        "aiter::mha_fwd" | "aiter::fmha_v3_fwd" => (false, 5, false),
        "flash_attn::_flash_attn_backward" => (false, 11, true),
        "aiter::mha_bwd" | "aiter::fmha_v3_bwd" => (false, 8, true),
        _ => return None,
    };
    let query = usize::from(backward);
    let sizes = |index| match *arguments.dims(index)? {
        [batch, heads, length, dim] if heads_first => Some([batch, heads, length, dim]),
        [batch, length, heads, dim] => Some([batch, heads, length, dim]),
        _ => None,
    };
    let [batch, query_heads, query_length, key_dim] = sizes(query)?;
    let [_, key_heads, key_length, _] = sizes(query + 1)?;
    let [.., value_dim] = sizes(query + 2)?;
    let problem = Problem::Attention(AttentionProblem {
        batch,
        query_heads,
        key_heads,
        query_length,
        key_length,
        key_dim,
        value_dim,
        causal: arguments.flag(causal),
        backward,
    });
    Some(Workload { dtype: arguments.dtype(query)?, problem })
}

fn convolution(name: &str, arguments: Arguments) -> Option<Workload> {
    if name == "convolution_backward" {
        return convolution_backward(arguments);
    }
    let ([stride, padding, dilation, groups], transposed) = match name {
        "convolution" | "_convolution" => ([3, 4, 5, 8], arguments.flag(6)?),
        "conv1d" | "conv2d" | "conv3d" => ([3, 4, 5, 6], false),
        "cudnn_convolution" => ([3, 2, 4, 5], false),
        "miopen_convolution" | "miopen_depthwise_convolution" => ([4, 3, 5, 6], false),
        _ => return None,
    };
    let (&[batch, _, ref extent @ ..], weight) = (arguments.dims(0)?, arguments.dims(1)?) else {
        return None;
    };
    let &[first, second, ref window @ ..] = weight else { return None };
    let groups = arguments.integer(groups)?;
    let along = |index: usize, axis: usize| {
        let list = arguments.integers(index)?;
        list.get(axis).or(list.first()).map(|&value| value as f64)
    };
    let mut output = batch as f64 * if transposed { second as f64 * groups as f64 } else { first as f64 };
    for (axis, (&size, &taps)) in extent.iter().zip(window).enumerate() {
        let (size, stride, padding) = (size as f64, along(stride, axis)?, along(padding, axis)?);
        let reach = along(dilation, axis)? * (taps as f64 - 1.0) + 1.0;
        output *= match transposed {
            true => (size - 1.0) * stride - 2.0 * padding + reach + along(7, axis).unwrap_or(0.0),
            false => ((size + 2.0 * padding - reach) / stride).floor() + 1.0,
        };
    }
    if extent.len() != window.len() || !output.is_finite() || output < 1.0 {
        return None;
    }
    let problem = Problem::Convolution(ConvolutionProblem {
        input: arguments.elements(0)?,
        output: output as u64,
        weight_dims: weight.to_vec(),
        groups,
        bias: arguments.dims(2).is_some_and(|bias| bias.len() == 1),
        transposed,
        passes: 1,
    });
    Some(Workload { dtype: arguments.dtype(0)?, problem })
}

fn convolution_backward(arguments: Arguments) -> Option<Workload> {
    let &[input_gradient, weight_gradient, bias] = arguments.flags(10)?.as_slice() else { return None };
    let passes = u8::from(input_gradient) + u8::from(weight_gradient);
    let problem = Problem::Convolution(ConvolutionProblem {
        input: arguments.elements(1)?,
        output: arguments.elements(0)?,
        weight_dims: arguments.dims(2)?.to_vec(),
        groups: arguments.integer(9)?,
        bias,
        transposed: arguments.flag(7)?,
        passes,
    });
    (passes > 0).then_some(Workload { dtype: arguments.dtype(1)?, problem })
}

/// A fused expert layer takes the tokens, both sets of weights and the routing, in that order.
fn experts(name: &str, arguments: Arguments) -> Option<Workload> {
    let &[tokens, hidden] = arguments.dims(0)? else { return None };
    let &[experts, up, input] = arguments.dims(1)? else { return None };
    let &[_, output, inner] = arguments.dims(2)? else { return None };
    let &[routed, top_k] = arguments.dims(3)? else { return None };
    let gated = inner.checked_mul(2) == Some(up);
    let fits = input == hidden && output == hidden && routed == tokens && (gated || up == inner);
    let whole_layer = name.contains("fused") || name.contains("fmoe");
    let problem = Problem::Moe { tokens, hidden, inner, experts, top_k, gated };
    (fits && whole_layer).then_some(Workload { dtype: arguments.dtype(1)?, problem })
}
