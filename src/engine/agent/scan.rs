//! Goes through one table's rows, and says what the table lacks.

use serde_json::{Map, Value as Json, json};

use super::Redaction;
use crate::api::Error;
use crate::import::{Cell, Layout, Listing, Record};
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::text::{Text, Value, text};

pub(super) struct Scanned {
    rows: u64,
    available: Vec<&'static str>,
    missing: Vec<&'static str>,
    warnings: Json,
}

/// `time` is the key of the column without which a row adds nothing to a sum.
pub(super) fn scan(
    file: &InputFile,
    (layout, time): (&Layout, &str),
    redaction: &mut Redaction,
    mut each: impl FnMut(&Record, &mut Redaction),
) -> Result<Scanned, Error> {
    let language = redaction.language;
    let about_file = |cause: Text| text!("agent.file", file = Value::path(file.path()), cause = cause);
    let refusal = |cause| translated(Error::from(about_file(cause)), language);
    let mut listing = Listing::open(file, layout).map_err(|error| refusal(error.text()))?;
    if let Some(column) = listing.lacks {
        return Err(refusal(text!("agent.no-column", column = Value::word(column))));
    }
    let (mut rows, mut untimed) = (0, 0_u64);
    while let Some(record) = listing.next_record() {
        rows += 1;
        untimed += u64::from(record.time(time).is_none());
        each(&record, redaction);
    }
    let (available, missing) = (listing.available.clone(), listing.missing.clone());
    let damage = listing.finish();
    let repairs = damage.repairs.iter().map(|(kind, &count)| text!(format!("repair.{kind}"), count = count));
    let untimed = (untimed > 0).then(|| text!("agent.untimed", count = untimed));
    let warnings: Vec<Text> = damage
        .stopped
        .map(|cause| about_file(cause.text()))
        .into_iter()
        .chain(repairs)
        .chain(untimed)
        .collect();
    Ok(Scanned { rows, available, missing, warnings: redaction.json(&translated(warnings, language))? })
}

impl Scanned {
    /// `figures`, with what is known of the table.
    pub fn with(self, mut figures: Json) -> Json {
        figures["total_rows"] = json!(self.rows);
        figures["available_fields"] = json!(self.available);
        figures["missing_fields"] = json!(self.missing);
        figures["warnings"] =
            self.warnings.as_array().into_iter().flatten().map(|one| one["text"].clone()).collect();
        figures
    }
}

pub(super) fn whole_row(record: &Record, redaction: &mut Redaction) -> Json {
    let field = |(key, cell): (&str, Cell)| {
        let value = match cell {
            Cell::Text(holds, text) => json!(redaction.string(holds, text)),
            Cell::Integer(number) => json!(number),
            Cell::Number(number) => json!(number),
            Cell::Empty => Json::Null,
        };
        (redaction.word(key), value)
    };
    Map::from_iter(record.cells().map(field)).into()
}
