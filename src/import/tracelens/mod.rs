//! Reads what TraceLens makes of a trace: its workbook, the same sheets as CSV, or JARVIS's category files.
//!
//! These hold totals and no events. Sheets are told apart by their columns, so their names do not matter.

mod literal;
mod operators;
mod sheets;

use sheets::{Content, Listing, Sheet};

use super::fate;
use super::format::{Format, Source};
use crate::model::{Breakdown, Nanos, Origin, Part, Rank};
use crate::source::{Damage, Document, InputFile, Json, SourceError, Table, Workbook};
use crate::text::text;

/// The sheets worth reading in a workbook. The others repeat their figures.
const SHEETS: [&str; 5] =
    ["gpu_timeline", "unified_perf_summary", "ops_unique_args", "ops_summary", "coll_analysis"];

pub(super) fn read_rank(sources: &[Source], rank: &mut Rank) {
    if sources.iter().any(|source| source.format.has_events()) {
        return;
    }
    let mut sheets: Vec<Sheet> = Vec::new();
    let mut read: Vec<(&InputFile, Result<Damage, SourceError>)> = Vec::new();
    let mut described = None;
    for Source { file, format, .. } in sources {
        let outcome = match format {
            Format::TraceLensWorkbook => read_workbook(file, &mut sheets),
            Format::TraceLensTable => {
                Table::open(file, &[]).map(|table| sheets::read(table, file, &mut sheets))
            }
            Format::JarvisJson => Document::read(file).map(|document| {
                let platform = document.root().get("platform").and_then(Json::as_str);
                if rank.setup.device.name.is_none() && platform.is_some() {
                    rank.setup.device.name = platform.map(String::from);
                    described = Some(file.path());
                }
                let content =
                    document.root().get("gpu_utilization").and_then(utilisation).map(Content::Shares);
                sheets.extend(content.map(|content| Sheet { path: file.path().to_owned(), content }));
                document.finish()
            }),
            _ => continue,
        };
        rank.setup.produced_by(&super::pytorch::KINETO);
        let is_damaged = outcome.as_ref().map_or(true, |damage| *damage != Damage::default());
        if let Some(category) = file.name().strip_suffix("_ops.csv").filter(|_| is_damaged) {
            rank.damaged_categories
                .insert(operators::kind_of_category(category).category(), file.path().to_owned());
        }
        read.push((file, outcome));
    }
    let mut used: Vec<&str> = described.into_iter().collect();
    used.extend(fill_timeline(&sheets, rank));
    used.extend(operators::fill(&sheets, rank));
    if sheets.iter().any(|sheet| matches!(sheet.content, Content::Operators(Listing::Unified, _))) {
        rank.damaged_categories.clear();
    }
    for (file, outcome) in read {
        if outcome.is_ok() && !used.contains(&file.path()) {
            rank.files.push(fate::skipped(file, text!("intake.no-new-rows")));
            continue;
        }
        let outcome = outcome.map(|damage| (text!("tracelens.supplied"), damage));
        fate::record(&mut rank.files, &mut rank.repairs, file, outcome);
    }
}

fn read_workbook(file: &InputFile, sheets: &mut Vec<Sheet>) -> Result<Damage, SourceError> {
    let mut workbook = Workbook::open(file)?;
    let mut damage = Damage::default();
    for name in workbook.sheet_names().into_iter().filter(|name| SHEETS.contains(&name.as_str())) {
        let own = match workbook.table(&name, &[]) {
            Err(SourceError::Empty | SourceError::NotATable) => continue,
            table => sheets::read(table?, file, sheets),
        };
        if own != Damage::default() {
            damage = own;
        }
    }
    Ok(damage)
}

/// The longest timeline is the one that includes kernels without a launch. Shares alone come last.
fn fill_timeline<'a>(sheets: &'a [Sheet], rank: &mut Rank) -> Option<&'a str> {
    let timelines = sheets.iter().filter_map(|sheet| match sheet.content {
        Content::Timeline(breakdown) => Some((true, breakdown, sheet)),
        Content::Shares(breakdown) => Some((false, breakdown, sheet)),
        _ => None,
    });
    let (_, breakdown, sheet) =
        timelines.rev().max_by_key(|(whole, breakdown, _)| (*whole, breakdown.span()))?;
    rank.step_totals.insert(None, breakdown);
    rank.origins.insert(Part::StepTotals, Origin { path: sheet.path.clone(), table: Some("gpu_timeline") });
    Some(&sheet.path)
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

fn millis(milliseconds: f64) -> Nanos {
    (milliseconds * 1e6).round().max(0.0) as Nanos
}
