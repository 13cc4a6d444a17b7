//! Reads problem sizes off a kernel's tensors. Tiled formats count with their padding, which the cores do compute.

use super::kinds::is_listed;
use crate::model::{
    AttentionProblem, ConvolutionProblem, Mask, OpKind, Problem, Strings, Tensor, Window, Workload, product,
};

/// The side of the fixed mask that stands for a causal one of any length.
const COMPRESSED_MASK: u64 = 2048;
/// The last dimension of attention's softmax statistics.
const STATISTICS_WIDTH: u64 = 8;
/// How far tiling can pad a dimension.
const LARGEST_TILE: u64 = 64;

pub(super) struct Call<'a> {
    pub op_type: &'a str,
    pub kind: OpKind,
    pub backward: bool,
    pub inputs: &'a [Tensor],
    pub outputs: &'a [Tensor],
}

impl Call<'_> {
    pub fn workload(&self, strings: &Strings) -> Option<Workload> {
        let matrix = |tensors: &[Tensor], index: usize| Matrix::of(tensors.get(index)?, strings);
        let matrices = || Some([matrix(self.inputs, 0)?, matrix(self.inputs, 1)?, matrix(self.outputs, 0)?]);
        let problem = match self.kind {
            OpKind::MatMul => self.matmul(matrices()?),
            OpKind::GroupedMatMul => self.grouped_matmul(matrices()?),
            OpKind::Attention => self.attention(),
            // Its other operands are caches of states.
            OpKind::Convolution if self.op_type.contains("Causal") => None,
            OpKind::Convolution => self.convolution(strings),
            _ => self.sweep(),
        }?;
        let mut operands = self.inputs.iter().filter(|tensor| !tensor.dims.is_empty());
        let operand = match self.kind {
            // Its first input can be the list of the result's dimensions.
            OpKind::Convolution => operands.find(|tensor| tensor.dims.len() > 2),
            OpKind::Fill => self.outputs.first(),
            _ => operands.next(),
        };
        Some(Workload { dtype: operand?.dtype?, problem })
    }

    /// Either input may be transposed, so M and N come from the output.
    fn matmul(&self, [left, right, output]: [Matrix; 3]) -> Option<Problem> {
        let k = left.side_other_than(output.rows)?;
        // Packed 4-bit weights list fewer columns than they hold.
        let is_packed = self.inputs[0].dtype != self.inputs[1].dtype;
        let fits = is_packed || right.side_other_than(output.columns).is_some_and(|side| alike(side, k));
        let bias = self.inputs.get(2).is_some_and(|bias| !bias.dims.is_empty());
        let (batch, m) = if right.batch == 1 {
            (1, product([output.batch, output.rows]))
        } else {
            (output.batch, output.rows)
        };
        fits.then_some(Problem::MatMul { batch, m, n: output.columns, k, bias })
    }

    fn grouped_matmul(&self, [left, right, output]: [Matrix; 3]) -> Option<Problem> {
        let inner = left.side_other_than(output.rows)?;
        let n = output.columns;
        match (right.batch, output.batch) {
            // A weight gradient: the tokens are the inner dimension, and each group has its own output.
            (1, groups @ 2..) => Some(Problem::GroupedMatMul { groups, m: inner, n, k: output.rows }),
            // The gate halves the columns, and scales are a second output.
            (groups, 1) if self.op_type.contains("Swiglu") => {
                Some(Problem::GroupedMatMul { groups, m: output.rows, n: n.checked_mul(2)?, k: inner })
            }
            (groups, 1) if self.outputs.iter().filter(|output| !output.dims.is_empty()).count() == 1 => {
                Some(Problem::GroupedMatMul { groups, m: output.rows, n, k: inner })
            }
            _ => None,
        }
    }

    /// Decoding kernels list a whole cache, not the part of it that they read, so they have no model.
    fn attention(&self) -> Option<Problem> {
        if !["FlashAttentionScore", "PromptFlashAttention"].iter().any(|name| self.op_type.starts_with(name))
        {
            return None;
        }
        let [query, key, value, rest @ ..] = self.inputs else { return None };
        let statistics = self.outputs.iter().chain(rest).find_map(|tensor| match tensor.dims[..] {
            [batch, heads, length, STATISTICS_WIDTH] => Some((batch, heads, length)),
            _ => None,
        });
        let (batch, query_heads, query_length) = statistics.or(match query.dims[..] {
            [batch, one, other, _] => Some((batch, one.min(other), one.max(other))),
            _ => None,
        })?;
        let length_axis = query.dims.iter().position(|&dim| dim == query_length)?;
        let key_length = *key.dims.get(length_axis)?;
        let exactly = |tensor: &Tensor, factors: [u64; 3]| {
            let (elements, divisor) = (tensor.elements(), product(factors));
            (elements.checked_rem(divisor)? == 0 && elements > 0).then(|| elements / divisor)
        };
        let key_dim = exactly(query, [batch, query_heads, query_length])?;
        let key_heads = exactly(key, [batch, key_length, key_dim])?;
        let value_dim = exactly(value, [batch, key_length, key_heads])?;
        let mask = rest
            .iter()
            .find(|tensor| tensor.dims.len() > 1 && tensor.dtype.is_some_and(|t| t.bytes() <= 1.0));
        let causal = match mask {
            None if rest.iter().all(|tensor| tensor.dims.len() != 2) => Some(false),
            Some(mask) if mask.dims == [COMPRESSED_MASK; 2] && query_length != COMPRESSED_MASK => Some(true),
            _ => None,
        };
        Some(Problem::Attention(AttentionProblem {
            batch,
            query_heads,
            key_heads,
            query_length,
            key_length,
            key_dim,
            value_dim,
            causal,
            mask: mask
                .filter(|mask| mask.dims != [COMPRESSED_MASK; 2])
                .and_then(|mask| Mask::of(mask, query_length, key_length)),
            backward: self.backward,
            window: Window::default(),
            paged: None,
        }))
    }

    fn convolution(&self, strings: &Strings) -> Option<Problem> {
        let mut operands = self.inputs.iter().filter(|tensor| tensor.dims.len() > 2);
        let (first, second, result) = (operands.next()?, operands.next()?, self.outputs.first()?);
        let (input, weight, output) = match self.op_type {
            name if name.contains("BackpropFilter") => (first, result, second),
            name if name.contains("BackpropInput") => (result, first, second),
            _ => (first, second, result),
        };
        let is_tiled = weight.format.is_some_and(|format| strings[format].starts_with("FRACTAL_Z"));
        let weight_dims = match weight.dims[..] {
            [window, blocks, block, channels] if is_tiled => {
                vec![product([blocks, block]), product([window, channels])]
            }
            [_, _, _, ..] if !is_tiled => weight.dims.clone(),
            _ => return None,
        };
        Some(Problem::Convolution(ConvolutionProblem {
            input: input.elements(),
            output: output.elements(),
            weight_dims,
            groups: 1,
            bias: !self.backward && self.inputs.get(2).is_some_and(|bias| bias.dims.len() == 1),
            transposed: self.op_type.contains("Transpose") || self.op_type.starts_with("Deconv"),
            passes: 1,
        }))
    }

    fn sweep(&self) -> Option<Problem> {
        use OpKind::*;
        let size = |tensors: &[Tensor]| tensors.iter().map(Tensor::bytes).fold(0, u64::saturating_add);
        let (read, written) = (size(self.inputs), size(self.outputs));
        let all = |tensors: &[Tensor]| tensors.iter().map(Tensor::elements).fold(0, u64::saturating_add);
        let elements = match self.kind {
            // One operation for each element of each tensor in the list, which a norm does not write back.
            MultiTensor if self.op_type.contains("Norm") => all(self.inputs),
            MultiTensor => all(self.outputs),
            _ => self.inputs.iter().chain(self.outputs).map(Tensor::elements).max()?,
        };
        let (flops_per_element, bytes) = match self.kind {
            // These touch an unknown part of their operands, or do work that shapes do not show.
            Index
            | CacheWrite
            | Embedding
            | Sort
            | Sampling
            | Random
            | SuperKernel
            | Moe
            | Loss
            | Compiled
            | Communication
            | Scheduler
            | Sleep
            | MatMulWithCommunication
            | Other => {
                return None;
            }
            _ if ["ViewCopy", "Cache", "Partial"].iter().any(|word| self.op_type.contains(word)) => {
                return None;
            }
            // A word as common as these says too little about what a custom kernel touches.
            Copy | Concat | Transpose | Cast | Fill | Mask | OtherReduce if !is_listed(self.op_type) => {
                return None;
            }
            // In place: all but the gradient is written back.
            FusedOptimizer if written == 0 => (12, read.saturating_mul(2) - self.inputs.first()?.bytes()),
            _ if written == 0 && !matches!(self.kind, ReduceSum | ReduceMean | ReduceMax | VectorNorm) => {
                return None;
            }
            Fill => (0, written),
            Slice => (0, written.saturating_mul(2)),
            Reformat | Transpose | Copy | Concat => (0, read.saturating_add(written)),
            MultiTensor if self.op_type.contains("Copy") => (0, read.saturating_add(written)),
            FusedOptimizer => (12, read.saturating_add(written)),
            BatchNorm | LayerNorm | RmsNorm | Softmax => {
                (if self.backward { 9 } else { 5 }, read.saturating_add(written))
            }
            _ => (1, read.saturating_add(written)),
        };
        (bytes > 0).then(|| Problem::Sweep { flops: elements.saturating_mul(flops_per_element), bytes })
    }
}

/// A tensor seen as a stack of matrices.
struct Matrix {
    batch: u64,
    rows: u64,
    columns: u64,
}

impl Matrix {
    fn of(tensor: &Tensor, strings: &Strings) -> Option<Self> {
        let is_tiled = tensor.format.is_some_and(|format| strings[format].starts_with("FRACTAL_NZ"));
        let (leading, rows, columns) = match tensor.dims[..] {
            [ref leading @ .., a, b, c, d] if is_tiled => (leading, product([b, c]), product([a, d])),
            [ref leading @ .., rows, columns] => (leading, rows, columns),
            _ => return None,
        };
        Some(Self { batch: product(leading.iter().copied()), rows, columns })
    }

    /// `None` when neither side is `known`: such shapes cannot be multiplied.
    fn side_other_than(&self, known: u64) -> Option<u64> {
        let (rows_off, columns_off) = (self.rows.abs_diff(known), self.columns.abs_diff(known));
        let (same, other) =
            if rows_off <= columns_off { (self.rows, self.columns) } else { (self.columns, self.rows) };
        alike(same, known).then_some(other)
    }
}

fn alike(one: u64, other: u64) -> bool {
    one.abs_diff(other) < LARGEST_TILE
}
