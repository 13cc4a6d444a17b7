//! Names the input's databases, and attaches those that a query needs.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crate::api::{SqlDatabase, SqlTable};
use crate::import::{CapturePlan, Secrets, Source};
use crate::model::RankId;
use crate::source::{Database, InputFile, Sandbox, SourceError, Withholding};
use crate::text::{Text, Value, text};

/// SQLite's own limit.
const MOST_ATTACHED: usize = 10;
/// Enough for one rank's two databases and the cluster's.
const SEARCHED: usize = 4;

pub(super) struct NamedDatabase {
    pub name: String,
    pub file: InputFile,
    secrets: OnceLock<Option<&'static Secrets>>,
    /// Finding them takes a pass over the events.
    public_strings: OnceLock<Vec<(i64, String)>>,
}

impl NamedDatabase {
    fn new(name: String, file: &InputFile) -> Self {
        Self { name, file: file.clone(), secrets: OnceLock::new(), public_strings: OnceLock::new() }
    }

    fn secrets(&self) -> Result<Option<&'static Secrets>, SourceError> {
        if let Some(known) = self.secrets.get() {
            return Ok(*known);
        }
        let db = Database::open(&self.file)?;
        Ok(*self.secrets.get_or_init(|| Secrets::of(&db)))
    }

    /// What a sandbox needs to open it.
    pub fn guarded(&self) -> Result<(&InputFile, Withholding), SourceError> {
        Ok((&self.file, self.secrets()?.map(|secrets| secrets.is_withheld)))
    }
}

/// The chosen rank's come first, then the job's, the other ranks', and those of no use to the report.
pub(super) fn name(plan: &CapturePlan, all: &[InputFile], chosen: Option<RankId>) -> Vec<NamedDatabase> {
    let has_own = |(_, sources): &(_, &Vec<Source>)| sources.iter().any(Source::is_event_database);
    let first =
        chosen.or(plan.ranks.iter().find(has_own).or(plan.ranks.first_key_value()).map(|(&rank, _)| rank));
    let of_ranks =
        plan.ranks.iter().flat_map(|(&rank, sources)| sources.iter().map(move |source| (Some(rank), source)));
    let mut sources: Vec<_> = of_ranks.chain(plan.job.iter().map(|source| (None, source))).collect();
    sources.sort_by_key(|&(rank, _)| (rank != first, rank));
    let named = sources
        .into_iter()
        .filter_map(|(rank, source)| Some(NamedDatabase::new(source.sql_name(rank)?, &source.file)));
    let mut databases: Vec<NamedDatabase> = named.collect();
    let paths: BTreeSet<String> = databases.iter().map(|database| database.file.path().to_owned()).collect();
    let others = all.iter().filter(|file| !paths.contains(file.path())).zip(1..);
    let numbered = others.map(|(file, n)| NamedDatabase::new(format!("db{n}"), file));
    databases.extend(numbered);
    databases
}

pub(super) fn describe(databases: &[NamedDatabase]) -> Vec<SqlDatabase> {
    let tables = |file: &InputFile| {
        let Ok(db) = Database::open(file) else { return Vec::new() };
        let table =
            |name: &String| SqlTable { name: name.clone(), description: None, columns: db.columns(name) };
        let secrets = Secrets::of(&db);
        db.tables().filter(|name| secrets.is_none_or(|secrets| secrets.is_listed(name))).map(table).collect()
    };
    let describe = |(index, NamedDatabase { name, file, .. }): (usize, &NamedDatabase)| SqlDatabase {
        name: name.clone(),
        path: file.path().to_owned(),
        tables: if index < 4 * SEARCHED { tables(file) } else { Vec::new() },
    };
    databases.iter().enumerate().map(describe).collect()
}

/// Attaches the databases that `query` names, and the first few for tables that it names without one.
pub(super) fn attach<'a>(
    databases: &'a [NamedDatabase],
    query: &str,
    sandbox: &mut Sandbox,
) -> Result<Vec<&'a NamedDatabase>, Box<Text>> {
    let query = query.to_lowercase();
    let words: BTreeSet<&str> =
        query.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let is_named = |database: &NamedDatabase| words.contains(database.name.as_str());
    let named = databases.iter().filter(|database| is_named(database)).count();
    let spare = MOST_ATTACHED
        .checked_sub(named)
        .ok_or_else(|| text!("sql.too-many-databases", limit = MOST_ATTACHED))?;
    let mut attached = Vec::new();
    for (index, database) in databases.iter().enumerate() {
        if index >= SEARCHED.min(spare) && !is_named(database) {
            continue;
        }
        match database
            .guarded()
            .and_then(|(file, withholding)| sandbox.attach(&database.name, file, withholding))
        {
            Ok(()) => attached.push(database),
            Err(error) if is_named(database) => {
                let file = Value::path(database.file.path());
                return Err(text!("sql.unreadable", file = file, cause = error.text()).into());
            }
            Err(_) => {}
        }
    }
    add_public_strings(databases, &words, sandbox)?;
    Ok(attached)
}

/// In place of a withheld table of strings: `StringIds` for the first database, and `rank3_StringIds` for any.
fn add_public_strings(
    databases: &[NamedDatabase],
    words: &BTreeSet<&str>,
    sandbox: &Sandbox,
) -> Result<(), Box<Text>> {
    for (index, database) in databases.iter().enumerate() {
        let prefix = format!("{}_", database.name);
        let is_meant = index == 0 || words.iter().any(|word| word.starts_with(&prefix));
        let Some(strings) = is_meant.then(|| database.secrets().ok()??.strings.as_ref()).flatten() else {
            continue;
        };
        let tables =
            [prefix + strings.table].into_iter().chain((index == 0).then(|| strings.table.to_owned()));
        for table in tables.filter(|table| words.contains(table.to_lowercase().as_str())) {
            let read = || Database::open(&database.file).map(|db| (strings.rows)(&db)).unwrap_or_default();
            let added = sandbox.add_strings(&table, database.public_strings.get_or_init(read));
            added.map_err(|error| text!("sql.failed", cause = Value::Secret(error.to_string())))?;
        }
    }
    Ok(())
}
