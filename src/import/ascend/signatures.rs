//! What tells Ascend's files apart, and what their first rows say about the recording.

use std::ops::ControlFlow;

use crate::import::signature::{Clues, JsonHead, Signature, rank_id};
use crate::source::{Database, DbRow, Json, Table, Timestamp, TraceItem};

pub(super) const fn columns(names: &'static [&'static str]) -> Signature {
    Signature::Columns(names, first_row)
}

fn first_row(table: &mut Table) -> Clues {
    let (start, device) =
        (table.column(&["Start Time(us)", "Task Start Time(us)"]), table.column(&["Device_id"]));
    let Some(row) = table.next_row() else { return Clues::default() };
    Clues {
        moment: if let Timestamp::Nanos(nanos) = row.timestamp(start) { Some(nanos) } else { None },
        device: row.integer(device).map(|device| (String::new(), device)),
        ..Clues::default()
    }
}

pub(super) fn rank_database(db: &Database) -> Clues {
    let ids =
        first(db, "RANK_DEVICE_MAP", &["rankId", "deviceId"], |row| Some((row.integer(0), row.integer(1))));
    let task = first(db, "TASK", &["startNs", "deviceId"], |row| Some((row.integer(0)?, row.integer(1))));
    let host = first(db, "HOST_INFO", &["hostUid"], |row| row.text(0).map(String::from));
    let device = task.and_then(|(_, device)| device).or(ids.and_then(|(_, device)| device));
    Clues {
        rank: ids.and_then(|(rank, _)| rank_id(rank?)),
        moment: task.map(|(start, _)| start),
        device: device.map(|device| (host.unwrap_or_default(), device)),
        ..Clues::default()
    }
}

pub(super) fn cluster_database(db: &Database) -> Clues {
    let micros = |row: &DbRow<'_>| row.integer(0).filter(|&start| start > 0);
    let tables = ["ClusterCommunicationTime", "ClusterCommAnalyzerTime"];
    let start = tables.iter().find_map(|table| first(db, table, &["start_timestamp"], micros));
    Clues { moment: start.and_then(|start| start.checked_mul(1000)), ..Clues::default() }
}

/// What `read` gives for the first of the leading rows for which it gives anything.
fn first<T>(db: &Database, table: &str, columns: &[&str], read: impl Fn(&DbRow) -> Option<T>) -> Option<T> {
    let (mut value, mut rows_left) = (None, 100);
    db.visit(table, columns, &mut |row| {
        (value, rows_left) = (read(row), rows_left - 1);
        if value.is_some() || rows_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    value
}

pub(super) fn trace(item: &TraceItem) -> bool {
    const PROCESSES: [&str; 5] = ["Ascend Hardware", "CANN", "Overlap Analysis", "HCCL", "AI Core Freq"];
    let TraceItem::Event(event) = item else { return false };
    let argument = |key| event.get("args")?.get(key);
    event.get("ts").is_some_and(|ts| ts.as_str().is_some())
        || ["Task Type", "connection_id"].into_iter().any(|key| argument(key).is_some())
        || argument("name").and_then(Json::as_str).is_some_and(|name| PROCESSES.contains(&&*name))
}

pub(super) fn profiler_info(head: &JsonHead) -> Option<Clues> {
    let fits = head.has_any(&["start_info", "end_info", "profiler_parameters"])
        || head.root.get("config").is_some_and(|config| config.get("common_config").is_some());
    fits.then(|| Clues {
        rank: head.number(&["rank_id"]).and_then(rank_id),
        moment: head.number(&["end_info", "collectionTimeEnd"]),
        ..Clues::default()
    })
}

pub(super) fn metadata(head: &JsonHead) -> Option<Clues> {
    head.has_any(&["ENV_VARIABLES", "distributed_args", "parallel_group_info"]).then(|| Clues {
        likely_rank: head.number(&["distributed_args", "rank"]).and_then(rank_id),
        ..Clues::default()
    })
}

/// One run on several devices has one of these for each.
pub(super) fn device_info(head: &JsonHead) -> Option<Clues> {
    let host = || head.root.get("hostname").and_then(Json::as_str).unwrap_or_default().into_owned();
    head.has_any(&["DeviceInfo"]).then(|| Clues {
        likely_rank: head.number(&["rank_id"]).and_then(rank_id),
        device: head.number(&["devices"]).map(|id| (host(), id)),
        ..Clues::default()
    })
}

pub(super) fn groups(head: &JsonHead) -> Option<Clues> {
    head.root.get("collective").is_some_and(Json::is_array).then(Clues::default)
}

pub(super) fn times<const OF_CLUSTER: bool>(head: &JsonHead) -> Option<Clues> {
    let start = || {
        let (_, after) = head.root.raw().split_once("\"Start Timestamp(us)\":")?;
        Json::parse(after.split([',', '}']).next()?).micros_as_ns()
    };
    let record = ["Communication Time Info", "Communication Bandwidth Info"];
    (is_of_cluster(head.root, &record, &[])? == OF_CLUSTER)
        .then(|| Clues { moment: start(), ..Clues::default() })
}

pub(super) fn matrix<const OF_CLUSTER: bool>(head: &JsonHead) -> Option<Clues> {
    (is_of_cluster(head.root, &["Transport Type"], &[])? == OF_CLUSTER).then(Clues::default)
}

/// Descends to the first key of `record`. The keys above it tell a rank's file from a cluster's.
fn is_of_cluster(json: Json, record: &[&str], above: &[&str]) -> Option<bool> {
    json.members().find_map(|(key, value)| match above.len() {
        depth if record.contains(&key) => Some(depth == 4 && !matches!(above[1], "p2p" | "collective")),
        ..4 => is_of_cluster(value, record, &[above, &[key]].concat()),
        _ => None,
    })
}
