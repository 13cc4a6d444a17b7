//! What each synchronising call waited for. Events are on record only with `--cuda-event-trace`.

use super::thread;
use crate::import::gpu::log::Log;
use crate::import::gpu::recording::SyncRecord;
use crate::model::StreamId;
use crate::source::Database;

/// The host waits for an event, a stream waits for one, the host waits for a stream.
const FOR_EVENT: i64 = 1;
const STREAM_FOR_EVENT: i64 = 2;
const FOR_STREAM: i64 = 3;

/// An unknown stream is -1, unsigned.
fn stream(id: Option<i64>) -> Option<StreamId> {
    id?.try_into().ok().filter(|&id| id != StreamId::MAX)
}

pub(super) fn read(db: &Database, log: &mut Log) {
    let columns = ["globalPid", "eventId", "correlationId", "streamId", "syncType"];
    let mut records = Vec::new();
    db.scan("CUPTI_ACTIVITY_KIND_CUDA_EVENT", &columns, |row| {
        let [process, event, call, on] = row.integers(0);
        records.extend(call.zip(stream(on)).map(|(call, on)| ((thread(process).0, event), call, on)));
    });
    records.sort_unstable();
    db.scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", &columns, |row| {
        let [process, event, Some(call), own, Some(kind)] = row.integers(0) else { return };
        let key = (thread(process).0, event);
        // An event is recorded again and again, and correlation ids rise with time.
        let earlier = &records[..records.partition_point(|record| (record.0, record.1) < (key, call))];
        let event = earlier.last().filter(|record| record.0 == key).map(|&(_, call, on)| (on, call));
        let (stream, event) = match kind {
            FOR_EVENT if event.is_some() => (None, event),
            STREAM_FOR_EVENT => (stream(own), event),
            FOR_STREAM => (stream(own), None),
            _ => return,
        };
        log.process(key.0).syncs.push(SyncRecord { call, stream, event });
    });
}
