//! Tells a row of totals, which someone added under the data in a spreadsheet.

use csv::StringRecord;

use super::notation::Notation;
use crate::source::number::float;

const LABELS: [&str; 6] = ["total", "totals", "grand total", "合计", "总计", "汇总"];

pub(super) fn has_total_label(record: &StringRecord) -> bool {
    let label = record.iter().map(str::trim_ascii).find(|cell| !cell.is_empty()).unwrap_or_default();
    LABELS.iter().any(|total| total.eq_ignore_ascii_case(label.trim_end_matches(':')))
}

/// The last of `rows`, whatever its label, if it leaves a filled column blank and its numbers are the sums
/// of those above.
pub(super) fn row_of_sums(rows: &[StringRecord], notation: &Notation) -> Option<StringRecord> {
    let (last, above) = rows.split_last()?;
    let is_blank = |row: &StringRecord, column| row.get(column).is_none_or(|cell| cell.trim().is_empty());
    let is_left_out = |column| is_blank(last, column) && !above.iter().any(|row| is_blank(row, column));
    let number = |row: &StringRecord, column| notation.read(column, row.get(column)?, float);
    let mut figures = (0..last.len()).filter_map(|column| Some((column, number(last, column)?)));
    let has_figure = figures.clone().any(|(_, figure)| figure > 0.0);
    let is_sum = |(column, figure): (usize, f64)| {
        let sum: f64 = above.iter().filter_map(|row| number(row, column)).sum();
        (sum - figure).abs() <= figure.abs() * 1e-4
    };
    ((0..above.first()?.len()).any(is_left_out) && has_figure && figures.all(is_sum)).then(|| last.clone())
}
