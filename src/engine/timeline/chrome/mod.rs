//! Writes a stretch of the timeline in the Trace Event Format, which Perfetto and `chrome://tracing` open.

mod descriptions;
mod file;
mod process;
mod slices;

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use self::descriptions::{Descriptions, Wording};
use self::slices::{Slice, Thread};
use super::shown::ShownRank;
use crate::api::{Artifact, Error};
use crate::engine::Analysis;
use crate::report::redact::identifiers;
use crate::text::{Value, text};

/// `chrome://tracing` fails near 256 MB, and the file has to fit in a tab's memory twice.
const LARGEST_BYTES: u64 = 200_000_000;
/// What an event takes without its name and arguments, and what the two ends of a flow take.
const EVENT_BYTES: u64 = 100;
const FLOW_BYTES: u64 = 200;

pub(super) fn write(
    analysis: &Analysis,
    ranks: &[&ShownRank],
    range_us: (f64, f64),
) -> Result<Artifact, Error> {
    let is_redacting = analysis.is_redacting();
    let mut threads: Vec<Thread> =
        ranks.iter().flat_map(|shown| slices::threads(shown, range_us, !is_redacting)).collect();
    let count: usize = threads.iter().map(|thread| thread.slices.len()).sum();
    if count == 0 {
        return Err(text!("timeline.export.empty").into());
    }
    let (mut descriptions, mut bytes) = (Descriptions::new(!is_redacting), 0);
    for Thread { shown, slices, .. } in &mut threads {
        for Slice { event, description, .. } in slices {
            *description = descriptions.add(shown, *event);
            let flow = event.launch(&shown.rank).map_or(0, |_| FLOW_BYTES);
            bytes += EVENT_BYTES + flow + descriptions.bytes(*description);
            if bytes > LARGEST_BYTES {
                let limit = Value::Bytes(LARGEST_BYTES);
                return Err(text!("timeline.export.too-large", count = count, limit = limit).into());
            }
        }
    }
    let private = if is_redacting { private_values(analysis, ranks) } else { Vec::new() };
    let wording = Wording { described: descriptions.into_list(), private, notes: Vec::new() };
    let wording = analysis.redacted(Cow::Owned(wording), true, |wording: &mut Wording| &mut wording.notes)?;
    let bytes = file::bytes(&threads, &wording.described, range_us, analysis.options.language);
    Ok(Artifact { path: "slowstep-trace.json".to_owned(), bytes })
}

/// What gives away the hosts and accounts that a name may hold: the report's own, and the paths in the stacks.
fn private_values(analysis: &Analysis, ranks: &[&ShownRank]) -> Vec<Value> {
    let mut values: Vec<Value> =
        identifiers(&analysis.report).into_iter().flatten().map(Value::Host).collect();
    for rank in ranks.iter().map(|shown| &shown.rank) {
        values.extend(rank.setup.host_name.clone().map(Value::Host));
        let stacks = rank.host.iter().filter_map(|(_, call)| call.stack);
        let texts: FxHashSet<_> = stacks.chain(rank.host.names()).collect();
        values.extend(texts.into_iter().map(|text| Value::Stack(rank.strings[text].to_owned())));
    }
    values
}
