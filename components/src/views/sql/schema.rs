//! What there is to query: examples, the normalised tables and the input's databases.

use slowstep::{SqlSchema, SqlTable};

use crate::prelude::*;

/// The ranks of a job have the same tables.
const MOST_DATABASES: usize = 12;

pub(super) fn examples(
    schema: &Arc<SqlSchema>,
    draft: RwSignal<String>,
    run: impl Fn(String) + 'static,
) -> AnyView {
    let titles = schema.examples.iter().map(|example| example.title.text.replace('`', ""));
    let choices = Signal::stored(["…".to_owned()].into_iter().chain(titles).collect());
    let (known, schema) = (schema.clone(), schema.clone());
    let chosen = move || {
        known.examples.iter().position(|example| example.query == *draft.read()).map_or(0, |at| at + 1)
    };
    picker(t!("sql.examples"), choices, Signal::derive(chosen), move |index| {
        index
            .checked_sub(1)
            .and_then(|index| schema.examples.get(index))
            .inspect(|example| run(example.query.clone()));
    })
}

pub(super) fn browser(schema: &Arc<SqlSchema>, run: impl Fn(String) + Copy + Send + 'static) -> AnyView {
    let table = move |database: Option<&str>, table: &SqlTable| {
        let quoted = format!("\"{}\"", table.name.replace('"', "\"\""));
        let query = database
            .map_or(format!("SELECT * FROM {}", table.name), |name| format!("SELECT * FROM {name}.{quoted}"));
        let table = table.clone();
        fold(table.name.clone(), move || {
            let query = query.clone();
            let columns = table.columns.iter().map(|name| name.clone().into_any()).collect();
            let about = note(table.description.as_ref().map_or("", |about| &about.text));
            block(
                "table-entry",
                vec![
                    about,
                    list("columns name", columns),
                    button("", t!("sql.preview"), move || run(query.clone())),
                ],
            )
        })
    };
    let mut parts = vec![note(t!("sql.tables-note"))];
    parts.extend(schema.tables.iter().map(|one| table(None, one)));
    parts.extend((!schema.databases.is_empty()).then(|| subheading(t!("sql.databases"))));
    for (index, database) in schema.databases.iter().enumerate().take(MOST_DATABASES) {
        let schema = schema.clone();
        parts.push(fold(database.name.clone(), move || {
            let database = &schema.databases[index];
            let tables = database.tables.iter().map(|one| table(Some(&database.name), one));
            block("table-entry", [paragraph("note name", &database.path)].into_iter().chain(tables).collect())
        }));
    }
    if let Some(more) = schema.databases.len().checked_sub(MOST_DATABASES).filter(|more| *more > 0) {
        parts.push(note(&t!("sql.more-databases", count = more)));
    }
    block("schema", vec![card(t!("sql.tables"), parts)])
}
