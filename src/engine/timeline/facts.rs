//! What the profile records of one event, beyond its name and time.

use crate::analysis::lanes::Event;
use crate::model::{Rank, RowId, StrId, Tensor};
use crate::text::Value;

/// Each with the id of its column's title.
pub(super) fn facts(rank: &Rank, event: Event) -> Vec<(&'static str, Value)> {
    let word = |id: StrId| Value::word(&rank.strings[id]);
    let name = |id: StrId| Value::name(&rank.strings[id]);
    let communication = &rank.communication;
    let all = match event {
        Event::Kernel(index) => {
            let spec = &rank.specs[rank.kernels.spec[index as usize]];
            vec![
                ("type", (spec.op_type != spec.name).then(|| name(spec.op_type))),
                ("shapes", shapes(&rank.operators[spec.operator].inputs)),
                ("timeline.core", spec.core.map(|core| word(core.name))),
                ("timeline.blocks", spec.blocks.map(|blocks| Value::Count(blocks.into()))),
            ]
        }
        Event::Copy(index) => vec![("size", rank.copies[index as usize].bytes.map(Value::Bytes))],
        Event::Collective(index) => {
            let op = &communication.collectives[index as usize];
            let group = op.group.map(|group| &communication.groups[group.index()]);
            vec![
                ("timeline.collective", op.kernel.map(|_| name(op.name))),
                ("group", group.map(|it| it.label.as_ref().map_or(Value::word(&it.key), Value::name))),
                ("stream", op.stream.map(|stream| Value::Id(stream.into()))),
                ("timeline.elements", op.elements.map(Value::Count)),
                ("timeline.algorithm", op.algorithm.map(word)),
            ]
        }
        Event::Task(index) => {
            let task = communication.tasks.get(index as usize);
            vec![
                ("timeline.collective", Some(name(communication.collectives[task.collective.index()].name))),
                ("size", task.bytes.filter(|&bytes| bytes > 0).map(Value::Bytes)),
            ]
        }
        Event::Call(_) | Event::Gap(_) | Event::Path(_) => Vec::new(),
    };
    all.into_iter().filter_map(|(column, value)| Some((column, value?))).collect()
}

fn shapes(inputs: &[Tensor]) -> Option<Value> {
    let tensors = inputs.iter().filter(|tensor| !tensor.dims.is_empty());
    let shapes: Vec<Value> = tensors.map(|tensor| Value::word(format!("{:?}", tensor.dims))).collect();
    (!shapes.is_empty()).then_some(Value::List(shapes))
}
