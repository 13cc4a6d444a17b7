//! A query's result. The worker holds, sorts and slices it, so its length does not matter.

use slowstep::requests::{RunQuery, SaveQuery};
use slowstep::{SqlOrder, SqlSlice};

use crate::prelude::*;
use crate::shell::Shell;

#[derive(Clone, Copy)]
pub(super) struct Outcome {
    query: RwSignal<Option<String>>,
    sort: RwSignal<Option<Sort>>,
    offset: RwSignal<usize>,
    top: RwSignal<i32>,
    rows: Remote<SqlSlice>,
}

impl Outcome {
    pub(super) fn new() -> Self {
        let last = remembered("sql.query", Lasts::Files, None::<String>);
        let (query, offset) = (RwSignal::new(last.get_untracked()), RwSignal::new(0));
        let (sort, top) =
            (remembered("sql.sort", Lasts::Files, None), remembered("sql.top", Lasts::Files, 0));
        let rows = remote(move || {
            let order = sort.get().map(|Sort { column, descending }| SqlOrder { column, descending });
            Some(RunQuery { query: query.get()?, order, offset: offset.get(), limit: SLICE_ROWS })
        });
        // Coming back to the view must not start again what failed or was cancelled.
        effect(move || last.set(query.get().filter(|_| !rows.has_failed())));
        Self { query, sort, offset, top, rows }
    }

    /// It replaces a query that is still running.
    pub(super) fn run(self, shell: Shell, query: String) {
        if self.query.read_untracked().as_ref() != Some(&query) {
            self.rows.give_way(shell);
        }
        self.query.set(Some(query));
        self.sort.set(None);
        self.offset.set(0);
        self.top.set(0);
    }

    pub(super) fn view(self) -> AnyView {
        // The same for all slices of a result, so that the table stays while they come and go.
        let outline = memo(move || {
            let mut outline = SqlSlice { offset: 0, ..SqlSlice::clone(&*self.rows.get()?) };
            outline.page.rows.clear();
            Some(outline)
        });
        let columns = memo(move || {
            let SqlSlice { total, page, .. } = outline.get()?;
            Some((page.columns, page.numeric, total > SLICE_ROWS))
        });
        let result = live(move || {
            let (titles, numeric, long) = columns.get()?;
            let footer = live(move || outline.get().map(|outline| self.footer(&outline)));
            Some(card(t!("sql.result"), vec![self.grid(titles, &numeric, long), footer]))
        });
        vec![self.rows.status(), result].into_any()
    }

    fn grid(self, titles: Vec<String>, numeric: &[bool], long: bool) -> AnyView {
        let Self { sort, offset, top, rows, .. } = self;
        let heading = |(title, numeric): (String, &bool)| Heading {
            title,
            class: if *numeric { "figure" } else { "text" },
            sortable: true,
        };
        let headings = titles.into_iter().zip(numeric).map(heading).collect();
        let cell =
            |cell: &Option<String>| cell.as_ref().map_or(Cell::tag("null", "NULL"), |text| word(text).into());
        let line =
            move |cells: &Vec<_>| Row { id: Row::id_of(cells), cells: cells.iter().map(cell).collect() };
        let slice = Signal::derive(move || {
            let Some(slice) = rows.get() else { return Slice::default() };
            Slice {
                total: slice.total,
                offset: slice.offset,
                rows: slice.page.rows.iter().map(line).collect(),
            }
        });
        view! { <Grid label=t!("sql.result").to_owned() headings slice offset sort picking=None long top /> }
            .into_any()
    }

    fn footer(self, SqlSlice { total, page, .. }: &SqlSlice) -> AnyView {
        let shell = use_shell();
        let extent =
            if page.more { t!("sql.first-rows", count = *total) } else { t!("sql.rows", count = *total) };
        let save = move || {
            self.query.get_untracked().into_iter().for_each(|query| shell.download(SaveQuery { query }))
        };
        let save = live(move || match shell.options.with(|options| options.redact || options.redact_names) {
            true => note(t!("sql.unredactable")),
            false => button("", t!("sql.save"), save),
        });
        let sources: Vec<Value> = page.databases.iter().cloned().map(Value::Path).collect();
        let sources = (!sources.is_empty()).then(|| note(&t!("sql.sources", paths = sources)));
        vec![block("row apart", vec![note(&extent), save]), sources.into_any()].into_any()
    }
}
