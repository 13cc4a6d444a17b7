//! What is allocated at the same point of each step, which is what shows growth.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::statistics::median;
use crate::analysis::steps::Steps;
use crate::analysis::steps::repetition::{are_alike, beats};
use crate::model::{Allocation, Memory, Nanos, Part, Pass, Rank, RowId, Span};

/// An optimizer that allocates in fewer steps does so only to set itself up.
const FEWEST_UPDATES: usize = 3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Level {
    pub time: Nanos,
    pub allocated: u64,
    /// The most since the level before.
    pub peak: u64,
}

/// With whether the steps rest on repetition alone.
pub(super) fn levels(rank: &Rank, steps: &Steps) -> (Vec<Level>, bool) {
    let memory = &rank.memory;
    let found = |times: Vec<Nanos>| Some(times).filter(|times| times.len() > 1);
    let times = if rank.origins.contains_key(&Part::MemorySnapshot) {
        found(memory.step_ends.clone()).or_else(|| found(pass_ends(memory)))
    } else if memory.untimed {
        None
    } else {
        found(marked(rank)).or_else(|| found(pass_ends(memory))).or_else(|| found(lowest(memory, steps)))
    };
    let (repeats, mut before) = (times.is_none(), Nanos::MIN);
    let level = |time| {
        let allocated = memory.at(time).allocated;
        let since = memory.between(std::mem::replace(&mut before, time), time);
        Level { time, allocated, peak: since.iter().map(|sample| sample.allocated).fold(allocated, u64::max) }
    };
    (times.unwrap_or_else(|| repeating(memory)).into_iter().map(level).collect(), repeats)
}

/// The bounds of the profiler's steps, without a stub at either end.
fn marked(rank: &Rank) -> Vec<Nanos> {
    let spans: Vec<Span> = rank.host_steps().into_iter().map(|(span, _)| span).collect();
    let events = |span: &Span| rank.memory.between(span.start, span.end).len() as f64;
    let usual = median(spans.iter().map(events).filter(|&count| count > 0.0)).unwrap_or(f64::INFINITY);
    let is_whole = |span: &Span| events(span) > usual / 2.0;
    match spans.iter().position(is_whole).zip(spans.iter().rposition(is_whole)) {
        Some((first, last)) => {
            [spans[first].start].into_iter().chain(spans[first..=last].iter().map(|span| span.end)).collect()
        }
        None => Vec::new(),
    }
}

/// The moments before the first forward allocation after an update, or else after a backward pass.
fn pass_ends(memory: &Memory) -> Vec<Nanos> {
    let runs = memory.runs();
    let updates = runs.iter().filter(|run| run.pass == Pass::Optimizer).count();
    let closing = if updates >= FEWEST_UPDATES { Pass::Optimizer } else { Pass::Backward };
    let (mut ends, mut has_closed) = (Vec::new(), false);
    for run in runs {
        if run.pass == Pass::Forward && std::mem::take(&mut has_closed) {
            ends.push(run.first.saturating_sub(1));
        }
        has_closed |= run.pass == closing;
    }
    ends
}

/// Steps found from the device's work lag behind the host's, so each counts with its lowest point.
fn lowest(memory: &Memory, steps: &Steps) -> Vec<Nanos> {
    let windows = steps.steady().iter().filter(|step| step.id.is_some()).filter_map(|step| step.window());
    let lowest = |window: Span| memory.between(window.start, window.end).iter().min_by_key(|it| it.allocated);
    windows.filter_map(lowest).map(|sample| sample.time).collect()
}

/// The longest period of the allocations' call stacks.
fn repeating(memory: &Memory) -> Vec<Nanos> {
    let symbol = |it: &Allocation| {
        Some((it.site.stack?.index() as u32, it.start)).filter(|_| it.start != Allocation::EARLIER)
    };
    let (symbols, starts): (Vec<u32>, Vec<Nanos>) = memory.allocations.iter().filter_map(symbol).unzip();
    let beat = beats(&symbols).into_iter().find(|beat| are_alike(&symbols, &beat.places));
    beat.into_iter().flat_map(|beat| beat.places).map(|place| starts[place].saturating_sub(1)).collect()
}
