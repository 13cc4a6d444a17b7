//! The forms in which results leave.

use serde::{Deserialize, Serialize};

/// A way to write the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text,
    /// For programs, and for opening again.
    Json,
    /// For an issue or a wiki.
    Markdown,
    /// One self-contained page with charts.
    Html,
}

/// One exported file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Artifact {
    /// Relative, with `/` between its parts and never `..`.
    pub path: String,
    /// The content.
    pub bytes: Vec<u8>,
}
