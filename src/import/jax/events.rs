//! What XLA's events are, by their names and arguments.

use rustc_hash::FxHashMap;

use crate::import::gpu::calls::{Layer, call_kind, is_runtime_call};
use crate::import::gpu::log::{Call, Log, Task, small};
use crate::import::gpu::recording::DeviceWork;
use crate::import::keywords::{Keywords, first_match};
use crate::model::{CallKind, StepId, StrId};
use crate::source::Event;

/// Python frames and the runtime's ranges that say what the host is doing.
const KINDS: Keywords<CallKind> = &[
    (&["): start_trace", "): stop_trace", "BUFFER_FLUSH", "<UNKNOWN>"], CallKind::ProfilerStall),
    (
        &["backend_compile", "lower_sharding_computation", "): trace_to_jaxpr", "Client::Compile"],
        CallKind::Compile,
    ),
    (
        &["block_until_ready", "BlockHostUntilReady", "BlockUntilReady", "np.asarray(jax.Array)"],
        CallKind::Synchronize,
    ),
    (&["<built-in function collect>"], CallKind::GarbageCollection),
];

/// Remembers its answers by name.
#[derive(Default)]
pub(super) struct Events {
    calls: FxHashMap<(StrId, bool), Call>,
    kernels: FxHashMap<StrId, Task>,
}

impl Events {
    pub fn call(&mut self, name: &str, args: Event, log: &mut Log) -> Call {
        if let Some(step) = args.number::<StepId>("step_num") {
            return log.call(&format!("{name}#{step}"), CallKind::Step);
        }
        let is_correlated = args.get("correlation_id").is_some();
        *self.calls.entry((log.strings.intern(name), is_correlated)).or_insert_with(|| {
            let frame = name.strip_prefix('$').map(frame);
            let own = frame.as_deref().unwrap_or(name);
            match first_match(own, KINDS) {
                _ if is_driver_call(name) => log.runtime_call(name.split(' ').next().unwrap_or(name)),
                // A launch is named after its kernel.
                _ if is_correlated => log.runtime_call("cuLaunchKernel"),
                Some(kind) => log.call(own, kind),
                None if frame.is_some() => log.call(own, python_kind(own)),
                None if name.contains("::") || args.get("_src").is_some() => {
                    log.call(name, CallKind::Runtime)
                }
                None => log.call(name, CallKind::Annotation),
            }
        })
    }

    pub fn task(&mut self, name: &str, args: Event, log: &mut Log) -> Task {
        if let Some(direction) = name.strip_prefix("Memcpy") {
            let details = args.string("memcpy_details").unwrap_or_default();
            let field = |key| details.split(' ').find_map(|pair| pair.strip_prefix(key));
            let ends = field("kind_src:").and_then(memory).zip(field("kind_dst:").and_then(memory));
            let bytes = field("size:").or(field("num_bytes:")).and_then(|size| size.parse().ok());
            return log.copy(&direction.replace('2', "to"), ends).with_bytes(bytes);
        }
        if name.starts_with("Memset") {
            return log.fill();
        }
        if name.starts_with("CudaGraph") {
            return log.whole_graph(small(args.number("cuda_graph_id")));
        }
        let task = *self.kernels.entry(log.strings.intern(name)).or_insert_with(|| log.kernel(Some(name)));
        // NCCL runs several kinds of collective in one kernel, and XLA's instruction tells them apart.
        let instruction = args.string("hlo_op").filter(|_| task.work == DeviceWork::Communication);
        let kind = instruction.as_deref().and_then(|name| name.split('.').next());
        Task { collective: kind.map(|kind| log.strings.intern(&kind.replace('-', "_"))), ..task }
    }
}

/// XLA names its copies and allocations by their kind, as in `MemcpyH2D`.
fn is_driver_call(name: &str) -> bool {
    is_runtime_call(name)
        || name.starts_with("Memcpy")
        || name.starts_with("Memset")
        || matches!(name, "MemoryAlloc" | "MemoryFree")
}

/// `train.py:12 step` and `builtins len`, as PyTorch's profiler writes frames.
fn frame(text: &str) -> String {
    let (place, function) = text.rsplit_once(' ').unwrap_or(("", text));
    match place.rsplit_once(':') {
        Some((file, line)) => format!("{file}({line}): {function}"),
        None => format!("<built-in function {function}>"),
    }
}

/// Every read of an array's value goes through one function.
fn python_kind(frame: &str) -> CallKind {
    let reads_value = frame.starts_with("array.py(") && frame.ends_with("): _value");
    if reads_value { CallKind::Synchronize } else { call_kind(Layer::Python, frame) }
}

fn memory(kind: &str) -> Option<&'static str> {
    ["Pageable", "Pinned", "Device", "Managed"].into_iter().find(|known| known.eq_ignore_ascii_case(kind))
}
