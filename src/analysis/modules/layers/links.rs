//! Places the backward pass by its links to the forward pass, which are exact where the profile has them.

use rustc_hash::FxHashMap;

use super::Placement;
use crate::analysis::modules::label::Part;
use crate::analysis::modules::sites::{Site, Sites};
use crate::analysis::modules::tasks::{Task, Work};
use crate::model::{Nanos, Rank, RowId};

pub(super) fn follow(rank: &Rank, sites: &Sites, tasks: &[Task], placements: &mut [Placement]) {
    if rank.forward_calls.is_empty() {
        return;
    }
    let launched = |(task, placement): (&Task, &Placement)| {
        let is_forward = !task.site.is_backward() && matches!(task.work, Work::Kernel(_));
        Some((rank.host.span(task.work.launch(rank).filter(|_| is_forward)?).start, *placement))
    };
    let mut forward: Vec<(Nanos, Placement)> = tasks.iter().zip(&*placements).filter_map(launched).collect();
    forward.sort_by_key(|&(start, _)| start);
    // A compiled graph is one node for all its layers, and is in no operator.
    let linked = |task: &Task| {
        let mut callers = rank.host.lineage(task.work.launch(rank)?);
        let node = callers.find(|call| rank.forward_calls.contains_key(call))?;
        let operator = rank.forward_calls[&node];
        let began = rank.host.span(operator).start;
        let is_plain =
            rank.strings[rank.host.get(operator).name].contains("::") && sites.is_in_operator(task.site);
        // A view launches nothing, and goes with the kernel after it.
        forward.get(forward.partition_point(|&(start, _)| start < began)).filter(|_| is_plain)
    };
    for (task, placement) in tasks.iter().zip(placements).filter(|(task, _)| task.site.is_backward()) {
        if let Some(&(_, own)) = linked(task).filter(|_| placement.part != Some(Part::Communication)) {
            *placement = Placement { is_backward: true, ..own };
        }
    }
}

/// A recomputed layer runs inside the backward node that first needs it, so the links mislead. Its kernels are
/// those that the forward pass runs too, and they go back to its operators.
pub(super) fn return_recomputed(rank: &Rank, tasks: &mut [Task]) {
    let mut forward = FxHashMap::default();
    for task in tasks {
        let Work::Kernel(kernel) = task.work else { continue };
        let spec = rank.kernels.spec[kernel.index()];
        match forward.get(&spec) {
            Some(&site) if task.site.is_backward() => task.site = Site::in_backward(site),
            None if !task.site.is_backward() => _ = forward.insert(spec, task.site),
            _ => {}
        }
    }
}
