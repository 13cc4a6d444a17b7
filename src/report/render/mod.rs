//! Writes a report for people. Sections are laid out once, as blocks, and each format draws the blocks.

mod advisor;
mod brief;
pub(crate) mod categories;
pub(crate) mod chart;
mod columns;
mod communication;
pub(crate) mod communication_csv;
mod computation;
pub(crate) mod csv;
pub(crate) mod findings;
mod html;
mod html_chart;
mod inline;
pub(crate) mod layout;
mod markdown;
mod memory;
pub(crate) mod model;
mod roofline;
mod steps;
mod terminal;
pub(crate) mod what_if;

use serde::Serialize;

use crate::report::{Format, Times, json_name};
use crate::text::{Language, Table, Text, Value, text};
pub(crate) use brief::brief;
use chart::Chart;
pub(crate) use markdown::markdown;
pub(crate) use terminal::COLUMNS;
pub use terminal::hanging;

/// A piece of a laid-out document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Block {
    /// Level 1 is the document's title.
    Heading(u8, Text),
    Paragraph(Text),
    List(Vec<Text>),
    /// A line, with a list under it.
    Item(Text, Vec<Text>),
    /// Left out when it has no rows.
    Table(Table),
    /// A command or a call stack, shown as it is.
    Code(Value),
    /// Where the time went, as one stacked bar for each label.
    Bars(Vec<(Text, Times)>),
    /// With its caption.
    Chart(Text, Chart),
}

/// One row of a table: each cell under its column's id.
pub(crate) type Cells<'a> = Vec<(&'a str, Value)>;

/// Makes [`Cells`] from `column => cell` pairs, whose cells convert into [`Value`].
macro_rules! cells {
    ($($column:expr => $cell:expr),* $(,)?) => { vec![$(($column, $crate::text::Value::from($cell))),*] };
}
pub(crate) use cells;

impl Block {
    /// Every row has the same columns.
    pub fn table<'a>(title: Text, rows: impl IntoIterator<Item = Cells<'a>>) -> Self {
        let mut rows = rows.into_iter().peekable();
        let columns: Vec<&str> = rows.peek().into_iter().flatten().map(|cell| cell.0).collect();
        let rows = rows.map(|row| row.into_iter().map(|cell| cell.1).collect());
        Self::Table(Table::new(title, &columns).with_rows(rows))
    }

    /// Whether it would draw nothing.
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::List(items) if items.is_empty())
            || matches!(self, Self::Table(table) if table.rows.is_empty())
    }
}

/// Text is no wider than `columns`. Blocks have no JSON form; asked for it, they come as Markdown.
pub(crate) fn draw(blocks: &[Block], format: Format, language: Language, columns: usize) -> String {
    match format {
        Format::Text => terminal::terminal(blocks, language, columns),
        Format::Markdown | Format::Json => markdown(blocks, language),
        Format::Html => html::html(blocks, language),
    }
}

/// What to call a priority, a confidence or another `kind` of variant.
pub(crate) fn label(kind: &str, variant: impl Serialize) -> Text {
    text!(format!("label.{kind}.{}", json_name(variant)))
}

/// The parts of a stacked bar in drawing order, each with its time.
fn bar_parts(times: &Times) -> [(&'static str, f64); 5] {
    [
        ("computing", times.computing_us),
        ("communication", times.exposed_communication_us),
        ("copies", times.exposed_copy_us),
        ("free", times.free_us),
        ("lead-in", times.lead_in_us),
    ]
}

fn bar_part_label(part: &str) -> Text {
    text!(format!("column.times.{part}"))
}
