//! What a host event is, by its category and name.

use crate::import::keywords::{Keywords, first_match};
use crate::import::pytorch::step_number;
use crate::model::CallKind;

/// Whether it is a function of the C API with this prefix, as `cudaMalloc` is of `cuda`.
pub(in crate::import) fn is_call_of(api: &str, name: &str) -> bool {
    name.strip_prefix(api).is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

pub(in crate::import) fn is_runtime_call(name: &str) -> bool {
    ["cu", "cuda", "hip"].into_iter().any(|api| is_call_of(api, name))
}

/// The part of the host's software that recorded an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::import) enum Layer {
    Operator,
    Annotation,
    Python,
    Runtime,
}

pub(in crate::import) fn call_kind(layer: Layer, name: &str) -> CallKind {
    match layer {
        Layer::Runtime => runtime_kind(name),
        Layer::Python => python_kind(name),
        // Old files record annotations as operators.
        Layer::Operator => range_kind(name).unwrap_or(CallKind::Operator),
        Layer::Annotation => range_kind(name).unwrap_or(CallKind::Annotation),
    }
}

/// Python names a bound method with its object's address, which would make each call a name of its own.
pub(in crate::import) fn without_address<'a>(name: &'a str, buffer: &'a mut String) -> &'a str {
    let before_digits =
        name.strip_suffix('>').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_hexdigit()));
    let Some(method) = before_digits.and_then(|rest| rest.strip_suffix(" at 0x")) else { return name };
    buffer.clear();
    buffer.extend([method, ">"]);
    buffer
}

fn range_kind(name: &str) -> Option<CallKind> {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    Some(match name {
        _ if step_number(name).is_some() => CallKind::Step,
        "Python GC" => CallKind::GarbageCollection,
        "entire_frame_compile" | "backend_compile" | "inductor_compile" => CallKind::Compile,
        _ if name.ends_with("(dynamo_timed)") || starts(&["_compile.compile_inner"]) => CallKind::Compile,
        _ if starts(&["Optimizer.step"]) => CallKind::Optimizer,
        _ if starts(&["enumerate(DataLoader)", "enumerate(DataPipe)"]) => CallKind::DataLoader,
        _ if starts(&["nccl:", "gloo:", "## ", "Optimizer.", "DistributedDataParallel"]) => {
            CallKind::Annotation
        }
        _ => return None,
    })
}

fn python_kind(name: &str) -> CallKind {
    let is = |file: &str, function: &str| name.ends_with(function) && name.contains(file);
    match name {
        "Python GC" | "<built-in function collect>" => CallKind::GarbageCollection,
        _ if name.starts_with("nn.Module: ") => CallKind::Module,
        _ if is("dataloader.py(", "): __next__") => CallKind::DataLoader,
        _ if is("convert_frame.py(", "): _compile") || is("triton/compiler/", "): compile") => {
            CallKind::Compile
        }
        _ => CallKind::PythonFrame,
    }
}

fn runtime_kind(name: &str) -> CallKind {
    const WORDS: Keywords<CallKind> = &[
        (&["GraphLaunch"], CallKind::GraphLaunch),
        (&["BeginCapture", "EndCapture", "GraphInstantiate", "GraphExecUpdate"], CallKind::GraphCapture),
        (&["LaunchHostFunc"], CallKind::Runtime),
        (&["Launch", "Memset"], CallKind::Launch),
        // ROCm's blocking copy stands where CUDA has a copy and then a wait for the stream.
        (&["Synchronize", "MemcpyWithStream"], CallKind::Synchronize),
        (&["Memcpy"], CallKind::Copy),
        (
            &["Malloc", "HostAlloc", "MemAlloc", "MemoryAlloc", "MemCreate", "MemMap", "HostRegister"],
            CallKind::Allocate,
        ),
        (&["Free", "MemRelease", "MemUnmap"], CallKind::Free),
        (&["Module Loading", "Function Loading"], CallKind::ModuleLoad),
        (
            &["Activity Buffer Request", "Buffer Flush", "ProfilerStart", "ProfilerStop"],
            CallKind::ProfilerStall,
        ),
        (&["ModuleLoad", "LibraryLoad", "JIT"], CallKind::Compile),
    ];
    first_match(name, WORDS).unwrap_or(CallKind::Runtime)
}
