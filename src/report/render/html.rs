//! Draws blocks as one self-contained page: no script, nothing fetched, fit to print.

use std::fmt::Write;

use super::columns::shown_columns;
use super::inline::{Piece, one_line, pieces, printable};
use super::{Block, bar_part_label, bar_parts};
use crate::report::Times;
use crate::text::{Language, Table, Text, Value};

const STYLE: &str = include_str!("report.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn html(blocks: &[Block], language: Language) -> String {
    let line = |text: &Text| message(&one_line(&text.render(language)));
    let draw = |block: &Block| match block {
        Block::Heading(level, title) => format!("<h{level}>{}</h{level}>", line(title)),
        Block::Paragraph(text) => format!("<p>{}</p>", line(text)),
        Block::List(items) if items.is_empty() => String::new(),
        Block::List(items) => {
            format!("<ul>{}</ul>", joined(items, |item| format!("<li>{}</li>", line(item))))
        }
        Block::Table(table) => table_html(table, language),
        Block::Code(code) => format!("<pre>{}</pre>", escape(&printable(&code.render(language)))),
        Block::Bars(bars) => bars_html(bars, language),
    };
    let title = match blocks.first() {
        Some(Block::Heading(_, title)) => escape(&one_line(&title.render(language))),
        _ => String::new(),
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

fn joined<T>(items: impl IntoIterator<Item = T>, draw: impl FnMut(T) -> String) -> String {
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
                _ => escape(cell),
            };
            format!("<td{}>{content}</td>", class(column.numeric))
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
    let longest = bars.iter().map(|(_, times)| times.wall_us()).fold(0.0, f64::max);
    let mut chart = String::from("<figure class=\"bars\">\n");
    let mut drawn_parts = Vec::new();
    for (label, times) in bars {
        let segments =
            joined(bar_parts(times).into_iter().filter(|(_, time)| *time > 0.0), |(part, time)| {
                drawn_parts.push(part);
                let (name, length) =
                    (bar_part_label(part).render(language), Value::Duration(time).format(language));
                format!(
                    "<i class=\"{part}\" style=\"width:{:.2}%\" title=\"{name} {length}\"></i>",
                    time / longest * 100.0
                )
            });
        let (label, length) =
            (escape(&one_line(&label.render(language))), Value::Duration(times.wall_us()).format(language));
        let _ = writeln!(
            chart,
            "<span>{label}</span><span class=\"bar\">{segments}</span><span class=\"figure\">{length}</span>"
        );
    }
    let parts = bar_parts(&Times::default())
        .into_iter()
        .map(|(part, _)| part)
        .filter(|part| drawn_parts.contains(part));
    let key = joined(parts, |part| {
        format!("<span><i class=\"{part}\"></i>{}</span>", bar_part_label(part).render(language))
    });
    format!("{chart}<figcaption>{key}</figcaption></figure>")
}

fn message(text: &str) -> String {
    joined(pieces(text), |piece| match piece {
        Piece::Prose(text) => escape(text),
        Piece::Code(code) => format!("<code>{}</code>", escape(code)),
    })
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}
