//! One rank at work: a host thread that issues tasks ahead of the streams that run them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::program::Instruction;
use super::random::Random;
use super::{FaultKind, Scenario};
use crate::builder::EVENT_LATENCY;
use crate::profile::COMPUTE_STREAM;
use crate::{
    Call, Collective, CollectiveOp, Direction, Group, Kernel, Ns, Rank, Span, Step, Task, TaskKind, ns,
};

const LAUNCH_US: f64 = 32.0;
const COLLECTIVE_LAUNCH_US: f64 = 60.0;
const EVENT_CALL_US: f64 = 8.0;
const LOADER_US: f64 = 250.0;
/// From the end of a launch to the earliest start of its task, and between two tasks of a stream.
const DISPATCH: Ns = 6_000;
const TASK_GAP: Ns = 1_200;
/// The host blocks when it is this many tasks ahead.
const QUEUE_DEPTH: usize = 4096;
/// Healthy cards of one job differ by about 0.15% in real profiles, and runs of one kernel by about 1%.
const CARD_SPREAD: f64 = 0.004;
const KERNEL_JITTER: f64 = 0.02;

/// A collective that a rank has launched.
pub(super) struct Issued<'a> {
    pub collective: &'a Collective,
    /// When its inputs are ready.
    pub ready: Ns,
    pub launch: Span,
    pub index: u32,
    pub step: u32,
}

#[derive(Default)]
struct GroupStream {
    issued: u32,
    completed: u32,
    free: Ns,
}

pub(super) struct Process<'a> {
    scenario: &'a Scenario,
    program: &'a [Instruction],
    pub rank: &'a mut Rank,
    /// When matrix products ran.
    pub products: Vec<Span>,
    step: u32,
    position: usize,
    step_start: Ns,
    host: Ns,
    main_stream: Ns,
    groups: BTreeMap<u32, GroupStream>,
    awaited: Option<&'a Group>,
    noise: Random,
    host_pace: f64,
    card_pace: f64,
}

impl<'a> Process<'a> {
    pub fn new(
        scenario: &'a Scenario,
        program: &'a [Instruction],
        rank: &'a mut Rank,
        rated_mhz: u32,
    ) -> Self {
        let id = rank.id;
        let mut noise = Random::of(scenario.seed, "process", id);
        let throttle = 1.0 + scenario.severity(FaultKind::ThrottledCard, id);
        if throttle > 1.0 {
            rank.clock.push((0, (f64::from(rated_mhz) / throttle) as u32));
        }
        let host = ns(noise.between(0.0, 200.0));
        Self {
            host_pace: noise.jitter(0.2) * (1.0 + scenario.severity(FaultKind::SlowHost, id)),
            card_pace: noise.jitter(CARD_SPREAD)
                * throttle
                * (1.0 + scenario.severity(FaultKind::SlowCard, id)),
            scenario,
            program,
            rank,
            products: Vec::new(),
            step: 0,
            position: 0,
            step_start: host,
            host,
            main_stream: 0,
            groups: BTreeMap::new(),
            awaited: None,
            noise,
        }
    }

    pub fn is_done(&self) -> bool {
        self.step == self.scenario.steps
    }

    pub fn is_waiting_for(&self, group: u32) -> bool {
        self.awaited.is_some_and(|awaited| awaited.id == group)
    }

    pub fn stream_free(&self, group: u32) -> Ns {
        self.groups[&group].free + TASK_GAP
    }

    pub fn complete(&mut self, op: CollectiveOp) {
        let stream = self.groups.entry(op.group.id).or_default();
        stream.completed += 1;
        stream.free = op.span.end;
        self.rank.collectives.push(op);
    }

