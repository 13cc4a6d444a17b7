//! The PyTorch call that does the work of an Ascend kernel, which has no recorded PyTorch arguments.
//!
//! A kernel's attributes are not recorded. Where its shapes leave the work open, it has no call.

mod foreach;
mod matmul;
mod windows;

use super::{Call, Operand};
use crate::report::OperatorRow;

/// An ATen operator's name, and its arguments.
type Equivalent = (String, Vec<Operand>);

/// Types that PyTorch spells alike, and that take one tensor.
const UNARY: [&str; 10] = ["abs", "ceil", "cos", "erf", "floor", "reciprocal", "relu", "sign", "sin", "tanh"];

struct Kernel<'a> {
    row: &'a OperatorRow,
    /// That of the first tensor with data, which a list of dimensions may precede.
    dtype: &'a str,
    outputs: Vec<Vec<u64>>,
}

pub(super) fn call(row: &OperatorRow) -> Option<Call> {
    let is_operand = |dims: &[u64]| row.kind != "convolution" || dims.len() > 2;
    let first = row.arguments.iter().find(|argument| is_operand(&argument.dims))?;
    let shape = |shape: &str| shape.split(',').filter_map(|size| size.parse().ok()).collect();
    let outputs = row.output_shapes.iter().flat_map(|shapes| shapes.split(';')).map(shape).collect();
    let kernel = Kernel { row, dtype: Some(&first.dtype).filter(|dtype| !dtype.is_empty())?, outputs };
    let (name, operands) = match row.kind.as_str() {
        "matmul" => kernel.matmul(),
        "convolution" => kernel.convolution(),
        "pooling" => kernel.max_pool(),
        "multi_tensor" => kernel.foreach(),
        "attention" => kernel.attention(),
        _ if row.backward => kernel.gradient(),
        _ => kernel.sweep(),
    }?;
    Some((format!("aten::{name}"), operands))
}

impl Kernel<'_> {
    fn size(&self, key: &str) -> Option<u64> {
        self.row.sizes.get(key).copied()
    }

    fn dims(&self, input: usize) -> Option<&[u64]> {
        Some(&self.row.arguments.get(input)?.dims)
    }

    fn format(&self, input: usize) -> &str {
        self.row.formats.as_deref().and_then(|formats| formats.split(';').nth(input)).unwrap_or_default()
    }

    fn tensor(&self, dims: &[u64]) -> Operand {
        Operand::tensor(dims, &[], self.dtype)
    }

    fn input(&self, input: usize) -> Option<Operand> {
        self.row.arguments.get(input).map(Operand::recorded)
    }

    fn attention(&self) -> Option<Equivalent> {
        let (batch, heads, length) = (self.size("B")?, self.size("H_KV")?, self.size("N_KV")?);
        let (query_heads, queries) = (self.size("H_Q")?, self.size("N_Q")?);
        let mut operands = vec![
            self.tensor(&[batch, query_heads, queries, self.size("d_h_qk")?]),
            self.tensor(&[batch, heads, length, self.size("d_h_qk")?]),
            self.tensor(&[batch, heads, length, self.size("d_h_v")?]),
        ];
        // Absent are the mask, or the forward pass's results, which the runner makes itself.
        let (name, absent) = match self.row.backward {
            true => ("_scaled_dot_product_flash_attention_backward", 6),
            false => ("scaled_dot_product_attention", 1),
        };
        if self.row.backward {
            operands.insert(0, self.tensor(&[batch, query_heads, queries, self.size("d_h_v")?]));
        }
        operands.extend(vec![Operand::plain(()); absent]);
        operands.extend([Operand::plain(0.0), Operand::plain(self.size("causal") == Some(1))]);
        Some((name.to_owned(), operands))
    }

    fn gradient(&self) -> Option<Equivalent> {
        let operands = vec![self.input(0)?, self.input(1)?, Operand::plain(0)];
        (self.row.op_type == "ReluGrad").then(|| ("threshold_backward".to_owned(), operands))
    }

    fn sweep(&self) -> Option<Equivalent> {
        let (first, dims) = (self.input(0)?, self.dims(0)?);
        let (op_type, output) = (self.row.op_type.to_ascii_lowercase(), self.outputs.first());
        // A kernel with one operand has its scalar as an attribute.
        let second = || Some(self.input(1).unwrap_or(Operand::plain(2)));
        let last_axis = || dims.last().map(|size| Operand::plain([*size]));
        let axes = || reduced_axes(dims, output.map_or(&[], Vec::as_slice)).map(Operand::plain);
        let (name, further) = match self.row.kind.as_str() {
            _ if UNARY.contains(&op_type.as_str()) => (op_type.as_str(), None),
            "add" => ("add", second()),
            "subtract" => ("sub", second()),
            "multiply" => ("mul", second()),
            "divide" => ("div", second()),
            "negate" => ("neg", None),
            // Those that pad, tile or broadcast do other work.
            "copy" if output.is_none_or(|output| output == dims) => ("clone", None),
            "fill" if op_type == "zeroslike" => ("zero_", None),
            kind @ ("exp" | "log" | "sqrt" | "rsqrt" | "sigmoid" | "silu" | "gelu") => (kind, None),
            "softmax" => ("softmax", Some(Operand::plain(-1))),
            kind @ ("layer_norm" | "rms_norm") => (kind, Some(last_axis()?)),
            "reduce_sum" if op_type.starts_with("reducesum") => ("sum", Some(axes()?)),
            "reduce_mean" => ("mean", Some(axes()?)),
            "concat" => return self.concat(output?),
            _ => return None,
        };
        Some((name.to_owned(), [first].into_iter().chain(further).collect()))
    }

    fn concat(&self, output: &[u64]) -> Option<Equivalent> {
        let axis = self.dims(0)?.iter().zip(output).position(|(own, whole)| own != whole)?;
        let parts = self.row.arguments.iter().filter(|part| part.dims.len() == output.len());
        let length = parts.clone().map(|part| part.dims[axis]).fold(0, u64::saturating_add);
        let operands = vec![Operand::list(parts.map(Operand::recorded)), Operand::plain(axis)];
        (length == output[axis]).then(|| ("cat".to_owned(), operands))
    }
}

/// The axes of `input` that `output` lacks, unless equal sizes leave a choice.
fn reduced_axes(input: &[u64], output: &[u64]) -> Option<Vec<usize>> {
    let matched = |backwards: bool| {
        let mut axes: Vec<usize> = (0..input.len()).filter(|axis| input[*axis] != 1).collect();
        let mut kept: Vec<u64> = output.iter().copied().filter(|size| *size != 1).collect();
        if backwards {
            axes.reverse();
        } else {
            kept.reverse();
        }
        axes.retain(|axis| kept.pop_if(|size| *size == input[*axis]).is_none());
        axes.sort_unstable();
        (kept.is_empty() && !axes.is_empty()).then_some(axes)
    };
    let keeps_axes = input.len() == output.len() && input.iter().zip(output).all(|(a, b)| a == b || *b == 1);
    if keeps_axes && input != output {
        return Some((0..input.len()).filter(|axis| input[*axis] != output[*axis]).collect());
    }
    matched(false).filter(|axes| Some(axes) == matched(true).as_ref())
}
