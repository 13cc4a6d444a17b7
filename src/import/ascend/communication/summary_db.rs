//! The time, bandwidth and matrix tables, which a rank's `analysis.db` and `cluster_analysis.db` share.

use rustc_hash::FxHashMap;

use super::names;
use super::summary::{Hashes, MatrixRow, Summaries, Summary, SummaryOp};
use crate::import::parts::Parts;
use crate::model::{Endpoint, LinkKind, StoredTimes, Traffic};
use crate::source::{Database, DbRow, micros_to_ns};

/// The names of the three tables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tables {
    pub time: &'static str,
    pub bandwidth: &'static str,
    pub matrix: &'static str,
    /// They hold every rank, and their matrix has global ranks.
    pub job_wide: bool,
}

/// Reads the communication tables of `analysis.db` or `communication_analyzer.db`.
pub(crate) fn read_own(db: &Database, path: &str, parts: &mut Parts) {
    let tables = Tables {
        time: "CommAnalyzerTime",
        bandwidth: "CommAnalyzerBandwidth",
        matrix: "CommAnalyzerMatrix",
        job_wide: false,
    };
    read(db, tables).add_own_to(parts, path, [Some(tables.time), Some(tables.matrix)]);
}

pub(crate) fn read(db: &Database, tables: Tables) -> Summaries {
    let (summaries, hashes, places) = Default::default();
    let mut reader = Reader { tables, summaries, hashes, places };
    reader.read_times(db);
    reader.read_bandwidths(db);
    reader.read_matrix(db);
    reader.summaries
}

struct Reader {
    tables: Tables,
    summaries: Summaries,
    hashes: Hashes,
    /// An operation's place in its rank's list, by a hash of its rank, step, group and name.
    places: FxHashMap<u64, usize>,
}

/// The columns that say which operation a row is about.
const IDENTITY: [&str; 4] = ["hccl_op_name", "group_name", "step", "rank_id"];

fn columns<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&IDENTITY, more].concat()
}

impl Reader {
    /// The row's rank, and the key of its operation.
    fn identify(&self, row: &DbRow) -> Option<(u32, u64)> {
        use std::hash::BuildHasher;
        let rank = if self.tables.job_wide { names::rank(row.integer(3)?)? } else { 0 };
        let step = row.text(2).and_then(|step| names::step(&step));
        Some((rank, rustc_hash::FxBuildHasher.hash_one((rank, step, row.text(1), row.text(0)))))
    }

    fn read_times(&mut self, db: &Database) {
        let more = ["start_timestamp", "elapse_time|elapsed_time", "transit_time", "wait_time", "rank_set"];
        db.scan(self.tables.time, &columns(&more), |row| {
            let name = row.text(0).unwrap_or_default();
            if names::is_total(&name) {
                return;
            }
            let Some(((rank, key), duration)) = self.identify(row).zip(names::millionths(row.float(5)))
            else {
                self.summaries.bad_rows += 1;
                return;
            };
            let group = self.hashes.get(&row.text(1).unwrap_or_default());
            if let Some(ranks) = row.text(8) {
                self.summaries.rank_sets.entry(group.clone()).or_insert_with(|| names::rank_set(&ranks));
            }
            let time = |column| names::millionths(row.float(column)).unwrap_or(0);
            let ops = &mut self.summaries.ranks.entry(rank).or_default().ops;
            self.places.insert(key, ops.len());
            ops.push(SummaryOp {
                name: name.split('@').next().unwrap_or_default().into(),
                group,
                step: row.text(2).and_then(|step| names::step(&step)),
                start: row.text(4).and_then(|start| micros_to_ns(&start)).filter(|start| *start > 0),
                duration,
                stored: StoredTimes { transit: time(6), wait: time(7) },
                traffic: Vec::new(),
            });
        });
    }

    /// Each row repeats its operation's totals, so only its packet size, count and duration are added.
    fn read_bandwidths(&mut self, db: &Database) {
        let more = [
            "band_type|transport_type",
            "package_size",
            "count",
            "total_duration",
            "transit_size",
            "transit_time",
        ];
        let mut sdma = FxHashMap::default();
        db.scan(self.tables.bandwidth, &columns(&more), |row| {
            let Some((rank, key)) = self.identify(row) else { return };
            let Some(&place) = self.places.get(&key) else { return };
            let figure = |column| names::millionths(row.float(column)).unwrap_or(0);
            let link = row.text(4).and_then(|name| names::link(&name));
            let op = self.summaries.ranks.get_mut(&rank).and_then(|summary| summary.ops.get_mut(place));
            let (Some(link), Some(op)) = (link.filter(|link| *link != LinkKind::OnChip), op) else { return };
            let traffic = match row.integer(6).filter(|count| *count > 0) {
                _ if link == LinkKind::Other => {
                    sdma.insert((rank, place), (figure(8) as u64, figure(9)));
                    return;
                }
                Some(count) => {
                    Traffic { link, packet_bytes: figure(5) as u64, packets: count as u64, time: figure(7) }
                }
                None => Traffic { link, packet_bytes: figure(8) as u64, packets: 1, time: figure(9) },
            };
            if traffic.time > 0 && !op.traffic.contains(&traffic) {
                op.traffic.push(traffic);
            }
        });
        for ((rank, place), (bytes, time)) in sdma {
            if let Some(summary) = self.summaries.ranks.get_mut(&rank) {
                summary.ops[place].add_sdma_rest(bytes, time);
            }
        }
    }

    fn read_matrix(&mut self, db: &Database) {
        let more = ["src_rank", "dst_rank", "transport_type", "transit_size", "transit_time"];
        db.scan(self.tables.matrix, &columns(&more), |row| {
            let name = row.text(0).unwrap_or_default();
            if !Summary::counts(&name) {
                return;
            }
            let end = |column| names::rank(row.float(column)? as i64);
            let added = end(4).is_some_and(|source| {
                let ends = [source, end(5).unwrap_or(source)];
                let (rank, ends) = if self.tables.job_wide {
                    (source, ends.map(Endpoint::Global))
                } else {
                    (0, ends.map(Endpoint::Local))
                };
                self.summaries.ranks.entry(rank).or_default().add_link(MatrixRow {
                    name: &name,
                    group: self.hashes.get(&row.text(1).unwrap_or_default()),
                    step: row.text(2).and_then(|step| names::step(&step)),
                    ends,
                    transport: &row.text(6).unwrap_or_default(),
                    megabytes: row.float(7),
                    millis: row.float(8),
                })
            });
            self.summaries.bad_rows += u64::from(!added);
        });
    }
}
