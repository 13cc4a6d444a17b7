//! Device memory: its inputs, its rules, and the headroom that other rules go by.

mod fragmentation;
mod headroom;
mod inputs;
mod leaks;
mod out_of_memory;
mod outputs;
mod real;
mod refusals;

use slowstep::report::{Memory, MemoryFinding, MemoryRole, Outcome, Report};
use slowstep_simulator::memory::{Allocator, MIB, Stack, Writer};

use crate::support::analyse;

const GIB: u64 = 1024 * MIB;
const HOOKED: Stack = &[
    "/home/ann/job/model.py:77:forward",
    "/venv/site-packages/torch/nn/modules/module.py:1833:inner",
    "/home/ann/job/train.py:42:step",
];

fn steady(steps: u64) -> Allocator {
    Allocator::training(steps, 4, |_, _| {})
}

/// It keeps 24 MiB in each step.
fn leaking(steps: u64) -> Allocator {
    Allocator::training(steps, 4, |job, _| _ = job.allocate(24 * MIB, HOOKED))
}

fn of_snapshot(job: &Allocator) -> Report {
    analyse([("snapshot.pickle", job.snapshot(Writer::Cuda))])
}

fn of_trace(job: &Allocator, capacity: u64) -> Report {
    analyse([("trace.json", job.trace(capacity))])
}

#[track_caller]
fn memory(report: &Report) -> &Memory {
    report.memory.as_ref().unwrap_or_else(|| panic!("no memory: {:?}", report.verdict))
}

#[track_caller]
fn found<'a>(report: &'a Report, rule: &str) -> &'a MemoryFinding {
    let mut findings = memory(report).findings.iter();
    findings
        .find(|finding| finding.rule == rule)
        .unwrap_or_else(|| panic!("no {rule}: {:?}", check(report, rule)))
}

/// A rule's outcome, and the key of its reason.
fn check<'a>(report: &'a Report, rule: &str) -> (Outcome, &'a str) {
    let check = report.checks.iter().find(|check| check.rule == rule).unwrap();
    (check.outcome, &check.message.key)
}

fn role(report: &Report, role: MemoryRole) -> u64 {
    memory(report).peak.roles.iter().find(|part| part.role == role).map_or(0, |part| part.bytes)
}

fn explains(finding: &MemoryFinding, key: &str) -> bool {
    finding.explanation.iter().any(|text| text.key == key)
}
