//! Nsight Systems, rpd, rocprofv3 and JAX, and the profiles that are named and not read.

mod damaged;
mod jax;
mod nsight;
mod nsight_ranks;
mod real;
mod rocm;
mod secrets;
mod simulated;
mod unread;

use slowstep::report::Report;
use slowstep::{Options, SqlConsole};
use slowstep_simulator::{Format, Job};

use super::{Files, cause, gzip, listed, refused, repairs, rewritten, says};
use crate::support::in_memory;

/// The job's exports, each changed by `sql`.
fn exported(job: &Job, sql: &str) -> Files {
    job.files(Format::Nsight).into_iter().map(|(path, bytes)| (path, rewritten(&bytes, sql))).collect()
}

/// The rows of the answer, with spaces between them.
#[track_caller]
fn answer(files: &Files, query: &str) -> String {
    let (console, mut output) =
        (SqlConsole::open(in_memory(files.clone()), &Options::default()).unwrap(), Vec::new());
    console.write_csv(query, &mut output, u64::MAX).unwrap_or_else(|error| panic!("{query}: {error}"));
    String::from_utf8(output).unwrap().lines().skip(1).collect::<Vec<_>>().join(" ")
}

/// The options of PyTorch's own profiler.
const KINETO_WORDS: [&str; 6] = [
    "ProfilerActivity",
    "with_stack",
    "profile_memory",
    "_ExperimentalConfig",
    "`record_shapes",
    "torch.profiler",
];

#[track_caller]
fn assert_never_says(report: &Report, words: &[&str]) {
    let json = serde_json::to_string(report).unwrap();
    for word in words {
        let around = json.find(word).map(|at| &json[json.floor_char_boundary(at.saturating_sub(150))..at]);
        assert_eq!(around, None, "{word}");
    }
}
