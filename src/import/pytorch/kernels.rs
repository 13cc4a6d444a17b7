//! What a GPU kernel does, by its name alone.

use crate::import::kernel_names::kind_by_words;
use crate::import::keywords::{Keywords, first_match};
use crate::model::CollectiveKind;
use crate::model::OpKind::{self, *};
use crate::text::shortened;

/// PyTorch's generic kernels name their operation in a template argument.
const ELEMENTWISE_WORDS: Keywords<OpKind> = &[
    (&["mulfunctor"], Multiply),
    (&["divfunctor", "div_true"], Divide),
    (&["functor_add", "self_add", "other_add", "addfunctor"], Add),
    (&["float16_copy_kernel", "loadwithcast"], Cast),
    (&["copy_kernel"], Copy),
    (&["masked_fill", "where_kernel"], Mask),
    (&["fillfunctor"], Fill),
    (&["neg_kernel"], Negate),
    (&["pow_"], Power),
    (&["rsqrt"], Rsqrt),
    (&["sqrt"], Sqrt),
    (&["exp_kernel"], Exp),
    (&["log_kernel"], Log),
    (&["silu"], Silu),
    (&["gelu"], Gelu),
    (&["sigmoid"], Sigmoid),
];

const REDUCE_WORDS: Keywords<OpKind> = &[
    (&["meanops"], ReduceMean),
    (&["sum_functor"], ReduceSum),
    (&["maxops", "maxnanfunctor"], ReduceMax),
    (&["normtwoops"], VectorNorm),
];

const OPTIMIZER_WORDS: &[&str] =
    &["fusedadam", "adamfunctor", "adamcapturable", "sgd", "fusedoptimizer", "lambstage"];

/// DeepGEMM and CUTLASS tell a grouped GEMM from a plain one by a template argument.
const GROUPED_WORDS: &[&str] = &[
    "gemmtype)1",
    "gemmtype)2",
    "gemmtype)3",
    "gemmtype)5",
    "gemmtype)6",
    "groupedcontiguous",
    "groupedmasked",
    "groupedwithoffset",
    "groupproblemshape",
];

/// Words for communication kernels outside the collective library, with underscores removed.
const COMMUNICATION_WORDS: &[&str] = &[
    "crossdevicereduce",
    "allreduce",
    "allgather",
    "reducescatter",
    "alltoall",
    "all2all",
    "quickreduce",
    "msccl",
    "nvshmem",
    "rocshmem",
    "intranode::",
    "internode::",
    "internodell::",
    "epdispatch",
    "epcombine",
    "a2adispatch",
    "a2acombine",
    "dispatchkernel",
    "userbuffers",
    "symmetricmemory::barrier",
    "rmsnormlamport",
    "mnnvl",
];

/// How the name starts that a graph's replay is given where its kernels were not traced.
pub(in crate::import) const WHOLE_GRAPH: &str = "Replay of graph";

/// The function's own name, with its namespaces and without its template and call arguments.
fn head(name: &str) -> String {
    // A template's return type is part of its name.
    let returned = name.strip_prefix("std::enable_if<").and_then(|rest| rest.split_once(">::type "));
    let name = returned
        .map_or(name, |(_, function)| function)
        .trim_start_matches("void ")
        .replace("(anonymous namespace)::", "");
    name.split(['<', '(']).next().unwrap_or_default().trim().to_owned()
}

/// A kernel that a compiler named after the operators that it fused, and after their neighbours.
pub(super) fn is_generated(name: &str) -> bool {
    const INDUCTOR: &[&str] = &["poi", "red", "per", "tem", "for", "spl", "unk", ""];
    let mut words = name.split('_');
    match words.next() {
        Some("triton") => {
            words.next().is_none_or(|form| INDUCTOR.contains(&form)) || name.contains("_fused_")
        }
        _ => is_xla_fusion(name) || name.starts_with("wrapped_"),
    }
}

pub(in crate::import) fn is_xla_fusion(name: &str) -> bool {
    let mut words = name.split('_');
    matches!(words.next(), Some("loop" | "input")) && words.any(|word| word == "fusion")
}

