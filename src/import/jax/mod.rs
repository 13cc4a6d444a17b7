//! Reads the `trace.json.gz` that JAX's profiler writes for one process and all its devices.

mod events;
mod scan;

use super::format::{Format, Read, Role};
use super::gpu::log::{self, Reader};
use super::signature::{Clues, Signature};
use crate::model::Capability::{ContinuousSteps, CopiesAreWork, FrameworkOperators};
use crate::model::{Framework, Hardware, Part, Producer, Profiler};
use crate::source::{Event, InputFile, TraceItem, TraceScanner};

const XLA: Producer = Producer {
    hardware: Hardware::Gpu,
    profiler: Profiler::Xla,
    framework: Some(Framework::Jax),
    capabilities: &[FrameworkOperators, CopiesAreWork, ContinuousSteps],
};

const READER: Reader = Reader { scan: scan::scan, tables: ["/device:GPU", "/device:GPU", "/host:CPU"] };

pub(super) const FORMATS: &[Format] = &[Format {
    signatures: &[Signature::Trace(
        |item| matches!(item, TraceItem::Event(event) if plane(*event).is_some()),
    )],
    look,
    is_second_copy: |name| name.starts_with("perfetto_trace"),
    read_for: &[Part::Kernels],
    ..Format::new(&XLA, Role::Trace, 1, Read::Together(|sources, parts| log::read(sources, parts, &READER)))
}];

/// What a process of the trace stands for.
enum Plane {
    Host,
    Gpu(u32),
    /// Such as `TPU`.
    Other(String),
}

/// The plane that `event` names: `/host:CPU`, or `/device:GPU:0` and the like.
fn plane(event: Event) -> Option<Plane> {
    event.string("name").filter(|name| name == "process_name")?;
    let name = event.arguments().string("name")?;
    let Some((_, device)) = name.split_once("/device:") else {
        return name.contains("/host:").then_some(Plane::Host);
    };
    let mut words = device.split([':', ' ']);
    Some(match (words.next()?, words.next().and_then(|index| index.parse().ok())) {
        ("GPU", index) => Plane::Gpu(index.unwrap_or(0)),
        (other, _) => Plane::Other(other.to_owned()),
    })
}

/// The hosts of a job write `HOST.trace.json.gz` into one folder, which is named after the time.
fn look(file: &InputFile, clues: &mut Clues) {
    let folder = file.path().rsplit('/').nth(1).unwrap_or_default();
    let is_time = folder.split('_').count() == 6 && folder.split('_').all(|part| part.parse::<u32>().is_ok());
    let Some(mut scanner) = is_time.then(|| TraceScanner::open(file).ok()).flatten() else { return };
    let mut gpus = 0;
    while let Some(item) = scanner.next_item() {
        match item {
            TraceItem::Event(event) if event.get("ts").is_some() => break,
            TraceItem::Event(event) => gpus += u32::from(matches!(plane(event), Some(Plane::Gpu(_)))),
            TraceItem::Metadata(..) => {}
        }
    }
    // Each host's times count from the start of its own recording.
    (clues.device, clues.moment, clues.rank_count) = (Some((file.name().to_owned(), 0)), Some(0), Some(gpus));
}
