//! The rows of one TraceLens sheet.

use super::literal::as_json;
use crate::model::{Breakdown, Nanos};
use crate::source::{Damage, Json, Row, Table};

/// The sheets of one report that are understood, each with the path of its file.
#[derive(Default)]
pub(super) struct Sheets<'a> {
    pub timelines: Vec<(Breakdown, &'a str)>,
    /// Timelines that lack the hidden parts of communication and copies.
    pub shares: Vec<(Breakdown, &'a str)>,
    pub operators: Vec<(Listing, Vec<OperatorRow>, &'a str)>,
    pub collectives: Vec<(Vec<OperatorRow>, &'a str)>,
}

/// The sheets that list operators, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Listing {
    Unified,
    /// One category's part of the unified sheet.
    Category,
    Launchers,
    LaunchersWithoutShapes,
    /// One family's sheet, such as `GEMM`.
    Family,
}

#[derive(Default)]
pub(super) struct OperatorRow {
    pub name: String,
    pub category: String,
    /// Dimensions, types, strides and values, as JSON.
    pub arguments: [String; 4],
    pub count: u64,
    pub total: Nanos,
    pub shortest: Option<Nanos>,
    pub longest: Option<Nanos>,
    pub kernels: Vec<KernelTotal>,
}

pub(super) struct KernelTotal {
    pub name: String,
    pub count: u64,
    pub total: Nanos,
}

/// Adds the table to `sheets` if it is one that is understood.
pub(super) fn read<'a>(mut table: Table, path: &'a str, sheets: &mut Sheets<'a>) -> Damage {
    let has = |name: &str| table.column(&[name]).is_present();
    let by_kernel_time = has("Kernel Time (µs)_sum");
    let listing = match (by_kernel_time, has("total_direct_kernel_time_sum"), has("operation_count")) {
        (true, _, true) if has("enhanced_category") => Some(Listing::Category),
        (true, _, true) => Some(Listing::Unified),
        (true, _, false) => Some(Listing::Family),
        (_, true, true) => Some(Listing::Launchers),
        (_, true, false) => Some(Listing::LaunchersWithoutShapes),
        _ => None,
    };
    if let Some(listing) = listing {
        let time = if by_kernel_time { "Kernel Time (µs)" } else { "total_direct_kernel_time" };
        sheets.operators.push((listing, rows(&mut table, "name", time), path));
    } else if has("dur_sum") {
        sheets.collectives.push((rows(&mut table, "Collective name", "dur"), path));
    } else if has("time ms") {
        sheets.timelines.extend(timeline(&mut table).map(|timeline| (timeline, path)));
    }
    table.finish()
}

fn timeline(table: &mut Table) -> Option<Breakdown> {
    let (kind, time) = (table.column(&["type"]), table.column(&["time ms"]));
    let (mut breakdown, mut has_computing) = (Breakdown::default(), false);
    while let Some(row) = table.next_row() {
        let part = match row.text(kind) {
            Some("computation_time") => &mut breakdown.computing,
            Some("exposed_comm_time") => &mut breakdown.exposed_communication,
            Some("exposed_memcpy_time") => &mut breakdown.exposed_copy,
            Some("idle_time") => &mut breakdown.free,
            Some("total_comm_time") => &mut breakdown.communication,
            Some("total_memcpy_time") => &mut breakdown.copy,
            _ => continue,
        };
        let Some(milliseconds) = row.float(time) else {
            table.reject_row();
            continue;
        };
        *part = millis(milliseconds);
        has_computing |= row.text(kind) == Some("computation_time");
    }
    (has_computing && breakdown.span() > 0).then_some(breakdown)
}

fn rows(table: &mut Table, name: &str, time: &str) -> Vec<OperatorRow> {
    let name = table.column(&[name]);
    let category = table.column(&["op category", "Categories"]);
    let count = table.column(&["operation_count", "Count", "name_count"]);
    let [total, shortest, longest] = ["sum", "min", "max"].map(|of| table.column(&[&format!("{time}_{of}")]));
    let arguments = ["Input Dims", "Input type", "Input Strides", "Concrete Inputs"]
        .map(|list| table.column(&[list, &format!("{list}_first")]));
    let kernels = table.column(&["kernel_details_summary", "kernel_details__summarize_kernel_stats"]);
    let json = |row: &Row, column| row.text(column).map(as_json).unwrap_or_default();
    let (mut rows, rank, mut first_rank) = (Vec::new(), table.column(&["rank"]), None);
    while let Some(row) = table.next_row() {
        // A sheet of several ranks would otherwise count every collective once for each.
        if *first_rank.get_or_insert(row.integer(rank)) != row.integer(rank) {
            continue;
        }
        let Some(total @ 0..) = row.micros_as_ns(total) else {
            table.reject_row();
            continue;
        };
        if total == 0 {
            continue;
        }
        rows.push(OperatorRow {
            name: row.text(name).unwrap_or_default().to_owned(),
            category: row.text(category).unwrap_or_default().to_owned(),
            arguments: arguments.map(|column| json(&row, column)),
            count: row.float(count).map_or(1, |count| count as u64).max(1),
            total,
            shortest: row.micros_as_ns(shortest),
            longest: row.micros_as_ns(longest),
            kernels: Json::parse(&json(&row, kernels)).items().filter_map(kernel_total).collect(),
        });
    }
    rows
}

pub(super) fn millis(milliseconds: f64) -> Nanos {
    (milliseconds * 1e6).round().max(0.0) as Nanos
}

fn kernel_total(kernel: Json) -> Option<KernelTotal> {
    Some(KernelTotal {
        name: kernel.get("name")?.as_str()?.into_owned(),
        count: kernel.get("count").and_then(Json::as_f64).map_or(1, |count| count as u64).max(1),
        total: kernel.get("total_duration_us").and_then(Json::micros_as_ns).unwrap_or(0).max(0),
    })
}
