//! Tables of typed cells, which every renderer and the page can draw.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Holds, Text, Value};

/// A small table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Table {
    /// The caption.
    pub title: Text,
    /// The columns, left to right.
    pub columns: Vec<Column>,
    /// One cell per column in each row.
    pub rows: Vec<Vec<Value>>,
}

/// A table's column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    /// The same in every language.
    #[schemars(extend("x-holds" = Holds::Keyword))]
    pub id: String,
    /// The heading.
    pub title: Text,
}
