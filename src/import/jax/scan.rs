//! Streams the trace into a log. The names of its processes and threads come before its events.

use std::collections::{BTreeMap, BTreeSet};

use super::events::Events;
use super::{Plane, plane};
use crate::import::gpu::log::{Log, Queue, small};
use crate::import::parts::Outcome;
use crate::import::trace_fields::Fields;
use crate::source::{InputFile, SourceError, TraceItem, TraceScanner};

/// XLA keeps this many of the earliest events, and a few more that start with the last of them.
const CUT_AT: std::ops::Range<u64> = 1_000_000..1_000_100;

pub(super) fn scan(file: &InputFile, log: &mut Log) -> Outcome {
    let mut scanner = TraceScanner::open(file)?;
    let (mut planes, mut derived, mut events) = (BTreeMap::new(), BTreeSet::new(), Events::default());
    let mut count = 0;
    while let Some(item) = scanner.next_item() {
        let TraceItem::Event(event) = item else { continue };
        let fields = Fields::of(event);
        let line = (fields.process_id(), fields.thread_id());
        if fields.phase == "M" {
            planes.extend(plane(event).map(|plane| (line.0, plane)));
            // Lines such as `XLA Ops` and `Steps` repeat the streams' time.
            let name = fields.args.string("name").filter(|_| fields.name.unquoted() == "thread_name");
            derived.extend(name.filter(|name| !name.starts_with("Stream")).map(|_| line));
        }
        if fields.phase != "X" {
            continue;
        }
        count += 1;
        let device = match planes.get(&line.0) {
            Some(Plane::Other(name)) => return Err(SourceError::UnknownAccelerator { name: name.clone() }),
            Some(Plane::Gpu(_)) if derived.contains(&line) => continue,
            Some(Plane::Gpu(device)) => Some(*device),
            Some(Plane::Host) | None => None,
        };
        let Some(span) = fields.span(&mut log.repairs) else { continue };
        let (name, correlation) =
            (fields.name.as_str().unwrap_or_default(), fields.args.number("correlation_id"));
        match device {
            Some(device) => {
                let task = events.task(&name, fields.args, log);
                log.add_task(
                    Queue { process: 0, device, stream: small(Some(line.1)) },
                    span,
                    task,
                    correlation,
                );
            }
            None => {
                let call = events.call(&name, fields.args, log);
                log.add_call((0, line.1), span, call, correlation);
            }
        }
    }
    log.repairs.add("event-limit", CUT_AT.contains(&count).into());
    Ok(scanner.finish())
}
