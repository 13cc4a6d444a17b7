//! What the names of a call's kernels say about it that its recorded arguments leave out.

use super::arguments::data_type;
use crate::import::keywords::{Keywords, first_match};
use crate::model::{DataType, Operator};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::import) struct Stated {
    /// Whether FP32 operands go through the tensor cores as TF32.
    pub tf32: Option<bool>,
    /// Whether the name says that the operands are FP32.
    pub fp32: bool,
    /// The type of the tensors in a list, which the profiler does not record.
    pub element: Option<DataType>,
}

impl Stated {
    pub fn by(kernel: &str) -> Self {
        const TF32: Keywords<bool> = &[
            (&["tf32", "tfloat32", "xf32", "_s_mx_", "tensorop_s168"], true),
            (&["sgemm", "scudnn", "simt", "ffma", "f32f32_f32f32"], false),
        ];
        const FP32: Keywords<bool> = &[
            (&["f16", "fp16", "s16816"], false),
            (&["_sgemm", "scudnn", "simt_s", "f32f32_f32f32", "tf32", "tensorop_s168"], true),
            // PyTorch's memory-efficient attention, and rocBLAS.
            (&["cutlassf_f32", "cutlassb_f32", "_sb_mt", "_s_b_bias", "_s_mx_"], true),
        ];
        let name = kernel.to_ascii_lowercase();
        Self {
            tf32: first_match(&name, TF32),
            fp32: first_match(&name, FP32) == Some(true),
            element: element(kernel),
        }
    }

    /// What two kernels of one call say together.
    pub fn and(self, other: Self) -> Self {
        Self {
            tf32: self.tf32.max(other.tf32),
            fp32: self.fp32 || other.fp32,
            element: self.element.max(other.element),
        }
    }

    /// `operator` with its precision. Without shapes, only its kernels' names show that it works in FP32.
    pub fn apply(self, operator: Operator) -> Operator {
        if self.fp32 && operator.workload.is_none() && operator.kind.uses_matrix_units() {
            return Operator { tf32: self.tf32.or(Some(false)), ..operator };
        }
        operator.with_tf32(self.tf32)
    }
}

/// The first template argument of `cat`'s kernel, or of a multi-tensor kernel's functor.
fn element(kernel: &str) -> Option<DataType> {
    let after = |word| Some(kernel.split_once(word)?.1);
    let templated = after("CatArrayBatchedCopy")
        .or_else(|| after("multi_tensor_apply_kernel")?.split("Functor").nth(1))?;
    let first = templated.split_once('<')?.1.split([',', '>']).next()?;
    match first.split_once("OpaqueType<") {
        // `cat` only knows the width.
        Some((_, "1u")) => Some(DataType::Int8),
        Some((_, "2u")) => Some(DataType::Float16),
        Some((_, "4u")) => Some(DataType::Float32),
        Some((_, "8u")) => Some(DataType::Float64),
        _ => data_type(first.trim()),
    }
}
