//! Cuts a step into transformer layers, one around each attention.
//!
//! Forward, a layer is a norm, the projections, the attention, its output projection, a norm, and the MLP or the
//! experts. Backward it is the same in reverse, so both are read outwards from the attention.

use std::ops::Range;

use super::Placement;
use super::marks::{Mark, Role};
use crate::analysis::modules::label::Part;
use crate::analysis::statistics::median;

/// A number of projections is usual if one layer in this many has it, and not one alone.
const USUAL: usize = 5;
/// From one attention to the next: its output projection, an MLP, and the next projection.
const FEWEST_GEMMS: usize = 3;

/// One layer in one pass.
struct Pass {
    /// The attention's kernels, and what lies between them.
    core: Range<usize>,
    is_gradient: bool,
    /// How many tasks the output projection and the MLP have, counted away from the attention.
    projection: usize,
    mlp: usize,
    /// The same for the norm and the projections on its other side.
    head: usize,
    /// The layer next to it on that side follows on without a break.
    is_joined: bool,
}

impl Pass {
    /// The tasks on its MLP's side, or on the other, nearest first and within `room`.
    fn outwards(&self, towards_mlp: bool, room: Range<usize>) -> Vec<usize> {
        match towards_mlp != self.is_gradient {
            true => (self.core.end..room.end).collect(),
            false => (room.start..self.core.start).rev().collect(),
        }
    }

    /// All that it has taken so far.
    fn extent(&self) -> Range<usize> {
        let tail = self.projection + self.mlp;
        let (before, after) = if self.is_gradient { (tail, self.head) } else { (self.head, tail) };
        self.core.start - before..self.core.end + after
    }
}

/// With whether some layers are recomputed.
pub(super) fn find(marks: &[Mark]) -> Option<(Vec<Placement>, bool)> {
    let mut passes = attentions(marks);
    if passes.iter().filter(|pass| !pass.is_gradient).count() < 2 {
        return None;
    }
    add_tails(marks, &mut passes);
    add_heads(marks, &mut passes);
    let (mut placements, numbers) = (vec![Placement::default(); marks.len()], numbers(&passes));
    for (pass, &(layer, is_recomputed)) in passes.iter().zip(&numbers) {
        let tail = pass.outwards(true, pass.extent());
        let mlp = &tail[pass.projection..];
        let is_moe = mlp.iter().any(|&at| marks[at].is_of_experts());
        let placed = |part| Placement {
            layer: Some(layer),
            part: Some(part),
            is_backward: pass.is_gradient || is_recomputed,
        };
        placements[pass.extent()].fill(placed(Part::Attention));
        mlp.iter().for_each(|&at| placements[at] = placed(if is_moe { Part::Moe } else { Part::Mlp }));
        pass.extent()
            .filter(|&at| marks[at].role == Role::Norm)
            .for_each(|at| placements[at] = placed(Part::Norm));
    }
    Some((placements, numbers.iter().any(|&(_, is_recomputed)| is_recomputed)))
}

/// Attention kernels with no room for an MLP between them are one: a split and its merge, an indexer and its sparse
/// attention, or a recomputation and its gradient.
fn attentions(marks: &[Mark]) -> Vec<Pass> {
    let mut passes = Vec::<Pass>::new();
    for (at, mark) in marks.iter().enumerate() {
        if mark.role != Role::Attention {
            continue;
        }
        match passes.last_mut().filter(|last| !could_hold_mlp(&marks[last.core.end..at])) {
            Some(pass) => (pass.core.end, pass.is_gradient) = (at + 1, pass.is_gradient || mark.is_gradient),
            None => passes.push(Pass {
                core: at..at + 1,
                is_gradient: mark.is_gradient,
                projection: 0,
                mlp: 0,
                head: 0,
                is_joined: false,
            }),
        }
    }
    passes
}

fn could_hold_mlp(marks: &[Mark]) -> bool {
    let has = |role| marks.iter().any(|mark| mark.role == role);
    match heavy(marks) {
        0 => false,
        count => has(Role::Activation) || has(Role::Experts) || count >= FEWEST_GEMMS && has(Role::Norm),
    }
}

/// What the neighbours of a pass have not taken.
fn room(passes: &[Pass], at: usize, length: usize) -> Range<usize> {
    let start = at.checked_sub(1).map_or(0, |before| passes[before].extent().end);
    start..passes.get(at + 1).map_or(length, |next| next.extent().start)
}

/// The pass on its MLP's side, or on the other, if that goes the same way.
fn neighbour(passes: &[Pass], at: usize, towards_mlp: bool) -> Option<&Pass> {
    let other = if towards_mlp != passes[at].is_gradient { at + 1 } else { at.checked_sub(1)? };
    passes.get(other).filter(|other| other.is_gradient == passes[at].is_gradient)
}

/// The marks of `places`, up to the first that no layer can hold.
fn reachable(marks: &[Mark], places: &[usize]) -> Vec<Mark> {
    let is_inside = |mark: &Mark| !matches!(mark.role, Role::Handover | Role::Edge | Role::Optimizer);
    places.iter().map(|&at| marks[at]).take_while(is_inside).collect()
}

fn heavy(marks: &[Mark]) -> usize {
    marks.iter().filter(|mark| mark.is_heavy()).count()
}

/// The place after the first `count` heavy kernels.
fn after_heavy(marks: &[Mark], count: usize) -> usize {
    let places = marks.iter().enumerate().filter(|(_, mark)| mark.is_heavy());
    places.take(count).last().map_or(0, |(at, _)| at + 1)
}

