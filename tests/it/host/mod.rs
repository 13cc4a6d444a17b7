//! Why the device is idle, and whether the capture can be trusted.

mod causes;
mod launching;
mod named;
mod trust;

use slowstep::report::Report;
use slowstep_simulator::{Format, Job, Kernel};

use crate::support::analyse;

/// The exports that record host calls.
const WITH_CALLS: [Format; 3] = [Format::Db, Format::Text, Format::Kineto];

/// Half a millisecond of healthy work.
fn work() -> Kernel {
    Kernel::matmul(4096, 4096, 4096, 500.0)
}

/// The report on those files of a text export that have one of `names`, and on `extra` beside them.
fn text_files(job: &Job, names: &[&str], extra: &[(&str, &str)]) -> Report {
    let mut files = job.files(Format::Text);
    files.retain(|(path, _)| names.iter().any(|name| path.contains(name)));
    let folder = files[0].0.rsplit_once('/').unwrap().0.to_owned();
    files.extend(extra.iter().map(|(name, text)| (format!("{folder}/{name}"), text.as_bytes().to_vec())));
    analyse(files)
}
