//! One event of a trace.

use crate::model::{Nanos, Rank, Span};
use crate::source::{Event, Json};

/// The members of an event, each looked up once.
pub(super) struct Fields<'a> {
    pub phase: &'a str,
    pub category: &'a str,
    pub name: Option<Json<'a>>,
    pub process: i64,
    pub thread: i64,
    time: Option<Json<'a>>,
    duration: Option<Json<'a>>,
    pub id: Option<Json<'a>>,
    pub args: Event<'a>,
}

impl<'a> Fields<'a> {
    pub fn of(event: &Event<'a>) -> Self {
        let (name, time, duration, id, args) = (None, None, None, None, event.arguments());
        let mut fields =
            Self { phase: "", category: "", process: 0, thread: 0, name, time, duration, id, args };
        for (key, value) in event.members() {
            match key {
                "ph" => fields.phase = value.raw().trim_matches('"'),
                "cat" => fields.category = value.raw().trim_matches('"'),
                "name" => fields.name = Some(value),
                "pid" => fields.process = value.as_i64().unwrap_or(0),
                "tid" => fields.thread = value.as_i64().unwrap_or(0),
                "ts" => fields.time = Some(value),
                "dur" => fields.duration = Some(value),
                "id" => fields.id = Some(value),
                _ => {}
            }
        }
        fields
    }

    /// The name as written, for comparing with names that need no escapes.
    pub fn raw_name(&self) -> &'a str {
        self.name.map_or("", |name| name.raw().trim_matches('"'))
    }

    pub fn start(&self) -> Option<Nanos> {
        self.time?.micros_as_ns()
    }

    pub fn span(&self, rank: &mut Rank) -> Option<Span> {
        let timed = self.start().zip(self.duration.and_then(Json::micros_as_ns).filter(|&time| time >= 0));
        rank.repairs.add("bad-event-time", timed.is_none().into());
        timed.map(|(start, duration)| Span::lasting(start, duration))
    }

    pub fn arg(&self, key: &str) -> Option<Json<'a>> {
        self.args.get(key)
    }
}
