//! Reads the PyTorch profiler's trace of a CUDA or ROCm device.
//!
//! A trace's events are in no order and refer to each other by id, so they are first collected ([`scan`]),
//! then joined ([`links`]) and mended ([`repairs`]), and only then become the model's rows.

mod attribution;
mod calls;
mod collectives;
mod graph_capture;
mod header;
mod links;
mod recording;
mod repairs;
mod rows;
mod scan;

use graph_capture::CapturedGraphs;
use recording::Recording;
use scan::{Detail, scan};

use super::format::files;
use super::format::{Format, Source};
use super::{Depth, fate};
use crate::model::Rank;
use crate::source::{Document, InputFile, Json};
use crate::text::text;

/// Reads the first trace among `sources`. A trace has no summary, so the shallowest depth reads nothing.
pub(super) fn read_rank(sources: &[Source], depth: Depth, rank: &mut Rank) {
    let Some(trace) =
        files(sources, Format::KinetoTrace).chain(files(sources, Format::GraphCaptureTrace)).next()
    else {
        return;
    };
    rank.setup.produced_by(&super::pytorch::KINETO);
    let detail = match depth {
        Depth::Summary => return,
        Depth::Device => Detail::WithoutPython,
        Depth::Full => Detail::Everything,
    };
    let outcome = scan(trace, detail, &mut rank.strings).map(|(mut recording, damage)| {
        recording.link();
        recording.repair(&mut rank.repairs);
        let supplied = match (recording.device.len(), recording.host.len()) {
            (0, calls) => text!("kineto.host-only", calls = calls),
            (events, _) => text!("kineto.supplied", events = events),
        };
        let graphs = match depth {
            Depth::Full => read_captures(sources, trace, &mut recording, rank),
            _ => CapturedGraphs::default(),
        };
        let restored = graphs.restore(&mut recording, rank);
        rows::fill(recording, &restored, trace.path(), rank);
        (supplied, damage)
    });
    fate::record(&mut rank.files, &mut rank.repairs, trace, outcome);
}

fn read_captures(
    sources: &[Source],
    trace: &InputFile,
    replayed: &mut Recording,
    rank: &mut Rank,
) -> CapturedGraphs {
    let mut batches: Vec<(String, u64)> = Vec::new();
    for file in files(sources, Format::GraphCaptureDetails) {
        let outcome = Document::read(file).map(|document| {
            batches.extend(document.root().items().filter_map(captured_batch));
            (text!("kineto.capture-details"), document.finish())
        });
        fate::record(&mut rank.files, &mut rank.repairs, file, outcome);
    }
    let mut graphs = CapturedGraphs::default();
    for file in files(sources, Format::GraphCaptureTrace).filter(|file| file.path() != trace.path()) {
        let outcome = scan(file, Detail::GraphCapture, &mut rank.strings).map(|(mut capture, damage)| {
            capture.link();
            let batch = batches.iter().find(|(name, _)| file.path().ends_with(name)).map(|&(_, batch)| batch);
            (text!("kineto.capture", graphs = graphs.add(&capture, batch, replayed, rank)), damage)
        });
        fate::record(&mut rank.files, &mut rank.repairs, file, outcome);
    }
    graphs
}

fn captured_batch(entry: Json) -> Option<(String, u64)> {
    Some((entry.get("file")?.as_str()?.into_owned(), entry.get("batch_size")?.as_i64()?.try_into().ok()?))
}