pub(in crate::import) fn kernel_kind(name: &str) -> OpKind {
    /// Template libraries wrap every kernel in one entry point.
    const ENTRY_POINTS: &[&str] = &["cutlass", "ck::", "ck_tile"];
    let (whole, head) = (name.to_ascii_lowercase(), head(name));
    let holds = |words: &[&str]| words.iter().any(|word| whole.contains(word));
    if is_generated(&head) {
        return Compiled;
    }
    if name.starts_with(WHOLE_GRAPH) {
        return SuperKernel;
    }
    let is_wrapped = ENTRY_POINTS.iter().any(|library| head.contains(library));
    match kind_by_words(&head).or_else(|| is_wrapped.then(|| kind_by_words(name))?) {
        Some(MultiTensor) if holds(OPTIMIZER_WORDS) => FusedOptimizer,
        Some(MatMul) if holds(GROUPED_WORDS) => GroupedMatMul,
        Some(OtherElementwise) if head.contains("elementwise") => {
            first_match(&whole, ELEMENTWISE_WORDS).unwrap_or(OtherElementwise)
        }
        Some(OtherReduce) => first_match(&whole, REDUCE_WORDS).unwrap_or(OtherReduce),
        Some(kind) => kind,
        // Triton's attention tutorial named these, and vLLM and SGLang kept the names.
        None if matches!(head.as_str(), "_fwd_kernel" | "_fwd_kernel_alibi" | "_bwd_kernel") => Attention,
        None => Other,
    }
}

pub(in crate::import) fn is_communication(name: &str) -> bool {
    let whole = name.to_ascii_lowercase();
    let head = head(&whole).replace('_', "");
    // A compiled kernel is named after its neighbours, and a fused GEMM is mostly arithmetic.
    let computes = whole.starts_with("triton_") || head.contains("gemm") || head.contains("matmul");
    // DeepEP works out its layout locally.
    let is_deep_ep = head.contains("deepep::") && !head.contains("layout");
    whole.contains("nccl")
        || whole.contains("rccl")
        || !computes
            && (is_deep_ep
                || head == "combinekernel"
                || COMMUNICATION_WORDS.iter().any(|word| head.contains(word)))
}

/// From a collective's recorded name, a host range's name or a kernel's name.
pub(in crate::import) fn collective_kind(name: &str) -> Option<CollectiveKind> {
    use CollectiveKind::*;
    const WORDS: Keywords<CollectiveKind> = &[
        (&["reducescatter"], ReduceScatter),
        (&["allreduce", "crossdevicereduce", "quickreduce", "rmsnormlamport"], AllReduce),
        (&["allgather"], AllGather),
        (&["alltoall", "all2all", "dispatch", "combine", "notify"], AllToAll),
        (&["broadcast"], Broadcast),
        (&["barrier"], Barrier),
        (&["sendrecv", "isendirecv"], SendReceive),
        (&["send"], Send),
        (&["recv"], Receive),
        (&["scatter"], Scatter),
        (&["reduce"], Reduce),
    ];
    first_match(&head(name).to_ascii_lowercase().replace('_', ""), WORDS)
}

/// A name that fits in a table: the function, and for a generic one the operation that it applies.
pub(in crate::import) fn short_kernel_name(name: &str) -> String {
    const MOST_LETTERS: usize = 64;
    shortened(&function_and_operation(name), MOST_LETTERS)
}

pub(crate) fn function_and_operation(name: &str) -> String {
    const GENERIC: &[&str] =
        &["elementwise", "reduce_kernel", "multi_tensor_apply", "::Kernel", "device_kernel"];
    const OPERATIONS: &[&str] =
        &["Functor", "functor", "Ops", "_kernel", "launch_", "cutlass_", "Gemm", "Attn"];
    const WRAPPERS: &[&str] = &["gpu_kernel", "BinaryFunctor", "UnaryFunctor", "elementwise_kernel"];
    let head = head(name);
    if head.is_empty() || !name.starts_with("void ") && !name.contains("::") {
        return name.to_owned();
    }
    let arguments = name.split_once('<').filter(|_| GENERIC.iter().any(|word| head.contains(word)));
    let mut words =
        arguments.into_iter().flat_map(|(_, rest)| rest.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let holds = |word: &str, parts: &[&str]| parts.iter().any(|part| word.contains(part));
    let function = head.trim_start_matches("at::native::");
    match words.find(|word| holds(word, OPERATIONS) && !holds(word, WRAPPERS)) {
        Some(operation) => format!("{function}<{operation}>"),
        None => function.to_owned(),
    }
}
