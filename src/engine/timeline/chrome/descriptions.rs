//! The names and arguments of the exported events, each stored and redacted once.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::lanes::Event;
use crate::engine::timeline::facts::facts;
use crate::engine::timeline::names::Name;
use crate::engine::timeline::shown::ShownRank;
use crate::model::{CollectiveId, RankId, SpecId, StrId};
use crate::text::{Holds, Language, Text, Value};

/// All the text that comes from the profile, in the form that redaction takes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Wording {
    pub described: Vec<Description>,
    /// Never written. Redaction learns from them what to look for inside names.
    pub private: Vec<Value>,
    pub notes: Vec<Text>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Description {
    pub name: Value,
    pub args: Vec<Argument>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Argument {
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub key: String,
    pub value: Value,
}

/// With the name, what decides an event's arguments.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Stack(Option<StrId>),
    Spec(SpecId),
    Size(Option<CollectiveId>, Option<u64>),
    Collective(u32),
    Any,
}

pub(super) struct Descriptions {
    with_stacks: bool,
    places: FxHashMap<(RankId, Name, Likeness), usize>,
    /// Each with about the bytes that it takes.
    all: Vec<(Description, u64)>,
}

impl Descriptions {
    pub fn new(with_stacks: bool) -> Self {
        Self { with_stacks, places: FxHashMap::default(), all: Vec::new() }
    }

    /// Returns the place of the event's description.
    pub fn add(&mut self, shown: &ShownRank, event: Event) -> usize {
        let (rank, name) = (&shown.rank, Name::of(&shown.rank, event));
        let stack = match event {
            Event::Call(call) if self.with_stacks => rank.host.get(call).stack,
            _ => None,
        };
        let likeness = match event {
            Event::Call(_) => Likeness::Stack(stack),
            Event::Kernel(index) => Likeness::Spec(rank.kernels.spec[index as usize]),
            Event::Copy(index) => Likeness::Size(None, rank.copies[index as usize].bytes),
            Event::Task(index) => {
                let task = rank.communication.tasks.get(index as usize);
                Likeness::Size(Some(task.collective), task.bytes)
            }
            Event::Collective(index) => Likeness::Collective(index),
            Event::Gap(_) | Event::Path(_) => Likeness::Any,
        };
        *self.places.entry((rank.id, name, likeness)).or_insert_with(|| {
            let stack = stack.map(|stack| ("stack", Value::Stack(rank.strings[stack].to_owned())));
            let argument = |(column, value): (&str, Value)| Argument {
                key: column.trim_start_matches("timeline.").to_owned(),
                value,
            };
            let args: Vec<Argument> = facts(rank, event).into_iter().chain(stack).map(argument).collect();
            let (name, length) = (name.value(shown), |value: &Value| value.format(Language::En).len());
            let bytes = length(&name) + args.iter().map(|it| it.key.len() + length(&it.value)).sum::<usize>();
            self.all.push((Description { name, args }, bytes as u64));
            self.all.len() - 1
        })
    }

    pub fn bytes(&self, place: usize) -> u64 {
        self.all[place].1
    }

    pub fn into_list(self) -> Vec<Description> {
        self.all.into_iter().map(|(description, _)| description).collect()
    }
}
