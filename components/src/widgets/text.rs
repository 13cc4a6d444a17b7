//! Sentences and values. Whatever came from a profile stays a text node.

use leptos::prelude::*;
use slowstep::report::{Text, Value};

use super::layout::list;
use crate::failure::Failure;
use crate::words::show;

/// Text in which `backticks` mark code.
pub(crate) fn prose(text: &str) -> AnyView {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned().into_any(),
        _ => view! { <code>{piece.to_owned()}</code> }.into_any(),
    };
    text.split('`')
        .enumerate()
        .filter(|(_, piece)| !piece.is_empty())
        .map(piece)
        .collect::<Vec<_>>()
        .into_any()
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
    paragraph(class, &texts.iter().map(|text| &*text.text).collect::<Vec<_>>().join(" "))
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
    view! { <span class=class title=text.clone()>{shown.to_owned()}</span> }.into_any()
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
