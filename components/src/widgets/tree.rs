//! A table whose rows open to their children, and sort among their siblings.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use slowstep::report::Outline;

use super::grid::{Grid, ROW_PIXELS, SLICE_ROWS};
use super::rows::{Cell, Heading, Look, Picking, Row, Slice, Sort};
use crate::reactive::{effect, memo};
use crate::shell::{Lasts, remembered};
use crate::words::show;

/// What the user has done to a tree. Rows are known by their places.
#[derive(Clone, Copy)]
pub(crate) struct TreeState {
    pub(crate) chosen: RwSignal<Option<usize>>,
    pub(crate) zoomed: RwSignal<Option<usize>>,
    pub(crate) open: RwSignal<BTreeSet<usize>>,
    pub(crate) sort: RwSignal<Option<Sort>>,
}

impl TreeState {
    /// As the user left the tree of this name, unless its rows have since changed their `version`.
    pub(crate) fn remembered(
        name: &'static str,
        version: u64,
        chosen: Option<usize>,
        open: BTreeSet<usize>,
    ) -> Self {
        let new = || {
            let (chosen, open) = (ArcRwSignal::new(chosen), ArcRwSignal::new(open.clone()));
            (version, chosen, ArcRwSignal::default(), open, ArcRwSignal::default())
        };
        let kept = remembered(name, Lasts::Selection, new());
        if kept.read_untracked().0 != version {
            kept.set(new());
        }
        let (_, chosen, zoomed, open, sort) = kept.get_untracked();
        Self { chosen: chosen.into(), zoomed: zoomed.into(), open: open.into(), sort: sort.into() }
    }
}

/// The cell of a row and a column.
type Cells = Arc<dyn Fn(usize, usize) -> Cell + Send + Sync>;

/// With a `filter`, it shows the rows whose first cell holds that text, under their ancestors.
pub(crate) fn tree_table(
    label: &str,
    headings: Vec<Heading>,
    outline: Arc<Outline>,
    state: TreeState,
    filter: RwSignal<String>,
    cell: impl Fn(usize, usize) -> Cell + Send + Sync + 'static,
) -> AnyView {
    let (TreeState { chosen, open, sort, .. }, cell): (_, Cells) = (state, Arc::new(cell));
    let (tree, columns, offset) = (StoredValue::new((outline, cell)), headings.len(), RwSignal::new(0));
    let kept = memo(move || tree.with_value(|(outline, cell)| matches(outline, cell, &filter.read())));
    let order = memo(move || {
        tree.with_value(|(outline, cell)| {
            arrange(outline, cell, &open.read(), kept.read().as_ref(), sort.get())
        })
    });
    let slice = Signal::derive(move || {
        let (order, (outline, cell)) = (order.read(), tree.get_value());
        let row = |&id: &usize| {
            let mut cells: Vec<Cell> = (0..columns).map(|column| cell(id, column)).collect();
            cells[0].look =
                Look::Branch(outline.ancestors(id).count(), (outline.branch(id).len() > 1).then_some(open));
            Row { id, cells }
        };
        let offset = offset.get().min(order.len().saturating_sub(SLICE_ROWS));
        Slice { total: order.len(), offset, rows: order[offset..].iter().take(SLICE_ROWS).map(row).collect() }
    });
    let pick = move |row| {
        let closes = chosen.get_untracked() == Some(row) && open.read_untracked().contains(&row);
        open.update(|open| _ = if closes { open.remove(&row) } else { open.insert(row) });
        chosen.set(Some(row));
    };
    let frame = NodeRef::<Div>::new();
    effect(move || {
        let Some(row) = chosen.get() else { return };
        open.update(|open| open.extend(tree.read_value().0.ancestors(row)));
        let place = order.read_untracked().iter().position(|other| *other == row);
        request_animation_frame(move || scroll_to(frame, place).unwrap_or_default());
    });
    let (label, picking) = (label.to_owned(), Some(Picking { chosen: chosen.into(), pick: Arc::new(pick) }));
    view! { <div class="tree" node_ref=frame><Grid label headings slice offset sort picking long=true /></div> }.into_any()
}

/// Moves the table, and never the page.
fn scroll_to(frame: NodeRef<Div>, place: Option<usize>) -> Option<()> {
    let (grid, top) = (frame.try_get_untracked()??.first_element_child()?, (place? * ROW_PIXELS) as i32);
    let room = grid.client_height() - 2 * ROW_PIXELS as i32;
    if !(grid.scroll_top()..=grid.scroll_top() + room).contains(&top) {
        grid.set_scroll_top(top - room / 2);
    }
    Some(())
}

fn matches(outline: &Outline, cell: &Cells, filter: &str) -> Option<BTreeSet<usize>> {
    let filter = Some(filter.trim().to_lowercase()).filter(|filter| !filter.is_empty())?;
    let rows = outline.children(None).flat_map(|top| outline.branch(top));
    let found = rows.filter(|&row| show(&cell(row, 0).value).to_lowercase().contains(&filter));
    Some(found.flat_map(|row| outline.ancestors(row).chain([row])).collect())
}

/// The rows to show, in order.
fn arrange(
    outline: &Outline,
    cell: &Cells,
    open: &BTreeSet<usize>,
    kept: Option<&BTreeSet<usize>>,
    sort: Option<Sort>,
) -> Vec<usize> {
    let children = |parent: Option<usize>| {
        let is_kept = |row: &usize| kept.is_none_or(|kept| kept.contains(row));
        // A match opens to all its children, as any row does.
        let only_kept =
            parent.is_none() || kept.is_some() && outline.children(parent).any(|row| is_kept(&row));
        let is_shown = |row: &usize| {
            if only_kept { is_kept(row) } else { parent.is_some_and(|parent| open.contains(&parent)) }
        };
        let rows = outline.children(parent).filter(is_shown);
        let Some(Sort { column, descending }) = sort else { return rows.collect() };
        let key = |row: usize| {
            let value = cell(row, column).value;
            (value.as_number().ok_or_else(|| show(&value)), row)
        };
        let mut keyed: Vec<_> = rows.map(key).collect();
        keyed.sort_by(|a, b| {
            if descending { b.0.partial_cmp(&a.0) } else { a.0.partial_cmp(&b.0) }.unwrap_or(Ordering::Equal)
        });
        keyed.into_iter().map(|(_, row)| row).collect::<Vec<usize>>()
    };
    let (mut order, mut pending) = (Vec::new(), vec![None]);
    while let Some(row) = pending.pop() {
        order.extend(row);
        pending.extend(children(row).into_iter().rev().map(Some));
    }
    order
}
