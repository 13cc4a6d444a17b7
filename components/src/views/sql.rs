//! A read-only SQL console over the normalised tables and the input's own databases.

use leptos::ev::KeyboardEvent;
use slowstep::requests::{DescribeTables, RunQuery, SaveQuery};
use slowstep::{SqlPage, SqlSchema, SqlTable};

use crate::prelude::*;

const PAGE_ROWS: usize = 50;
/// The ranks of a job have the same tables.
const MOST_DATABASES: usize = 12;

/// The text in the editor, which outlasts the view.
#[derive(Clone, Copy, Default)]
pub(crate) struct SqlDraft(RwSignal<String>);

/// The query that was run, and the first row of each page up to the one shown.
type Running = RwSignal<Option<(String, Vec<usize>)>>;

#[component]
pub(super) fn Sql() -> impl IntoView {
    remote(|| Some(DescribeTables {})).view(console)
}

fn console(schema: &Arc<SqlSchema>) -> AnyView {
    let SqlDraft(draft) = expect_context();
    let running: Running = RwSignal::default();
    let run = move |query: String| {
        draft.set(query.clone());
        running.set(Some((query, vec![0])));
    };
    if let Some(first) = schema.examples.first().filter(|_| draft.read_untracked().is_empty()) {
        draft.set(first.query.clone());
    }
    let page = remote(move || {
        let (query, starts) = running.get()?;
        Some(RunQuery { query, offset: *starts.last()?, limit: PAGE_ROWS })
    });
    let pressed = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            run(draft.get_untracked());
        }
    };
    let editor = view! {
        <textarea
            rows="7"
            spellcheck="false"
            aria-label=t!("sql.query")
            prop:value=move || draft.get()
            on:input=move |event| draft.set(event_target_value(&event))
            on:keydown=pressed
        ></textarea>
    };
    let tools =
        vec![button("primary", t!("sql.run"), move || run(draft.get_untracked())), note(t!("sql.hint"))];
    let tools = block("row apart", vec![row(tools), examples(schema, draft, run)]);
    let work = vec![
        card(t!("sql.query"), vec![editor.into_any(), tools]),
        page.view(move |page| result(page, running)),
    ];
    block("sql", vec![block("stack", work), browser(schema, run)])
}

fn examples(schema: &Arc<SqlSchema>, draft: RwSignal<String>, run: impl Fn(String) + 'static) -> AnyView {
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

fn result(page: &SqlPage, running: Running) -> AnyView {
    let shell = use_shell();
    let (query, starts) = running.get_untracked().unwrap_or_default();
    let first = starts.last().copied().unwrap_or(0);
    let end = first + page.rows.len();
    let mut table = DataTable::new(t!("sql.result"), &page.rows);
    let cell =
        |cell: &Option<String>| cell.as_ref().map_or(Cell::tag("null", "NULL"), |text| word(text).into());
    for (index, name) in page.columns.iter().enumerate() {
        table = table.column(name, |row| cell(&row[index]));
    }
    let turn = move |label, start: Option<usize>| {
        button("", label, move || {
            let mut running = running.write();
            let Some((_, starts)) = running.as_mut() else { return };
            match start {
                Some(start) if starts.last() != Some(&start) => starts.push(start),
                None if starts.len() > 1 => drop(starts.pop()),
                _ => {}
            }
        })
    };
    let mut tools = vec![note(&match (first, page.more) {
        (0, false) => t!("sql.rows", count = end),
        _ => t!("sql.page", first = first + 1, last = end),
    })];
    tools.extend((first > 0).then(|| turn(t!("sql.previous"), None)));
    tools.extend(page.more.then(|| turn(t!("sql.next"), Some(end))));
    let save = button("", t!("sql.save"), move || shell.download(SaveQuery { query: query.clone() }));
    let sources: Vec<Value> = page.databases.iter().cloned().map(Value::Path).collect();
    let sources = (!sources.is_empty()).then(|| note(&t!("sql.sources", paths = sources)));
    let table = table.verbatim(page.numeric.clone()).view();
    card(t!("sql.result"), vec![table, block("row apart", vec![row(tools), save]), sources.into_any()])
}

fn browser(schema: &Arc<SqlSchema>, run: impl Fn(String) + Copy + Send + 'static) -> AnyView {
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
