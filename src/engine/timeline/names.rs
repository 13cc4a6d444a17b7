//! What the timeline calls its events and lanes.

use super::short_names;
use super::shown::ShownRank;
use crate::analysis::lanes::{Event, Track};
use crate::model::{LinkKind, Rank, RankId, RowId, StrId, TaskKind};
use crate::report::render::label;
use crate::text::{Language, Text, Value, text};

/// Cheap to compare, so that a million events can be grouped before any name is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Recorded(StrId),
    CollectiveKind(&'static str),
    Task(&'static str, Option<Peer>),
    Idle,
    Path(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Peer {
    Global(RankId),
    Local(u32),
}

impl Name {
    pub fn of(rank: &Rank, event: Event) -> Self {
        match event {
            Event::Call(call) => Self::Recorded(rank.host.get(call).name),
            Event::Kernel(index) => Self::Recorded(rank.specs[rank.kernels.spec[index as usize]].name),
            Event::Copy(index) => Self::Recorded(rank.copies[index as usize].name),
            Event::Collective(index) => {
                let op = &rank.communication.collectives[index as usize];
                Self::Recorded(op.kernel.unwrap_or(op.name))
            }
            Event::Task(index) => of_task(rank, index as usize),
            Event::Gap(_) => Self::Idle,
            Event::Path(index) => Self::Path(index),
        }
    }

    /// The same, except for a collective, whose name is numbered.
    pub fn shared(rank: &Rank, event: Event) -> Self {
        let Event::Collective(index) = event else { return Self::of(rank, event) };
        let op = &rank.communication.collectives[index as usize];
        op.kernel.or(op.op_type).map_or(Self::CollectiveKind(op.kind.name()), Self::Recorded)
    }

    /// Its telling part, as the name of `event`.
    pub fn short(self, shown: &ShownRank, event: Event, language: Language) -> String {
        match (self, event) {
            (Self::Recorded(name), Event::Call(_)) => short_names::of_call(&shown.rank.strings[name]),
            (Self::Recorded(name), _) => short_names::of_kernel(&shown.rank.strings[name]),
            _ => self.value(shown).render(language),
        }
    }

    pub fn value(self, shown: &ShownRank) -> Value {
        match self {
            Self::Recorded(name) => Value::name(&shown.rank.strings[name]),
            Self::CollectiveKind(kind) => Value::word(kind),
            Self::Task(action, None) => text!(format!("timeline.{action}")).into(),
            Self::Task(action, Some(peer)) => {
                let peer = match peer {
                    Peer::Global(rank) => text!("timeline.rank", rank = Value::Rank(rank)),
                    Peer::Local(rank) => text!("timeline.local-rank", rank = Value::Id(rank.into())),
                };
                text!(format!("timeline.{action}-with"), peer = peer).into()
            }
            Self::Idle => text!("timeline.idle").into(),
            Self::Path(index) => {
                let part = shown.part(&(index as usize..index as usize + 1));
                text!("timeline.on-path", part = part.map(|part| label("path", part))).into()
            }
        }
    }
}

fn of_task(rank: &Rank, index: usize) -> Name {
    let communication = &rank.communication;
    let task = communication.tasks.get(index);
    let action = match (task.kind, task.link) {
        (TaskKind::Wait, _) => "wait",
        // It lasts until the receiver acknowledges it, so a late receiver shows in it.
        (_, Some(LinkKind::Rdma)) => "send",
        _ => "transfer",
    };
    let group = communication.collectives[task.collective.index()].group;
    let members = group.map_or(&[][..], |group| &communication.groups[group.index()].members);
    let peer = |local: u32| members.get(local as usize).map_or(Peer::Local(local), |&id| Peer::Global(id));
    Name::Task(action, task.peer.map(peer))
}

/// The telling part of an event's name.
pub(super) fn short_name(shown: &ShownRank, event: Event, language: Language) -> String {
    let name = Name::of(&shown.rank, event).short(shown, event, language);
    let Event::Collective(index) = event else { return name };
    // One kernel can carry out every kind of collective.
    let op = &shown.rank.communication.collectives[index as usize];
    if op.kernel.is_some() { format!("{name} · {}", &shown.rank.strings[op.name]) } else { name }
}

pub(super) fn track_label(track: Track) -> Text {
    match track {
        Track::Thread(number) => text!("timeline.thread", number = number),
        Track::Stream(Some(stream)) => text!("timeline.stream", stream = Value::Id(stream.into())),
        Track::Stream(None) => text!("timeline.device"),
        Track::Collectives => text!("timeline.collectives"),
        Track::Tasks => text!("timeline.tasks"),
        Track::Idle => text!("timeline.idle"),
        Track::Modules(number) => text!("timeline.modules", number = number),
        Track::Python(number) => text!("timeline.python", number = number),
        Track::Path => text!("timeline.path"),
    }
}
