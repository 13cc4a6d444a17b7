//! Finds the operator type inside a kernel's name.

use super::kinds::is_known;

/// The type that `name` stands for: a Level0 kernel name, or a graph-mode binary's. A plain type is returned as it is.
pub(crate) fn infer_type(name: &str) -> &str {
    // Graph frameworks name a node by its scope: `Default/network/MatMul-op12`.
    let node = name.rsplit('/').next().filter(|node| node.len() > 1).unwrap_or(name);
    let node = node.rsplit_once("-op").filter(|(_, number)| is_number(number)).map_or(node, |(node, _)| node);
    let segments: Vec<&str> = node.split('_').collect();
    match segments[..] {
        [api, .., last] if api.starts_with("aclnn") && !last.is_empty() => last,
        [.., last @ ("MemSet" | "AtomicAddrClean")] => last,
        ["trans", conversion, ..] if is_known(conversion) => conversion,
        [first, ref rest @ ..] if !first.is_empty() && is_binary_suffix(rest) => first,
        [first, number] if is_number(number) && is_known(first) => first,
        _ => without_serial_number(node),
    }
}

/// Whether `name` is one of the vendor's operator types, or a kernel of its operator library.
pub(crate) fn is_standard_operator(name: &str) -> bool {
    is_known(if name.starts_with("aclnn") { infer_type(name) } else { name })
}

/// A compiled binary's name goes on with a hash, its formats or its precision mode.
fn is_binary_suffix(segments: &[&str]) -> bool {
    let is_hash =
        |segment: &&str| segment.len() >= 32 && segment.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(segments.first(), Some(&("ND" | "NZ")))
        || segments.iter().any(is_hash)
        || segments.windows(2).any(|pair| matches!(pair, ["high", "performance" | "precision"]))
}

/// `Conv2D12` is the twelfth `Conv2D`, and `MatMulV212` the twelfth `MatMulV2`.
fn without_serial_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = if stem.ends_with('V') { name.get(..=stem.len()).unwrap_or(name) } else { stem };
    if is_known(stem) { stem } else { name }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_type_in_each_naming_scheme() {
        for (name, op_type) in [
            ("aclnnAddmm_MatMulCommon_MatMulV2", "MatMulV2"),
            ("Conv2D1", "Conv2D"),
            ("Conv2DBackpropFilter10", "Conv2DBackpropFilter"),
            ("Conv2DBackpropFilter10_MemSet", "MemSet"),
            ("MatMulV212", "MatMulV2"),
            ("trans_TransData_24", "TransData"),
            ("Default/network/Softmax-op31", "Softmax"),
            ("Cast_b2717900ea7de2d41ea9c63d23aa269b_high_performance_210000000", "Cast"),
            ("MatMulV2_ND_ND_FP16_FP16_false_true_all_99025", "MatMulV2"),
            ("SwiGlu_3_high_performance_27", "SwiGlu"),
            ("CausalConv1dV310", "CausalConv1dV310"),
            ("split_qkv_rmsnorm_rope_kernel", "split_qkv_rmsnorm_rope_kernel"),
            ("N/A", "N/A"),
            ("", ""),
        ] {
            assert_eq!(infer_type(name), op_type);
        }
    }
}
