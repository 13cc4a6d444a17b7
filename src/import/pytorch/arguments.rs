//! An operator's recorded arguments: four parallel lists, one entry for each argument.

use crate::model::{DataType, Strings, Tensor};
use crate::source::Json;

/// No real tensor has more, and each costs memory in every operator that is kept.
const MOST_DIMENSIONS: usize = 64;
const MOST_ARGUMENTS: usize = 256;

/// The four lists as JSON text. An absent one is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::import) struct ArgumentText<'a> {
    pub dims: &'a str,
    pub types: &'a str,
    pub strides: &'a str,
    pub values: &'a str,
}

impl ArgumentText<'_> {
    /// A list of tensors also keeps its members' shapes as its `literal`.
    pub fn parse(self, strings: &mut Strings) -> Vec<Tensor> {
        let [mut dims, mut types, mut strides, mut values] =
            [self.dims, self.types, self.strides, self.values].map(|list| Json::parse(list).items());
        let mut tensors = Vec::new();
        while tensors.len() < MOST_ARGUMENTS {
            let (shape, type_name, stride, value) =
                (dims.next(), types.next(), strides.next(), values.next());
            if shape.is_none() && value.is_none() {
                break;
            }
            let mut text = |json: Option<Json>| {
                json.and_then(Json::as_str).filter(|text| !text.is_empty()).map(|text| strings.intern(&text))
            };
            let mut tensor =
                Tensor { dtype_name: text(type_name), literal: text(value), ..Tensor::default() };
            match shape {
                Some(list) if list.items().any(Json::is_array) => {
                    let compact: String = list.raw().split_whitespace().collect();
                    tensor.literal = Some(strings.intern(&compact.replace(",]", "]")));
                    tensor.members = list.items().map(|shape| numbers(Some(shape))).collect();
                }
                _ => {
                    tensor.dims = numbers(shape);
                    tensor.strides = numbers(stride);
                    tensor.dtype = tensor.dtype_name.and_then(|name| data_type(&strings[name]));
                }
            }
            tensors.push(tensor);
        }
        tensors
    }
}

/// Empty unless every item is such a number.
fn numbers<T: TryFrom<i64>>(list: Option<Json>) -> Vec<T> {
    let items = list.into_iter().flat_map(Json::items).take(MOST_DIMENSIONS);
    items.map(|item| T::try_from(item.as_i64()?).ok()).collect::<Option<_>>().unwrap_or_default()
}

/// A C++ type name (`c10::BFloat16`, `long int`) or a scalar type name (`Float`, `Byte`), in any case.
pub(in crate::import) fn data_type(name: &str) -> Option<DataType> {
    let name = name.to_ascii_lowercase();
    Some(match name.trim_start_matches("c10::").trim_start_matches("torch.") {
        "bool" => DataType::Bool,
        "unsigned char" | "signed char" | "char" | "byte" | "int8" | "uint8" | "qint8" | "quint8" => {
            DataType::Int8
        }
        "short int" | "short" | "short unsigned int" | "int16" | "uint16" => DataType::Int16,
        "int" | "unsigned int" | "int32" | "uint32" => DataType::Int32,
        "long" | "long int" | "long long" | "long unsigned int" | "__int64" | "int64" | "uint64" => {
            DataType::Int64
        }
        "half" | "float16" => DataType::Float16,
        "bfloat16" => DataType::BFloat16,
        "float" | "float32" => DataType::Float32,
        "double" | "float64" => DataType::Float64,
        other if other.starts_with("float8") => DataType::Float8,
        _ => return None,
    })
}

/// Arguments by position. A position past the end reads as absent.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub tensors: &'a [Tensor],
    pub strings: &'a Strings,
}

impl<'a> Arguments<'a> {
    /// The argument, if it is a tensor.
    pub fn tensor(self, index: usize) -> Option<&'a Tensor> {
        self.tensors.get(index).filter(|tensor| tensor.dtype.is_some())
    }

    pub fn dims(self, index: usize) -> Option<&'a [u64]> {
        self.tensor(index).map(|tensor| tensor.dims.as_slice())
    }

    pub fn dtype(self, index: usize) -> Option<DataType> {
        self.tensor(index)?.dtype
    }

    pub fn elements(self, index: usize) -> Option<u64> {
        product(self.dims(index)?)
    }

    /// The tensor's size; 0 for any other argument.
    pub fn bytes(self, index: usize) -> f64 {
        self.elements(index).zip(self.dtype(index)).map_or(0.0, |(count, dtype)| count as f64 * dtype.bytes())
    }

    /// The elements of all tensors of a list, where their shapes are recorded.
    pub fn list_elements(self, index: usize) -> Option<f64> {
        let members = &self.tensors.get(index).filter(|list| !list.members.is_empty())?.members;
        members.iter().map(|shape| product(shape).map(|count| count as f64)).sum()
    }

    fn literal(self, index: usize) -> Option<&'a str> {
        Some(&self.strings[self.tensors.get(index)?.literal?])
    }

    pub fn integer(self, index: usize) -> Option<u64> {
        self.literal(index)?.parse().ok()
    }

    pub fn flag(self, index: usize) -> Option<bool> {
        self.literal(index).and_then(truth)
    }

    pub fn flags(self, index: usize) -> Option<Vec<bool>> {
        items(self.literal(index)?).map(truth).collect()
    }

    /// A list written `[1, 1]` or `(1,1)`, or one number.
    pub fn integers(self, index: usize) -> Option<Vec<i64>> {
        items(self.literal(index)?).map(|item| item.parse().ok()).collect()
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['[', ']', '(', ')']).split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn truth(text: &str) -> Option<bool> {
    match text {
        "True" | "true" => Some(true),
        "False" | "false" => Some(false),
        number => number.parse::<i64>().ok().map(|number| number != 0),
    }
}

/// `None` on overflow.
pub(super) fn product(dims: &[u64]) -> Option<u64> {
    dims.iter().try_fold(1_u64, |product, &size| product.checked_mul(size))
}
