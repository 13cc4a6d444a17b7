//! The members that every Chrome trace event has.

use crate::model::{Nanos, Repairs, Span};
use crate::source::{Event, Json};

/// Found in one pass over an event. An absent member is empty.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub phase: &'a str,
    pub category: &'a str,
    pub name: Json<'a>,
    pub process: Json<'a>,
    pub thread: Json<'a>,
    time: Json<'a>,
    duration: Json<'a>,
    pub id: Json<'a>,
    pub args: Event<'a>,
}

impl<'a> Fields<'a> {
    pub fn of(event: Event<'a>) -> Self {
        let mut fields = Self { args: event.arguments(), ..Self::default() };
        for (key, value) in event.members() {
            match key {
                "ph" => fields.phase = value.unquoted(),
                "cat" => fields.category = value.unquoted(),
                "name" => fields.name = value,
                "pid" => fields.process = value,
                "tid" => fields.thread = value,
                "ts" => fields.time = value,
                "dur" => fields.duration = value,
                "id" => fields.id = value,
                _ => {}
            }
        }
        fields
    }

    pub fn process_id(&self) -> i64 {
        self.process.as_i64().unwrap_or(0)
    }

    pub fn thread_id(&self) -> i64 {
        self.thread.as_i64().unwrap_or(0)
    }

    pub fn start(&self) -> Option<Nanos> {
        self.time.micros_as_ns()
    }

    /// An unusable start or duration is counted in `repairs`.
    pub fn span(&self, repairs: &mut Repairs) -> Option<Span> {
        let timed = self.start().zip(self.duration.micros_as_ns().filter(|&time| time >= 0));
        repairs.add("bad-event-time", timed.is_none().into());
        timed.map(|(start, duration)| Span::lasting(start, duration))
    }
}
