//! A simulated caching allocator, whose history is written as a snapshot, a GPU trace or Ascend's tables.

mod snapshot;
mod tables;

use std::collections::BTreeMap;

pub use self::snapshot::Writer;

/// Frames as `file:line:function`, innermost first.
pub type Stack = &'static [&'static str];

pub const MIB: u64 = 1 << 20;
/// Between two events.
const TICK_US: u64 = 20;
const EPOCH_US: u64 = 1_767_225_600_000_000;

pub const SETUP: Stack =
    &["/venv/site-packages/torch/nn/modules/module.py:965:_apply", "/home/ann/job/train.py:20:main"];
pub const FORWARD: Stack = &[
    "/venv/site-packages/torch/nn/modules/linear.py:134:forward",
    "/venv/site-packages/torch/nn/modules/module.py:1790:_call_impl",
    "/venv/site-packages/torch/nn/modules/module.py:1779:_wrapped_call_impl",
    "/home/ann/job/model.py:31:forward",
    "/venv/site-packages/torch/nn/modules/module.py:1790:_call_impl",
    "/venv/site-packages/torch/nn/modules/module.py:1779:_wrapped_call_impl",
    "/home/ann/job/model.py:58:forward",
    "/venv/site-packages/torch/nn/modules/module.py:1790:_call_impl",
    "/venv/site-packages/torch/nn/modules/module.py:1779:_wrapped_call_impl",
    "/home/ann/job/train.py:42:step",
    "/home/ann/job/train.py:60:main",
];
/// Autograd's thread has no Python frames.
pub const BACKWARD: Stack = &[];
pub const OPTIMIZER: Stack =
    &["/venv/site-packages/torch/optim/adam.py:238:step", "/home/ann/job/train.py:44:step"];

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Allocate,
    Free,
    Reserve,
    Release,
    Fail,
    StepEnd,
}

#[derive(Clone, Copy)]
struct Event {
    action: Action,
    /// Of a failed request, the device's free bytes.
    address: u64,
    bytes: u64,
    stack: Stack,
    /// After it.
    allocated: u64,
    reserved: u64,
}

/// It reserves what it lacks, and keeps that.
#[derive(Default)]
pub struct Allocator {
    events: Vec<Event>,
    alive: BTreeMap<u64, (u64, Stack)>,
    allocated: u64,
    reserved: u64,
    next_address: u64,
    /// The events before this one are not in the recording.
    first: usize,
}

impl Allocator {
    /// Training with parameters of 4 MiB and activations of 16 MiB in each layer. `more` runs after each forward pass.
    pub fn training(steps: u64, layers: u64, mut more: impl FnMut(&mut Self, u64)) -> Self {
        let mut job = Self::default();
        let each_layer = |job: &mut Self, bytes, stack| -> Vec<u64> {
            (0..layers).map(|_| job.allocate(bytes, stack)).collect()
        };
        each_layer(&mut job, 4 * MIB, SETUP);
        for step in 0..steps {
            let activations = each_layer(&mut job, 16 * MIB, FORWARD);
            more(&mut job, step);
            let backward = |activation| {
                let (scratch, gradient) = (job.allocate(MIB, BACKWARD), job.allocate(4 * MIB, BACKWARD));
                job.free(scratch).free(activation);
                gradient
            };
            let gradients: Vec<u64> = activations.into_iter().rev().map(backward).collect();
            if step == 0 {
                each_layer(&mut job, 8 * MIB, OPTIMIZER);
            }
            let scratch = job.allocate(MIB, OPTIMIZER);
            gradients.into_iter().fold(job.free(scratch), Self::free).end_step();
        }
        job
    }

    /// Returns the block's address.
    pub fn allocate(&mut self, bytes: u64, stack: Stack) -> u64 {
        if self.allocated + bytes > self.reserved {
            self.reserve(self.allocated + bytes - self.reserved, stack);
        }
        let address = 0x7F00_0000_0000 + self.next_address;
        (self.allocated, self.next_address) = (self.allocated + bytes, self.next_address + bytes);
        self.alive.insert(address, (bytes, stack));
        self.record(Action::Allocate, address, bytes, stack);
        address
    }

    pub fn free(&mut self, address: u64) -> &mut Self {
        let (bytes, stack) = self.alive.remove(&address).expect("a live block");
        self.allocated -= bytes;
        self.record(Action::Free, address, bytes, stack)
    }

    /// Takes a segment from the device, needed or not.
    pub fn reserve(&mut self, bytes: u64, stack: Stack) -> &mut Self {
        self.reserved += bytes;
        self.record(Action::Reserve, 0, bytes, stack)
    }

    pub fn release(&mut self, bytes: u64, stack: Stack) -> &mut Self {
        self.reserved -= bytes;
        self.record(Action::Release, 0, bytes, stack)
    }

    pub fn fail(&mut self, bytes: u64, device_free: u64, stack: Stack) -> &mut Self {
        self.record(Action::Fail, device_free, bytes, stack)
    }

    pub fn end_step(&mut self) -> &mut Self {
        self.record(Action::StepEnd, 0, 0, &[])
    }

    /// Leaves the first steps out of the recording, as a full ring or a late profiler does.
    pub fn recorded_after(mut self, steps: usize) -> Self {
        let mut ends = self.events.iter().enumerate().filter(|(_, event)| event.action == Action::StepEnd);
        self.first = ends.nth(steps - 1).expect("that many steps").0 + 1;
        self
    }

    /// The most that was allocated in the recording.
    pub fn peak(&self) -> u64 {
        self.recorded().map(|(_, event)| event.allocated).max().unwrap_or(self.allocated)
    }

    fn record(&mut self, action: Action, address: u64, bytes: u64, stack: Stack) -> &mut Self {
        self.events.push(Event {
            action,
            address,
            bytes,
            stack,
            allocated: self.allocated,
            reserved: self.reserved,
        });
        self
    }

    /// With their times in microseconds.
    fn recorded(&self) -> impl Iterator<Item = (u64, &Event)> {
        (0..).map(|tick| EPOCH_US + tick * TICK_US).zip(&self.events).skip(self.first)
    }
}
