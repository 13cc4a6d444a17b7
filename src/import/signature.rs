//! How a format is told by its content, and what a first look says about the recording.

use crate::model::{MOST_RANKS, Nanos, RankId};
use crate::source::{Database, InputFile, Json, Table, TraceItem};

pub(super) enum Signature {
    /// A table with all of these columns; `a|b` is either.
    Columns(&'static [&'static str], fn(&mut Table) -> Clues),
    /// A workbook with any of these sheets.
    Sheets(&'static [&'static str]),
    /// A database with any of these tables.
    Tables(&'static [&'static str], fn(&Database) -> Clues),
    Json(fn(&JsonHead) -> Option<Clues>),
    /// A Chrome trace with such an item near its start. Of several formats that match, the last counts.
    Trace(fn(&TraceItem) -> bool),
    /// HTML with this phrase near its start.
    Markup(&'static str),
    /// A pickle with any of these keys near its start.
    Pickle(&'static [&'static str]),
    /// Tried on files that are nothing else.
    Text(fn(&InputFile) -> bool),
}

/// What a file says about the recording that it belongs to.
#[derive(Clone, Debug, Default)]
pub(super) struct Clues {
    pub rank: Option<RankId>,
    /// A rank that counts only where no file states one, and never sets this file apart from its folder.
    pub likely_rank: Option<RankId>,
    pub world_size: Option<u32>,
    /// A Unix time within the recording.
    pub moment: Option<Nanos>,
    /// When the process ended, on the clock of `moment`.
    pub until: Option<Nanos>,
    /// How many ranks the file is likely to hold, where that can be several.
    pub rank_count: Option<u32>,
    /// The host and the device's number there.
    pub device: Option<(String, i64)>,
}

/// The first kilobytes of a JSON file.
pub(super) struct JsonHead<'a> {
    pub root: Json<'a>,
    /// Of the root, or of an array's first item.
    keys: Vec<&'a str>,
}

impl<'a> JsonHead<'a> {
    pub fn parse(head: &'a str) -> Self {
        let root = Json::parse(head);
        Self { root, keys: root.items().next().unwrap_or(root).members().map(|(key, _)| key).collect() }
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.keys.contains(key))
    }

    pub fn number(&self, path: &[&str]) -> Option<i64> {
        path.iter().try_fold(self.root, |json, key| json.get(key))?.as_i64()
    }
}

pub(super) fn rank_id(number: i64) -> Option<RankId> {
    RankId::try_from(number).ok().filter(|&rank| rank < MOST_RANKS)
}
