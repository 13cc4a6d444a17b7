//! The members of one record of any kind, found in one pass over it.

use crate::model::Nanos;
use crate::source::Json;

#[derive(Default)]
pub(super) struct Record {
    pub kind: Option<i64>,
    pub operation: Option<i64>,
    pub thread: i64,
    pub correlation: Option<i64>,
    pub times: [Option<Nanos>; 2],
    /// A kernel's own, or a copy's source and its destination.
    pub agents: [Option<i64>; 2],
    pub stream: Option<i64>,
    pub queue: Option<i64>,
    pub kernel: Option<i64>,
    pub bytes: Option<i64>,
}

impl Record {
    pub fn of(json: Json) -> Self {
        let mut record = Self::default();
        record.add(json, true);
        record
    }

    fn add(&mut self, object: Json, is_outer: bool) {
        for (key, value) in object.members() {
            let handle = || value.get("handle")?.as_i64();
            match key {
                "kind" => self.kind = value.as_i64(),
                "operation" => self.operation = value.as_i64(),
                "thread_id" => self.thread = value.as_i64().unwrap_or(0),
                "correlation_id" => self.correlation = value.get("internal").and_then(Json::as_i64),
                "start_timestamp" => self.times[0] = value.as_i64(),
                "end_timestamp" => self.times[1] = value.as_i64(),
                "agent_id" | "src_agent_id" => self.agents[0] = handle(),
                "dst_agent_id" => self.agents[1] = handle(),
                "stream_id" => self.stream = handle(),
                "queue_id" => self.queue = handle(),
                "kernel_id" => self.kernel = value.as_i64(),
                "bytes" => self.bytes = value.as_i64(),
                "dispatch_info" if is_outer => self.add(value, false),
                _ => {}
            }
        }
    }
}
