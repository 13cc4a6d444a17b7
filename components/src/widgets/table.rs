//! A sortable table over rows that the page holds.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use leptos::prelude::*;
use slowstep::report::{Table, Value};

use super::grid::{Grid, SLICE_ROWS};
use super::layout::block;
use super::rows::{Cell, Heading, Look, Picking, Row, Slice, Sort};
use super::text::paragraph;
use crate::reactive::{effect, memo, on_change};
use crate::shell::{Lasts, remembered};
use crate::words::show;

/// Has a row for each of `items`, whose id is its position.
pub(crate) struct DataTable<'a, T> {
    label: String,
    items: &'a [T],
    titles: Vec<String>,
    rows: Vec<Row>,
    picking: Option<Picking>,
    filter: Option<RwSignal<String>>,
    numeric: Option<Vec<bool>>,
}

impl<'a, T> DataTable<'a, T> {
    pub(crate) fn new(label: &str, items: &'a [T]) -> Self {
        let rows = (0..items.len()).map(|id| Row { id, cells: Vec::new() }).collect();
        let label = label.to_owned();
        Self { label, items, titles: Vec::new(), rows, picking: None, filter: None, numeric: None }
    }

    /// Adds a column, unless this input cannot fill it: it would only be a column of dashes.
    pub(crate) fn column<C: Into<Cell>>(mut self, title: &str, cell: impl Fn(&T) -> C) -> Self {
        let cells: Vec<Cell> = self.items.iter().map(|item| cell(item).into()).collect();
        if cells.is_empty() || cells.iter().any(is_known) {
            self.titles.push(title.to_owned());
            self.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.cells.push(cell));
        }
        self
    }

    pub(crate) fn on_pick(
        mut self,
        chosen: Signal<Option<usize>>,
        pick: impl Fn(usize) + Send + Sync + 'static,
    ) -> Self {
        self.picking = Some(Picking { chosen, pick: Arc::new(pick) });
        self
    }

    /// Shows only the rows with a cell that holds this text.
    pub(crate) fn filtered(mut self, filter: RwSignal<String>) -> Self {
        self.filter = Some(filter);
        self
    }

    /// For cells that are all text, in an order that must stay: says which columns hold numbers.
    pub(crate) fn verbatim(mut self, numeric: Vec<bool>) -> Self {
        self.numeric = Some(numeric);
        self
    }

    pub(crate) fn view(self) -> AnyView {
        let Self { label, titles, rows, picking, filter, numeric, .. } = self;
        let sortable = rows.len() > 2 && numeric.is_none();
        let class = |column: usize| match numeric.as_ref().and_then(|numeric| numeric.get(column)) {
            Some(true) => "figure",
            Some(false) => "text",
            None => class_of(&rows, column),
        };
        let heading = |(column, title)| Heading { title, class: class(column), sortable };
        let (sort, top) = as_left(format!("{label}\n{}", titles.join("\n")));
        let headings = titles.into_iter().enumerate().map(heading).collect();
        let long = rows.len() > SLICE_ROWS;
        let rows = Arc::new(rows);
        let (offset, sorted, searched) = (RwSignal::new(0), rows.clone(), rows.clone());
        let sorted = memo(move || sorted_places(&sorted, sort.get().filter(|_| sortable)));
        let texts = LazyLock::new(move || searched.iter().map(searchable).collect::<Vec<_>>());
        let order = memo(move || {
            let wanted = filter.map(|filter| filter.read().trim().to_lowercase()).unwrap_or_default();
            let is_found = |place: &usize| wanted.is_empty() || texts[*place].contains(&wanted);
            sorted.read().iter().copied().filter(is_found).collect::<Vec<_>>()
        });
        // Other rows start from the top, as a new order does.
        on_change(move || filter.iter().for_each(Track::track), move || sort.notify());
        let slice = Signal::derive(move || {
            let order = order.read();
            let offset = offset.get().min(order.len().saturating_sub(SLICE_ROWS));
            let shown = order.iter().skip(offset).take(SLICE_ROWS).map(|index| rows[*index].clone());
            Slice { total: order.len(), offset, rows: shown.collect() }
        });
        view! { <Grid label headings slice offset sort picking long top /> }.into_any()
    }
}

/// The order and the scroll position of the table with this name and these columns, as the user left them.
fn as_left(table: String) -> (RwSignal<Option<Sort>>, RwSignal<i32>) {
    let all = remembered("tables", Lasts::Files, BTreeMap::<String, (Option<Sort>, i32)>::new());
    let (sort, top) = all.read_untracked().get(&table).copied().unwrap_or_default();
    let (sort, top) = (RwSignal::new(sort), RwSignal::new(top));
    effect(move || _ = all.write().insert(table.clone(), (sort.get(), top.get())));
    (sort, top)
}

/// A table that a report carries, under its title.
pub(crate) fn report_table(table: &Table) -> AnyView {
    let mut shown = DataTable::new(&table.title.text, &table.rows);
    for (index, column) in table.columns.iter().enumerate() {
        shown = shown.column(&column.title.text, |row| row.get(index).cloned());
    }
    block("titled-table", vec![paragraph("caption", &table.title.text), shown.view()])
}

fn is_known(cell: &Cell) -> bool {
    !matches!(cell.value, Value::Unknown)
}

fn class_of(rows: &[Row], column: usize) -> &'static str {
    match rows.iter().map(|row| &row.cells[column]).find(|cell| is_known(cell)) {
        Some(Cell { look: Look::Meter(..), .. }) => "metered",
        Some(Cell { look: Look::Tag(_), .. } | Cell { value: Value::Rank(_) | Value::Id(_), .. }) => "label",
        Some(cell) if cell.value.as_number().is_some() => "figure",
        _ => "text",
    }
}

fn searchable(row: &Row) -> String {
    row.cells.iter().map(|cell| show(&cell.value)).collect::<Vec<_>>().join("\n").to_lowercase()
}

/// The rows' positions, in order. Unknown values come last either way.
fn sorted_places(rows: &[Row], sort: Option<Sort>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    let Some(Sort { column, descending }) = sort else { return order };
    let key = |row: &Row| {
        let value = &row.cells.get(column).filter(|cell| is_known(cell))?.value;
        let number = value.as_number();
        Some(number.map_or_else(|| (f64::INFINITY, show(value)), |number| (number, String::new())))
    };
    let keys: Vec<_> = rows.iter().map(key).collect();
    let compare = |a: &(f64, String), b: &(f64, String)| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1));
    order.sort_by(|a, b| match (&keys[*a], &keys[*b]) {
        (Some(a), Some(b)) if descending => compare(b, a),
        (Some(a), Some(b)) => compare(a, b),
        (a, b) => a.is_none().cmp(&b.is_none()),
    });
    order
}
