//! A table that keeps only the rows near the visible ones in the document.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use slowstep::report::Value;

use super::bar::meter;
use super::controls::button;
use super::hue::Hue;
use super::text::{empty, tag, value};
use crate::reactive::{effect, live, memo};
use crate::words::{show, t};

/// The height that `styles/30-table.css` gives a row.
pub(super) const ROW_PIXELS: usize = 30;
/// A slice starts at a multiple of this.
const STRIDE: usize = 20;
/// How many rows a slice holds: those visible, and some on either side.
pub(crate) const SLICE_ROWS: usize = 80;

#[derive(Clone)]
pub(crate) struct Cell {
    pub(crate) value: Value,
    pub(crate) look: Look,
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
        Self { value, look: Look::Meter(share, hue) }
    }

    pub(crate) fn tag(class: &'static str, text: &str) -> Self {
        Self { value: Value::Word(text.to_owned()), look: Look::Tag(class) }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        Self { value, look: Look::Plain }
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

#[component]
pub(crate) fn Grid(
    /// Names the table for screen readers.
    label: String,
    headings: Vec<Heading>,
    /// The rows that the owner supplies for `offset` and `sort`. A row's id must stand for its content.
    slice: Signal<Slice>,
    /// Where the slice should start.
    offset: RwSignal<usize>,
    sort: RwSignal<Option<Sort>>,
    picking: Option<Picking>,
    /// Rows are one line high and columns keep their width, as scrolling through slices needs.
    long: bool,
) -> impl IntoView {
    let region = label.clone();
    let is_empty = memo(move || slice.read().total == 0);
    let scroller = NodeRef::<Div>::new();
    let scrolled = move |_| {
        let top = scroller.get_untracked().map_or(0, |scroller| scroller.scroll_top() as usize);
        let wanted = (top / ROW_PIXELS / STRIDE).saturating_sub(1) * STRIDE;
        if long && wanted != offset.get_untracked() {
            offset.set(wanted);
        }
    };
    effect(move || {
        sort.track();
        scroller.get_untracked().inspect(|scroller| scroller.set_scroll_top(0));
    });
    let classes: Arc<[&str]> = headings.iter().map(|heading| heading.class).collect();
    let heads: Vec<_> =
        headings.into_iter().enumerate().map(|(column, one)| head(one, column, sort)).collect();
    let rows = move || slice.with(|slice| (slice.offset..).zip(slice.rows.clone()).collect::<Vec<_>>());
    let gap = move |rows: fn(&Slice) -> usize| {
        let height = move || format!("{}px", rows(&slice.read()) * ROW_PIXELS);
        view! { <tr class="gap" aria-hidden="true" style:height=height></tr> }
    };
    view! {
        <div class="grid" class:long=long tabindex="0" role="group" aria-label=region node_ref=scroller on:scroll=scrolled>
            <table aria-label=label aria-rowcount=move || (slice.read().total + 1).to_string()>
                <thead><tr aria-rowindex="1">{heads}</tr></thead>
                <tbody>
                    {gap(|slice| slice.offset)}
                    <For
                        each=rows
                        key=|(position, row)| (*position, row.id)
                        children=move |(position, row)| line(position, &row, &classes, picking.clone())
                    />
                    {gap(|slice| slice.total.saturating_sub(slice.offset + slice.rows.len()))}
                </tbody>
            </table>
            {live(move || is_empty.get().then(|| empty(t!("table.no-rows"))))}
        </div>
    }
}

fn head(Heading { title, class, sortable }: Heading, column: usize, sort: RwSignal<Option<Sort>>) -> AnyView {
    let own = move || sort.get().filter(|sort| sort.column == column);
    let order = move || own().map(|sort| if sort.descending { "descending" } else { "ascending" });
    let toggle = move || {
        let descending = untrack(own).map_or(matches!(class, "figure" | "metered"), |sort| !sort.descending);
        sort.set(Some(Sort { column, descending }));
    };
    let content = if sortable { button("", &title, toggle) } else { title.clone().into_any() };
    view! { <th scope="col" class=class aria-sort=order title=title>{content}</th> }.into_any()
}

fn line(position: usize, row: &Row, classes: &[&'static str], picking: Option<Picking>) -> AnyView {
    let id = row.id;
    let chosen = picking.as_ref().map(|picking| picking.chosen);
    let is_chosen = move || chosen.is_some_and(|chosen| chosen.get() == Some(id));
    let cell = |(column, (cell, class)): (usize, (&Cell, &&'static str))| {
        let mut content = match cell.look {
            Look::Plain => value(&cell.value),
            Look::Meter(share, hue) => vec![meter(share, hue), value(&cell.value)].into_any(),
            Look::Tag(class) => tag(class, &show(&cell.value)),
            Look::Branch(depth, open) => {
                let expanded = move || open.map(|open| open.read().contains(&id).to_string());
                let pressed = move || is_chosen().to_string();
                let branch = view! {
                    <button class="branch" style=("--depth", depth.to_string()) aria-expanded=expanded aria-pressed=pressed>
                        {value(&cell.value)}
                    </button>
                };
                return view! { <td class=*class>{branch}</td> }.into_any();
            }
        };
        // The keyboard's way to the row. Its click reaches the row's handler.
        if column == 0 && chosen.is_some() {
            content =
                view! { <button aria-pressed=move || is_chosen().to_string()>{content}</button> }.into_any();
        }
        view! { <td class=*class>{content}</td> }.into_any()
    };
    let cells: Vec<_> = row.cells.iter().zip(classes).enumerate().map(cell).collect();
    let clicked = move |_| picking.iter().for_each(|picking| (picking.pick)(id));
    view! {
        <tr aria-rowindex=(position + 2).to_string() class:pickable=chosen.is_some() class:chosen=is_chosen on:click=clicked>
            {cells}
        </tr>
    }
    .into_any()
}
