//! A table that keeps only the rows near the visible ones in the document.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;

use super::bar::meter;
use super::column_widths::{Width, widths};
use super::controls::button;
use super::rows::{Cell, Heading, Look, Picking, Row, Slice, Sort};
use super::text::{empty, paragraph, tag, value};
use crate::reactive::{effect, live, memo, on_change};
use crate::words::{show, t, with_sign};

/// The height that `styles/30-table.css` gives a row.
pub(super) const ROW_PIXELS: usize = 30;
/// A slice starts at a multiple of this.
const STRIDE: usize = 20;
/// How many rows a slice holds: those visible, and some on either side.
pub(crate) const SLICE_ROWS: usize = 80;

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
    /// How far it is scrolled, for an owner that remembers that.
    #[prop(optional)]
    top: RwSignal<i32>,
) -> impl IntoView {
    let region = label.clone();
    let slice = Memo::new_with_compare(move |_| slice.get(), |_, _| true);
    let is_empty = memo(move || slice.read().total == 0);
    let scroller = NodeRef::<Div>::new();
    let scrolled = move |_| {
        top.set(scroller.get_untracked().map_or(0, |scroller| scroller.scroll_top().max(0)));
        let wanted = (top.get_untracked() as usize / ROW_PIXELS / STRIDE).saturating_sub(1) * STRIDE;
        if long && wanted != offset.get_untracked() {
            offset.set(wanted);
        }
    };
    let scroll = move || {
        if let Some(Some(scroller)) = scroller.try_get_untracked() {
            scroller.set_scroll_top(top.get_untracked());
        }
    };
    effect(move || {
        if !is_empty.get() && top.get_untracked() > 0 {
            request_animation_frame(scroll);
        }
    });
    on_change(
        move || sort.track(),
        move || {
            top.set(0);
            scroll();
        },
    );
    let classes: Arc<[&str]> = headings.iter().map(|heading| heading.class).collect();
    let widths = long.then(|| widths(slice, classes.clone()));
    let heads: Vec<_> =
        headings.into_iter().enumerate().map(|(column, one)| head(one, column, sort, widths)).collect();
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
            {long.then(|| live(move || slice.with(printed_part)))}
        </div>
    }
}

/// Only the rows in the document get printed.
fn printed_part(Slice { total, offset, rows }: &Slice) -> Option<AnyView> {
    let extent = || t!("table.printed", first = offset + 1, last = offset + rows.len(), all = *total);
    (rows.len() < *total).then(|| paragraph("note printed", &extent()))
}

fn head(
    Heading { title, class, sortable }: Heading,
    column: usize,
    sort: RwSignal<Option<Sort>>,
    widths: Option<Memo<Vec<Width>>>,
) -> AnyView {
    let own = move || sort.get().filter(|sort| sort.column == column);
    let order = move || own().map(|sort| if sort.descending { "descending" } else { "ascending" });
    let toggle = move || {
        let descending = untrack(own).map_or(matches!(class, "figure" | "metered"), |sort| !sort.descending);
        sort.set(Some(Sort { column, descending }));
    };
    let content = if sortable { button("", &title, toggle) } else { title.clone().into_any() };
    let width = move || widths.map(|widths| widths.read()[column]).unwrap_or_default();
    view! {
        <th
            scope="col"
            class=class
            aria-sort=order
            title=title
            style=("--characters", move || width().0.to_string())
            style:width=move || width().1.map(|share| format!("{share}%")).unwrap_or_default()
        >
            {content}
        </th>
    }
    .into_any()
}

fn line(position: usize, row: &Row, classes: &[&'static str], picking: Option<Picking>) -> AnyView {
    let id = row.id;
    let chosen = picking.as_ref().map(|picking| picking.chosen);
    let is_chosen = move || chosen.is_some_and(|chosen| chosen.get() == Some(id));
    let cell = |(column, (cell, class)): (usize, (&Cell, &&'static str))| {
        let figure = || if cell.is_signed { with_sign(&cell.value).into_any() } else { value(&cell.value) };
        let mut content = match cell.look {
            Look::Plain => figure(),
            Look::Meter(share, hue) => vec![meter(share, hue), figure()].into_any(),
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
            let pressed = move || is_chosen().to_string();
            content = view! { <button aria-label=show(&cell.value) aria-pressed=pressed>{content}</button> }
                .into_any();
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
