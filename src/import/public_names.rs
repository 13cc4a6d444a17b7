//! Tells the names that vendors and frameworks coined from those that may be a customer's own.

/// Namespaces of PyTorch's own operators and of the vendors' runtimes.
const PREFIXES: [&str; 9] = ["aten::", "prim::", "c10d::", "nccl:", "hcom_", "aclrt", "aclop", "cuda", "hip"];

/// Errs towards private: an unknown name is replaced.
pub(crate) fn is_public_name(name: &str) -> bool {
    let is_one_word = |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    PREFIXES.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_one_word))
        || (is_one_word(name) && super::ascend::is_standard_operator(name))
}
