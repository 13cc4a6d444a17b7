//! A typed argument or cell, and how each type is written for people.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Language, Text};

/// Less rounds to nothing in three decimals.
const LEAST_SHOWN: f64 = 0.0005;

/// A figure or a piece of text whose type says how to format it and whether to redact it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Value {
    /// Microseconds.
    #[serde(rename = "duration_us")]
    Duration(f64),
    /// A size.
    Bytes(u64),
    /// A share, where 1 is 100%.
    Ratio(f64),
    /// A number of things.
    Count(u64),
    /// A measurement whose unit the message gives.
    Number(f64),
    /// Gigabytes (10^9) a second.
    Bandwidth(f64),
    /// An identifier that is a number, such as a step or a stream.
    Id(i64),
    /// A global rank.
    Rank(u32),
    /// Global ranks, ascending.
    Ranks(Vec<u32>),
    /// A word that tells nothing about the user: a shape, a data type, a table or an option's name.
    Word(String),
    /// An operator, kernel or module name from the profile.
    Name(String),
    /// A file or folder.
    Path(String),
    /// A host name or address, or a name that may hold one.
    Host(String),
    /// A call stack, innermost frame first, one frame a line.
    Stack(String),
    /// An environment value or other free text from the input.
    Secret(String),
    /// A message inside a message.
    Text(Box<Text>),
    /// Several values, written with commas.
    List(Vec<Value>),
    /// Not recorded.
    Unknown,
    /// Bytes of device memory, written in powers of two as the frameworks do.
    #[serde(rename = "memory_bytes")]
    Memory(u64),
}

impl Value {
    /// The value as people read it.
    pub fn format(&self, language: Language) -> String {
        let comma = if language == Language::Zh { "、" } else { ", " };
        match self {
            Self::Duration(us) => scaled(*us, 1000.0, &["µs", "ms", "s"]),
            Self::Bytes(bytes) if *bytes < 1000 => format!("{bytes} B"),
            Self::Bytes(bytes) => scaled(*bytes as f64, 1000.0, &["B", "kB", "MB", "GB", "TB"]),
            Self::Memory(bytes) if *bytes < 1000 => format!("{bytes} B"),
            Self::Memory(bytes) => scaled(*bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]),
            Self::Ratio(ratio) => percent(*ratio),
            Self::Count(count) => grouped(*count),
            Self::Number(number) if number.fract() == 0.0 => format!("{number:.0}"),
            Self::Number(number) => three_digits(*number),
            Self::Bandwidth(rate) if *rate > 0.0 && *rate < LEAST_SHOWN => "<0.001 GB/s".to_owned(),
            Self::Bandwidth(rate) => format!("{} GB/s", three_digits(*rate)),
            Self::Id(id) => id.to_string(),
            Self::Rank(rank) => rank.to_string(),
            Self::Ranks(ranks) => runs(ranks, comma),
            Self::Word(text)
            | Self::Name(text)
            | Self::Path(text)
            | Self::Host(text)
            | Self::Stack(text)
            | Self::Secret(text) => text.clone(),
            Self::Text(text) => text.text.clone(),
            Self::List(items) => {
                items.iter().map(|item| item.format(language)).collect::<Vec<_>>().join(comma)
            }
            Self::Unknown => "–".to_owned(),
        }
    }

    /// The figure, for sorting and right-aligning; `None` for text.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Duration(x) | Self::Ratio(x) | Self::Number(x) | Self::Bandwidth(x) => Some(x),
            Self::Bytes(count) | Self::Memory(count) | Self::Count(count) => Some(count as f64),
            Self::Id(id) => Some(id as f64),
            Self::Rank(rank) => Some(rank.into()),
            _ => None,
        }
    }

    pub(super) fn is_singular(&self) -> bool {
        match self {
            Self::Ranks(ranks) => ranks.len() == 1,
            Self::List(items) => items.len() == 1,
            Self::Count(count) => *count == 1,
            Self::Number(number) => *number == 1.0,
            _ => true,
        }
    }
}

#[cfg(feature = "engine")]
impl Value {
    pub(crate) fn nanos(nanos: i64) -> Self {
        Self::Duration(nanos as f64 / 1000.0)
    }

    /// `part` of `whole`; unknown when there is no whole, since JSON cannot hold NaN.
    /// Durations summed over parallel streams can exceed the time that they are a part of, and a share cannot.
    pub(crate) fn share(part: i64, whole: i64) -> Self {
        if whole > 0 { Self::Ratio(part.min(whole) as f64 / whole as f64) } else { Self::Unknown }
    }

    pub(crate) fn word(word: impl Into<String>) -> Self {
        Self::Word(word.into())
    }

    pub(crate) fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    pub(crate) fn path(path: impl Into<String>) -> Self {
        Self::Path(path.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(Box::new(text))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

fn three_digits(number: f64) -> String {
    let decimals = match number.abs() {
        ..LEAST_SHOWN => return "0".to_owned(),
        99.95.. => 0,
        9.995.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{number:.decimals$}")
}

/// Steps through `units`, each `factor` times the one before.
fn scaled(mut number: f64, factor: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while number.abs() >= 999.5 && unit + 1 < units.len() {
        number /= factor;
        unit += 1;
    }
    format!("{} {}", three_digits(number), units[unit])
}

fn percent(ratio: f64) -> String {
    let percent = ratio * 100.0;
    match percent.abs() {
        0.0 => "0%".to_owned(),
        ..0.05 => "<0.1%".to_owned(),
        ..9.95 | 99.0..99.95 => format!("{percent:.1}%"),
        _ => format!("{percent:.0}%"),
    }
}

fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Writes consecutive ranks as `2-7`, and cuts a list too long to read.
fn runs(ranks: &[u32], comma: &str) -> String {
    const MOST_RUNS: usize = 12;
    let mut parts = Vec::new();
    for run in ranks.chunk_by(|a, b| a.checked_add(1) == Some(*b)) {
        match run {
            [first, _, .., last] => parts.push(format!("{first}-{last}")),
            short => parts.extend(short.iter().map(u32::to_string)),
        }
    }
    if parts.len() > MOST_RUNS {
        parts.truncate(MOST_RUNS);
        parts.push("…".to_owned());
    }
    parts.join(comma)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_three_digits_and_a_fitting_unit() {
        for (value, expected) in [
            (Value::Duration(97_588.309), "97.6 ms"),
            (Value::Duration(999.9), "1.00 ms"),
            (Value::Duration(-4_419_269.0), "-4.42 s"),
            (Value::Duration(-1e-9), "0 µs"),
            (Value::Bandwidth(0.0002), "<0.001 GB/s"),
            (Value::Bytes(61_211_000), "61.2 MB"),
            (Value::Ratio(0.642), "64%"),
            (Value::Ratio(0.997), "99.7%"),
            (Value::Ratio(0.0001), "<0.1%"),
            (Value::Count(1_002_003), "1,002,003"),
            (Value::Ranks(vec![0, 2, 3, 4, 7, 8]), "0, 2-4, 7, 8"),
        ] {
            assert_eq!(value.format(Language::En), expected);
        }
    }
}
