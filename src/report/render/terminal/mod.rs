//! Draws blocks as plain text for a terminal.

mod table;
mod wrap;

use unicode_width::UnicodeWidthStr;

use super::inline::{one_line, printable};
use super::{Block, bar_part_label, bar_parts};
use crate::report::Times;
use crate::text::{Language, Text, Value};
pub use wrap::hanging;
use wrap::{command, pad, wrap};

/// The width where the terminal's is unknown, and the most that is comfortable to read.
pub(crate) const COLUMNS: usize = 118;
const FEWEST_COLUMNS: usize = 20;
const BAR_WIDTHS: std::ops::RangeInclusive<usize> = 10..=60;
const SHADES: [char; 5] = ['█', '▓', '▒', '░', '·'];

pub(super) fn terminal(blocks: &[Block], language: Language, columns: usize) -> String {
    let width = columns.clamp(FEWEST_COLUMNS, COLUMNS);
    let line = |text: &Text| one_line(&text.render(language));
    let draw = |block: &Block| match block {
        Block::Heading(level, title) => {
            let lines = wrap(&line(title), width);
            let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
            let rule =
                ["=", "=", "-"].get(usize::from(*level).saturating_sub(1)).map(|mark| mark.repeat(width));
            lines.into_iter().chain(rule).collect()
        }
        Block::Paragraph(text) => wrap(&line(text), width),
        Block::List(items) => {
            items.iter().flat_map(|item| hanging(&line(item), ["- ", "  "], width)).collect()
        }
        Block::Item(title, items) => {
            let items = items.iter().flat_map(|item| hanging(&line(item), ["   "; 2], width));
            hanging(&line(title), ["", "   "], width).into_iter().chain(items).collect()
        }
        Block::Chart(..) => Vec::new(),
        Block::Table(table) => table::lines(table, language, width),
        Block::Code(code) => {
            printable(&code.render(language)).lines().flat_map(|line| command(line, width)).collect()
        }
        Block::Bars(bars) => bar_lines(bars, language, width),
    };
    let drawn = blocks.iter().map(draw).filter(|lines: &Vec<String>| !lines.is_empty());
    drawn.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// None where there is no room: the table that follows has the same figures.
fn bar_lines(bars: &[(Text, Times)], language: Language, width: usize) -> Vec<String> {
    let captions = |(label, times): &(Text, Times)| {
        [one_line(&label.render(language)), Value::Duration(times.wall_us()).format(language)]
    };
    let [label_width, length_width] =
        [0, 1].map(|side| bars.iter().map(|bar| captions(bar)[side].width()).max().unwrap_or(0));
    let bar_width = width.saturating_sub(label_width + length_width + 6).min(*BAR_WIDTHS.end());
    let longest = bars.iter().map(|(_, times)| times.wall_us()).fold(0.0, f64::max);
    if longest <= 0.0 || !BAR_WIDTHS.contains(&bar_width) {
        return Vec::new();
    }
    let bar = |bar: &(Text, Times)| {
        let (mut drawn, mut elapsed) = (Vec::new(), 0.0);
        for ((_, time), shade) in bar_parts(&bar.1).into_iter().zip(SHADES) {
            elapsed += time;
            drawn.resize(((elapsed / longest * bar_width as f64).round() as usize).min(bar_width), shade);
        }
        drawn.resize(bar_width, ' ');
        let [label, length] = captions(bar);
        format!("  {}  {}  {length}", pad(&label, label_width, false), String::from_iter(drawn))
    };
    let mut legend = vec![String::new()];
    for (at, (part, _)) in bar_parts(&Times::default()).into_iter().enumerate() {
        if bars.iter().any(|(_, times)| bar_parts(times)[at].1 > 0.0) {
            let entry = format!("  {} {}", SHADES[at], bar_part_label(part).render(language));
            match legend.last_mut() {
                Some(line) if line.width() + entry.width() <= width => *line += &entry,
                _ => legend.extend(hanging(&entry, ["  ", "    "], width)),
            }
        }
    }
    bars.iter().map(bar).chain(legend).collect()
}
