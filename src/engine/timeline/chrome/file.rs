//! The JSON file around the ranks' events.

use serde::Serialize;
use serde::ser::{SerializeSeq, Serializer};
use serde_json::{Value as Json, json};

use super::descriptions::{Argument, Description};
use super::process::Process;
use super::slices::Thread;
use crate::text::{Language, Value};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    /// First, where Slowstep looks to know its own export.
    other_data: Json,
    display_time_unit: &'static str,
    trace_events: Trace<'a>,
}

/// Makes its events while they are written, since a million would not fit beside their text.
pub(super) struct Trace<'a> {
    threads: &'a [Thread<'a>],
    /// Each description's name and arguments.
    pub described: Vec<(String, Json)>,
    /// Added to the timeline's times, since Perfetto drops an event before zero.
    pub offset_us: f64,
    pub language: Language,
}

pub(super) fn bytes(
    threads: &[Thread],
    described: &[Description],
    range_us: (f64, f64),
    language: Language,
) -> Vec<u8> {
    let argument = |Argument { key, value }: &Argument| match *value {
        Value::Bytes(count) | Value::Count(count) => (key.clone(), json!(count)),
        Value::Id(id) => (key.clone(), json!(id)),
        _ => (key.clone(), json!(value.render(Language::En))),
    };
    let written =
        |it: &Description| (it.name.render(language), Json::Object(it.args.iter().map(argument).collect()));
    let starts =
        threads.iter().filter_map(|thread| Some(thread.shown.on_axis(thread.slices.first()?.span).0));
    let offset_us = (-starts.fold(0.0, f64::min) / 1000.0).ceil().abs() * 1000.0;
    let file = File {
        other_data: json!({
            "slowstep": env!("CARGO_PKG_VERSION"),
            "stretch_us": [range_us.0 + offset_us, range_us.1 + offset_us],
            "offset_us": offset_us,
        }),
        display_time_unit: "ms",
        trace_events: Trace {
            threads,
            described: described.iter().map(written).collect(),
            offset_us,
            language,
        },
    };
    // It has only text keys, so it always serialises.
    serde_json::to_vec(&file).unwrap_or_default()
}

impl Serialize for Trace<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut events = serializer.serialize_seq(None)?;
        // Perfetto takes a thread's number to be unique across processes, and 0 to be the idle task.
        let (mut first_tid, mut flows) = (1, 0);
        for (place, threads) in self.threads.chunk_by(|a, b| a.shown.rank.id == b.shown.rank.id).enumerate() {
            Process { trace: self, threads, first_tid, events: &mut events }.write(place, &mut flows)?;
            first_tid += threads.len() + 1;
        }
        events.end()
    }
}
