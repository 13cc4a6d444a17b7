//! Writes CSV in which no text from a profile can run as a spreadsheet formula.

use std::borrow::Cow;

/// Rows of cells as UTF-8 CSV. The first row is the header.
pub(crate) fn csv<Cell: AsRef<str>>(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell>>,
) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        // Writing to memory cannot fail.
        let _ = writer.write_record(row.into_iter().map(|cell| inert(cell.as_ref()).into_owned()));
    }
    writer.into_inner().unwrap_or_default()
}

/// Puts an apostrophe before text that a spreadsheet would evaluate. Numbers stay numbers.
pub(crate) fn inert(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !cell.parse::<f64>().is_ok_and(f64::is_finite) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}
