//! Pages of the operator table, which can be too long to hand over whole.

use serde::{Deserialize, Serialize};

use crate::report::{OperatorGroup, OperatorRow};

/// Which rows to fetch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OperatorQuery {
    /// What one row stands for.
    pub by: OperatorGrouping,
    /// Words that a row's name, type, category, shapes, data types, framework operator or kernels must all contain,
    /// in any case. A type or a name then adds up only those of its rows.
    pub filter: String,
    /// Each category, and what the reader knows it as. The filter takes either.
    #[doc(hidden)]
    pub category_names: Vec<(String, String)>,
    /// Only this operator type.
    pub op_type: Option<String>,
    /// Only this operator name.
    pub name: Option<String>,
    /// The column to sort by. Unknown values come last either way.
    pub sort: OperatorSort,
    /// Smallest first.
    pub ascending: bool,
    /// Rows to skip.
    pub offset: usize,
    /// The most rows to return.
    pub limit: usize,
}

/// What one row of the operator table stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OperatorGrouping {
    /// An operator type.
    #[default]
    Type,
    /// An operator name.
    Name,
    /// An operator name on one set of shapes.
    Shape,
}

/// A column of the operator table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OperatorSort {
    /// Summed time.
    #[default]
    Total,
    /// The name.
    Name,
    /// The category.
    Category,
    /// Calls.
    Count,
    /// Mean time of a call.
    Mean,
    /// The longest call.
    Max,
    /// Share of the roofline.
    Efficiency,
}

/// Some rows of the operator table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OperatorPage {
    /// Rows that match, on all pages.
    pub total: usize,
    /// The rows by type or by name.
    pub groups: Vec<OperatorGroup>,
    /// The rows by shape.
    pub rows: Vec<OperatorRow>,
}
