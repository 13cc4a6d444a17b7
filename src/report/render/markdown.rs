//! Draws blocks as Markdown in which nothing from a profile can become markup.

use super::columns::shown_columns;
use super::inline::{Piece, one_line, pieces, printable};
use super::{Block, bar_part_label, bar_parts};
use crate::report::Times;
use crate::text::{Language, Table, Text, Value};

pub(crate) fn markdown(blocks: &[Block], language: Language) -> String {
    let line = |text: &Text| block_start(message(&one_line(&text.render(language)), false));
    let list = |items: &[Text]| items.iter().map(|item| format!("- {}\n", line(item))).collect::<String>();
    let draw = |block: &Block| match block {
        Block::Heading(level, title) => format!("{} {}\n", "#".repeat(usize::from(*level)), line(title)),
        Block::Paragraph(text) => line(text) + "\n",
        Block::List(items) => list(items),
        Block::Item(title, items) => format!("### {}\n\n{}", line(title), list(items)),
        Block::Chart(..) => String::new(),
        Block::Table(table) => table_text(table, language),
        Block::Code(code) => {
            let code = printable(&code.render(language));
            let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            format!("{0}text\n{code}\n{0}\n", "`".repeat(longest_run.max(2) + 1))
        }
        Block::Bars(bars) => bars
            .iter()
            .map(|(label, times)| format!("- {}: {}\n", line(label), split(times, language)))
            .collect(),
    };
    blocks.iter().map(draw).filter(|drawn| !drawn.is_empty()).collect::<Vec<_>>().join("\n")
}

fn split(times: &Times, language: Language) -> String {
    let part = |(part, time): (&str, f64)| {
        let (share, time) = (Value::Ratio(time / times.wall_us()), Value::Duration(time));
        format!(
            "{} {} ({})",
            bar_part_label(part).render(language),
            time.format(language),
            prose(&share.format(language))
        )
    };
    bar_parts(times).into_iter().filter(|(_, time)| *time > 0.0).map(part).collect::<Vec<_>>().join(" · ")
}

fn table_text(table: &Table, language: Language) -> String {
    let columns = shown_columns(table, language);
    if columns.is_empty() {
        return String::new();
    }
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = format!("**{}**\n\n", message(one_line(&table.title.render(language)).trim(), false));
    text += &row(columns.iter().map(|column| message(&column.title, true)).collect());
    text +=
        &row(columns.iter().map(|column| if column.numeric { "--:" } else { "---" }.to_owned()).collect());
    for index in 0..table.rows.len() {
        let cell = |(value, cell): &(&Value, String)| match value {
            Value::Text(_) | Value::List(_) => message(cell, true),
            _ => prose(cell),
        };
        text += &row(columns.iter().map(|column| cell(&column.cells[index])).collect());
    }
    text
}

fn message(text: &str, in_table: bool) -> String {
    let mut written = String::new();
    for piece in pieces(text) {
        match piece {
            // Two code spans side by side would read as one with a doubled backtick, and a pipe ends a cell.
            Piece::Code(code) if !(written.ends_with('`') || in_table && code.contains('|')) => {
                written += &format!("`{code}`")
            }
            Piece::Code(text) | Piece::Prose(text) => written += &prose(text),
        }
    }
    written
}

fn prose(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let is_word = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::with_capacity(text.len());
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // An underscore inside a word is no emphasis, and names are full of them.
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => escaped.extend(['\\', c]),
            // These would start a bare link.
            ':' if chars[at + 1..].starts_with(&['/', '/']) => escaped.extend(['\\', c]),
            '.' if chars[..at].ends_with(&['w', 'w', 'w']) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Keeps a line that opens with a name from becoming a list or a rule.
fn block_start(line: String) -> String {
    let line = line.trim_start();
    if line.starts_with(['-', '+', '=']) { format!("\\{line}") } else { line.to_owned() }
}
