//! What a table is made of.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::Value;

use super::hue::Hue;

#[derive(Clone)]
pub(crate) struct Cell {
    pub(crate) value: Value,
    pub(crate) look: Look,
    /// It is a difference.
    pub(crate) is_signed: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Look {
    Plain,
    Meter(f64, Hue),
    Tag(&'static str),
    /// A row of a tree, at a depth. One that has children comes with the ids of the open rows.
    Branch(usize, Option<RwSignal<BTreeSet<usize>>>),
}

impl Cell {
    pub(crate) fn meter(value: Value, share: f64, hue: Hue) -> Self {
        Self { look: Look::Meter(share, hue), ..value.into() }
    }

    pub(crate) fn tag(class: &'static str, text: &str) -> Self {
        Self { look: Look::Tag(class), ..Value::Word(text.to_owned()).into() }
    }

    pub(crate) fn signed(self) -> Self {
        Self { is_signed: true, ..self }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        Self { value, look: Look::Plain, is_signed: false }
    }
}

impl From<Option<Value>> for Cell {
    fn from(value: Option<Value>) -> Self {
        Value::from(value).into()
    }
}

#[derive(Clone)]
pub(crate) struct Row {
    /// What a pick reports.
    pub(crate) id: usize,
    pub(crate) cells: Vec<Cell>,
}

impl Row {
    /// An id that is the same wherever sorting puts the row.
    pub(crate) fn id_of(content: impl Hash) -> usize {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        hasher.finish() as usize
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Heading {
    pub(crate) title: String,
    /// `figure`, `metered`, `label` or `text`: sets the width and the alignment.
    pub(crate) class: &'static str,
    pub(crate) sortable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sort {
    pub(crate) column: usize,
    pub(crate) descending: bool,
}

/// Consecutive rows of a longer list.
#[derive(Clone, Default)]
pub(crate) struct Slice {
    pub(crate) total: usize,
    pub(crate) offset: usize,
    pub(crate) rows: Vec<Row>,
}

/// Lets the user choose a row.
#[derive(Clone)]
pub(crate) struct Picking {
    pub(crate) chosen: Signal<Option<usize>>,
    pub(crate) pick: Arc<dyn Fn(usize) + Send + Sync>,
}
