//! Everything a user reads: messages with typed arguments, and tables of typed cells.
//!
//! A message is a key into `catalog/*.toml`, which holds its English and Chinese templates:
//!
//! ```toml
//! [late-rank]
//! title.en = "{count} {count|rank waits|ranks wait} {wait} for rank {rank}"
//! title.zh = "{count} 个 rank 等待 rank {rank} 共 {wait}"
//! ```
//!
//! `text!("late-rank.title", count = 7_usize, wait = Value::nanos(wait), rank = Value::Rank(6))` makes it.
//! `{n|one|many}` picks a word by the argument `n`, and `backticks` mark code. The build fails on a
//! missing translation. Because arguments keep their type, a finished report can be translated and redacted.

#[cfg(feature = "engine")]
mod catalog;
mod holds;
mod table;
mod template;
mod value;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "engine")]
pub(crate) use catalog::text;
pub(crate) use holds::Holds;
pub use table::{Column, Table};
#[doc(hidden)]
pub use template::fill_template;
pub use value::Value;

/// `text` with an ellipsis in place of whatever follows its first `most` characters.
#[cfg(feature = "engine")]
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// A language that reports are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// English.
    #[default]
    En,
    /// Simplified Chinese.
    Zh,
}

/// A message, with what is needed to write it again in another language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Text {
    /// The message in the report's language.
    pub text: String,
    /// Names the template.
    pub key: String,
    /// The template's arguments.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub args: BTreeMap<String, Value>,
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
