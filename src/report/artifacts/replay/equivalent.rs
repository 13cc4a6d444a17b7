//! The PyTorch call that does the work of an Ascend kernel, which has no recorded PyTorch arguments.

use super::Call;
use crate::report::{Argument, OperatorRow};

pub(super) fn call(operator: &OperatorRow) -> Option<Call> {
    let first = operator.arguments.first().filter(|argument| !argument.dtype.is_empty())?;
    let tensor =
        |dims: &[u64]| Argument { dims: dims.to_vec(), dtype: first.dtype.clone(), ..Argument::default() };
    let literal = |value: &str| Argument { value: value.to_owned(), ..Argument::default() };
    let size = |key: &str| operator.sizes.get(key).copied();
    let leading = |count: usize| operator.arguments.get(..count).map(<[Argument]>::to_vec);
    // A kernel with one operand has its scalar as an attribute, which is not recorded.
    let binary = || leading(2).unwrap_or_else(|| vec![first.clone(), literal("2")]);
    let last_axis = || first.dims.last().map(|size| literal(&format!("[{size}]")));
    let (name, arguments) = match operator.kind.as_str() {
        "matmul" => match (size("B")?, size("M")?, size("K")?, size("N")?) {
            (1, m, k, n) => ("mm", vec![tensor(&[m, k]), tensor(&[k, n])]),
            (batch, m, k, n) => ("bmm", vec![tensor(&[batch, m, k]), tensor(&[batch, k, n])]),
        },
        _ if operator.backward => return None,
        "attention" => {
            let (batch, heads, length) = (size("B")?, size("H_KV")?, size("N_KV")?);
            let query = tensor(&[batch, size("H_Q")?, size("N_Q")?, size("d_h_qk")?]);
            let (key, value) = (
                tensor(&[batch, heads, length, size("d_h_qk")?]),
                tensor(&[batch, heads, length, size("d_h_v")?]),
            );
            let causal = literal(if size("causal") == Some(1) { "True" } else { "False" });
            ("scaled_dot_product_attention", vec![query, key, value, literal(""), literal("0."), causal])
        }
        "add" => ("add", binary()),
        "subtract" => ("sub", binary()),
        "multiply" => ("mul", binary()),
        "divide" => ("div", binary()),
        "negate" => ("neg", leading(1)?),
        "copy" => ("clone", leading(1)?),
        kind @ ("exp" | "log" | "sqrt" | "rsqrt" | "sigmoid" | "silu" | "gelu") => (kind, leading(1)?),
        "softmax" => ("softmax", vec![first.clone(), literal("-1")]),
        "layer_norm" => ("layer_norm", vec![first.clone(), last_axis()?]),
        "rms_norm" => ("rms_norm", vec![first.clone(), last_axis()?]),
        _ => return None,
    };
    Some((format!("aten::{name}"), arguments))
}