    /// Runs until the end, or until it needs a collective that has not been played.
    pub fn advance(&mut self) -> Vec<Issued<'a>> {
        let mut issued = Vec::new();
        while !self.is_done() {
            if let Some(group) = self.awaited {
                let stream = &self.groups[&group.id];
                if stream.completed < stream.issued {
                    break;
                }
                self.wait_for_stream(group.stream(), stream.free);
                self.awaited = None;
            }
            let program = self.program;
            self.position += 1;
            match &program[self.position - 1] {
                Instruction::LoadBatch => self.load_batch(),
                Instruction::Launch(kernels) => {
                    for kernel in kernels {
                        self.main_stream = self.launch(kernel, self.main_stream);
                    }
                }
                Instruction::LaunchAndWait(kernels) => {
                    let end = kernels.iter().fold(self.main_stream, |free, kernel| self.launch(kernel, free));
                    self.wait_for_stream(kernels[0].stream, end);
                }
                Instruction::Communicate(collective) => issued.push(self.issue(collective)),
                Instruction::Join(group) => self.awaited = Some(group),
                Instruction::MayCollect => self.pause(Call::GarbageCollection, FaultKind::GcPause, 0.0),
                Instruction::ReadResult => self.end_step(),
            }
        }
        issued
    }

    /// Spends time on the host. Now and then the thread is descheduled, as on any shared machine.
    fn host_call(&mut self, usual_us: f64) -> Span {
        if let Some(index) = self.rank.tasks.len().checked_sub(QUEUE_DEPTH) {
            self.host = self.host.max(self.rank.tasks[index].span.start);
        }
        let hiccup_us = if self.noise.chance(0.01) { 400.0 } else { 0.0 };
        let length = ns(usual_us * self.host_pace * self.noise.jitter(0.6) + hiccup_us);
        // A quarter goes to Python between the calls that the profiler sees.
        let span = Span { start: self.host + length / 4, end: self.host + length };
        self.host = span.end;
        span
    }

    fn pause(&mut self, call: Call, fault: FaultKind, usual_us: f64) {
        let stall_us = 1000.0 * self.scenario.severity(fault, self.rank.id);
        let length = ns((usual_us + stall_us) * self.noise.jitter(0.3));
        if length > 0 {
            self.rank.calls.push((call, Span::new(self.host + 1_000, length)));
            self.host += length + 2_000;
        }
    }

    fn load_batch(&mut self) {
        self.pause(Call::data_loader(), FaultKind::LoaderStall, LOADER_US);
        self.copy(Direction::HostToDevice, 8 * self.scenario.workload.tokens);
    }

    fn copy(&mut self, direction: Direction, bytes: u64) {
        let launch = self.host_call(LAUNCH_US);
        let span =
            Span::new((launch.end + DISPATCH).max(self.main_stream + TASK_GAP), 4_000 + bytes as Ns / 20);
        self.rank.tasks.push(Task {
            kind: TaskKind::Copy(direction, bytes),
            stream: COMPUTE_STREAM,
            span,
            launch,
        });
        self.main_stream = span.end;
    }

    /// Returns the kernel's end, given the moment from which its stream is free.
    fn launch(&mut self, kernel: &Arc<Kernel>, free: Ns) -> Ns {
        let launch = self.host_call(LAUNCH_US);
        let length = ns(kernel.duration_us * self.card_pace * self.noise.jitter(KERNEL_JITTER));
        let span = Span::new((launch.end + DISPATCH).max(free + TASK_GAP), length);
        if kernel.core.uses_cube() {
            self.products.push(span);
        }
        self.rank.tasks.push(Task {
            kind: TaskKind::Kernel(kernel.clone()),
            stream: kernel.stream,
            span,
            launch,
        });
        span.end
    }

    fn issue(&mut self, collective: &'a Collective) -> Issued<'a> {
        let launch = self.host_call(COLLECTIVE_LAUNCH_US);
        let stream = self.groups.entry(collective.group.id).or_default();
        stream.issued += 1;
        self.awaited = collective.blocks_compute.then_some(&collective.group);
        let ready = (launch.end + DISPATCH).max(self.main_stream + TASK_GAP);
        Issued { collective, ready, launch, index: stream.issued - 1, step: self.step }
    }

    /// Records an event on a stream that is busy until `end`, and makes the main stream wait for it.
    fn wait_for_stream(&mut self, stream: u32, end: Ns) {
        let launch = self.host_call(EVENT_CALL_US);
        let record = Span::new(end.max(launch.end + DISPATCH), 20);
        self.rank.tasks.push(Task { kind: TaskKind::EventRecord, stream, span: record, launch });
        let launch = self.host_call(EVENT_CALL_US);
        let start = (launch.end + DISPATCH).max(self.main_stream + 100);
        let span = Span { start, end: (record.end + EVENT_LATENCY).max(start + 20) };
        self.rank.tasks.push(Task { kind: TaskKind::EventWait, stream: COMPUTE_STREAM, span, launch });
        self.main_stream = span.end;
    }

    fn end_step(&mut self) {
        let start = self.host + 1;
        self.copy(Direction::DeviceToHost, 4);
        let waiting = Span { start: self.host + 2_000, end: self.main_stream + 8_000 };
        self.host = waiting.end + 10_000;
        self.rank.calls.push((Call::op("aten::item"), Span { start, end: waiting.end + 3_000 }));
        self.rank.calls.push((Call::Synchronize, waiting));
        self.step += 1;
        self.rank.steps.push(Step { id: self.step, span: Span { start: self.step_start, end: self.host } });
        (self.position, self.step_start) = (0, self.host + 1_000);
        self.host += 2_000;
    }
}
