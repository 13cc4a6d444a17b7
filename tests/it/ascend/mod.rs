//! Ascend profiles: the readers, the known answers of real profiles, and the advisor's output.

mod advisor;
mod answers;
mod formats;
mod tables;

use slowstep::report::{Computation, FileUse, Report};

fn computation(report: &Report) -> &Computation {
    report.computation.as_ref().expect("there is kernel data")
}

#[track_caller]
fn file<'a>(report: &'a Report, name: &str) -> &'a FileUse {
    report.coverage.files.iter().find(|file| file.path.ends_with(name)).expect("the file is listed")
}

fn repairs(report: &Report, kind: &str) -> u64 {
    report.coverage.repairs.iter().find(|repair| repair.kind == kind).map_or(0, |repair| repair.count)
}
