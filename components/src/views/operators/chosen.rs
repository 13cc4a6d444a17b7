//! Which operator is shown in depth.

use slowstep::report::OperatorRow;

use crate::prelude::*;

pub(super) type Chosen = RwSignal<Option<Arc<OperatorRow>>>;

/// Shows an operator in depth, from a place on the page that is out of sight of it.
pub(super) fn examine(chosen: Chosen, row: Arc<OperatorRow>) {
    chosen.set(Some(row));
    request_animation_frame(|| {
        if let Ok(Some(panel)) = document().query_selector(".operator") {
            panel.scroll_into_view();
        }
    });
}
