//! How categories and shapes are written.

use crate::prelude::*;

/// A list with `;` between tensors and without the absent ones, where `x (×3)` stands for three alike.
pub(super) fn tensor_list(list: &str) -> Value {
    let tensors: Vec<&str> = list.split(';').filter(|tensor| !tensor.is_empty()).collect();
    let run = |run: &[&str]| match run {
        [first, _, _, ..] => format!("{first} (×{})", run.len()),
        few => few.join("; "),
    };
    Value::Word(tensors.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join("; "))
}

pub(super) fn category_name(category: &str) -> &str {
    match category {
        "gemm" => t!("category.gemm"),
        "attention" => t!("category.attention"),
        "convolution" => t!("category.convolution"),
        "normalisation" => t!("category.normalisation"),
        "elementwise" => t!("category.elementwise"),
        "reduce" => t!("category.reduce"),
        "triton" => t!("category.triton"),
        "moe" => t!("category.moe"),
        "movement" => t!("category.movement"),
        "optimizer" => t!("category.optimizer"),
        "sampling" => t!("category.sampling"),
        "communication" => t!("category.communication"),
        "scheduling" => t!("category.scheduling"),
        "other" => t!("category.other"),
        newer => newer,
    }
}
