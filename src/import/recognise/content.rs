//! Opens a file once, and holds it against each format's signatures.

use super::found::Content;
use super::{names, trace, unread};
use crate::import::format::{Format, Role};
use crate::import::readers::formats;
use crate::import::signature::{Clues, JsonHead, Signature};
use crate::source::{Database, InputFile, Kind, SourceError, Table, Workbook, peek};
use crate::text::{Text, Value, text};

type Outcome = Result<Content, SourceError>;

fn signatures() -> impl Iterator<Item = (&'static Format, &'static Signature)> {
    formats().flat_map(|format| format.signatures.iter().map(move |signature| (format, signature)))
}

pub(super) fn first(fits: impl Fn(&Signature) -> bool) -> Option<&'static Format> {
    signatures().find(|(_, signature)| fits(signature)).map(|(format, _)| format)
}

fn with_clues(mut clues: impl FnMut(&Signature) -> Option<Clues>) -> Option<Content> {
    signatures().find_map(|(format, signature)| Some(Content::Is(format, clues(signature)?)))
}

fn without_clues(format: Option<&'static Format>) -> Content {
    format.map_or(Content::Unknown, |format| Content::Is(format, Clues::default()))
}

pub(super) fn recognise(file: &InputFile, named: Option<&'static Format>) -> Outcome {
    let kind = peek(file)?;
    if let Some(note) = unread::file(file, &kind) {
        return Ok(Content::Skip(note));
    }
    match kind {
        Kind::Database => database(file),
        Kind::Workbook => workbook(file),
        Kind::Json(head) => match json(file, &JsonHead::parse(&head), named) {
            // A table's title can start with a bracket.
            Ok(Content::Unknown) if names::extension(file.path()) == "csv" => table(file),
            content => content,
        },
        Kind::Binary if matches!(names::extension(file.path()).as_str(), "xls" | "et") => {
            Ok(Content::Skip(text!("intake.other-spreadsheet")))
        }
        // A Markdown table, such as one of our own reports, can have a profile's columns.
        Kind::Text if names::extension(file.path()) == "md" => Ok(Content::Unknown),
        Kind::Binary if matches!(names::extension(file.path()).as_str(), "csv" | "tsv" | "json") => {
            Err(SourceError::NotText)
        }
        Kind::Binary => Ok(Content::Unknown),
        Kind::Markup(head) => Ok(without_clues(first(
            |signature| matches!(signature, Signature::Markup(words) if head.contains(words)),
        ))),
        Kind::Pickle(head) => Ok(pickle(&head, named)),
        Kind::Text => table(file),
    }
}

/// One that is named as a snapshot is read in any case, so that a refusal gives the true reason.
fn pickle(head: &str, named: Option<&'static Format>) -> Content {
    let has_keys = |signature: &Signature| matches!(signature, Signature::Pickle(keys) if keys.iter().any(|key| head.contains(key)));
    match first(has_keys).or(named.filter(|format| matches!(format.signatures, [Signature::Pickle(_)]))) {
        None => Content::Skip(text!("intake.other-pickle")),
        format => without_clues(format),
    }
}

fn database(file: &InputFile) -> Outcome {
    let db = Database::open(file)?;
    if let Some(note) = unread::database(&db) {
        return Ok(Content::Skip(note));
    }
    let clues = |signature: &Signature| match signature {
        Signature::Tables(tables, clues) if tables.iter().any(|table| db.has_table(table)) => {
            Some(clues(&db))
        }
        _ => None,
    };
    if let Some(content) = with_clues(clues) {
        return Ok(content);
    }
    let is_empty = db.tables().next().is_none();
    // Scanning is what reports a view that stands in for a table.
    for (_, signature) in signatures() {
        if let Signature::Tables(tables, _) = signature {
            tables.iter().for_each(|table| db.scan(table, &[], |_| {}));
        }
    }
    match db.finish().stopped {
        Some(cause) => Err(cause),
        None if is_empty => Ok(Content::Unknown),
        None => Ok(Content::Skip(text!("intake.other-database"))),
    }
}

fn workbook(file: &InputFile) -> Outcome {
    let sheets = Workbook::open(file)?.sheet_names();
    let has = |name: &&str| sheets.iter().any(|sheet| sheet.trim().eq_ignore_ascii_case(name));
    match first(|signature| matches!(signature, Signature::Sheets(names) if names.iter().any(has))) {
        None => table(file),
        format => Ok(without_clues(format)),
    }
}

fn json(file: &InputFile, head: &JsonHead, named: Option<&'static Format>) -> Outcome {
    let has = |key| head.has_any(&[key]);
    if has("otherData") && head.root.get("otherData").is_some_and(|data| data.get("slowstep").is_some()) {
        return Ok(Content::Skip(text!("timeline.export.reopened")));
    }
    if head.has_any(&["traceEvents", "deviceProperties", "distributedInfo"])
        || head.root.is_array() && has("ph")
    {
        return trace::recognise(file, named);
    }
    if has("coverage") && has("version") {
        return Ok(Content::Skip(text!("intake.saved-report")));
    }
    if has("context_mode") && !head.has_any(&["ms_version", "profiler_parameters"]) {
        return Ok(Content::Skip(text!("intake.legacy-mindspore")));
    }
    let clues =
        |signature: &Signature| if let Signature::Json(clues) = signature { clues(head) } else { None };
    let is_json =
        |format: &&Format| format.names.iter().any(|(start, end)| [*start, *end].concat().contains(".json"));
    match (with_clues(clues), named.filter(|_| !has("version")).filter(is_json)) {
        (Some(content), _) => Ok(content),
        (None, Some(format)) if matches!(format.role, Role::Trace | Role::Companion { folder: Some(_) }) => {
            trace::recognise(file, named)
        }
        (None, format) => Ok(without_clues(format)),
    }
}

fn table(file: &InputFile) -> Outcome {
    let mut table = open(file)?;
    let clues = |signature: &Signature| match signature {
        Signature::Columns(columns, clues) if lacking(&table, columns).is_empty() => Some(clues(&mut table)),
        _ => None,
    };
    Ok(with_clues(clues).unwrap_or(Content::Unknown))
}

/// Names the columns that `file` would need to be of `format`.
pub(super) fn missing_columns(file: &InputFile, format: &Format) -> Option<Text> {
    let columns = format.signatures.iter().find_map(columns)?;
    let names: Vec<Value> = lacking(&open(file).ok()?, columns).into_iter().map(Value::word).collect();
    Some(text!("intake.missing-columns", columns = Value::List(names)))
}

fn columns(signature: &Signature) -> Option<&'static [&'static str]> {
    if let Signature::Columns(columns, _) = signature { Some(columns) } else { None }
}

fn open(file: &InputFile) -> Result<Table, SourceError> {
    let all = signatures().filter_map(|(_, signature)| columns(signature)).flatten();
    Table::open(file, &all.flat_map(|names| names.split('|')).collect::<Vec<_>>())
}

fn lacking(table: &Table, columns: &[&'static str]) -> Vec<&'static str> {
    let choices = columns.iter().map(|names| names.split('|').collect::<Vec<_>>());
    choices.filter(|names| !table.column(names).is_present()).map(|names| names[0]).collect()
}
