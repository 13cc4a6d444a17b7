//! The tables of time by group, of links, and of the groups themselves.

use slowstep::report::Communication;

use crate::prelude::*;

pub(super) fn by_group(communication: &Communication) -> Option<AnyView> {
    communication.group_overview.first()?;
    let table = DataTable::new(t!("communication.by-group"), &communication.group_overview)
        .column(t!("column.group"), |row| group_label(communication, row.group))
        .column(t!("column.type"), |row| word(&row.op_type))
        .column(t!("communication.operations"), |row| Value::Count(row.op_count))
        .column(t!("column.total"), |row| Value::Duration(row.total_us))
        .column(t!("column.share"), |row| Cell::meter(Value::Ratio(row.share), row.share, Hue::Communication))
        .column(t!("ranks.of-which-waiting"), |row| row.wait_us.map(Value::Duration))
        .column(t!("column.mean"), |row| Value::Duration(row.mean_us))
        .column(t!("column.max"), |row| row.max_us.map(Value::Duration))
        .column(t!("communication.algorithm-bandwidth"), |row| row.algorithm_bandwidth.map(Value::Bandwidth))
        .column(t!("communication.bus-bandwidth"), |row| row.bus_bandwidth.map(Value::Bandwidth));
    Some(card(t!("communication.by-group"), vec![note(t!("communication.by-group-note")), table.view()]))
}

pub(super) fn by_link(communication: &Communication) -> AnyView {
    if communication.link_overview.is_empty() {
        return card(t!("communication.by-link"), vec![note(t!("communication.no-links"))]);
    }
    let table = DataTable::new(t!("communication.by-link"), &communication.link_overview)
        .column(t!("column.group"), |row| group_label(communication, row.group))
        .column(t!("links.link"), |row| word(row.link.label()))
        .column(t!("links.pairs"), |row| Value::Count(row.pair_count))
        .column(t!("links.moved"), |row| Value::Bytes(row.bytes))
        .column(t!("links.time"), |row| Value::Duration(row.time_us))
        .column(t!("links.bandwidth"), |row| row.bandwidth.map(Value::Bandwidth))
        .column(t!("links.slowest"), |row| row.min_bandwidth.map(Value::Bandwidth))
        .column(t!("links.fastest"), |row| row.max_bandwidth.map(Value::Bandwidth));
    card(t!("communication.by-link"), vec![note(t!("communication.by-link-note")), table.view()])
}

pub(super) fn groups(communication: &Communication) -> Option<AnyView> {
    communication.groups.first()?;
    let table = DataTable::new(t!("communication.groups"), &communication.groups)
        .column(t!("column.group"), |group| Value::from(group.label.clone()))
        .column(t!("column.name"), |group| group.name.clone().map(Value::Name))
        .column(t!("communication.key"), |group| {
            (!group.key.is_empty()).then(|| Value::Name(group.key.clone()))
        })
        .column(t!("communication.size"), |group| Value::Count(group.size.into()))
        .column(t!("communication.members"), |group| {
            let ranks = (!group.members.is_empty()).then(|| Value::Ranks(group.members.clone()))?;
            Some(if group.members_inferred {
                word(t!("communication.inferred", ranks = ranks))
            } else {
                ranks
            })
        });
    Some(card(t!("communication.groups"), vec![table.view()]))
}

pub(super) fn group_label(communication: &Communication, group: usize) -> Option<Value> {
    communication.groups.get(group).map(|group| group.label.clone().into())
}
