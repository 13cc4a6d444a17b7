//! Why there is no report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::report::{FileUse, Text};

/// Nothing in the input is usable, or the request cannot be met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Error {
    /// The cause and the remedy.
    pub message: Box<Text>,
    /// Why each file was of no use, where that is the cause.
    pub files: Vec<FileUse>,
}

impl From<Text> for Error {
    fn from(message: Text) -> Self {
        Self { message: Box::new(message), files: Vec::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

impl std::error::Error for Error {}
