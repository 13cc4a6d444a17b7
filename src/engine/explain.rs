//! The rule reference, from the same text that findings use.

use crate::api::{Error, Format};
use crate::report::render::{Block, COLUMNS, draw};
use crate::report::rewrite::translated;
use crate::rules::{Family, RULES, memory};
use crate::text::{Language, Text, Value, text};

/// What `rule` detects, why that costs time, what to try and when it misleads; with no name, every rule.
pub fn explain(rule: Option<&str>, format: Format, language: Language) -> Result<String, Error> {
    explain_within(rule, format, language, COLUMNS)
}

/// The same, with text no wider than `columns`.
#[doc(hidden)]
pub fn explain_within(
    rule: Option<&str>,
    format: Format,
    language: Language,
    columns: usize,
) -> Result<String, Error> {
    let blocks = match rule {
        None => reference(),
        Some(name) => entry(names().find(|known| *known == name).ok_or_else(|| {
            let rules: Vec<Value> = names().map(Value::word).collect();
            translated(
                Error::from(text!("explain.unknown", rule = Value::word(name), rules = rules)),
                language,
            )
        })?),
    };
    Ok(draw(&blocks, format, language, columns))
}

fn reference() -> Vec<Block> {
    let mut blocks =
        vec![Block::Heading(1, text!("explain.title")), Block::Paragraph(text!("explain.intro"))];
    for (family, key) in [
        (Family::Trust, "explain.family.trust"),
        (Family::Host, "explain.family.host"),
        (Family::Computation, "explain.family.computation"),
        (Family::Waiting, "explain.family.waiting"),
        (Family::Transfer, "explain.family.transfer"),
    ] {
        blocks.push(Block::Heading(2, text!(key)));
        blocks.extend(RULES.iter().filter(|rule| rule.family == family).flat_map(|rule| entry(rule.name)));
    }
    blocks.push(Block::Heading(2, text!("memory.title")));
    blocks.extend(memory::RULES.iter().flat_map(|rule| entry(rule.name)));
    blocks
}

/// The same for one rule, as a message for each point. Empty for an unknown rule.
pub fn rule_help(rule: &str, language: Language) -> Vec<Text> {
    translated(names().find(|known| *known == rule).map(help).unwrap_or_default(), language)
}

fn names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.name).chain(memory::RULES.iter().map(|rule| rule.name))
}

fn entry(rule: &str) -> Vec<Block> {
    let label = text!(format!("{rule}.label"));
    vec![
        Block::Heading(3, text!("explain.heading", rule = Value::word(rule), label = label)),
        Block::List(help(rule)),
    ]
}

fn help(rule: &str) -> Vec<Text> {
    let own = |part: &str| text!(format!("{rule}.{part}"));
    ["detects", "why", "try", "misleads"]
        .map(|part| text!(format!("explain.{part}"), text = own(part)))
        .into()
}
