//! The problem sizes of an operator, taken from its arguments so that one cost model serves every vendor.

use super::{DataType, Tensor};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Workload {
    /// The type that the arithmetic runs in.
    pub dtype: DataType,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Problem {
    /// `batch` GEMMs of an `m` x `k` by a `k` x `n` matrix.
    MatMul {
        batch: u64,
        m: u64,
        n: u64,
        k: u64,
        bias: bool,
    },
    /// `m` rows in all, spread over `groups` weights of `k` x `n`.
    GroupedMatMul {
        groups: u64,
        m: u64,
        n: u64,
        k: u64,
    },
    Attention(AttentionProblem),
    Convolution(ConvolutionProblem),
    /// Work that sweeps its tensors: elementwise operators, reductions, norms and softmax.
    Sweep {
        flops: u64,
        bytes: u64,
    },
    /// `tokens` routed to `top_k` of `experts` feed-forward layers.
    Moe {
        tokens: u64,
        hidden: u64,
        inner: u64,
        experts: u64,
        top_k: u64,
        gated: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AttentionProblem {
    pub batch: u64,
    pub query_heads: u64,
    pub key_heads: u64,
    pub query_length: u64,
    pub key_length: u64,
    pub key_dim: u64,
    pub value_dim: u64,
    pub causal: Option<bool>,
    /// A mask tensor with an entry for each query and key, the same for every head.
    pub mask: Option<Mask>,
    pub backward: bool,
    pub window: Window,
    /// Over a paged cache: the batch, of which the lengths above are means, and the type of its keys.
    pub paged: Option<(BatchLengths, DataType)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mask {
    /// One for the whole batch, so it hides no padding.
    Shared,
    PerSample,
}

impl Mask {
    /// `None` for a bias that differs by head, and for a mask on the keys alone.
    pub fn of(tensor: &Tensor, queries: u64, keys: u64) -> Option<Self> {
        let varies = |from_end: usize| {
            let axis = tensor.dims.len().checked_sub(from_end);
            axis.is_some_and(|axis| tensor.dims[axis] > 1 && tensor.strides.get(axis) != Some(&0))
        };
        (tensor.dims.ends_with(&[queries, keys]) && varies(2) && !varies(3)).then_some(if varies(4) {
            Self::PerSample
        } else {
            Self::Shared
        })
    }
}

/// How many keys a query sees before and after its own. `None` for no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub left: Option<u64>,
    pub right: Option<u64>,
}

/// Sums over the requests of a server's batch. None is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BatchLengths {
    /// New tokens.
    pub queries: u64,
    /// New and cached tokens.
    pub keys: u64,
    /// The squares of each request's new tokens.
    pub squares: u64,
    /// Pairs of a query and a key that it sees.
    pub scores: u64,
}

/// Sizes are element counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConvolutionProblem {
    pub input: u64,
    pub output: u64,
    /// Output channels, input channels per group, then the window.
    pub weight_dims: Vec<u64>,
    pub groups: u64,
    pub bias: bool,
    pub transposed: bool,
    /// One for the forward pass; one for each gradient that a backward pass computes.
    pub passes: u8,
}
