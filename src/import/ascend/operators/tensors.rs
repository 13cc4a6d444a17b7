//! Parses the lists of shapes, data types and formats, which hold one entry per tensor.

use crate::model::{DataType, Strings, Tensor};

/// A cell's content without its quotes; `None` where it says nothing.
pub(super) fn cell(text: Option<&str>) -> Option<&str> {
    let text = text?.trim_matches(|c: char| c == '"' || c.is_whitespace());
    (!text.is_empty() && text != "N/A").then_some(text)
}

pub(super) fn parse(strings: &mut Strings, [shapes, dtypes, formats]: [Option<&str>; 3]) -> Vec<Tensor> {
    // A lone scalar has an empty shape and still has a type.
    let Some(shapes) = cell(shapes).or(cell(dtypes).map(|_| "")) else { return Vec::new() };
    let (mut dtypes, mut formats) = (entries(dtypes), entries(formats));
    let tensor = |shape: &str| {
        let (dtype, format) = (dtypes.next().flatten(), formats.next().flatten());
        // One unknown dimension (-1) makes the whole size unknown.
        let dims: Option<Vec<u64>> = shape.split(',').map(|dim| dim.trim().parse().ok()).collect();
        Tensor {
            dims: dims.unwrap_or_default(),
            dtype: dtype.and_then(data_type),
            dtype_name: dtype.map(|name| strings.intern(name)),
            format: format.map(|name| strings.intern(name.strip_prefix("FORMAT_").unwrap_or(name))),
            ..Tensor::default()
        }
    };
    shapes.split(';').map(tensor).collect()
}

fn entries(list: Option<&str>) -> impl Iterator<Item = Option<&str>> {
    let entries = cell(list).into_iter().flat_map(|list| list.split(';'));
    entries.map(|entry| {
        cell(Some(entry)).filter(|entry| !matches!(*entry, "NULL" | "DT_UNDEFINED" | "UNDEFINED"))
    })
}

/// As kernels or as HCCL spell it.
pub(crate) fn data_type(name: &str) -> Option<DataType> {
    let name = name.to_ascii_uppercase();
    let name = name.strip_prefix("DT_").unwrap_or(&name);
    Some(match name.strip_prefix('U').unwrap_or(name) {
        "BOOL" => DataType::Bool,
        "INT4" => DataType::Int4,
        "INT8" => DataType::Int8,
        "INT16" => DataType::Int16,
        "INT32" => DataType::Int32,
        "INT64" => DataType::Int64,
        "FLOAT16" | "FP16" => DataType::Float16,
        "BF16" | "BFP16" | "BFLOAT16" => DataType::BFloat16,
        "FLOAT" | "FLOAT32" | "FP32" => DataType::Float32,
        "DOUBLE" | "FLOAT64" | "FP64" => DataType::Float64,
        other if other.contains("FLOAT8") || other.starts_with("FP8") || other == "HIF8" => DataType::Float8,
        other if other.contains("FLOAT4") => DataType::Float4,
        _ => return None,
    })
}
