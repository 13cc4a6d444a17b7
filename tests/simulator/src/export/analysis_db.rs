//! `analysis.db`: the step rows and, from Level1, the communication summaries.

use std::path::Path;

use rusqlite::{Connection, Result, params};

use super::View;
use super::summary::{self, TRANSPORTS, Traffic, link_name, millis};

const STEPS: &str = "
CREATE TABLE StepTraceTime (deviceId INTEGER, step TEXT, computing NUMERIC, communication_not_overlapped NUMERIC,
    overlapped NUMERIC, communication NUMERIC, free NUMERIC, stage NUMERIC, bubble NUMERIC,
    communication_not_overlapped_and_exclude_receive NUMERIC, preparing NUMERIC);";

const COMMUNICATION: &str = "
CREATE TABLE CommAnalyzerBandwidth (hccl_op_name TEXT, group_name TEXT, transport_type TEXT, transit_size NUMERIC,
    transit_time NUMERIC, bandwidth NUMERIC, large_packet_ratio NUMERIC, package_size NUMERIC, count NUMERIC,
    total_duration NUMERIC, step TEXT, type TEXT);
CREATE TABLE CommAnalyzerMatrix (hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT,
    transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC, step TEXT, type TEXT,
    op_name TEXT);
CREATE TABLE CommAnalyzerTime (hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC, elapse_time NUMERIC,
    transit_time NUMERIC, wait_time NUMERIC, synchronization_time NUMERIC, idle_time NUMERIC, step TEXT, type TEXT);";

/// A new database with a transaction open, and no journal to slow it down.
pub(super) fn create(path: &Path, schema: &str) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch(&format!("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {schema}"))?;
    Ok(db)
}

pub(super) fn write(view: View, path: &Path) -> Result<()> {
    let db = create(path, STEPS)?;
    for (step, times) in summary::step_rows(view.rank) {
        let us = times.map(|time| time as f64 / 1000.0);
        let device = view.rank.device_id();
        db.execute(
            "INSERT INTO StepTraceTime VALUES (?,?,?,?,?,?,?,?,?,?,?)",
            params![device, step, us[0], us[1], us[2], us[3], us[4], us[5], us[6], us[7], us[8]],
        )?;
    }
    if !view.format.is_level0() && !view.rank.collectives.is_empty() {
        db.execute_batch(COMMUNICATION)?;
        write_communication(view, &db)?;
    }
    db.execute_batch("COMMIT")
}

fn write_communication(view: View, db: &Connection) -> Result<()> {
    let mut times = db.prepare("INSERT INTO CommAnalyzerTime VALUES (?,?,?,?,?,?,?,?,?,?)")?;
    let mut bandwidths = db.prepare("INSERT INTO CommAnalyzerBandwidth VALUES (?,?,?,?,?,?,?,?,?,?,?,?)")?;
    let mut matrix = db.prepare("INSERT INTO CommAnalyzerMatrix VALUES (?,?,?,?,?,?,?,?,?,?,?)")?;
    // This file's start times differ from the rank DB's by a few microseconds, another amount on each rank.
    let shift = i64::from(view.rank.id * 7 % 5) * 9_000 - 21_500;
    for section in summary::sections(view.rank) {
        let (step, kind) = (&section.step, section.kind);
        for (op, figures) in &section.ops {
            let (name, group) = (op.name(), op.group.hash().to_string());
            let start = view.stamp(op.span.start + shift) as f64 / 1000.0;
            let [elapsed, transit, wait, synchronization, idle] =
                [figures.elapsed, figures.transit, figures.wait, figures.synchronization, figures.idle()]
                    .map(millis);
            times.execute(params![
                name,
                group,
                start,
                elapsed,
                transit,
                wait,
                synchronization,
                idle,
                step,
                kind
            ])?;
            for link in TRANSPORTS {
                let mut transport = figures.transport(link);
                let (total, large) = (transport.total, transport.large_packet_ratio);
                if link == "SDMA" && total.transfers > 0 {
                    transport.sizes.push((0.0, Traffic::default()));
                }
                let (size, time, rate) = (total.megabytes(), millis(total.time), total.gb_per_s());
                for (packet, traffic) in transport.sizes {
                    let (count, spent) = (traffic.transfers as i64, millis(traffic.time));
                    let row =
                        params![name, group, link, size, time, rate, large, packet, count, spent, step, kind];
                    bandwidths.execute(row)?;
                }
            }
        }
        for row in summary::matrix(view.rank, &section) {
            let [group, from, to] =
                [row.group_hash, row.source as u64, row.destination as u64].map(|n| n.to_string());
            let (size, time, rate) =
                (row.traffic.megabytes(), millis(row.traffic.time), row.traffic.gb_per_s());
            let link = link_name(row.link);
            matrix.execute(params![
                row.name,
                group,
                from,
                to,
                link,
                size,
                time,
                rate,
                step,
                kind,
                row.op_name
            ])?;
        }
    }
    Ok(())
}
