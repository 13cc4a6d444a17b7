//! Gains that are predicted by replaying the step's graph.

mod across_ranks;
mod edges;
mod profiler;
mod real;

use slowstep::report::{PathPart, Report, WhatIf};
use slowstep::what_if::{Scaled, Scenario};
use slowstep::{Analysis, InputFile, Options};

use crate::gpu::trace::Trace;
use crate::support::in_memory;

fn open(files: Vec<InputFile>) -> Analysis {
    Analysis::open(files, &Options::default()).unwrap()
}

fn opened(trace: &Trace) -> Analysis {
    open(in_memory([("trace.json", trace.json())]))
}

#[track_caller]
fn what_if(report: &Report) -> &WhatIf {
    report.what_if.as_ref().expect("a replay")
}

/// What the step gains when the time of `what` is multiplied by `factor`.
pub fn gain(analysis: &Analysis, what: Scaled, factor: f64) -> f64 {
    let scenario = Scenario { scales: vec![(what, factor)], ..Scenario::default() };
    what_if(analysis.report()).step_us - analysis.predict(&scenario).unwrap().step_us
}

fn kernel(name: &str) -> Scaled {
    Scaled::Kernel(name.into())
}

fn leading(report: &Report) -> PathPart {
    what_if(report).critical_path.parts().into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
}
