//! Draws charts with plain elements and inline SVG.

use std::fmt::Write;

use super::chart::{Chart, Class, Frame, Piece, Plot};
use super::html::{escape, joined, message};
use super::inline::one_line;
use crate::text::{Language, Text, Value};

const FRAME_REM: f64 = 1.3;
/// The plot's area within an SVG of 720 by 320.
const LEFT: f64 = 70.0;
const TOP: f64 = 24.0;
const WIDTH: f64 = 620.0;
const HEIGHT: f64 = 252.0;

pub(super) fn figure(caption: Option<&Text>, chart: &Chart, language: Language) -> String {
    let (drawn, colours): (String, Vec<(Class, &Text)>) = match chart {
        Chart::Rows(rows) => (bars(rows, language), keys(rows.iter().flat_map(|(_, pieces)| pieces))),
        Chart::Columns(pieces) => (columns(pieces, language), keys(pieces.iter())),
        Chart::Flame(whole_us, frames) => (flame(*whole_us, frames, language), Vec::new()),
        Chart::Plot(own) => (plot(own, language), own.lines.iter().map(|line| (line.0, &line.1)).collect()),
    };
    let line = |text: &Text| message(&one_line(&text.render(language)));
    let caption = joined(caption, |caption| format!("<figcaption>{}</figcaption>", line(caption)));
    let key =
        joined(colours, |(class, label)| format!("<span><i class=\"{class}\"></i>{}</span>", line(label)));
    format!("<figure>{caption}\n{drawn}<p class=\"key\">{key}</p></figure>")
}

/// Each colour that is drawn, once.
fn keys<'a>(pieces: impl Iterator<Item = &'a Piece>) -> Vec<(Class, &'a Text)> {
    let mut keys: Vec<(Class, &Text)> = Vec::new();
    for piece in pieces.filter(|piece| piece.us > 0.0) {
        keys.extend(keys.iter().all(|key| key.0 != piece.class).then_some((piece.class, &piece.label)));
    }
    keys
}

fn plain(value: &Value, language: Language) -> String {
    escape(&one_line(&value.render(language)))
}

/// `side` is the width or the height.
fn piece(piece: &Piece, side: &str, full_us: f64, language: Language) -> String {
    let (name, time) =
        (plain(&piece.label.clone().into(), language), Value::Duration(piece.us).format(language));
    format!(
        "<i class=\"{}\" style=\"{side}:{:.2}%\" title=\"{name} {time}\"></i>",
        piece.class,
        piece.us / full_us * 100.0
    )
}

fn bars(rows: &[(Text, Vec<Piece>)], language: Language) -> String {
    let length = |pieces: &[Piece]| pieces.iter().map(|piece| piece.us).sum::<f64>();
    let longest = rows.iter().map(|(_, pieces)| length(pieces)).fold(0.0, f64::max);
    let rows = joined(rows, |(label, pieces)| {
        let bar =
            joined(pieces.iter().filter(|one| one.us > 0.0), |one| piece(one, "width", longest, language));
        let (label, time) =
            (message(&one_line(&label.render(language))), Value::Duration(length(pieces)).format(language));
        format!("<span>{label}</span><span class=\"bar\">{bar}</span><span class=\"figure\">{time}</span>\n")
    });
    format!("<div class=\"bars\">{rows}</div>")
}

fn columns(pieces: &[Piece], language: Language) -> String {
    let longest = pieces.iter().map(|piece| piece.us).fold(f64::MIN_POSITIVE, f64::max);
    format!("<div class=\"columns\">{}</div>", joined(pieces, |one| piece(one, "height", longest, language)))
}

fn flame(whole_us: f64, frames: &[Frame], language: Language) -> String {
    // Where the next frame of each depth starts.
    let (mut starts, mut drawn, mut rows) = (vec![0.0], String::new(), 0);
    for frame in frames {
        starts.truncate(frame.depth + 1);
        let (depth, start) = (starts.len() - 1, starts[starts.len() - 1]);
        starts[depth] += frame.us;
        starts.push(start);
        rows = rows.max(depth + 1);
        let (title, time) = (plain(&frame.title, language), Value::Duration(frame.us).format(language));
        let [left, width] = [start, frame.us].map(|us| us / whole_us * 100.0);
        let top = depth as f64 * FRAME_REM;
        let _ = writeln!(
            drawn,
            "<span class=\"{}\" style=\"left:{left:.2}%;width:{width:.2}%;top:{top:.1}rem\" title=\"{title}: {time}\">{}</span>",
            frame.class,
            if width >= 3.0 { &title } else { "" }
        );
    }
    format!("<div class=\"flame\" style=\"height:{:.1}rem\">{drawn}</div>", rows as f64 * FRAME_REM)
}

fn plot(plot: &Plot, language: Language) -> String {
    let (x, y) = (
        |value| LEFT + plot.across.along(value) * WIDTH,
        |value| TOP + (1.0 - plot.up.along(value)) * HEIGHT,
    );
    let text = |at: (f64, f64), anchor: &str, words: &Value| {
        format!(
            "<text x=\"{:.0}\" y=\"{:.0}\" text-anchor=\"{anchor}\">{}</text>",
            at.0,
            at.1,
            plain(words, language)
        )
    };
    let mut svg = joined(&plot.across.ticks, |(value, words)| {
        format!(
            "<path d=\"M{:.0} {TOP}v{HEIGHT}\"/>{}",
            x(*value),
            text((x(*value), TOP + HEIGHT + 16.0), "middle", words)
        )
    });
    svg += &joined(&plot.up.ticks, |(value, words)| {
        format!(
            "<path d=\"M{LEFT} {:.0}h{WIDTH}\"/>{}",
            y(*value),
            text((LEFT - 8.0, y(*value) + 4.0), "end", words)
        )
    });
    svg += &text((LEFT + WIDTH / 2.0, TOP + HEIGHT + 36.0), "middle", &plot.across.title.clone().into());
    svg += &text((LEFT, TOP - 10.0), "start", &plot.up.title.clone().into());
    svg += &joined(&plot.lines, |(class, _, points)| {
        let points = joined(points, |point| format!("{:.1},{:.1} ", x(point.0), y(point.1)));
        format!("\n<polyline class=\"{class}\" points=\"{points}\"/>")
    });
    svg += &joined(&plot.dots, |(at, size, title)| {
        let (radius, title) = (3.0 + 10.0 * size.sqrt(), plain(title, language));
        format!(
            "\n<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"{radius:.1}\"><title>{title}</title></circle>",
            x(at.0),
            y(at.1)
        )
    });
    format!("<svg viewBox=\"0 0 720 320\" role=\"img\">{svg}</svg>")
}
