//! Who waits for whom, and whether any transfer is slow.

mod choosing;
mod expansion;
mod in_kernels;
mod inputs;
mod link_speeds;
mod partial;
mod pipelines;
mod real;
mod section;
mod transfer;
mod waiting;

use slowstep::report::{Communication, Gate, Outcome, Report};
use slowstep_simulator::{Collective, Format, Group, Job, Kernel};

use crate::support::{analyse, outcome};

const TRANSFER_RULES: [&str; 8] = [
    "retry",
    "relay",
    "congestion",
    "slow-link",
    "small-packets",
    "bandwidth-contention",
    "misaligned-transfer",
    "communication-mode",
];
/// 128 MiB of a two-byte type: large packets in a group of up to eight.
const LARGE: u64 = 64 << 20;

fn product(duration_us: f64) -> Kernel {
    Kernel::matmul(4096, 4096, 4096, duration_us)
}

/// Three steps in which every rank computes for 50 ms, and `rest` then adds the communication.
fn data_parallel(mut job: Job, mut rest: impl FnMut(&mut Job, &Group, u32)) -> Job {
    let dp = job.group("dp", 0..job.world_size);
    for step in 0..3 {
        job.step().each(|rank| rank.repeat(5, &product(10_000.0)));
        rest(&mut job, &dp, step);
    }
    job
}

/// The same with one all-reduce a step.
fn reducing(job: Job, change: impl Fn(Collective, u32) -> Collective) -> Job {
    data_parallel(job, |job, dp, step| {
        job.collective(&change(Collective::all_reduce(dp, LARGE), step));
    })
}

fn report(job: &Job, format: Format) -> Report {
    analyse(job.files(format))
}

fn section(report: &Report) -> &Communication {
    report.communication.as_ref().unwrap()
}

fn verdicts(report: &Report) -> Vec<Gate> {
    section(report).selected.iter().map(|op| op.verdict).collect()
}

/// The transfer rules that have a finding.
fn transfer_findings(report: &Report) -> Vec<&'static str> {
    TRANSFER_RULES.into_iter().filter(|rule| outcome(report, rule) == Outcome::Finding).collect()
}
