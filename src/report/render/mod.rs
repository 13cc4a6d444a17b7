//! Writes a report for people. Sections are laid out once, as blocks, and each format draws the blocks.

use crate::text::{Table, Text, Value};

/// A piece of a laid-out document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Block {
    /// Level 1 is the document's title.
    Heading(u8, Text),
    Paragraph(Text),
    List(Vec<Text>),
    Table(Table),
    /// A command or a call stack, shown as it is.
    Code(Value),
}
