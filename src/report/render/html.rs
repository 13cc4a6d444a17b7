//! Draws blocks as one self-contained page: no script, nothing fetched, fit to print.

use super::chart::{self, Chart};
use super::columns::shown_columns;
use super::html_chart::figure;
use super::inline::{Piece, one_line, pieces, printable};
use super::{Block, bar_part_label, bar_parts};
use crate::report::Times;
use crate::text::{Language, Table, Text, Value};

const STYLE: &str = include_str!("report.css");
const LONGEST_WORD: usize = 24;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn html(blocks: &[Block], language: Language) -> String {
    let line = |text: &Text| message(&one_line(&text.render(language)));
    let list =
        |items: &[Text]| format!("<ul>{}</ul>", joined(items, |item| format!("<li>{}</li>", line(item))));
    let draw = |block: &Block| match block {
        Block::Heading(level, title) => format!("<h{level}>{}</h{level}>", line(title)),
        Block::Paragraph(text) => format!("<p>{}</p>", line(text)),
        Block::List(items) if items.is_empty() => String::new(),
        Block::List(items) => list(items),
        Block::Item(title, items) => format!("<h3>{}</h3>{}", line(title), list(items)),
        Block::Chart(caption, chart) => figure(Some(caption), chart, language),
        Block::Table(table) => table_html(table, language),
        Block::Code(code) => format!("<pre>{}</pre>", escape(&printable(&code.render(language)))),
        Block::Bars(bars) => bars_html(bars, language),
    };
    let title = match blocks.first() {
        Some(Block::Heading(_, title)) => escape(&one_line(&title.render(language))),
        _ => "Slowstep".to_owned(),
    };
    let tag = if language == Language::Zh { "zh-CN" } else { "en" };
    format!(
        "<!doctype html>\n<html lang=\"{tag}\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<main>\n{}</main>\n</body>\n</html>\n",
        joined(blocks, |block| draw(block) + "\n")
    )
}

pub(super) fn joined<T>(items: impl IntoIterator<Item = T>, draw: impl FnMut(T) -> String) -> String {
    items.into_iter().map(draw).collect()
}

fn table_html(table: &Table, language: Language) -> String {
    let columns = shown_columns(table, language);
    if columns.is_empty() {
        return String::new();
    }
    let class = |numeric: bool| if numeric { " class=\"figure\"" } else { "" };
    let head = joined(&columns, |column| {
        format!("<th scope=\"col\"{}>{}</th>", class(column.numeric), message(&column.title))
    });
    let row = |index: usize| {
        let cells = joined(&columns, |column| {
            let (value, cell) = &column.cells[index];
            let content = match value {
                Value::Ratio(ratio) => {
                    let width = ratio.clamp(0.0, 1.0) * 100.0;
                    format!(
                        "{}<span class=\"meter\"><i style=\"width:{width:.1}%\"></i></span>",
                        escape(cell)
                    )
                }
                Value::Text(_) | Value::List(_) => message(cell),
                _ => breakable(cell),
            };
            let is_short = !column.numeric && cell.chars().count() <= LONGEST_WORD;
            format!("<td{}>{content}</td>", if is_short { " class=\"short\"" } else { class(column.numeric) })
        });
        format!("<tr>{cells}</tr>\n")
    };
    let caption = message(&one_line(&table.title.render(language)));
    format!(
        "<div class=\"table\"><table><caption>{caption}</caption>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{}</tbody></table></div>",
        joined(0..table.rows.len(), row)
    )
}

fn bars_html(bars: &[(Text, Times)], language: Language) -> String {
    let piece = |(class, us)| chart::Piece { class, label: bar_part_label(class), us };
    let rows = bars.iter().map(|(label, times)| (label.clone(), bar_parts(times).map(piece).into()));
    figure(None, &Chart::Rows(rows.collect()), language)
}

pub(super) fn message(text: &str) -> String {
    joined(pieces(text), |piece| match piece {
        Piece::Prose(text) => breakable(text),
        Piece::Code(code) => format!("<code>{}</code>", breakable(code)),
    })
}

/// Lets the words that would push a table off the page break, and no others.
fn breakable(text: &str) -> String {
    joined(text.split_inclusive(' '), |word| match word.is_ascii() && word.len() > LONGEST_WORD {
        true => format!("<span class=\"long\">{}</span>", escape(word)),
        false => escape(word),
    })
}

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}
