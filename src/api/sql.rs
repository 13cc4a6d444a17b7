//! What the SQL console offers and answers.

use serde::{Deserialize, Serialize};

use crate::report::Text;

/// Everything that a query can name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SqlSchema {
    /// The normalised tables, which are the same for every kind of input.
    pub tables: Vec<SqlTable>,
    /// The input's own databases. A table named without one is looked for in this order.
    pub databases: Vec<SqlDatabase>,
    /// Queries that run on this input.
    pub examples: Vec<SqlExample>,
}

/// One of the input's databases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SqlDatabase {
    /// The schema name in a query, as in `rank0.TASK`.
    pub name: String,
    /// Its path within the input.
    pub path: String,
    /// Listed for the first few databases only, since the ranks of a job have the same tables.
    pub tables: Vec<SqlTable>,
}

/// A table and its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SqlTable {
    /// As a query names it.
    pub name: String,
    /// What a row is, for a normalised table.
    pub description: Option<Text>,
    /// The columns' names.
    pub columns: Vec<String>,
}

/// A query to start from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SqlExample {
    /// The question that it answers.
    pub title: Text,
    /// The query.
    pub query: String,
}

/// Consecutive rows of a query's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SqlPage {
    /// The result's column names.
    pub columns: Vec<String>,
    /// For each column, whether this page has only numbers and nulls in it.
    pub numeric: Vec<bool>,
    /// Cells are text, since JavaScript's numbers cannot hold a time in nanoseconds. `None` is NULL.
    pub rows: Vec<Vec<Option<String>>>,
    /// Whether more rows follow.
    pub more: bool,
    /// The paths of the input's databases that the query read.
    pub databases: Vec<String>,
}

/// Which column sorts a result, as SQLite compares values. NULL comes last either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SqlOrder {
    pub column: usize,
    pub descending: bool,
}

/// The rows on screen, of a result that the console holds for scrolling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SqlSlice {
    pub offset: usize,
    /// The rows that are held.
    pub total: usize,
    /// Its `numeric` is of all those, and its `more` says that the result goes on after them.
    pub page: SqlPage,
}
