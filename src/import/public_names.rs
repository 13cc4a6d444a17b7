//! Tells the names that vendors and frameworks coined from those that may be a customer's own.

/// Namespaces of PyTorch's own operators and of the vendors' runtimes.
const PREFIXES: [&str; 7] = ["aten::", "prim::", "c10d::", "nccl:", "hcom_", "aclrt", "aclop"];
/// These go on with a capital, as `cudaMalloc` does and a customer's `cuda_decoder` does not.
const RUNTIMES: [&str; 2] = ["cuda", "hip"];

/// Errs towards private: an unknown name is replaced.
pub(crate) fn is_public_name(name: &str) -> bool {
    let is_one_word = |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_call = |rest: &str| rest.starts_with(char::is_uppercase) && is_one_word(rest);
    PREFIXES.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_one_word))
        || RUNTIMES.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_call))
        || (is_one_word(name) && super::ascend::is_standard_operator(name))
        || super::ascend::collective_kind(name).name() == name
}
