//! Kernel time by category, core and stream, and the notable runs of kernels.

use slowstep::report::{Computation, OperatorGroup};

use super::labels::category_name;
use crate::prelude::*;

pub(super) fn share_cell(us: f64, all_us: f64) -> Cell {
    let share = if all_us > 0.0 { us / all_us } else { 0.0 };
    Cell::meter(Value::Ratio(share), share, Hue::Computing)
}

fn group_table(title: &str, groups: &[OperatorGroup], name: fn(&str) -> &str) -> AnyView {
    let all_us = groups.iter().map(|group| group.total_us).sum();
    DataTable::new(title, groups)
        .column(title, |group| word(name(&group.name)))
        .column(t!("operators.calls"), |group| Value::Count(group.count))
        .column(t!("column.total"), |group| Value::Duration(group.total_us))
        .column(t!("column.share"), |group| share_cell(group.total_us, all_us))
        .column(t!("operators.efficiency"), |group| group.efficiency.map(Value::Ratio))
        .view()
}

pub(super) fn categories(computation: &Computation) -> AnyView {
    group_table(t!("operators.category"), &computation.categories, category_name)
}

pub(super) fn cores(computation: &Computation) -> Option<AnyView> {
    computation.cores.first()?;
    Some(group_table(t!("operators.core"), &computation.cores, |name| name))
}

/// Copies are no kernel time, so they are in no other list.
pub(super) fn copies(computation: &Computation) -> Option<AnyView> {
    computation.copies.first()?;
    let table = DataTable::new(t!("operators.copies"), &computation.copies)
        .column(t!("column.name"), |group| Value::Name(group.name.clone()))
        .column(t!("column.total"), |group| Value::Duration(group.total_us));
    let table = block("short", vec![table.view()]);
    Some(card(t!("operators.copies"), vec![note(t!("operators.copies-note")), table]))
}

pub(super) fn streams(computation: &Computation) -> Option<AnyView> {
    computation.streams.first()?;
    let time = |us: f64| (us > 0.0).then_some(Value::Duration(us));
    let role_name = |role: &str| match role {
        "main" => t!("stream.main"),
        "communication" => t!("stream.communication"),
        "copy" => t!("stream.copy"),
        _ => t!("stream.auxiliary"),
    };
    let table = DataTable::new(t!("operators.stream"), &computation.streams)
        .column(t!("operators.stream"), |stream| stream.stream.map(|id| Value::Id(id.into())))
        .column(t!("operators.role"), |stream| word(role_name(&stream.role)))
        .column(t!("operators.kernels"), |stream| Value::Count(stream.kernel_count))
        .column(t!("part.computing"), |stream| time(stream.kernel_us))
        .column(t!("tab.communication"), |stream| time(stream.communication_us))
        .column(t!("operators.copies"), |stream| time(stream.copy_us))
        .column(t!("operators.stream-wait"), |stream| stream.wait_us.and_then(time));
    Some(card(t!("operators.streams"), vec![table.view()]))
}

pub(super) fn sequences(computation: &Computation) -> Option<AnyView> {
    computation.sequences.first()?;
    let table = DataTable::new(t!("operators.sequences"), &computation.sequences)
        .column(t!("operators.pattern"), |sequence| Value::from(sequence.label.clone()))
        .column(t!("operators.in-order"), |sequence| Value::Name(sequence.op_types.join(" → ")))
        .column(t!("column.count"), |sequence| Value::Count(sequence.count))
        .column(t!("column.total"), |sequence| Value::Duration(sequence.total_us))
        .column(t!("operators.replacement"), |sequence| sequence.replacement.clone().map(Value::from));
    Some(card(
        t!("operators.sequences"),
        vec![note(t!("operators.sequences-note")), block("whole-names stacked", vec![table.view()])],
    ))
}
