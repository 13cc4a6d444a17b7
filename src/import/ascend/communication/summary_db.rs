//! The time, bandwidth and matrix tables, which a rank's `analysis.db` and `cluster_analysis.db` share.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::names;
use super::summary::{Entry, Summaries, SummaryOp};
use crate::model::{LinkKind, Traffic};
use crate::source::{Database, DbRow, micros_to_ns};

/// The names of the three tables.
pub(crate) type Tables = [&'static str; 3];

/// Those of `analysis.db` and `communication_analyzer.db`.
pub(crate) const OWN: Tables = ["CommAnalyzerTime", "CommAnalyzerBandwidth", "CommAnalyzerMatrix"];

/// An operation's place in its rank's list, by a hash of its rank and entry.
type Places = FxHashMap<u64, usize>;

pub(crate) fn read(db: &Database, [time, bandwidth, matrix]: Tables, job_wide: bool) -> Summaries {
    let mut summaries = Summaries { job_wide, tables: [Some(time), Some(matrix)], ..Summaries::default() };
    let places = read_times(db, time, &mut summaries);
    read_bandwidths(db, bandwidth, &places, &mut summaries);
    let columns = ["src_rank", "dst_rank", "transport_type", "transit_size", "transit_time"];
    scan(db, matrix, &columns, |entry, row| {
        if !entry.is_repeat() {
            let link = row.text(2).unwrap_or_default();
            summaries.add_link(entry, row.integers(0), &link, [row.float(3), row.float(4)]);
        }
    });
    summaries
}

/// Scans `columns`, along with those that say which operation a row is about.
fn scan(db: &Database, table: &str, columns: &[&str], mut each: impl FnMut(Entry, &DbRow)) {
    db.scan(table, &[columns, &["hccl_op_name", "group_name", "step"]].concat(), |row| {
        let [name, group, step] = [0, 1, 2].map(|at| row.text(columns.len() + at).unwrap_or_default());
        each(Entry { name: &name, group: &group, step: names::step(&step) }, row);
    });
}

fn read_times(db: &Database, table: &str, summaries: &mut Summaries) -> Places {
    let columns =
        ["rank_id", "start_timestamp", "elapse_time|elapsed_time", "transit_time", "wait_time", "rank_set"];
    let mut places = Places::default();
    scan(db, table, &columns, |entry, row| {
        if names::is_total(entry.name) {
            return;
        }
        let (rank, start) = (summaries.rank(row.integer(0)), row.text(1).and_then(|us| micros_to_ns(&us)));
        let op = SummaryOp::new(entry, start, [2, 3, 4].map(|column| row.float(column)));
        if let Some(place) = summaries.add_op(rank, op) {
            places.insert(FxBuildHasher.hash_one((rank, entry)), place);
            summaries.add_rank_set(entry.group, &row.text(5).unwrap_or_default());
        }
    });
    places
}

/// Each row repeats its operation's totals, so only its packet size, count and duration are added.
fn read_bandwidths(db: &Database, table: &str, places: &Places, summaries: &mut Summaries) {
    let columns = [
        "rank_id",
        "band_type|transport_type",
        "package_size",
        "count",
        "total_duration",
        "transit_size",
        "transit_time",
    ];
    let mut sdma = FxHashMap::default();
    scan(db, table, &columns, |entry, row| {
        let rank = summaries.rank(row.integer(0));
        let Some((rank, &place)) = rank.zip(places.get(&FxBuildHasher.hash_one((rank, entry)))) else {
            return;
        };
        let figure = |column| names::millionths(row.float(column)).unwrap_or(0);
        let traffic = match (row.text(1).and_then(|name| names::link(&name)), row.integer(3)) {
            (None | Some(LinkKind::OnChip), _) => return,
            (Some(LinkKind::Other), _) => {
                sdma.insert((rank, place), (figure(5) as u64, figure(6)));
                return;
            }
            (Some(link), Some(count @ 1..)) => {
                Traffic { link, packet_bytes: figure(2) as u64, packets: count as u64, time: figure(4) }
            }
            (Some(link), _) => Traffic { link, packet_bytes: figure(5) as u64, packets: 1, time: figure(6) },
        };
        let op = summaries.ranks.get_mut(&rank).and_then(|summary| summary.ops.get_mut(place));
        if let Some(op) = op.filter(|op| traffic.time > 0 && !op.traffic.contains(&traffic)) {
            op.traffic.push(traffic);
        }
    });
    for ((rank, place), (bytes, time)) in sdma {
        if let Some(op) = summaries.ranks.get_mut(&rank).and_then(|summary| summary.ops.get_mut(place)) {
            op.add_sdma_rest(bytes, time);
        }
    }
}
