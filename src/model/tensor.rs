//! An operator's arguments.

use super::StrId;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tensor {
    /// Empty for a scalar or an absent argument.
    pub dims: Vec<u64>,
    pub strides: Vec<i64>,
    pub dtype: Option<DataType>,
    /// The type as the profile spells it.
    pub dtype_name: Option<StrId>,
    /// The memory format as the profile spells it.
    pub format: Option<StrId>,
    /// A scalar or list argument as the profile wrote it.
    pub literal: Option<StrId>,
    /// The shapes in a list of tensors.
    pub members: Vec<Vec<u64>>,
}

impl Tensor {
    /// 0 for a scalar or an absent argument.
    pub fn elements(&self) -> u64 {
        if self.dims.is_empty() { 0 } else { product(self.dims.iter().copied()) }
    }

    /// Its own shape, or its members' if it is a list.
    pub fn shapes(&self) -> &[Vec<u64>] {
        if self.members.is_empty() { std::slice::from_ref(&self.dims) } else { &self.members }
    }

    /// An image or a volume whose channels lie next to each other in memory.
    pub fn is_channels_last(&self) -> bool {
        matches!((&self.dims[..], &self.strides[..]), ([_, channels, height, _, ..], [_, 1, ..]) if *channels > 1 && *height > 1)
    }

    /// 0 where the type is unknown.
    pub fn bytes(&self) -> u64 {
        self.dtype.map_or(0, |dtype| (self.elements() as f64 * dtype.bytes()) as u64)
    }
}

/// Shapes with `;` between tensors and `,` between dimensions; `None` where there are only scalars.
pub(crate) fn shapes_text(tensors: &[Tensor]) -> Option<String> {
    let has_shape = |tensor: &Tensor| tensor.shapes().iter().any(|shape| !shape.is_empty());
    Some(all_shapes(&tensors[..=tensors.iter().rposition(has_shape)?]))
}

/// The same with a place for every tensor, trailing scalars included.
pub(crate) fn all_shapes(tensors: &[Tensor]) -> String {
    let shape = |dims: &Vec<u64>| dims.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    tensors.iter().flat_map(Tensor::shapes).map(shape).collect::<Vec<_>>().join(";")
}

/// The first tensors of a list of shapes that is too long for a table.
pub(crate) fn brief_shapes(shapes: &str) -> String {
    const LONGEST: usize = 48;
    let cut = shapes.match_indices(';').map(|(at, _)| at).take_while(|&at| at <= LONGEST).last();
    match cut.filter(|_| shapes.len() > LONGEST) {
        Some(at) => format!("{};…", shapes[..at].trim_end_matches(';')),
        None => shapes.to_owned(),
    }
}

/// Multiplies sizes without overflowing on absurd input.
pub(crate) fn product(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub(crate) enum DataType {
    Bool,
    Int4,
    Int8,
    Int16,
    Int32,
    Int64,
    Float4,
    Float8,
    Float16,
    BFloat16,
    Float32,
    Float64,
}

impl DataType {
    pub fn bytes(self) -> f64 {
        match self {
            Self::Int4 | Self::Float4 => 0.5,
            Self::Bool | Self::Int8 | Self::Float8 => 1.0,
            Self::Int16 | Self::Float16 | Self::BFloat16 => 2.0,
            Self::Int32 | Self::Float32 => 4.0,
            Self::Int64 | Self::Float64 => 8.0,
        }
    }
}
