//! Draws blocks as plain text for a terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::columns::shown_columns;
use super::inline::{one_line, printable};
use super::{Block, bar_part_label, bar_parts};
use crate::report::Times;
use crate::text::{Language, Table, Text, Value};

const WIDTH: usize = 118;
const BAR_WIDTH: usize = 60;
const SHADES: [char; 5] = ['█', '▓', '▒', '░', '·'];

pub(super) fn terminal(blocks: &[Block], language: Language) -> String {
    let line = |text: &Text| one_line(&text.render(language));
    let draw = |block: &Block| match block {
        Block::Heading(level, title) => {
            let lines = wrap(&line(title), WIDTH);
            let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
            let rule =
                ["=", "=", "-"].get(usize::from(*level).saturating_sub(1)).map(|mark| mark.repeat(width));
            lines.into_iter().chain(rule).collect()
        }
        Block::Paragraph(text) => wrap(&line(text), WIDTH),
        Block::List(items) => {
            let item = |text| {
                wrap(&line(text), WIDTH - 2)
                    .into_iter()
                    .zip(["- "].into_iter().chain(std::iter::repeat("  ")))
            };
            items.iter().flat_map(item).map(|(line, indent)| format!("{indent}{line}")).collect()
        }
        Block::Table(table) => table_lines(table, language),
        Block::Code(code) => {
            printable(&code.render(language)).lines().map(|line| format!("    {line}")).collect()
        }
        Block::Bars(bars) => bar_lines(bars, language),
    };
    let drawn = blocks.iter().map(draw).filter(|lines: &Vec<String>| !lines.is_empty());
    drawn.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn table_lines(table: &Table, language: Language) -> Vec<String> {
    const NARROWEST: usize = 14;
    let columns = shown_columns(table, language);
    if columns.is_empty() {
        return Vec::new();
    }
    let longest_word = |title: &str| title.split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0);
    let cell_width =
        |index: usize| columns[index].cells.iter().map(|(_, cell)| cell.width()).max().unwrap_or(0);
    let mut widths: Vec<usize> =
        (0..columns.len()).map(|at| cell_width(at).max(columns[at].title.width()).min(WIDTH)).collect();
    let too_wide = |widths: &[usize]| widths.iter().map(|width| width + 2).sum::<usize>() > WIDTH;
    // Headings wrap first, then the widest columns of text.
    if too_wide(&widths) {
        widths = (0..columns.len())
            .map(|at| cell_width(at).max(longest_word(&columns[at].title)).min(WIDTH))
            .collect();
    }
    while too_wide(&widths) {
        match widths.iter_mut().max() {
            Some(widest) if *widest > NARROWEST => *widest -= 1,
            _ => break,
        }
    }
    let row_lines = |cells: Vec<&str>| {
        let wrapped: Vec<Vec<String>> =
            cells.iter().zip(&widths).map(|(cell, &width)| wrap(cell, width)).collect();
        let line = |depth: usize| {
            let padded = (0..columns.len()).map(|at| {
                pad(wrapped[at].get(depth).map_or("", String::as_str), widths[at], columns[at].numeric)
            });
            format!("  {}", padded.collect::<Vec<_>>().join("  ")).trim_end().to_owned()
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect::<Vec<_>>()
    };
    let mut lines = wrap(&one_line(&table.title.render(language)), WIDTH);
    lines.extend(row_lines(columns.iter().map(|column| column.title.as_str()).collect()));
    lines.push(widths.iter().map(|&width| format!("  {}", "-".repeat(width))).collect());
    for row in 0..table.rows.len() {
        lines.extend(row_lines(columns.iter().map(|column| column.cells[row].1.as_str()).collect()));
    }
    lines
}

fn bar_lines(bars: &[(Text, Times)], language: Language) -> Vec<String> {
    let labels: Vec<String> = bars.iter().map(|(label, _)| one_line(&label.render(language))).collect();
    let label_width = labels.iter().map(|label| label.width()).max().unwrap_or(0);
    let longest = bars.iter().map(|(_, times)| times.wall_us()).fold(0.0, f64::max);
    if longest <= 0.0 {
        return Vec::new();
    }
    let bar = |(label, (_, times)): (&String, &(Text, Times))| {
        let (mut drawn, mut elapsed) = (Vec::new(), 0.0);
        for ((_, time), shade) in bar_parts(times).into_iter().zip(SHADES) {
            elapsed += time;
            drawn.resize(((elapsed / longest * BAR_WIDTH as f64).round() as usize).min(BAR_WIDTH), shade);
        }
        drawn.resize(BAR_WIDTH, ' ');
        let length = Value::Duration(times.wall_us()).format(language);
        format!("  {}  {}  {length}", pad(label, label_width, false), String::from_iter(drawn))
    };
    let mut lines: Vec<String> = labels.iter().zip(bars).map(bar).collect();
    let drawn_parts =
        (0..SHADES.len()).filter(|&at| bars.iter().any(|(_, times)| bar_parts(times)[at].1 > 0.0));
    let key = |at: usize| {
        format!("  {} {}", SHADES[at], bar_part_label(bar_parts(&Times::default())[at].0).render(language))
    };
    lines.push(drawn_parts.map(key).collect());
    lines
}

fn pad(text: &str, width: usize, to_right: bool) -> String {
    let gap = " ".repeat(width.saturating_sub(text.width()));
    if to_right { gap + text } else { text.to_owned() + &gap }
}

/// Breaks at spaces, between wide characters, and inside a word only when it is longer than a line.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut line, mut last_break) = (String::new(), None);
    for c in text.chars() {
        let char_width = c.width().unwrap_or(0);
        if c == ' ' || (char_width == 2 && c.is_alphanumeric()) {
            last_break = Some(line.len());
        }
        if line.width() + char_width > width.max(2) {
            let carried = line.split_off(last_break.take().filter(|&at| at > 0).unwrap_or(line.len()));
            lines.push(std::mem::replace(&mut line, carried.trim_start().to_owned()).trim_end().to_owned());
        }
        if c != ' ' || !line.is_empty() {
            line.push(c);
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn wraps_by_display_width() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("abcdefghij k", 4), ["abcd", "efgh", "ij k"]);
        assert_eq!(wrap("等待通信，很久", 8), ["等待通", "信，很久"]);
    }
}
