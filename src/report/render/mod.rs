//! Writes a report for people. Sections are laid out once, as blocks, and each format draws the blocks.

mod advisor;
pub(crate) mod categories;
mod columns;
mod communication;
pub(crate) mod communication_csv;
mod computation;
pub(crate) mod csv;
pub(crate) mod findings;
mod html;
mod inline;
pub(crate) mod layout;
mod markdown;
mod terminal;

use crate::report::{Format, Times};
use crate::text::{Language, Table, Text, Value, text};
pub(crate) use terminal::COLUMNS;
pub use terminal::hanging;

/// A piece of a laid-out document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Block {
    /// Level 1 is the document's title.
    Heading(u8, Text),
    Paragraph(Text),
    List(Vec<Text>),
    /// Left out when it has no rows.
    Table(Table),
    /// A command or a call stack, shown as it is.
    Code(Value),
    /// Where the time went, as one stacked bar for each label.
    Bars(Vec<(Text, Times)>),
}

/// Blocks have no JSON form; asked for it, they come as Markdown.
pub(crate) fn draw(blocks: &[Block], format: Format, language: Language) -> String {
    draw_within(blocks, format, language, COLUMNS)
}

pub(crate) fn draw_within(blocks: &[Block], format: Format, language: Language, columns: usize) -> String {
    match format {
        Format::Text => terminal::terminal(blocks, language, columns),
        Format::Markdown | Format::Json => markdown::markdown(blocks, language),
        Format::Html => html::html(blocks, language),
    }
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