/// The first norm from `from` on that comes after a heavy kernel.
fn closing_norm(marks: &[Mark], from: usize) -> Option<usize> {
    let first = (from..marks.len()).find(|&at| marks[at].is_heavy())?;
    (first..marks.len()).find(|&at| marks[at].role == Role::Norm)
}

/// The layers that have a neighbour go first, since they show how long the last one's MLP can be.
fn add_tails(marks: &[Mark], passes: &mut [Pass]) {
    let (inner, last): (Vec<usize>, Vec<usize>) =
        (0..passes.len()).partition(|&at| neighbour(passes, at, true).is_some());
    let mut sizes: [Vec<f64>; 2] = Default::default();
    for at in inner {
        let size = add_tail(marks, passes, at, None);
        sizes[usize::from(passes[at].is_gradient)].push(size as f64);
    }
    let usual = sizes.map(|sizes| median(sizes).map(|size| size as usize));
    for at in last {
        add_tail(marks, passes, at, usual[usize::from(passes[at].is_gradient)]);
    }
}

/// Gives the number of its heavy kernels, which is at most `most` unless it has experts.
fn add_tail(marks: &[Mark], passes: &mut [Pass], at: usize, most: Option<usize>) -> usize {
    let side = reachable(marks, &passes[at].outwards(true, room(passes, at, marks.len())));
    let (projection, mut end) = tail(&side, if passes[at].is_gradient { 2 } else { 1 });
    // How many GEMMs the experts take depends on the tokens.
    let is_dense = side[..end].iter().all(|mark| !mark.is_of_experts());
    if let Some(most) = most.filter(|&most| is_dense && heavy(&side[..end]) > most) {
        end = after_heavy(&side, most);
    }
    (passes[at].projection, passes[at].mlp) = (projection.min(end), end.saturating_sub(projection));
    heavy(&side[..end])
}

/// Where the output projection ends, and where the MLP does. One linear layer is `width` GEMMs.
fn tail(side: &[Mark], width: usize) -> (usize, usize) {
    let (first, projection) = (closing_norm(side, 0), after_heavy(side, width));
    let has_mlp =
        |marks: &[Mark]| marks.iter().any(|mark| matches!(mark.role, Role::Activation | Role::Experts));
    match first.map(|first| (first, closing_norm(side, first))) {
        // The attention and the MLP share their norm.
        Some((first, _)) if has_mlp(&side[..first]) => (projection, first),
        Some((first, second)) => (first, second.unwrap_or(side.len())),
        None => {
            let activation =
                side.iter().rposition(|mark| matches!(mark.role, Role::Activation | Role::Experts));
            let gemms = activation.map_or(3 * width, |at| heavy(&side[..at]) + width);
            (projection, after_heavy(side, gemms))
        }
    }
}

/// A layer takes all up to its neighbour, unless that holds more GEMMs than is usual, such as an output layer's.
fn add_heads(marks: &[Mark], passes: &mut [Pass]) {
    let side = |passes: &[Pass], at: usize| {
        let places = passes[at].outwards(false, room(passes, at, marks.len()));
        let side = reachable(marks, &places);
        (side.len() == places.len() && neighbour(passes, at, false).is_some(), side)
    };
    for is_gradient in [false, true] {
        let own: Vec<usize> = (0..passes.len()).filter(|&at| passes[at].is_gradient == is_gradient).collect();
        let whole = own.iter().map(|&at| side(passes, at)).filter(|(is_whole, _)| *is_whole);
        let mut sizes: Vec<usize> = whole.map(|(_, side)| heavy(&side)).collect();
        sizes.sort_unstable();
        let usual = sizes.get(sizes.len().saturating_sub(sizes.len().div_ceil(USUAL).max(2))).copied();
        for at in own {
            let (is_whole, side) = side(passes, at);
            let is_joined = is_whole && Some(heavy(&side)) <= usual;
            let projections = usual.map_or_else(
                || closing_norm(&side, 0).unwrap_or(side.len()),
                |usual| after_heavy(&side, usual),
            );
            let is_norm = |mark: &&Mark| mark.role == Role::Norm;
            let between =
                side[projections..].iter().take_while(|mark| !mark.is_heavy() && !is_norm(mark)).count();
            let norm = side[projections + between..].iter().take_while(is_norm).count();
            let to_norm = if norm > 0 { between + norm } else { 0 };
            (passes[at].is_joined, passes[at].head) =
                (is_joined, if is_joined { side.len() } else { projections + to_norm });
        }
    }
}

/// Each pass's layer, and whether it is a recomputation: a forward run that is followed by its own gradients.
fn numbers(passes: &[Pass]) -> Vec<(u32, bool)> {
    let runs: Vec<&[Pass]> =
        passes.chunk_by(|one, next| !one.is_gradient && !next.is_gradient && next.is_joined).collect();
    let layers = runs.iter().map(|run| run.len()).max().unwrap_or(1);
    let (mut numbers, mut gradients) = (Vec::new(), 0);
    for (at, run) in runs.iter().enumerate() {
        let next = layers - 1 - gradients % layers;
        let is_recomputed = run.len() < layers && runs.get(at + 1).is_some_and(|next| next[0].is_gradient);
        let first =
            if run[0].is_gradient || is_recomputed { (next + 1).saturating_sub(run.len()) } else { 0 };
        numbers.extend(
            (first..first + run.len()).map(|layer| (layer as u32, is_recomputed && !run[0].is_gradient)),
        );
        gradients += usize::from(run[0].is_gradient);
    }
    numbers
}
