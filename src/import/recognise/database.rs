//! Recognises databases by their tables.

use std::ops::ControlFlow;

use super::{Clues, Verdict, rank_id};
use crate::import::format::Format;
use crate::source::{Database, DbRow, InputFile, SourceError};
use crate::text::text;

const CLUSTER_TIMES: [&str; 2] = ["ClusterCommunicationTime", "ClusterCommAnalyzerTime"];
const TELLING_TABLES: [(Format, &[&str]); 3] = [
    (Format::RankDb, &["TASK", "COMPUTE_TASK_INFO", "COMMUNICATION_OP", "PYTORCH_API", "CANN_API"]),
    (
        Format::ClusterDb,
        &["ClusterStepTraceTime", CLUSTER_TIMES[0], CLUSTER_TIMES[1], "ClusterCommunicationMatrix"],
    ),
    (
        Format::AnalysisDb,
        &["StepTraceTime", "CommAnalyzerTime", "CommAnalyzerBandwidth", "CommAnalyzerMatrix"],
    ),
];

pub(super) fn recognise(file: &InputFile) -> Result<Verdict, SourceError> {
    let db = Database::open(file)?;
    let telling = TELLING_TABLES.iter().find(|(_, tables)| tables.iter().any(|table| db.has_table(table)));
    Ok(match telling {
        Some((Format::RankDb, _)) => Verdict::Is(Format::RankDb, rank_clues(&db)),
        Some((format, _)) => Verdict::Is(*format, Clues { moment: cluster_moment(&db), ..Clues::default() }),
        None => {
            let is_empty = db.tables().next().is_none();
            // Scanning is what reports a view that stands in for a table.
            for table in TELLING_TABLES.iter().flat_map(|(_, tables)| *tables) {
                db.scan(table, &[], |_| {});
            }
            match db.finish().stopped() {
                Some(cause) => return Err(cause.clone()),
                None if is_empty => Verdict::Unknown,
                None => Verdict::Skip(text!("intake.other-database")),
            }
        }
    })
}

fn rank_clues(db: &Database) -> Clues {
    let ids =
        first(db, "RANK_DEVICE_MAP", &["rankId", "deviceId"], |row| Some((row.integer(0), row.integer(1))));
    let task = first(db, "TASK", &["startNs", "deviceId"], |row| Some((row.integer(0)?, row.integer(1))));
    let host = first(db, "HOST_INFO", &["hostUid"], |row| row.text(0).map(String::from));
    let device = task.and_then(|(_, device)| device).or(ids.and_then(|(_, device)| device));
    Clues {
        rank: ids.and_then(|(rank, _)| rank_id(rank?)),
        moment: task.map(|(start, _)| start),
        device: device.map(|device| (host.unwrap_or_default(), device)),
        world_size: None,
    }
}

fn cluster_moment(db: &Database) -> Option<i64> {
    let micros = |row: &DbRow<'_>| row.integer(0).filter(|&start| start > 0);
    CLUSTER_TIMES.iter().find_map(|table| first(db, table, &["start_timestamp"], micros))?.checked_mul(1000)
}

/// What `read` gives for the first of the leading rows for which it gives anything.
fn first<T>(
    db: &Database,
    table: &str,
    columns: &[&str],
    read: impl Fn(&DbRow<'_>) -> Option<T>,
) -> Option<T> {
    let (mut value, mut rows_left) = (None, 100);
    db.visit(table, columns, &mut |row| {
        (value, rows_left) = (read(row), rows_left - 1);
        if value.is_some() || rows_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    value
}
