//! Arithmetic and traffic of operators that pass over their tensors once or twice.

use super::arguments::{Arguments, product};
use super::operators::aten;
use crate::model::{DataType, OpKind, Problem, Workload};

const COMPARISONS: &[&str] = &["eq", "ne", "lt", "le", "gt", "ge"];

pub(super) fn sweep(name: &str, kind: OpKind, arguments: Arguments) -> Option<Workload> {
    use OpKind::*;
    let (flops, bytes) = match kind {
        Compiled => compiled(name, arguments)?,
        RmsNorm => rms_norm(name, arguments)?,
        BatchNorm | LayerNorm => norm(aten(name)?, arguments)?,
        Softmax => softmax(aten(name)?, arguments)?,
        ReduceSum | ReduceMean | ReduceMax | VectorNorm | OtherReduce => reduce(aten(name)?, arguments)?,
        Copy | Cast if name == "aten::copy_" => {
            let count = arguments.elements(0)? as f64;
            (count, arguments.bytes(0) + count * arguments.dtype(1)?.bytes())
        }
        Fill => (0.0, aten(name).map(|_| arguments.bytes(0))?),
        Add | Subtract | Multiply | Divide | Negate | Power | Exp | Log | Sqrt | Rsqrt | Sigmoid | Silu
        | Gelu | Mask | Dropout | OtherElementwise => pointwise(name, arguments)?,
        _ => return None,
    };
    let dtype = arguments.tensors.iter().find_map(|tensor| tensor.dtype)?;
    let problem = Problem::Sweep { flops: flops as u64, bytes: bytes as u64 };
    (bytes > 0.0).then_some(Workload { dtype, problem })
}

/// Reads every operand and writes one tensor of their broadcast shape.
fn pointwise(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let base = aten(name)?;
    // A tensor after these is the `out=` argument.
    let operand_count = match base {
        "where" | "addcmul" | "addcdiv" | "lerp" | "clamp" | "masked_fill" => 3,
        "add" | "sub" | "rsub" | "mul" | "div" | "true_divide" | "pow" | "maximum" | "minimum" => 2,
        _ if base.ends_with("_backward") || COMPARISONS.contains(&base) => 2,
        _ => 1,
    };
    let operands = || (0..operand_count).filter_map(|index| arguments.tensor(index));
    let mut shape: Vec<u64> = Vec::new();
    for operand in operands() {
        shape.resize(shape.len().max(operand.dims.len()), 1);
        let sizes = shape.iter_mut().zip(operand.dims.iter().rev());
        sizes.filter(|(size, _)| **size == 1).for_each(|(size, &own)| *size = own);
    }
    let result = match base {
        _ if name.ends_with('_') => arguments.dtype(0)?,
        _ if COMPARISONS.contains(&base) => DataType::Bool,
        // A tensor without dimensions does not widen the result.
        _ => operands().map(|operand| (!operand.dims.is_empty(), operand.dtype)).max()?.1?,
    };
    let count = product(&shape)? as f64;
    Some((
        count,
        (0..operand_count).map(|index| arguments.bytes(index)).sum::<f64>() + count * result.bytes(),
    ))
}

fn reduce(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let (dims, count) = (arguments.dims(0)?, arguments.elements(0)?);
    let axes = arguments.integers(if name.ends_with("norm") { 2 } else { 1 }).unwrap_or_default();
    let rank = dims.len() as i64;
    let kept = (0..rank).zip(dims).filter(|(axis, _)| !axes.contains(axis) && !axes.contains(&(axis - rank)));
    let written = match name {
        "cumsum" | "cumprod" => count as f64,
        _ if axes.is_empty() => 1.0,
        _ => kept.map(|(_, &size)| size as f64).product(),
    };
    Some((count as f64, arguments.bytes(0) + written * arguments.dtype(0)?.bytes()))
}

fn softmax(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let count = arguments.elements(0)? as f64;
    Some(match name.contains("backward") {
        true => (4.0 * count, 3.0 * arguments.bytes(0)),
        false => (5.0 * count, 2.0 * arguments.bytes(0)),
    })
}

