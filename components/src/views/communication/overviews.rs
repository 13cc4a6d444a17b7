//! The tables of time by group, of links, and of the groups themselves.

use leptos::prelude::*;
use slowstep::report::{Communication, Value};

use crate::widgets::{Cell, DataTable, Hue, card, note};
use crate::words::{t, word};

pub(super) fn by_group(communication: &Communication) -> Option<AnyView> {
    let titles = [
        t!("column.group"),
        t!("column.type"),
        t!("communication.operations"),
        t!("column.total"),
        t!("column.share"),
        t!("ranks.of-which-waiting"),
        t!("column.mean"),
        t!("column.max"),
        t!("communication.algorithm-bandwidth"),
        t!("communication.bus-bandwidth"),
    ];
    let mut table = DataTable::new(t!("communication.by-group"), &titles);
    for row in &communication.group_overview {
        table.push(vec![
            group_label(communication, row.group).into(),
            word(&row.op_type).into(),
            Value::Count(row.op_count).into(),
            Value::Duration(row.total_us).into(),
            Cell::meter(Value::Ratio(row.share), row.share, Hue::Communication),
            row.wait_us.map(Value::Duration).into(),
            Value::Duration(row.mean_us).into(),
            row.max_us.map(Value::Duration).into(),
            row.algorithm_bandwidth.map(Value::Bandwidth).into(),
            row.bus_bandwidth.map(Value::Bandwidth).into(),
        ]);
    }
    let content = || vec![note(t!("communication.by-group-note")), table.view()];
    (!communication.group_overview.is_empty()).then(|| card(t!("communication.by-group"), content()))
}

pub(super) fn by_link(communication: &Communication) -> AnyView {
    if communication.link_overview.is_empty() {
        return card(t!("communication.by-link"), vec![note(t!("communication.no-links"))]);
    }
    let titles = [
        t!("column.group"),
        t!("links.link"),
        t!("links.pairs"),
        t!("links.moved"),
        t!("links.time"),
        t!("links.bandwidth"),
        t!("links.slowest"),
        t!("links.fastest"),
    ];
    let mut table = DataTable::new(t!("communication.by-link"), &titles);
    for row in &communication.link_overview {
        table.push_values(vec![
            group_label(communication, row.group),
            Some(word(row.link.label())),
            Some(Value::Count(row.pair_count)),
            Some(Value::Bytes(row.bytes)),
            Some(Value::Duration(row.time_us)),
            row.bandwidth.map(Value::Bandwidth),
            row.min_bandwidth.map(Value::Bandwidth),
            row.max_bandwidth.map(Value::Bandwidth),
        ]);
    }
    card(t!("communication.by-link"), vec![note(t!("communication.by-link-note")), table.view()])
}

pub(super) fn groups(communication: &Communication) -> Option<AnyView> {
    let titles = [
        t!("column.group"),
        t!("column.name"),
        t!("communication.key"),
        t!("communication.size"),
        t!("communication.members"),
    ];
    let mut table = DataTable::new(t!("communication.groups"), &titles);
    for group in &communication.groups {
        let members = Value::Ranks(group.members.clone());
        let members = if group.members_inferred {
            word(t!("communication.inferred", ranks = members))
        } else {
            members
        };
        table.push_values(vec![
            Some(group.label.clone().into()),
            group.name.clone().map(Value::Name),
            (!group.key.is_empty()).then(|| Value::Name(group.key.clone())),
            Some(Value::Count(group.size.into())),
            (!group.members.is_empty()).then_some(members),
        ]);
    }
    (!communication.groups.is_empty()).then(|| card(t!("communication.groups"), vec![table.view()]))
}

pub(super) fn group_label(communication: &Communication, group: usize) -> Option<Value> {
    communication.groups.get(group).map(|group| group.label.clone().into())
}
