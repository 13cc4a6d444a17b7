//! Kernel time by category, core and stream, and the notable runs of kernels.

use leptos::prelude::*;
use slowstep::report::{Computation, OperatorGroup, Value};

use super::labels::category_name;
use crate::widgets::{Cell, DataTable, Hue, block, card, note};
use crate::words::{t, word};

pub(super) fn share_cell(us: f64, all_us: f64) -> Cell {
    let share = if all_us > 0.0 { us / all_us } else { 0.0 };
    Cell::meter(Value::Ratio(share), share, Hue::Computing)
}

fn group_table(title: &str, groups: &[OperatorGroup], name: fn(&str) -> &str) -> AnyView {
    let all_us = groups.iter().map(|group| group.total_us).sum();
    let titles =
        [title, t!("operators.calls"), t!("column.total"), t!("column.share"), t!("operators.efficiency")];
    let mut table = DataTable::new(title, &titles);
    for group in groups {
        table.push(vec![
            word(name(&group.name)).into(),
            Value::Count(group.count).into(),
            Value::Duration(group.total_us).into(),
            share_cell(group.total_us, all_us),
            group.efficiency.map(Value::Ratio).into(),
        ]);
    }
    table.view()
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
    let titles = [t!("column.name"), t!("column.total")];
    let mut table = DataTable::new(t!("operators.copies"), &titles);
    for group in &computation.copies {
        table.push(vec![Value::Name(group.name.clone()).into(), Value::Duration(group.total_us).into()]);
    }
    Some(card(
        t!("operators.copies"),
        vec![note(t!("operators.copies-note")), block("short", vec![table.view()])],
    ))
}

pub(super) fn streams(computation: &Computation) -> Option<AnyView> {
    computation.streams.first()?;
    let titles = [
        t!("operators.stream"),
        t!("operators.role"),
        t!("operators.kernels"),
        t!("part.computing"),
        t!("tab.communication"),
        t!("operators.copies"),
        t!("operators.stream-wait"),
    ];
    let mut streams = DataTable::new(t!("operators.stream"), &titles);
    let time = |us: f64| (us > 0.0).then_some(Value::Duration(us));
    for stream in &computation.streams {
        let role = match &*stream.role {
            "main" => t!("stream.main"),
            "communication" => t!("stream.communication"),
            "copy" => t!("stream.copy"),
            _ => t!("stream.auxiliary"),
        };
        streams.push_values(vec![
            stream.stream.map(|id| Value::Id(id.into())),
            Some(word(role)),
            Some(Value::Count(stream.kernel_count)),
            time(stream.kernel_us),
            time(stream.communication_us),
            time(stream.copy_us),
            stream.wait_us.and_then(time),
        ]);
    }
    Some(card(t!("operators.streams"), vec![streams.view()]))
}

pub(super) fn sequences(computation: &Computation) -> Option<AnyView> {
    let titles = [
        t!("operators.pattern"),
        t!("operators.in-order"),
        t!("column.count"),
        t!("column.total"),
        t!("operators.replacement"),
    ];
    let mut table = DataTable::new(t!("operators.sequences"), &titles);
    for sequence in &computation.sequences {
        table.push_values(vec![
            Some(sequence.label.clone().into()),
            Some(Value::Name(sequence.op_types.join(" → "))),
            Some(Value::Count(sequence.count)),
            Some(Value::Duration(sequence.total_us)),
            sequence.replacement.clone().map(Value::from),
        ]);
    }
    let content = || vec![note(t!("operators.sequences-note")), table.view()];
    (!computation.sequences.is_empty()).then(|| card(t!("operators.sequences"), content()))
}