fn norm(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let (dims, count) = (arguments.dims(0)?, arguments.elements(0)? as f64);
    if name.ends_with("_backward") {
        return Some((9.0 * count, 3.0 * arguments.bytes(0)));
    }
    // Where the weight stands (the bias follows it), and whether statistics are computed from the input.
    let (channels, weight, training) = match name.trim_start_matches("native_") {
        "layer_norm" => {
            let shape = arguments.integers(1).map(|shape| shape.iter().map(|&size| size as f64).product());
            (shape.or(dims.last().map(|&size| size as f64))?, 2, true)
        }
        "group_norm" => (*dims.get(1)? as f64, if name.starts_with("native_") { 1 } else { 2 }, true),
        "batch_norm"
        | "cudnn_batch_norm"
        | "miopen_batch_norm"
        | "_batch_norm_impl_index"
        | "instance_norm" => (*dims.get(1)? as f64, 1, arguments.flag(5).unwrap_or(true)),
        _ => return None,
    };
    let parameters = [weight, weight + 1].iter().filter(|&&index| arguments.tensor(index).is_some()).count();
    let (vectors, passes) = if training { (4, 5.0) } else { (2, 2.0) };
    let small = (vectors + parameters) as f64 * channels * arguments.dtype(0)?.bytes();
    Some((passes * count + 6.0 * channels, 2.0 * arguments.bytes(0) + small))
}

/// Libraries pass outputs and residuals as further tensors of the input's shape, or return the output.
fn rms_norm(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let (dims, count) = (arguments.dims(0)?, arguments.elements(0)? as f64);
    let channels = (*dims.last()?).max(1) as f64;
    if name.contains("backward") || name.contains("bwd") {
        return Some((9.0 * count, 3.0 * arguments.bytes(0)));
    }
    let alike = (0..arguments.tensors.len()).filter(|&index| arguments.dims(index) == Some(dims));
    let with_residual = name.contains("add");
    let least = arguments.bytes(0) * if with_residual { 4.0 } else { 2.0 };
    let swept = alike.map(|index| arguments.bytes(index)).sum::<f64>().max(least);
    let flops = if with_residual { 5.0 } else { 4.0 } * count + 2.0 * count / channels;
    Some((flops, swept + channels * arguments.dtype(0)?.bytes()))
}

/// A kernel from `torch.compile`: its name lists the fused operators, and its last integers its extent.
fn compiled(name: &str, arguments: Arguments) -> Option<(f64, f64)> {
    let (form, fused) = name.strip_prefix("triton_")?.split_once("_fused")?;
    let extents = match form {
        "poi" => 1,
        "red" | "per" => 2,
        _ => return None,
    };
    let places = 0..arguments.tensors.len();
    let numbers: Vec<u64> =
        places.clone().rev().map_while(|index| arguments.integer(index)).take(extents).collect();
    let count = product(&numbers).filter(|_| numbers.len() == extents)? as f64;
    let weight = |word| match word {
        "add" | "sub" | "mul" | "div" | "neg" | "abs" | "relu" | "mean" | "sum" | "amax" | "where" => 1.0,
        "pow" | "rsqrt" | "sqrt" => 2.0,
        "exp" | "log" | "silu" | "sigmoid" | "tanh" | "cos" | "sin" => 4.0,
        "gelu" => 8.0,
        _ => 0.0,
    };
    let element = arguments.tensors.iter().find_map(|tensor| tensor.dtype)?.bytes();
    // A table that is far larger than the kernel's extent is only looked up in.
    let touched = |index| match arguments.elements(index) {
        Some(size) if size as f64 > 8.0 * count => count * element,
        _ => arguments.bytes(index),
    };
    let flops = count * fused.split('_').map(weight).sum::<f64>();
    let written_in_place = if extents == 1 && flops > 0.0 { count * element } else { 0.0 };
    Some((flops, places.map(touched).sum::<f64>() + written_in_place))
}
