//! Cuts a name down to the part that tells it from its neighbours, for a bar that has room for a few words.

use crate::text::shortened;

const LONGEST: usize = 120;
/// Templates that run whatever their arguments name.
const WRAPPERS: [&str; 4] = ["elementwise_kernel", "reduce_kernel", "tensor_apply_kernel", "device_kernel"];
/// How the arguments start that only adapt an operation, or give its types.
const ADAPTERS: &str = "AUnaryFunctor BUnaryFunctor BinaryFunctor ReduceOp func_wrapper gpu_kernel Tensor \
    FusedOptimizerTensor OpaqueType TrivialOffset OffsetCalculator enable_sm BFloat16 __nv_ __hip_ Float8 \
    complex double unsigned signed operator lambda";
/// Shorter words among the arguments are types and literals.
const SHORTEST_OPERATION: usize = 6;

/// A C++ signature becomes its function's name; a wrapper's is led by the operation that it runs.
pub(super) fn of_kernel(name: &str) -> String {
    let signature = name.strip_prefix("void ").unwrap_or(name).replace("(anonymous namespace)::", "");
    // The return type of a template comes first.
    let signature =
        signature.split_once(">::type ").filter(|_| name.starts_with("std::")).map_or(&*signature, |it| it.1);
    let (head, arguments) = signature.split_at(signature.find(['<', '(']).unwrap_or(signature.len()));
    let function = head.rsplit("::").next().unwrap_or(head);
    if function.is_empty() || function.contains(' ') {
        return shortened(name, LONGEST);
    }
    let is_bare = function.trim_end_matches(char::is_numeric).eq_ignore_ascii_case("kernel");
    let is_wrapper = is_bare || WRAPPERS.iter().any(|wrapper| function.contains(wrapper));
    match operation(arguments).filter(|_| is_wrapper && arguments.starts_with('<')) {
        Some(operation) => shortened(&format!("{operation} · {function}"), LONGEST),
        None => shortened(function, LONGEST),
    }
}

fn operation(arguments: &str) -> Option<&str> {
    let paths = arguments.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    paths.filter_map(|path| path.rsplit("::").next()).find(|word| {
        word.len() >= SHORTEST_OPERATION
            && !word.starts_with(char::is_numeric)
            && !ADAPTERS.split(' ').any(|adapter| word.starts_with(adapter))
    })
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
            ("std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float>(int)", "kernel"),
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
