//! Finds the layers of a model without attention: the same GEMMs or convolutions, over and over in a row.

use super::Placement;
use super::marks::Mark;
use crate::analysis::loops::{Loop, repeats};
use crate::analysis::modules::tasks::Task;
use crate::analysis::statistics::median;
use crate::model::{Rank, total};

const FEWEST_LAYERS: usize = 3;
/// Most layers' GEMMs take the same time, within this share.
const ALIKE: f64 = 0.15;
/// The layers must hold this share of the step's device time.
const LEAST_SHARE: f64 = 0.5;

pub(super) fn find(rank: &Rank, tasks: &[Task], marks: &[Mark]) -> Option<Vec<Placement>> {
    let heavy: Vec<usize> = (0..marks.len()).filter(|&at| marks[at].is_heavy()).collect();
    // Without shapes, the kernel that a library picks tells them apart.
    let symbol = |&at: &usize| tasks[at].work.spec(rank).map(|spec| (spec.short_name, spec.operator));
    let mut runs = repeats(&heavy.iter().map(symbol).collect::<Vec<_>>(), FEWEST_LAYERS);
    // A layer starts at its first GEMM, and the last one is as long as the one before it.
    let bounds = |run: &Loop| {
        let mut starts: Vec<usize> = heavy[run.calls.clone()].iter().copied().step_by(run.body).collect();
        let [before, last] = [starts[starts.len() - 2], starts[starts.len() - 1]];
        let next = heavy.get(run.calls.end).copied().unwrap_or(tasks.len());
        starts.push((2 * last - before).clamp(heavy[run.calls.end - 1] + 1, next));
        starts
    };
    let time = |run: &Loop| {
        let bounds = bounds(run);
        total(tasks[bounds[0]..bounds[run.turns()]].iter().map(|task| task.time))
    };
    let is_backward = |run: &Loop| {
        let bounds = bounds(run);
        marks[bounds[0]..bounds[run.turns()]].iter().any(|mark| mark.is_gradient || mark.in_backward)
    };
    // One GEMM by itself is a benchmark's loop, and no model.
    runs.retain(|run| run.body > 1 || bounds(run).windows(2).all(|pair| pair[1] - pair[0] > 1));
    runs.retain(|run| {
        let times = heavy[run.calls.clone()]
            .chunks(run.body)
            .map(|turn| total(turn.iter().map(|&at| tasks[at].time)) as f64);
        let usual = median(times.clone()).unwrap_or(0.0);
        let alike = times.filter(|time| (time - usual).abs() <= ALIKE * usual).count();
        alike >= FEWEST_LAYERS && 3 * alike >= 2 * run.turns()
    });
    let layers = runs.iter().filter(|run| !is_backward(run)).max_by_key(|run| time(run))?.turns();
    // Backward, the first layer may lack a GEMM, since its input needs no gradient.
    runs.retain(|run| run.turns() == layers || is_backward(run) && run.turns() + 1 == layers);
    let mut placements = vec![Placement::default(); tasks.len()];
    for run in &runs {
        let is_backward = is_backward(run);
        for (turn, pair) in bounds(run).windows(2).enumerate() {
            let layer = if is_backward { layers - 1 - turn } else { turn };
            placements[pair[0]..pair[1]].fill(Placement {
                layer: Some(layer as u32),
                part: None,
                is_backward,
            });
        }
    }
    let all = total(tasks.iter().map(|task| task.time));
    (total(runs.iter().map(time)) as f64 >= LEAST_SHARE * all as f64).then_some(placements)
}
