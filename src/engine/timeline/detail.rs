//! Describes one selected event, with the arrows from its launch or to what it launched.

use super::shown::ShownRank;
use crate::analysis::lanes::Event;
use crate::api::{EventDetail, EventKey, EventPlace};
use crate::model::{CallId, CallKind, LinkKind, Rank, RowId, StrId, TaskKind, Tensor};
use crate::report::render::label;
use crate::text::{Language, Text, Value, text};

const MOST_ARROWS: usize = 64;
const MOST_FRAMES: usize = 16;

pub(super) fn detail(shown: &ShownRank, key: EventKey, language: Language) -> Option<EventDetail> {
    let place = shown.place(key.lane as usize, key.index as usize)?;
    let event = shown.lanes.lanes[key.lane as usize].events[key.index as usize];
    let rank = &shown.rank;
    let call = match event {
        Event::Call(index) => Some(CallId::from_index(index as usize)),
        _ => launch(rank, event),
    };
    let mut facts = vec![("time", Some(Value::nanos(shown.span(event).duration())))];
    facts.extend(own_facts(rank, event));
    facts.push(("stack", call.and_then(|call| stack(rank, call)).map(Value::Stack)));
    let field = |(column, value): (&str, Option<Value>)| {
        let (mut label, mut value) = (text!(format!("column.{column}")), value?);
        label.translate(language);
        value.translate(language);
        Some((label, value))
    };
    Some(EventDetail {
        name: shown
            .name(event)
            .map_or_else(|| unnamed(shown, event).render(language), |name| rank.strings[name].to_owned()),
        place,
        fields: facts.into_iter().filter_map(field).collect(),
        arrows: arrows(shown, event),
    })
}

/// What to call an event that has no name in the profile.
pub(super) fn unnamed(shown: &ShownRank, event: Event) -> Text {
    let index = match event {
        Event::Task(index) => index,
        Event::Path(index) => {
            let part = shown.part(&(index as usize..index as usize + 1));
            return text!("timeline.on-path", part = part.map(|part| label("path", part)));
        }
        _ => return text!("timeline.idle"),
    };
    let communication = &shown.rank.communication;
    let task = communication.tasks.get(index as usize);
    let action = match (task.kind, task.link) {
        (TaskKind::Wait, _) => "wait",
        // It lasts until the receiver acknowledges it, so a late receiver shows in it.
        (_, Some(LinkKind::Rdma)) => "send",
        _ => "transfer",
    };
    let group = communication.collectives[task.collective.index()]
        .group
        .map(|group| &communication.groups[group.index()]);
    let peer = task.peer.map(|local| match group.and_then(|group| group.members.get(local as usize)) {
        Some(&global) => text!("timeline.rank", rank = Value::Rank(global)),
        None => text!("timeline.local-rank", rank = Value::Id(local.into())),
    });
    match peer {
        Some(peer) => text!(format!("timeline.{action}-with"), peer = peer),
        None => text!(format!("timeline.{action}")),
    }
}

fn own_facts(rank: &Rank, event: Event) -> Vec<(&'static str, Option<Value>)> {
    let word = |id: StrId| Value::word(&rank.strings[id]);
    let name = |id: StrId| Value::name(&rank.strings[id]);
    let communication = &rank.communication;
    match event {
        Event::Kernel(index) => {
            let spec = &rank.specs[rank.kernels.spec[index as usize]];
            vec![
                ("type", Some(name(spec.op_type))),
                ("shapes", shapes(&rank.operators[spec.operator].inputs)),
                ("timeline.core", spec.core.map(|core| word(core.name))),
                ("timeline.blocks", spec.blocks.map(|blocks| Value::Count(blocks.into()))),
            ]
        }
        Event::Copy(index) => vec![("size", rank.copies[index as usize].bytes.map(Value::Bytes))],
        Event::Collective(index) => {
            let collective = &communication.collectives[index as usize];
            let group = collective.group.map(|group| &communication.groups[group.index()]);
            vec![
                ("group", group.map(|group| Value::word(group.label.as_ref().unwrap_or(&group.key)))),
                ("timeline.elements", collective.elements.map(Value::Count)),
                ("timeline.algorithm", collective.algorithm.map(word)),
            ]
        }
        Event::Task(index) => {
            let task = communication.tasks.get(index as usize);
            let whole = communication.collectives[task.collective.index()].name;
            vec![
                ("timeline.collective", Some(name(whole))),
                ("size", task.bytes.filter(|&bytes| bytes > 0).map(Value::Bytes)),
            ]
        }
        Event::Call(_) | Event::Gap(_) | Event::Path(_) => Vec::new(),
    }
}

fn shapes(inputs: &[Tensor]) -> Option<Value> {
    let tensors = inputs.iter().filter(|tensor| !tensor.dims.is_empty());
    let shapes: Vec<Value> = tensors.map(|tensor| Value::word(format!("{:?}", tensor.dims))).collect();
    (!shapes.is_empty()).then_some(Value::List(shapes))
}

fn launch(rank: &Rank, event: Event) -> Option<CallId> {
    match event {
        Event::Kernel(index) => rank.kernels.launch[index as usize],
        Event::Copy(index) => rank.copies[index as usize].launch,
        Event::Collective(index) => rank.communication.collectives[index as usize].launch,
        Event::Call(_) | Event::Task(_) | Event::Gap(_) | Event::Path(_) => None,
    }
}

/// The enclosing operators and frames, then the recorded stack if there is one.
fn stack(rank: &Rank, call: CallId) -> Option<String> {
    let calls = || rank.host.ancestry(call).map(|(_, call)| call);
    let is_frame = |kind| {
        matches!(kind, CallKind::Operator | CallKind::Module | CallKind::PythonFrame | CallKind::Optimizer)
    };
    let recorded = calls().find_map(|call| call.stack);
    let frames =
        calls().filter(|call| is_frame(call.kind) && (recorded.is_none() || call.kind == CallKind::Operator));
    let lines = frames
        .map(|call| &rank.strings[call.name])
        .chain(recorded.into_iter().flat_map(|stack| rank.strings[stack].lines()));
    Some(lines.take(MOST_FRAMES).collect::<Vec<_>>().join("\n")).filter(|stack| !stack.is_empty())
}

fn arrows(shown: &ShownRank, event: Event) -> Vec<(EventPlace, EventPlace)> {
    let rank = &shown.rank;
    let place =
        |event: Event| shown.lanes.locate(rank, event).and_then(|(lane, index)| shown.place(lane, index));
    let drawn_call =
        |call: CallId| rank.host.ancestry(call).find_map(|(id, _)| place(Event::Call(id.index() as u32)));
    let arrow = |work: Event| Some((drawn_call(launch(rank, work)?)?, place(work)?));
    let Event::Call(selected) = event else { return arrow(event).into_iter().collect() };
    let start = rank.host.span(RowId::from_index(selected as usize)).start;
    let kernels = (rank.kernels.start.partition_point(|&at| at < start) as u32..rank.kernels.len() as u32)
        .map(Event::Kernel);
    let collectives = (0..rank.communication.collectives.len() as u32).map(Event::Collective);
    let work = collectives.chain((0..rank.copies.len() as u32).map(Event::Copy)).chain(kernels);
    let within_selected =
        |call: CallId| rank.host.ancestry(call).any(|(id, _)| id.index() == selected as usize);
    work.filter(|&work| launch(rank, work).is_some_and(within_selected))
        .filter_map(arrow)
        .take(MOST_ARROWS)
        .collect()
}
