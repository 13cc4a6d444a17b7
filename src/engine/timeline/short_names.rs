//! Cuts a name down to the part that tells it from its neighbours, for a bar that has room for a few words.

use crate::import::function_and_operation;
use crate::text::shortened;

const LONGEST: usize = 120;

/// A C++ function goes without its namespaces and parameters, and a generic one is led by the operation that it runs.
pub(super) fn of_kernel(name: &str) -> String {
    let whole = function_and_operation(name);
    let (head, rest) = whole.split_at(whole.find(['<', '(']).unwrap_or(whole.len()));
    let function = head.rsplit("::").next().unwrap_or(head);
    match rest.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        _ if function.is_empty() || function.contains(' ') => shortened(&whole, LONGEST),
        Some(operation) => shortened(&format!("{operation} · {function}"), LONGEST),
        None => shortened(function, LONGEST),
    }
}

/// A frame's function comes before its file, and goes without its folders.
pub(super) fn of_call(name: &str) -> String {
    const PREFIXES: [&str; 2] = ["nn.Module: ", "autograd::engine::evaluate_function: "];
    let built_in = name.strip_prefix("<built-in ").and_then(|rest| rest.split([' ', '>']).nth(1));
    let rest = built_in.or_else(|| PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)));
    match name.rsplit_once("): ").filter(|_| rest.is_none()) {
        Some((path, function)) => {
            let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
            shortened(&format!("{function} · {file})"), LONGEST)
        }
        None => shortened(rest.unwrap_or(name), LONGEST),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_called_by_its_function_or_by_what_its_wrapper_runs() {
        for (name, short) in [
            (
                "void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<float, float>(int, float)",
                "vectorized_layer_norm_kernel",
            ),
            (
                "void at::native::vectorized_elementwise_kernel<4, at::native::AUnaryFunctor<c10::BFloat16, \
                 at::native::binary_internal::MulFunctor<float> >, std::array<char*, 2ul> >(int)",
                "MulFunctor · vectorized_elementwise_kernel",
            ),
            (
                "void cutlass::Kernel2<cutlass_80_gemm_tn>(cutlass_80_gemm_tn::Params)",
                "cutlass_80_gemm_tn · Kernel2",
            ),
            ("ncclDevKernel_AllReduce_Sum_RING_LL(ncclDevComm*)", "ncclDevKernel_AllReduce_Sum_RING_LL"),
            ("Memset (Device)", "Memset (Device)"),
            ("aclnnAdd_AddAiCore_Add", "aclnnAdd_AddAiCore_Add"),
            ("<unknown>", "<unknown>"),
        ] {
            assert_eq!(of_kernel(name), short);
        }
    }

    #[test]
    fn a_call_loses_what_all_of_its_kind_start_with() {
        for (name, short) in [
            ("/srv/models/net.py(12): forward", "forward · net.py(12)"),
            ("nn.Module: Linear_3", "Linear_3"),
            ("<built-in method tolist of Tensor object>", "tolist"),
            ("<built-in function sleep>", "sleep"),
            ("aten::mm", "aten::mm"),
        ] {
            assert_eq!(of_call(name), short);
        }
    }
}
