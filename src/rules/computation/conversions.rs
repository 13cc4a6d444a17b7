//! Why a kernel converts a tensor, and what would spare it.

use super::cases::Case;
use crate::analysis::sequences::Fusion;
use crate::model::{OpKind, Tensor};
use crate::rules::baselines::is_substantial;
use crate::rules::prelude::*;
use crate::rules::wording::for_hardware;

/// How many kernels can stand between a weight's conversion and its GEMM.
const REACH: usize = 3;
/// A norm over channels that lie apart in memory takes about twice as long, and none gets beyond this
/// share of the bandwidth, since it reads its input twice.
const NORM_SAVING: f64 = 0.55;
const BEST_NORM: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    /// A GPU's convolutions transpose their tensors to channels-last and back.
    ChannelsFirst,
    /// A weight is stored in another layout than its GEMM takes.
    Weights,
    Format,
    Order,
    Type,
    /// Slicing, joining and repeating.
    Rearranging,
}

impl Cause {
    /// Under this share of computation it is a cheap one-off, or what any model needs.
    pub fn floor(self) -> f64 {
        if self == Self::Rearranging { 0.15 } else { 0.02 }
    }

    /// The share of its kernels that the remedy usually removes.
    pub fn expected(self) -> f64 {
        match self {
            Self::ChannelsFirst | Self::Weights => 1.0,
            // A format can be kept from one layer to the next, so only the model's ends still convert.
            Self::Format => 0.9,
            Self::Order | Self::Rearranging => 0.7,
            Self::Type => 0.6,
        }
    }

    pub fn own_title(self) -> Option<&'static str> {
        match self {
            Self::ChannelsFirst => Some("layout-conversion.title-channels-first"),
            Self::Weights => Some("layout-conversion.title-weights"),
            Self::Rearranging => Some("layout-conversion.title-rearranging"),
            Self::Format | Self::Order | Self::Type => None,
        }
    }

    pub fn remedy(self, facts: &RankFacts) -> Option<Text> {
        let name = match self {
            Self::Weights => return Some(text!("layout-conversion.how.weights")),
            Self::Rearranging if negations(facts) > 0 => {
                let fused = Fusion::Rotary.replacement(facts.hardware());
                return Some(text!("layout-conversion.how.rotary", fused = fused));
            }
            Self::Rearranging => return Some(text!("layout-conversion.how.rearranging")),
            Self::ChannelsFirst | Self::Format => "reformat",
            Self::Order => "transpose",
            Self::Type => "cast",
        };
        for_hardware(&format!("layout-conversion.how.{name}"), facts.hardware())
    }
}

/// A case with kernels of its own is the transposing part of another operator.
pub(super) fn classify(facts: &RankFacts, case: &Case) -> Option<Cause> {
    use OpKind::*;
    let is_embedded = case.kernels.is_some();
    Some(match case.row.kind {
        Convolution | BatchNorm | Pooling if is_embedded => Cause::ChannelsFirst,
        Reformat if facts.has(Capability::FrameworkOperators) => Cause::ChannelsFirst,
        kind @ (Reformat | Transpose | Copy) if (is_embedded || kind != Copy) && is_weight(facts, case) => {
            Cause::Weights
        }
        Reformat => Cause::Format,
        Cast => Cause::Type,
        kind if kind == Transpose || is_embedded => Cause::Order,
        // With shapes, these are held against the bandwidth instead.
        Slice | Concat | Copy if case.operator.inputs.is_empty() => Cause::Rearranging,
        Negate if case.operator.inputs.is_empty() && negations(facts) > 0 => Cause::Rearranging,
        _ => return None,
    })
}

/// The negations of a written-out rotary embedding, each of which comes with two slices and a concatenation.
fn negations(facts: &RankFacts) -> u64 {
    let count = |kind| {
        let rows = facts.operators().rows.iter().filter(|row| row.kind == kind);
        rows.map(|row| row.times.count).fold(0, u64::saturating_add)
    };
    let negations = count(OpKind::Negate);
    if count(OpKind::Concat) >= negations && count(OpKind::Slice) / 2 >= negations { negations } else { 0 }
}

/// The next GEMM takes a tensor of its size as its weight. In training, a plain GEMM's may be an activation.
fn is_weight(facts: &RankFacts, case: &Case) -> bool {
    let (rank, size) = (&*facts.rank, case.operator.inputs.first().map(Tensor::elements));
    let later = case.longest_kernel(facts).into_iter().flat_map(|kernel| rank.kernels_after(kernel, REACH));
    let gemm = later.map(|kernel| rank.operator_of(kernel)).find(|next| next.kind.uses_matrix_units());
    let Some((kind, [rows, weight, ..])) = gemm.map(|gemm| (gemm.kind, &gemm.inputs[..])) else {
        return false;
    };
    size == Some(weight.elements())
        && size != Some(rows.elements())
        && match kind {
            OpKind::GroupedMatMul => weight.dims.len() > 2,
            kind => kind == OpKind::MatMul && weight.dims.len() == 2 && !rank.trains(),
        }
}

/// The norms between convolutions that transpose, which have a faster kernel for the other layout.
pub(super) fn channels_first_norms<'a>(
    facts: &'a RankFacts,
    claims: &Claims,
) -> impl Iterator<Item = Case<'a>> + use<'a> {
    let norms = Case::open(facts, claims).filter(|case| {
        case.row.kind == OpKind::BatchNorm
            && is_substantial(facts, case.row)
            && case
                .operator
                .inputs
                .first()
                .is_none_or(|input| input.dims.len() > 3 && !input.is_channels_last())
    });
    norms.map(|case| {
        let room = case.row.efficiency().map_or(1.0, |efficiency| 1.0 - efficiency / BEST_NORM);
        case.saving(room.min(NORM_SAVING))
    })
}
