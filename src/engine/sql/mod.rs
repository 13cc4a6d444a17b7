//! Read-only SQL over the input's own databases and over the normalised tables.

mod cell;
mod databases;
mod download;
mod examples;
mod held;
mod memory;
mod modules;
mod run;
mod tables;
mod view;
mod virtual_table;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::types::ValueRef;

use self::databases::NamedDatabase;
use self::held::Held;
use self::run::{cell_text, cells};
use super::profile::plan_of;
use super::store::RankStore;
use super::{exported, saved};
use crate::api::{Error, Options, SqlPage, SqlSchema};
use crate::import::{CapturePlan, Survey};
use crate::model::{FileOutcome, Usage};
use crate::report::build::file_uses;
use crate::report::render::csv::csv;
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::source::limits::MIB;
use crate::text::{Language, Text, Value, text};

const BASE_SECONDS: u64 = 10;
const BYTES_PER_EXTRA_SECOND: u64 = 20_000_000;
const PAGE_BYTES: usize = 8 * MIB;
const PAGE_CELL_CHARS: usize = 10_000;

/// Answers `SELECT` queries. Nothing in it can write, or reach a file outside the input.
pub struct SqlConsole {
    ranks: Arc<RankStore>,
    databases: Vec<NamedDatabase>,
    /// The files that were found damaged before any query.
    damaged: Vec<FileOutcome>,
    /// Names the capture, where the input has several.
    choice: Option<Text>,
    language: Language,
    time_limit: Duration,
    /// Raw rows cannot be redacted, so none may leave as a file.
    redacting: bool,
    held: Option<Held>,
}

impl SqlConsole {
    /// Opens `files` without diagnosing them. Of `options`, the capture, the rank and the language apply.
    pub fn open(files: Vec<InputFile>, options: &Options) -> Result<Self, Error> {
        let (survey, exported) = exported::survey(files);
        let index = options.capture.unwrap_or(0);
        let plan = match plan_of(&survey, index) {
            Ok(plan) => plan.clone(),
            // Any database can be queried, a profile or not.
            Err(_) if options.capture.is_none() && !survey.databases.is_empty() => CapturePlan::default(),
            Err(_) if matches!(saved::find(&survey, &exported), Ok(Some(_))) => {
                return Err(translated(text!("sql.saved-report").into(), options.language));
            }
            Err(error) => return Err(translated(error, options.language)),
        };
        Ok(Self::new(&survey, RankStore::new(index, plan), options))
    }

    pub(super) fn new(survey: &Survey, ranks: Arc<RankStore>, options: &Options) -> Self {
        let plan = ranks.plan();
        let databases = databases::name(plan, &survey.databases, options.rank);
        let files = plan.sources().map(|source| &source.file).chain(&survey.databases);
        let bytes = files.map(InputFile::size).fold(0, u64::saturating_add);
        let time_limit = Duration::from_secs(BASE_SECONDS + bytes / BYTES_PER_EXTRA_SECOND);
        let redacting = options.redact || options.redact_names;
        let damaged =
            survey.files.iter().filter(|outcome| outcome.usage >= Usage::Partial).cloned().collect();
        let count = survey.captures.len();
        let choice =
            (count > 1).then(|| text!("sql.one-capture", count = count, capture = Value::path(&plan.path)));
        Self {
            ranks,
            databases,
            damaged,
            choice,
            language: options.language,
            time_limit,
            redacting,
            held: None,
        }
    }

    /// Replaces the time that a query may take, which by default grows with the size of the input.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.time_limit = limit;
    }

    /// What the results so far leave out: other captures, and damaged files.
    pub fn warnings(&self) -> Vec<Text> {
        let read = self.ranks.files_read();
        let files = file_uses(&self.damaged, read.iter().filter(|file| file.usage >= Usage::Partial));
        let files = files
            .into_iter()
            .map(|file| text!("sql.unreadable", file = Value::Path(file.path), cause = file.message));
        translated(self.choice.iter().cloned().chain(files).collect(), self.language)
    }

    /// The tables that can be queried, and examples.
    pub fn schema(&self) -> SqlSchema {
        let databases = databases::describe(&self.databases);
        let examples = examples::for_input(!self.ranks.rank_ids().is_empty(), &databases);
        translated(SqlSchema { tables: tables::describe(), databases, examples }, self.language)
    }

    /// Up to `limit` rows from row `offset` on. Fewer come back when they are very wide, and long cells are cut.
    pub fn query(&self, query: &str, offset: usize, limit: usize) -> Result<SqlPage, Error> {
        let size = |cell: &Option<String>| cell.as_ref().map_or(0, String::len) + size_of_val(cell);
        let read = self.run(query, |columns, mut rows| {
            let mut page = SqlPage { numeric: vec![false; columns.len()], columns, ..SqlPage::default() };
            let (mut skipped, mut bytes) = (0, 0);
            while let Some(row) = rows.next()? {
                if skipped < offset {
                    skipped += 1;
                    continue;
                }
                page.more = page.rows.len() >= limit || bytes > PAGE_BYTES;
                if page.more {
                    break;
                }
                let cells = cells(row, page.columns.len())?;
                for (numeric, cell) in page.numeric.iter_mut().zip(&cells) {
                    let is_number = !matches!(cell, ValueRef::Text(_) | ValueRef::Blob(_));
                    *numeric = is_number && (*numeric || page.rows.is_empty());
                }
                let row: Vec<_> = cells.iter().map(|&cell| cell_text(cell).as_deref().map(cut)).collect();
                bytes += row.iter().map(size).sum::<usize>();
                page.rows.push(row);
            }
            Ok(page)
        });
        let (page, databases) = read.map_err(|problem| self.error(*problem))?;
        Ok(SqlPage { databases, ..page })
    }

    /// Writes the whole result as CSV in which no cell runs as a formula, stopping with an error past
    /// `most_bytes`. Returns the paths of the input's databases that were read.
    pub fn write_csv(
        &self,
        query: &str,
        output: &mut dyn Write,
        most_bytes: u64,
    ) -> Result<Vec<String>, Error> {
        if self.redacting {
            return Err(self.error(text!("sql.unredactable")));
        }
        let read = self.run(query, |columns, rows| {
            let lines = rows.mapped(|row| {
                Ok(csv([cells(row, columns.len())?
                    .into_iter()
                    .map(|cell| cell_text(cell).unwrap_or_default())]))
            });
            let (mut lines, mut written) = (lines.peekable(), 0);
            // A query that fails at once writes no header.
            let first = lines.next_if(Result::is_err).unwrap_or_else(|| Ok(csv([&columns])));
            for line in [first].into_iter().chain(lines) {
                let line = line?;
                written += line.len() as u64;
                if written > most_bytes {
                    return Ok(Some(text!("sql.too-large", limit = Value::Bytes(most_bytes))));
                }
                if let Err(error) = output.write_all(&line) {
                    return Ok(Some(text!("sql.cannot-write", cause = Value::Secret(error.to_string()))));
                }
            }
            Ok(None)
        });
        let (problem, databases) = read.map_err(|problem| self.error(*problem))?;
        problem.map_or(Ok(databases), |problem| Err(self.error(problem)))
    }

    fn error(&self, problem: Text) -> Error {
        translated(problem.into(), self.language)
    }
}

fn cut(text: &str) -> String {
    text.chars().take(PAGE_CELL_CHARS).collect()
}
