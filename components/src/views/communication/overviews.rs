//! The tables of time by group, of links, and of the groups themselves.

use slowstep::report::Communication;

use super::picked::in_groups;
use crate::prelude::*;

pub(super) fn by_group(communication: &Communication, rank: Option<u32>) -> Option<AnyView> {
    let rows = in_groups(communication, rank, &communication.group_overview, |_, row| row.group);
    rows.first()?;
    // With one rank there is nothing to add up. A report saved without the figure per rank has only the sum.
    let has_sums = rows.iter().any(|row| row.per_rank_us != Some(row.total_us));
    let table = DataTable::new(t!("communication.by-group"), &rows)
        .column(t!("column.group"), |row| group_label(communication, row.group))
        .column(t!("column.type"), |row| word(&row.op_type))
        .column(t!("communication.operations"), |row| Value::Count(row.op_count))
        .column(t!("communication.mean"), |row| Value::Duration(row.mean_us))
        .column(t!("column.max"), |row| row.max_us.map(Value::Duration))
        .column(&t!("communication.on-rank", rank = rank.map(Value::Rank)), |row| {
            row.chosen_rank_us.map(Value::Duration)
        })
        .column(t!("communication.per-rank"), |row| row.per_rank_us.map(Value::Duration))
        .column(t!("column.share"), |row| Cell::meter(Value::Ratio(row.share), row.share, Hue::Communication))
        .column(t!("communication.all-ranks"), |row| has_sums.then_some(Value::Duration(row.total_us)))
        .column(t!("ranks.of-which-waiting"), |row| row.wait_us.map(Value::Duration))
        .column(t!("communication.algorithm-bandwidth"), |row| row.algorithm_bandwidth.map(Value::Bandwidth))
        .column(t!("communication.bus-bandwidth"), |row| row.bus_bandwidth.map(Value::Bandwidth));
    Some(card(t!("communication.by-group"), vec![note(t!("communication.by-group-note")), table.view()]))
}

pub(super) fn by_link(communication: &Communication, rank: Option<u32>) -> Option<AnyView> {
    communication.link_overview.first()?;
    let rows = in_groups(communication, rank, &communication.link_overview, |_, row| row.group);
    let table = DataTable::new(t!("communication.by-link"), &rows)
        .column(t!("column.group"), |row| group_label(communication, row.group))
        .column(t!("links.link"), |row| word(row.link.label()))
        .column(t!("links.pairs"), |row| Value::Count(row.pair_count))
        .column(t!("links.moved"), |row| Value::Bytes(row.bytes))
        .column(t!("links.time"), |row| Value::Duration(row.time_us))
        .column(t!("links.bandwidth"), |row| row.bandwidth.map(Value::Bandwidth))
        .column(t!("links.slowest"), |row| row.min_bandwidth.map(Value::Bandwidth))
        .column(t!("links.fastest"), |row| row.max_bandwidth.map(Value::Bandwidth));
    Some(card(t!("communication.by-link"), vec![note(t!("communication.by-link-note")), table.view()]))
}

pub(super) fn groups(communication: &Communication, rank: Option<u32>) -> Option<AnyView> {
    communication.groups.first()?;
    if !tells_groups(communication) {
        return Some(card(t!("communication.groups"), vec![note(t!("communication.no-groups"))]));
    }
    let rows = in_groups(communication, rank, &communication.groups, |place, _| place);
    let table = DataTable::new(t!("communication.groups"), &rows)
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

/// `None` where every row would say that the group is unknown.
pub(super) fn group_label(communication: &Communication, group: usize) -> Option<Value> {
    let group = communication.groups.get(group).filter(|_| tells_groups(communication))?;
    Some(group.label.clone().into())
}

fn tells_groups(communication: &Communication) -> bool {
    !matches!(&communication.groups[..], [only] if only.key.is_empty())
}
