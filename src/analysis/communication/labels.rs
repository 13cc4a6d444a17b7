//! What groups and awaited ranks are called.

use super::topology::{JobGroup, Role};
use super::{Awaited, Cluster};
use crate::text::{Text, Value, text};

/// Such as `rank 6`, or `local rank 1 of DP (0, 8)`.
pub(crate) fn awaited(cluster: &Cluster, who: Awaited) -> Text {
    match who {
        Awaited::Rank(rank) => text!("communication.who.ranks", ranks = Value::Ranks(vec![rank])),
        Awaited::Local { group, rank } => {
            text!(
                "communication.who.local",
                rank = Value::Id(rank.into()),
                group = group_label(cluster, group)
            )
        }
        Awaited::Nobody | Awaited::Unknown => text!("communication.who.unknown"),
    }
}

pub(crate) fn group_label(cluster: &Cluster, group: usize) -> Text {
    let JobGroup { key, label, members, size, .. } = &cluster.groups[group];
    let name = match (cluster.layout.roles[group], label) {
        _ if key.is_empty() => return text!("communication.group.none"),
        (Some(Role::World), _) => Value::from(text!("communication.group.world")),
        (Some(Role::Tensor), _) => Value::word("TP"),
        (Some(Role::Pipeline), _) => Value::word("PP"),
        (Some(Role::Data), _) => Value::word("DP"),
        (Some(Role::Expert), _) => Value::word("EP"),
        (Some(Role::Context), _) => Value::word("CP"),
        (None, Some(label)) if label != "undefined" => Value::name(label),
        // Operation names hold the same three digits.
        (None, _) => {
            let number =
                key.parse::<u64>().map_or_else(|_| Value::name(key), |hash| Value::Id((hash % 1000) as i64));
            text!("communication.group.numbered", number = number).into()
        }
    };
    let key = if members.len() < *size as usize {
        "communication.group.partial"
    } else {
        "communication.group.label"
    };
    text!(key, name = name, ranks = Value::Ranks(members.clone()), size = u64::from(*size))
}
