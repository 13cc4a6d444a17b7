//! The sequences that a known fused operator replaces.

use super::call::Call;
use crate::model::OpKind::{self, *};
use crate::model::{Hardware, Idiom};
use crate::text::{Text, text};

/// A last dimension this long is a vocabulary.
const VOCABULARY: u64 = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Fusion {
    Attention,
    Optimizer,
    CrossEntropy,
    Softmax,
    MaskedSoftmax,
    LayerNorm,
    RmsNorm,
    AddNorm,
    NormActivation,
    Rotary,
    Gelu,
    GatedActivation,
    GradientAccumulation,
    GradientNorm,
    TokenRouting,
    ExpertLayer,
    /// Any elementwise calls in a row on tensors of one size.
    Chain,
}

impl Fusion {
    pub fn label(self) -> Text {
        text!(format!("fusion.{}.label", self.name()))
    }

    /// The fused operator to use.
    pub fn replacement(self, hardware: Option<Hardware>) -> Option<Text> {
        Some(text!(format!("fusion.{}.{}", self.name(), hardware?.key())))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Attention => "attention",
            Self::Optimizer => "optimizer",
            Self::CrossEntropy => "cross-entropy",
            Self::Softmax => "softmax",
            Self::MaskedSoftmax => "masked-softmax",
            Self::LayerNorm => "layer-norm",
            Self::RmsNorm => "rms-norm",
            Self::AddNorm => "add-norm",
            Self::NormActivation => "norm-activation",
            Self::Rotary => "rotary",
            Self::Gelu => "gelu",
            Self::GatedActivation => "gated-activation",
            Self::GradientAccumulation => "gradient-accumulation",
            Self::GradientNorm => "gradient-norm",
            Self::TokenRouting => "token-routing",
            Self::ExpertLayer => "expert-layer",
            Self::Chain => "chain",
        }
    }
}

/// What is left of the calls' time once they are one kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Remains {
    /// This many reads or writes of the tensor.
    Passes(u8),
    /// As long as the longest few of them.
    Longest(usize),
    /// The GEMMs' arithmetic, at the rate of fused attention.
    Attention,
    /// The GEMMs.
    Gemms,
    Share(f64),
}

