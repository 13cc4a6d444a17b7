//! Recognises tables by their columns, and workbooks by their sheets.

use super::{Clues, Verdict};
use crate::import::format::{FORMATS, Format, Traits};
use crate::source::{InputFile, SourceError, Table, Timestamp, Workbook};
use crate::text::{Text, Value, text};

const WORKBOOKS: [(Format, &[&str]); 3] = [
    (Format::AdvisorWorkbook, &["problems", "问题综述"]),
    (Format::TraceLensWorkbook, &["gpu_timeline", "ops_summary", "ops_unique_args", "unified_perf_summary"]),
    (Format::TraceLensCollectives, &["nccl_summary_implicit_sync", "nccl_summary_long", "nccl_long"]),
];

pub(super) fn recognise_workbook(file: &InputFile) -> Result<Verdict, SourceError> {
    let sheets = Workbook::open(file)?.sheet_names();
    let has = |name: &&str| sheets.iter().any(|sheet| sheet.trim().eq_ignore_ascii_case(name));
    match WORKBOOKS.iter().find(|(_, names)| names.iter().any(has)) {
        Some((format, _)) => Ok(Verdict::Is(*format, Clues::default())),
        None => recognise(file),
    }
}

pub(super) fn recognise(file: &InputFile) -> Result<Verdict, SourceError> {
    let mut table = open(file)?;
    let fits = |traits: &&Traits| !traits.columns.is_empty() && lacking(&table, traits).is_empty();
    let Some(traits) = FORMATS.iter().find(fits) else { return Ok(Verdict::Unknown) };
    let start = table.column(&["Start Time(us)", "Task Start Time(us)"]);
    let device = table.column(&["Device_id"]);
    let clues = table.next_row().map(|row| Clues {
        moment: if let Timestamp::Nanos(nanos) = row.timestamp(start) { Some(nanos) } else { None },
        device: row.integer(device).map(|device| (String::new(), device)),
        ..Clues::default()
    });
    Ok(Verdict::Is(traits.format, clues.unwrap_or_default()))
}

/// Names the columns that `file` would need to be of `format`.
pub(super) fn missing_columns(file: &InputFile, format: Format) -> Option<Text> {
    let traits = FORMATS.iter().find(|traits| traits.format == format && !traits.columns.is_empty())?;
    let names: Vec<Value> = lacking(&open(file).ok()?, traits).into_iter().map(Value::word).collect();
    Some(text!("intake.missing-columns", columns = Value::List(names)))
}

fn open(file: &InputFile) -> Result<Table, SourceError> {
    let columns = FORMATS.iter().flat_map(|traits| traits.columns);
    Table::open(file, &columns.flat_map(|names| names.split('|')).collect::<Vec<_>>())
}

fn lacking(table: &Table, traits: &Traits) -> Vec<&'static str> {
    let choices = traits.columns.iter().map(|names| names.split('|').collect::<Vec<_>>());
    choices.filter(|names| !table.column(names).is_present()).map(|names| names[0]).collect()
}
