//! Finds the layers of a model in one step's kernel sequence, where nothing on the host names them.

mod links;
mod marks;
mod repeats;
mod transformer;

use super::label::Part;
use super::sites::Sites;
use super::tasks::Task;
use crate::model::Rank;
use marks::{Mark, Role};

/// Where a task stands among the layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Placement {
    /// From 0, in the forward pass's order.
    pub layer: Option<u32>,
    /// `None` in a layer where only the kernel's category is known.
    pub part: Option<Part>,
    pub is_backward: bool,
}

/// One placement for each task; `None` where no layer repeats.
pub(super) fn find(
    rank: &Rank,
    sites: &Sites,
    tasks: &mut [Task],
    has_modules: bool,
) -> Option<Vec<Placement>> {
    let marks = marks::of(rank, tasks);
    // A module that is called over and over, as a recurrent cell is, says more than its repeats would.
    let repeats = || Some(((!has_modules).then(|| repeats::find(rank, tasks, &marks))??, false));
    let (mut placements, recomputes) = transformer::find(&marks).or_else(repeats)?;
    place_the_rest(&marks, &mut placements);
    match recomputes {
        true => links::return_recomputed(rank, tasks),
        false => links::follow(rank, sites, tasks, &mut placements),
    }
    Some(placements)
}

/// What lies outside the layers is named by the pass before it.
fn place_the_rest(marks: &[Mark], placements: &mut [Placement]) {
    let last = placements.iter().rposition(|placement| placement.layer.is_some());
    let mut around = Part::Input;
    for (at, (mark, placement)) in marks.iter().zip(placements).enumerate() {
        if placement.layer.is_some() {
            around = match placement.is_backward {
                true if Some(at) == last => Part::Update,
                true => Part::Input,
                false => Part::Output,
            };
        }
        match mark.role {
            Role::Handover => {
                *placement = Placement { layer: None, part: Some(Part::Communication), is_backward: false }
            }
            Role::Communication => placement.part = Some(Part::Communication),
            _ if placement.layer.is_some() => {}
            Role::Optimizer => placement.part = Some(Part::Optimizer),
            _ => placement.part = Some(around),
        }
    }
}
