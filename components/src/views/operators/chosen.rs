//! Which operator is shown in depth.

use slowstep::report::{Computation, OperatorRow};
use slowstep::requests::ListOperators;
use slowstep::{OperatorGrouping, OperatorQuery};

use crate::prelude::*;

/// More than there are rows of one name on like shapes.
const MOST_ALIKE: usize = 200;

pub(super) type Chosen = RwSignal<Option<Arc<OperatorRow>>>;

/// The row that the user last chose, or else the longest. Another device may have changed its figures since, and
/// the page has only the longest rows, so the worker is asked for it.
pub(super) fn as_left(computation: &Computation) -> Chosen {
    let chosen: Chosen = remembered("operators.chosen", Lasts::Selection, None);
    let longest = computation.operators.first().cloned().map(Arc::new);
    let Some(left) = chosen.get_untracked() else {
        chosen.set(longest);
        return chosen;
    };
    let id = row_id(&left);
    let alike = remote(move || {
        let mut query = OperatorQuery::default();
        (query.by, query.name, query.limit) = (OperatorGrouping::Shape, Some(left.name.clone()), MOST_ALIKE);
        query.filter = left.shapes.clone().unwrap_or_default();
        Some(ListOperators { query })
    });
    effect(move || {
        let is_left = chosen.read_untracked().as_deref().map(row_id) == Some(id);
        if let Some(answer) = alike.get().filter(|_| is_left) {
            let row = answer.1.rows.iter().find(|row| row_id(row) == id).cloned().map(Arc::new);
            let row = row.or_else(|| longest.clone());
            if row != chosen.get_untracked() {
                chosen.set(row);
            }
        }
    });
    chosen
}

pub(super) fn row_id(row: &OperatorRow) -> usize {
    Row::id_of((&row.name, &row.shapes, row.total_us.to_bits()))
}

/// Shows an operator in depth, from a place on the page that is out of sight of it.
pub(super) fn examine(chosen: Chosen, row: Arc<OperatorRow>) {
    chosen.set(Some(row));
    scroll_to(".operator");
}

pub(super) fn scroll_to(selector: &'static str) {
    request_animation_frame(move || {
        if let Ok(Some(panel)) = document().query_selector(selector) {
            panel.scroll_into_view();
        }
    });
}
