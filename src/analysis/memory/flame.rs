//! Arranges holders for a reader: as a flame graph, and as tables.

use std::cmp::Reverse;

use super::holders::{Holder, module_name, summed};
use crate::finding::{MemoryFrame, MemoryRole};
use crate::model::total_bytes;
use crate::text::{Table, Text, Value, shortened, text};

/// The outer frames of a longer stack are left out.
const DEEPEST: usize = 20;
const MOST_FRAMES: usize = 400;
const MOST_ROWS: usize = 8;
const LEAST_SHARE: f64 = 0.001;
const LONGEST_NAME: usize = 200;

/// A frame of code or, at the end of a path, an operator.
type Step<'a> = (bool, &'a str);

pub(crate) fn role_label(role: MemoryRole) -> Text {
    text!(format!("memory.role.{}", serde_json::json!(role).as_str().unwrap_or_default()))
}

/// A line holds a path, which redaction removes. A module is a name.
pub(crate) fn frame_name(frame: &str) -> Value {
    match module_name(frame) {
        Some(module) => Value::Name(shortened(module, LONGEST_NAME)),
        None => Value::Stack(shortened(frame, LONGEST_NAME)),
    }
}

pub(crate) fn operator_name(operator: &str) -> Value {
    Value::Name(shortened(operator, LONGEST_NAME))
}

/// The largest frames, each after its parent.
pub(crate) fn frames(holders: &[Holder]) -> Vec<MemoryFrame> {
    let mut nodes = Vec::new();
    for (role, bytes, _) in summed(holders, |holder| Some(holder.role)) {
        let mut paths: Vec<_> = holders.iter().filter(|holder| holder.role == role).map(path).collect();
        paths.sort();
        nodes.push((role, 0, None, bytes));
        descend(&paths, 0, &mut |depth, step, bytes| nodes.push((role, depth + 1, Some(step), bytes)));
    }
    let mut sizes: Vec<u64> = nodes.iter().map(|node| node.3).collect();
    sizes.sort_unstable_by_key(|&bytes| Reverse(bytes));
    // No frame is larger than its parent, so none is kept without it.
    let too_small = sizes.get(MOST_FRAMES).copied().unwrap_or(0);
    let frame = |(role, depth, step, bytes): (MemoryRole, usize, Option<Step>, u64)| {
        let name = match step {
            None => role_label(role).into(),
            Some((true, operator)) => operator_name(operator),
            Some((false, frame)) => frame_name(frame),
        };
        MemoryFrame { depth: depth as u32, role, name, bytes }
    };
    nodes.into_iter().filter(|node| node.1 == 0 || node.3 > too_small).map(frame).collect()
}

fn path<'a>(holder: &Holder<'a>) -> (Vec<Step<'a>>, u64) {
    let outline = holder.code.outline();
    let frames = outline[outline.len().saturating_sub(DEEPEST)..].iter().map(|&frame| (false, frame));
    (frames.chain(holder.code.operator.map(|operator| (true, operator))).collect(), holder.bytes)
}

/// `paths` are sorted, and alike up to `depth`.
fn descend<'a>(paths: &[(Vec<Step<'a>>, u64)], depth: usize, visit: &mut dyn FnMut(usize, Step<'a>, u64)) {
    let branches = paths.chunk_by(|one, next| one.0.get(depth) == next.0.get(depth));
    let sized = branches.filter_map(|branch| {
        Some((*branch[0].0.get(depth)?, total_bytes(branch.iter().map(|path| path.1)), branch))
    });
    let mut sized: Vec<_> = sized.collect();
    sized.sort_by_key(|branch| Reverse(branch.1));
    for (step, bytes, branch) in sized {
        visit(depth, step, bytes);
        descend(branch, depth + 1, visit);
    }
}

/// The largest holders by line, by module and by operator, as far as those are known. Titles are `{key}.line` and so on.
pub(crate) fn tables(key: &str, holders: &[Holder]) -> Vec<Table> {
    let whole = total_bytes(holders.iter().map(|holder| holder.bytes)) as f64;
    let table = |by: &str, name: fn(&str) -> Value, sums: Vec<((&str, MemoryRole), u64, u64)>| {
        let row = |((holder, role), bytes, count): ((&str, MemoryRole), u64, u64)| {
            let share = Value::Ratio(bytes as f64 / whole.max(1.0));
            vec![name(holder), role_label(role).into(), Value::Memory(bytes), share, count.into()]
        };
        let shown = sums.into_iter().take(MOST_ROWS).filter(|sum| sum.1 as f64 >= whole * LEAST_SHARE);
        let first = format!("memory.{by}");
        let columns = [first.as_str(), "memory.role", "size", "share", "memory.tensors"];
        Table::new(text!(format!("{key}.{by}")), &columns).with_rows(shown.map(row))
    };
    let tables = [
        table("line", frame_name, summed(holders, |it| Some((it.code.line()?, it.role)))),
        table("module", frame_name, summed(holders, |it| Some((it.code.module()?, it.role)))),
        table("operator", operator_name, summed(holders, |it| Some((it.code.operator?, it.role)))),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

/// The largest roles, for a sentence.
pub(crate) fn largest_roles(holders: &[Holder]) -> Vec<Text> {
    const MOST_NAMED: usize = 4;
    let part = |(role, bytes, _)| text!("memory.part", role = role_label(role), size = Value::Memory(bytes));
    let roles = summed(holders, |holder| Some(holder.role));
    let says_nothing = roles.iter().all(|role| role.0 == MemoryRole::Unknown);
    roles.into_iter().take(if says_nothing { 0 } else { MOST_NAMED }).map(part).collect()
}
