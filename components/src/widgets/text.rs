//! Sentences and values. Whatever came from a profile stays a text node.

use leptos::prelude::*;
use slowstep::report::{Text, Value};

use super::layout::list;
use crate::failure::Failure;
use crate::words::show;

const UNITS: [&str; 14] =
    ["µs", "ms", "s", "B", "kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "GB/s", "TFLOP/s"];
/// A shorter name fits on any line.
const SHORT_NAME: usize = 24;
/// More than a table shows of a name.
const MOST_NAME_PARTS: usize = 24;

/// Text in which `backticks` mark code.
pub(crate) fn prose(text: &str) -> AnyView {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => with_whole_figures(piece),
        _ => view! { <code>{with_breaks(piece)}</code> }.into_any(),
    };
    text.split('`')
        .enumerate()
        .filter(|(_, piece)| !piece.is_empty())
        .map(piece)
        .collect::<Vec<_>>()
        .into_any()
}

/// No line ends between a number and its unit.
fn with_whole_figures(text: &str) -> AnyView {
    let (mut parts, mut from) = (Vec::new(), 0);
    for (space, _) in text.match_indices(' ') {
        let number = text[from..space].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let after = text[space + 1..].split(|c: char| !c.is_ascii_alphabetic() && c != 'µ' && c != '/');
        let unit = after.take(1).find(|unit| UNITS.contains(unit) && from + number.len() < space);
        if let Some(end) = unit.map(|unit| space + 1 + unit.len()) {
            let figure = text[from + number.len()..end].to_owned();
            parts.push(view! { {with_breaks(number)} <span class="whole">{figure}</span> }.into_any());
            from = end;
        }
    }
    let rest = with_breaks(&text[from..]);
    if parts.is_empty() { rest } else { view! { <span>{parts} {rest}</span> }.into_any() }
}

/// A sentence can hold a name that is longer than a line.
fn with_breaks(text: &str) -> AnyView {
    let is_long = |word: &str| word.len() > 2 * SHORT_NAME;
    match text.split(|c: char| !c.is_ascii_graphic()).any(is_long) {
        true => view! { <span>{breakable(text)}</span> }.into_any(),
        false => text.to_owned().into_any(),
    }
}

/// A name or a path whose lines may end between its parts.
fn breakable(name: &str) -> AnyView {
    let (mut parts, mut rest) = (Vec::new(), name);
    while let Some(at) =
        rest.find(['_', '/', '<', '(']).filter(|_| name.len() > SHORT_NAME && parts.len() < MOST_NAME_PARTS)
    {
        let (part, after) = rest.split_at(at + 1);
        parts.push(view! { {part.to_owned()} <wbr /> }.into_any());
        rest = after;
    }
    parts.push(rest.to_owned().into_any());
    parts.into_any()
}

pub(crate) fn paragraph(class: &'static str, text: &str) -> AnyView {
    view! { <p class=class>{prose(text)}</p> }.into_any()
}

/// How to read what follows.
pub(crate) fn note(text: &str) -> AnyView {
    paragraph("note", text)
}

/// Stands where there is nothing to show, and says why.
pub(crate) fn empty(text: &str) -> AnyView {
    paragraph("empty", text)
}

/// Messages run together as one paragraph.
pub(crate) fn sentences(class: &'static str, texts: &[Text]) -> AnyView {
    paragraph(class, &texts.iter().map(|text| &*text.text).collect::<Vec<_>>().join(" ").replace("。 ", "。"))
}

pub(crate) fn bullets(texts: &[Text]) -> AnyView {
    list("bullets", texts.iter().map(|text| prose(&text.text)).collect())
}

/// Lines that keep their breaks. It can scroll, so the keyboard must reach it.
pub(crate) fn code_block(label: &str, code: &str) -> AnyView {
    view! { <pre tabindex="0" role="group" aria-label=label.to_owned()>{code.to_owned()}</pre> }.into_any()
}

/// Terms and their values.
pub(crate) fn facts(class: &'static str, pairs: Vec<(&str, AnyView)>) -> AnyView {
    let pair = |(term, value): (&str, AnyView)| {
        view! { <div><dt>{prose(term)}</dt><dd>{value}</dd></div> }.into_any()
    };
    view! { <dl class=class>{pairs.into_iter().map(pair).collect::<Vec<_>>()}</dl> }.into_any()
}

/// Labelled values, without the unknown ones.
pub(crate) fn figures(class: &'static str, pairs: Vec<(&str, Option<Value>)>) -> AnyView {
    facts(class, pairs.into_iter().filter_map(|(term, known)| Some((term, value(&known?)))).collect())
}

pub(crate) fn tag(class: &'static str, text: &str) -> AnyView {
    view! { <span class=format!("tag {class}")>{text.to_owned()}</span> }.into_any()
}

pub(crate) fn value(value: &Value) -> AnyView {
    let text = show(value);
    let (class, shown) = match value {
        Value::Text(_) => return view! { <span title=text.clone()>{prose(&text)}</span> }.into_any(),
        Value::Stack(_) => ("name", text.lines().next().unwrap_or_default()),
        Value::Name(_) | Value::Path(_) | Value::Host(_) | Value::Secret(_) => ("name", &*text),
        Value::Word(_) | Value::List(_) => ("word", &*text),
        _ => return text.into_any(),
    };
    let shown =
        if class == "name" { breakable(&without_boilerplate(shown)) } else { shown.to_owned().into_any() };
    view! { <span class=class title=text.clone()>{shown}</span> }.into_any()
}

/// What C++ kernels start with would fill a narrow column.
fn without_boilerplate(name: &str) -> String {
    name.strip_prefix("void ").unwrap_or(name).replace("(anonymous namespace)::", "")
}

pub(crate) fn failure_text(failure: &Failure) -> AnyView {
    let (cause, detail) = failure.words();
    let detail = (!detail.is_empty()).then(|| view! { <code class="detail">{detail.to_owned()}</code> });
    view! { <p>{prose(cause)} " " {detail}</p> }.into_any()
}

/// What is wrong with the field before it.
pub(crate) fn invalid(text: &'static str) -> AnyView {
    view! { <p class="invalid" role="alert">{text}</p> }.into_any()
}