pub(super) struct Pattern {
    pub fusion: Fusion,
    /// One call of each set, in this order.
    pub core: &'static [&'static [OpKind]],
    /// What may stand between those.
    pub between: &'static [OpKind],
    /// What belongs to it directly before and after, and how many such calls at most.
    pub lead: (&'static [OpKind], usize),
    pub tail: (&'static [OpKind], usize),
    /// Calls far shorter than the first are bookkeeping and are passed over.
    pub passes_over_small: bool,
    pub remains: Remains,
    /// A further test on the calls of `core`.
    pub accepts: fn(&[Call]) -> bool,
}

/// A norm reads its input for the statistics, and again to scale it.
const NORM: Remains = Remains::Passes(3);

const PLAIN: Pattern = Pattern {
    fusion: Fusion::Chain,
    core: &[],
    between: &[Cast, Copy],
    lead: (&[], 0),
    tail: (&[], 0),
    passes_over_small: false,
    remains: Remains::Passes(2),
    accepts: |_| true,
};

const STAGED_SOFTMAX: Pattern = Pattern {
    fusion: Fusion::Softmax,
    core: &[&[ReduceMax], &[Subtract], &[Exp], &[ReduceSum]],
    lead: (&[Cast], 1),
    tail: (&[Divide, Multiply, Cast], 3),
    passes_over_small: true,
    ..PLAIN
};

/// Most specific first.
pub(super) const PATTERNS: &[Pattern] = &[
    Pattern {
        fusion: Fusion::Attention,
        core: &[&[MatMul], &[Softmax], &[MatMul]],
        between: &[
            Multiply,
            Divide,
            Add,
            Subtract,
            Mask,
            Cast,
            Copy,
            Transpose,
            Reformat,
            Dropout,
            Fill,
            Slice,
            Compiled,
            OtherElementwise,
            OtherReduce,
        ],
        remains: Remains::Attention,
        // A router or a classifier takes the softmax of a plain matrix.
        accepts: |core| dims(&core[1]).is_none_or(|dims| dims.len() > 2),
        ..PLAIN
    },
    Pattern { fusion: Fusion::CrossEntropy, accepts: |core| spans_vocabulary(&core[0]), ..STAGED_SOFTMAX },
    STAGED_SOFTMAX,
    Pattern {
        fusion: Fusion::CrossEntropy,
        core: &[&[Softmax], &[Loss]],
        between: &[Cast, Copy, Fill],
        // The labels are shifted between the logits' cast and the softmax.
        lead: (&[Cast, Copy, Fill], 6),
        accepts: |core| dims(&core[0]).is_none() || spans_vocabulary(&core[0]),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::LayerNorm,
        core: &[
            &[ReduceMean],
            &[Subtract],
            &[Power, Multiply],
            &[ReduceMean],
            &[Rsqrt, Sqrt],
            &[Multiply, Divide],
        ],
        between: &[Add, Subtract, Cast, Fill],
        tail: (&[Multiply, Add, Cast], 3),
        remains: NORM,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::RmsNorm,
        core: &[&[Power, Multiply], &[ReduceMean], &[Rsqrt, Sqrt], &[Multiply, Divide]],
        between: &[Add, Cast, Copy, Fill],
        lead: (&[Cast], 1),
        tail: (&[Multiply, Cast], 2),
        remains: NORM,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::Optimizer,
        core: &[&[Multiply], &[OtherElementwise], &[Sqrt], &[OtherElementwise]],
        between: &[Add, Multiply, Divide, Cast],
        lead: (&[Multiply, Add, OtherElementwise], 3),
        remains: Remains::Longest(2),
        ..PLAIN
    },
    // The tanh form: x · (1 + tanh(a · (x + b · x³))) / 2.
    Pattern {
        fusion: Fusion::Gelu,
        core: &[
            &[Power, Multiply],
            &[Multiply],
            &[Add],
            &[Multiply],
            &[OtherElementwise],
            &[Add],
            &[Multiply],
        ],
        lead: (&[Multiply, Cast], 2),
        tail: (&[Cast], 1),
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::Rotary,
        core: &[&[Negate], &[Concat], &[Multiply, Compiled]],
        between: &[Slice, Copy, Cast],
        lead: (&[Slice, Multiply], 3),
        tail: (&[Multiply, Add], 1),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::GatedActivation,
        core: &[&[Silu, Gelu], &[Multiply]],
        between: &[Slice, Copy, Cast],
        lead: (&[Slice], 2),
        remains: Remains::Passes(3),
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::GatedActivation,
        core: &[&[Sigmoid], &[Multiply], &[Multiply]],
        between: &[Slice, Copy, Cast],
        lead: (&[Slice], 2),
        remains: Remains::Passes(3),
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::MaskedSoftmax,
        core: &[&[Mask, Add], &[Softmax]],
        lead: (&[Multiply, Divide], 1),
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::AddNorm,
        core: &[&[Add], &[LayerNorm, RmsNorm]],
        between: &[],
        // The sum is still written; only reading it back is saved, one pass in five.
        remains: Remains::Share(0.8),
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::NormActivation,
        core: &[&[BatchNorm], &[Silu]],
        accepts: are_forward_and_alike,
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::GradientAccumulation,
        core: &[&[MatMul], &[Add]],
        between: &[],
        remains: Remains::Gemms,
        // A 16-bit gradient added to a 32-bit one; a residual has one type.
        accepts: |core| matches!(&core[1].operator.inputs[..], [sum, part, ..] if sum.dims == part.dims && sum.dtype != part.dtype),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::GradientNorm,
        core: &[&[VectorNorm] as &[OpKind]; 8],
        between: &[Fill, Power, Add, Cast],
        tail: (&[VectorNorm, Fill, Power], usize::MAX),
        // Every gradient is still read once.
        remains: Remains::Share(0.5),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::TokenRouting,
        core: &[&[Sort], &[Sort], &[Index]],
        remains: Remains::Longest(1),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::TokenRouting,
        core: &[&[Index], &[Multiply], &[ReduceSum]],
        remains: Remains::Longest(1),
        ..PLAIN
    },
    Pattern {
        fusion: Fusion::ExpertLayer,
        core: &[&[Moe], &[Moe], &[Moe], &[Moe]],
        remains: Remains::Longest(2),
        accepts: |core| core.iter().all(|call| call.idiom != Some(Idiom::FusedExperts)),
        ..PLAIN
    },
];

fn dims<'a>(call: &Call<'a>) -> Option<&'a [u64]> {
    call.operator.inputs.first().map(|tensor| &tensor.dims[..]).filter(|dims| !dims.is_empty())
}

fn spans_vocabulary(call: &Call) -> bool {
    dims(call).is_some_and(|dims| matches!(dims, [_, .., last] if *last >= VOCABULARY))
}

/// The elements of the largest input, where shapes are recorded.
pub(super) fn size(call: &Call) -> Option<u64> {
    call.operator.inputs.iter().map(|tensor| tensor.elements()).max()
}

fn are_forward_and_alike(core: &[Call]) -> bool {
    core.iter().all(|call| !call.operator.backward && size(call) == size(&core[0]))
}
