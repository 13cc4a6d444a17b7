//! What groups and awaited ranks are called.

use super::topology::JobGroup;
use super::{Awaited, Cluster};
use crate::finding::GroupRole;
use crate::text::{Text, Value, text};

/// Such as `rank 6`, or `local rank 1 of DP (0, 8)`.
pub(crate) fn awaited(cluster: &Cluster, who: Awaited) -> Text {
    match who {
        Awaited::Rank(rank) => text!("communication.who.ranks", ranks = Value::Ranks(vec![rank])),
        Awaited::Local { group, rank } => {
            let group = group_label(cluster, group);
            text!("communication.who.local", rank = Value::Id(rank.into()), group = group)
        }
        Awaited::Nobody | Awaited::Unknown => text!("communication.who.unknown"),
    }
}

pub(crate) fn group_label(cluster: &Cluster, group: usize) -> Text {
    let JobGroup { key, label, members, size, by_timing, .. } = &cluster.groups[group];
    let name = match (cluster.layout.roles[group], label) {
        _ if *by_timing || key.is_empty() && members.len() > 1 => {
            return text!("communication.group.ranks", ranks = Value::Ranks(members.clone()));
        }
        _ if key.is_empty() => return text!("communication.group.none"),
        (Some(GroupRole::World), _) => Value::from(text!("communication.group.world")),
        (Some(GroupRole::Tp), _) => Value::word("TP"),
        (Some(GroupRole::Pp), _) => Value::word("PP"),
        (Some(GroupRole::Dp), _) => Value::word("DP"),
        (Some(GroupRole::Ep), _) => Value::word("EP"),
        (Some(GroupRole::Cp), _) => Value::word("CP"),
        (None, Some(label)) if label != "undefined" => Value::name(label),
        // Operation names hold the same three digits.
        (None, _) => {
            let number =
                key.parse::<u64>().map_or_else(|_| Value::name(key), |hash| Value::Id((hash % 1000) as i64));
            text!("communication.group.numbered", number = number).into()
        }
    };
    let is_partial = members.len() < *size as usize;
    let key = if is_partial { "communication.group.partial" } else { "communication.group.label" };
    text!(key, name = name, ranks = Value::Ranks(members.clone()), size = u64::from(*size))
}
