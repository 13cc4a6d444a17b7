//! Reads what TraceLens makes of a trace: its workbook, the same sheets as CSV, or JARVIS's category files.
//!
//! These hold totals and no events. Sheets are told apart by their columns, so their names do not matter.

mod literal;
mod operators;
mod sheets;

use self::sheets::{Listing, Sheets, millis};
use super::format::{Format, Read, Role, Source};
use super::parts::{Parts, cite};
use super::pytorch::KINETO;
use super::signature::{Clues, Signature};
use super::status;
use crate::model::{Breakdown, Part, Rank};
use crate::source::{Damage, Document, InputFile, Json, SourceError, Table, Workbook};
use crate::text::text;

pub(super) const FORMATS: &[Format] = &[WORKBOOK, COLLECTIVES, TABLE, JARVIS];

const WORKBOOK: Format = Format {
    names: &[("", "perf_report.xlsx")],
    signatures: &[Signature::Sheets(&[
        "gpu_timeline",
        "ops_summary",
        "ops_unique_args",
        "unified_perf_summary",
    ])],
    ..Format::new(&KINETO, Role::Report, 10, Read::Together(read))
};

const TABLE: Format = Format {
    signatures: &[
        columns(&["Collective name", "dur_sum"]),
        columns(&["type", "time ms"]),
        columns(&[
            "name|op category",
            "total_direct_kernel_time_ms|total_direct_kernel_time_sum|Kernel Time (µs)_sum|operation_count",
        ]),
    ],
    is_plural: true,
    ..Format::new(&KINETO, Role::Report, 11, Read::Together(read))
};

const JARVIS: Format = Format {
    names: &[
        ("category_manifest", ".json"),
        ("multi_kernel_data", ".json"),
        ("fusion_candidates", ".json"),
        ("", "_tree_data.json"),
    ],
    signatures: &[Signature::Json(|head| {
        head.has_any(&["gpu_utilization", "memcpy_summary", "peak_hbm_bw_tbs", "parent_chain"])
            .then(Clues::default)
    })],
    is_plural: true,
    ..Format::new(&KINETO, Role::Report, 12, Read::Together(read))
};

/// The report on several ranks, which must not pass for one rank's.
const COLLECTIVES: Format = Format {
    signatures: &[
        Signature::Sheets(&["nccl_summary_implicit_sync", "nccl_summary_long", "nccl_long"]),
        columns(&["Collective name", "comm_latency_mean|comm_latency|collective_id"]),
    ],
    is_plural: true,
    ..Format::new(&KINETO, Role::Job, 20, Read::Never)
};

const fn columns(names: &'static [&'static str]) -> Signature {
    Signature::Columns(names, |_| Clues::default())
}

/// The sheets worth reading in a workbook. The others repeat their figures.
const SHEETS: [&str; 5] =
    ["gpu_timeline", "unified_perf_summary", "ops_unique_args", "ops_summary", "coll_analysis"];

fn read(sources: &[Source], parts: &mut Parts) {
    let rank = &mut parts.rank;
    let (mut sheets, mut read, mut used) = (Sheets::default(), Vec::new(), Vec::new());
    for Source { file, format, .. } in sources {
        let path = file.path();
        let outcome = match () {
            () if **format == WORKBOOK => read_workbook(file, &mut sheets),
            () if **format == TABLE => {
                Table::open(file, &[]).map(|table| sheets::read(table, path, &mut sheets))
            }
            () if **format == JARVIS => Document::read(file).map(|document| {
                let platform = document.root().get("platform").and_then(Json::as_str);
                if rank.setup.device.name.is_none() && platform.is_some() {
                    rank.setup.device.name = platform.map(String::from);
                    used.push(path);
                }
                sheets
                    .shares
                    .extend(document.root().get("gpu_utilization").and_then(utilisation).zip(Some(path)));
                document.finish()
            }),
            () => continue,
        };
        let is_damaged = outcome.as_ref().map_or(true, |damage| *damage != Damage::default());
        if let Some(category) = file.name().strip_suffix("_ops.csv").filter(|_| is_damaged) {
            rank.damaged_categories.insert(operators::kind_of_category(category).category(), path.to_owned());
        }
        read.push((file, outcome));
    }
    used.extend(fill_timeline(&sheets, rank));
    used.extend(operators::fill(&sheets, rank));
    if sheets.operators.iter().any(|(listing, ..)| *listing == Listing::Unified) {
        rank.damaged_categories.clear();
    }
    for (file, outcome) in read {
        if outcome.is_ok() && !used.contains(&file.path()) {
            rank.files.push(status::skipped(file, text!("intake.no-new-rows")));
            continue;
        }
        let outcome = outcome.map(|damage| (text!("tracelens.supplied"), damage));
        status::record_for(rank, file, outcome);
    }
}

fn read_workbook<'a>(file: &'a InputFile, sheets: &mut Sheets<'a>) -> Result<Damage, SourceError> {
    let mut workbook = Workbook::open(file)?;
    let mut damage = Damage::default();
    for name in workbook.sheet_names().into_iter().filter(|name| SHEETS.contains(&name.as_str())) {
        let own = match workbook.table(&name, &[]) {
            Err(SourceError::Empty | SourceError::NotATable) => continue,
            table => sheets::read(table?, file.path(), sheets),
        };
        if own != Damage::default() {
            damage = own;
        }
    }
    Ok(damage)
}

/// The longest timeline is the one that includes kernels without a launch. Shares alone come last.
fn fill_timeline<'a>(sheets: &Sheets<'a>, rank: &mut Rank) -> Option<&'a str> {
    let timelines = if sheets.timelines.is_empty() { &sheets.shares } else { &sheets.timelines };
    let &(breakdown, path) = timelines.iter().rev().max_by_key(|(breakdown, _)| breakdown.span())?;
    rank.step_totals.insert(None, breakdown);
    cite(rank, Part::StepTotals, path, "gpu_timeline");
    Some(path)
}

fn utilisation(shares: Json) -> Option<Breakdown> {
    let total = shares.get("total_time_ms")?.as_f64().filter(|&total| total > 0.0)?;
    let part = |key| shares.get(key).and_then(Json::as_f64).map(|percent| millis(total * percent / 100.0));
    let (communication, copy) = (part("exposed_comm_time_percent"), part("exposed_memcpy_time_percent"));
    Some(Breakdown {
        computing: part("computation_time_percent")?,
        exposed_communication: communication.unwrap_or(0),
        exposed_copy: copy.unwrap_or(0),
        free: part("idle_time_percent")?,
        communication: communication.unwrap_or(0),
        copy: copy.unwrap_or(0),
        preparing: 0,
    })
}
