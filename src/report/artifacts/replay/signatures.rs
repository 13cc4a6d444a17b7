//! The parameters of common operators. A trace records values and no names.
//!
//! The runner binds values to the installed PyTorch's own signature, so an operator that is not here
//! replays as well. The names are for readers and for other runners.

const SIGNATURES: &[(&[&str], &str)] = &[
    (&["mm", "bmm"], "Tensor self, Tensor mat2, *, Tensor out"),
    (&["addmm"], "Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta, Scalar alpha, Tensor out"),
    (&["baddbmm"], "Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta, Scalar alpha, Tensor out"),
    (&["add", "add_", "sub", "sub_"], "Tensor self, Tensor other, *, Scalar alpha, Tensor out"),
    (&["mul", "mul_"], "Tensor self, Tensor other, *, Tensor out"),
    (&["copy_"], "Tensor(a!) self, Tensor src, bool non_blocking"),
    (
        &["convolution"],
        "Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation, \
         bool transposed, SymInt[] output_padding, SymInt groups",
    ),
    (
        &["convolution_backward"],
        "Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, SymInt[] stride, \
         SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, \
         bool[3] output_mask",
    ),
    (
        &["_scaled_dot_product_flash_attention"],
        "Tensor query, Tensor key, Tensor value, float dropout_p, bool is_causal, bool return_debug_mask, \
         *, float? scale",
    ),
    (
        &["_scaled_dot_product_efficient_attention"],
        "Tensor query, Tensor key, Tensor value, Tensor? attn_bias, bool compute_log_sumexp, \
         float dropout_p, bool is_causal, *, float? scale",
    ),
    (
        &["scaled_dot_product_attention"],
        "Tensor query, Tensor key, Tensor value, Tensor? attn_mask, float dropout_p, bool is_causal, \
         *, float? scale, bool enable_gqa",
    ),
    (
        &["native_layer_norm"],
        "Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps",
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub name: &'static str,
    pub kind: &'static str,
    pub by_keyword: bool,
}

pub(super) fn parameters(operator: &str) -> impl Iterator<Item = Parameter> {
    let name = operator.strip_prefix("aten::").unwrap_or_default();
    let signature =
        SIGNATURES.iter().find(|(names, _)| names.contains(&name)).map_or("", |(_, signature)| signature);
    let mut by_keyword = false;
    signature.split(", ").filter_map(move |parameter| {
        by_keyword |= parameter == "*";
        let (kind, name) = parameter.split_once(' ')?;
        Some(Parameter { name, kind, by_keyword })
    })
}
