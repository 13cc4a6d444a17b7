//! Reads the PyTorch profiler's trace of a CUDA or ROCm device.

mod graph_capture;
mod header;
mod ranks;
mod scan;

use self::graph_capture::CapturedGraphs;
use self::scan::scan;
use super::format::{Format, Read, Role, Source};
use super::gpu::recording::Recording;
use super::gpu::rows;
use super::parts::{Parts, cite};
use super::pytorch::KINETO;
use super::signature::{Clues, Signature};
use super::status;
use crate::model::{Part, Rank, Repairs};
use crate::source::{Document, Json, TraceItem};
use crate::text::{Text, text};

pub(super) const FORMATS: &[Format] = &[GRAPH_CAPTURE, GRAPH_DETAILS, TRACE];

const TRACE: Format = Format {
    names: &[("", "trace.json")],
    signatures: &[Signature::Trace(is_kineto)],
    read_for: &[Part::Kernels],
    ..Format::new(&KINETO, Role::Trace, 1, Read::Together(read))
};

const GRAPH_CAPTURE: Format = Format {
    names: &[("graph_capture", ".json")],
    is_plural: true,
    is_large: true,
    ..Format::new(&KINETO, Role::Companion { folder: Some("capture_traces") }, 2, Read::Never)
};

const GRAPH_DETAILS: Format = Format {
    names: &[("execution_details", ".json")],
    signatures: &[Signature::Json(|head| {
        (head.root.is_array() && head.has_any(&["file"]) && head.has_any(&["batch_size"]))
            .then(Clues::default)
    })],
    is_large: true,
    ..Format::new(&KINETO, Role::Companion { folder: None }, 3, Read::Never)
};

fn is_kineto(item: &TraceItem) -> bool {
    const CATEGORIES: [&str; 5] = ["kernel", "cuda_runtime", "gpu_memcpy", "ac2g", "user_annotation"];
    match item {
        TraceItem::Metadata(key, _) => matches!(*key, "schemaVersion" | "deviceProperties"),
        TraceItem::Event(event) => {
            event.string("cat").is_some_and(|category| CATEGORIES.contains(&&*category))
                || event.arguments().get("External id").is_some()
        }
    }
}

fn read(sources: &[Source], parts: &mut Parts) {
    let Some(source) = sources.iter().find(|source| *source.format == TRACE) else { return };
    let (trace, rank) = (&source.file, &mut parts.rank);
    let outcome = ranks::read(source, rank).map(|(mut recording, damage)| {
        recording.link();
        recording.repair(&mut rank.repairs);
        let supplied = recording.supplied().unwrap_or_else(|| nothing_read(&rank.repairs));
        let graphs = read_captures(sources, &mut recording, rank);
        let restored = graphs.restore(&mut recording, rank);
        rows::fill(recording, &restored, rank);
        (supplied, damage)
    });
    cite(rank, Part::Kernels, trace.path(), "kernel events");
    cite(rank, Part::Copies, trace.path(), "gpu_memcpy events");
    cite(rank, Part::Collectives, trace.path(), "kernel events");
    cite(rank, Part::HostCalls, trace.path(), "cpu_op and cuda_runtime events");
    cite(rank, Part::Memory, trace.path(), "[memory] events");
    cite(rank, Part::Allocations, trace.path(), "[memory] events");
    status::record_for(rank, trace, outcome);
}

fn nothing_read(repairs: &Repairs) -> Text {
    match repairs.iter().next() {
        Some((kind, count)) => {
            text!("kineto.unusable", cause = text!(format!("repair.{kind}"), count = count))
        }
        None => text!("kineto.no-events"),
    }
}

fn read_captures(sources: &[Source], replayed: &mut Recording, rank: &mut Rank) -> CapturedGraphs {
    let mut batches: Vec<(String, u64)> = Vec::new();
    for file in GRAPH_DETAILS.among(sources) {
        let outcome = Document::read(file).map(|document| {
            batches.extend(document.root().items().filter_map(captured_batch));
            (text!("kineto.capture-details"), document.finish())
        });
        status::record_for(rank, file, outcome);
    }
    let mut graphs = CapturedGraphs::default();
    for file in GRAPH_CAPTURE.among(sources) {
        let outcome = scan(file, true, &mut rank.strings).map(|(mut capture, damage)| {
            capture.link();
            let batch = batches.iter().find(|(name, _)| file.path().ends_with(name)).map(|&(_, batch)| batch);
            (text!("kineto.capture", graphs = graphs.add(&capture, batch, replayed, rank)), damage)
        });
        status::record_for(rank, file, outcome);
    }
    graphs
}

fn captured_batch(entry: Json) -> Option<(String, u64)> {
    Some((entry.get("file")?.as_str()?.into_owned(), entry.get("batch_size")?.as_i64()?.try_into().ok()?))
}
