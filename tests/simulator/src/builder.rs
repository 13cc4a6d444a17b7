//! The fluent way to write a profile by hand. All times are microseconds.
//!
//! Each launch is placed just before its task, so a gap on the device looks like a slow host.

use std::sync::Arc;

use crate::collective::usual_transfer_time;
use crate::exchange::{Arrival, Transfer, play};
use crate::profile::COMPUTE_STREAM;
use crate::{
    Call, Collective, Device, Direction, Group, Job, Kernel, Link, Ns, Parallel, Rank, Span, Step, Task,
    TaskKind, ns,
};

/// The room left for a launch after a step opens or a host call returns.
const LAUNCH_ROOM: Ns = 10_000;
/// How long after an event is recorded its waiter resumes.
pub(crate) const EVENT_LATENCY: Ns = 400;

impl Job {
    /// Ranks `0..ranks`, eight to a host.
    pub fn new(ranks: u32) -> Self {
        Self {
            ranks: (0..ranks).map(|id| Rank { id, ..Rank::default() }).collect(),
            world_size: ranks,
            groups: Vec::new(),
            records_groups: true,
            parallel: None,
            device: Device::default(),
            environment: Vec::new(),
        }
        .ranks_per_host(8)
    }

    /// A job of one rank and one step.
    pub fn single(fill: impl FnOnce(&mut Rank) -> &mut Rank) -> Self {
        let mut job = Self::new(1);
        fill(job.step().rank(0));
        job
    }

    /// Ranks on different hosts talk over RDMA.
    pub fn ranks_per_host(mut self, count: u32) -> Self {
        self.ranks.iter_mut().for_each(|rank| rank.host_name = format!("node-{:03}", rank.id / count));
        self
    }

    pub fn parallel(self, tp: u32, pp: u32, dp: u32) -> Self {
        Self { parallel: Some(Parallel { tp, pp, dp, ep: 1 }), ..self }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// The job as it looks when these ranks' profiles were not collected.
    pub fn without(&self, ranks: &[u32]) -> Self {
        let mut job = self.clone();
        job.ranks.retain(|rank| !ranks.contains(&rank.id));
        job
    }

    /// `purpose` is `tp`, `dp`, `pp`, `exp` or `default_group`.
    pub fn group(&mut self, purpose: &str, members: impl IntoIterator<Item = u32>) -> Group {
        let mut members: Vec<u32> = members.into_iter().collect();
        members.sort_unstable();
        let group = Group { id: self.groups.len() as u32, purpose: purpose.into(), members: members.into() };
        self.groups.push(group.clone());
        group
    }

    pub fn rank(&mut self, id: u32) -> &mut Rank {
        self.ranks.iter_mut().find(|rank| rank.id == id).expect("the job has this rank")
    }

    pub fn each(&mut self, mut fill: impl FnMut(&mut Rank) -> &mut Rank) -> &mut Self {
        for rank in &mut self.ranks {
            fill(rank);
        }
        self
    }

    /// Opens the next step on every rank.
    pub fn step(&mut self) -> &mut Self {
        self.each(Rank::step)
    }

    /// Each member arrives at its own cursor, and none finishes before the last has arrived.
    pub fn collective(&mut self, collective: &Collective) -> &mut Self {
        let mut issued = Vec::new();
        for &id in collective.ranks.iter() {
            let rank = self.rank(id);
            let previous = rank.collectives.iter().rfind(|op| op.group.id == collective.group.id);
            let (free, index) = previous.map_or((0, 0), |op| (op.span.end, op.index + 1));
            issued.push((rank.host_name.clone(), rank.now.max(free), rank.launch_before(rank.now), index));
        }
        let arrivals: Vec<Arrival> = issued
            .iter()
            .map(|(host, at, launch, index)| Arrival { host, at: *at, launch: *launch, index: *index })
            .collect();
        let ops = play(collective, &arrivals, &mut |transfer| requested_time(collective, transfer));
        for (&id, op) in collective.ranks.iter().zip(ops) {
            let rank = self.rank(id);
            let end = op.span.end;
            rank.collectives.push(op);
            rank.reach(end);
            if collective.blocks_compute {
                rank.wait_until(collective.group.stream(), end);
            }
        }
        self
    }
}

fn requested_time(collective: &Collective, transfer: &Transfer) -> Ns {
    let ends = [(transfer.from, transfer.to), (transfer.to, transfer.from)];
    let slow = collective.slow_links.iter().find(|&&(one, other, _)| ends.contains(&(one, other)));
    match slow.map(|&(_, _, rate)| rate).or(collective.bandwidth) {
        Some(gb_per_s) if transfer.link != Link::OnChip => (transfer.bytes as f64 / gb_per_s) as Ns,
        _ => usual_transfer_time(transfer.link, transfer.bytes, transfer.reduces),
    }
}

impl Rank {
    /// Opens the next step, numbered from 1, once everything so far has ended. Its first task starts 10 us in.
    pub fn step(&mut self) -> &mut Self {
        let id = self.steps.last().map_or(1, |step| step.id + 1);
        self.steps.push(Step { id, span: Span::new(self.all_done, 0) });
        self.host_free = self.all_done;
        self.now = self.all_done;
        self.advance(LAUNCH_ROOM)
    }

    /// The cursor.
    pub fn now_us(&self) -> f64 {
        self.now as f64 / 1000.0
    }

    pub fn run(&mut self, kernel: &Kernel) -> &mut Self {
        self.repeat(1, kernel)
    }

    /// Runs a kernel `count` times, back to back.
    pub fn repeat(&mut self, count: usize, kernel: &Kernel) -> &mut Self {
        self.sequence(count, std::slice::from_ref(kernel), 0.0)
    }

    /// Runs some kernels `count` times over, with the device idle for `gap_us` after each kernel.
    pub fn sequence(&mut self, count: usize, kernels: &[Kernel], gap_us: f64) -> &mut Self {
        let kernels: Vec<Arc<Kernel>> = kernels.iter().cloned().map(Arc::new).collect();
        for kernel in kernels.iter().cycle().take(count * kernels.len()) {
            let length = ns(kernel.duration_us);
            self.add(TaskKind::Kernel(kernel.clone()), kernel.stream, Span::new(self.now, length));
            self.advance(length + ns(gap_us));
        }
        self
    }

    /// Starts a kernel at any moment, and leaves the cursor where it is.
    pub fn run_at(&mut self, start_us: f64, kernel: &Kernel) -> &mut Self {
        let span = Span::new(ns(start_us), ns(kernel.duration_us));
        self.add(TaskKind::Kernel(Arc::new(kernel.clone())), kernel.stream, span)
    }

    /// Runs a kernel on its own stream while stream 2 waits for its event.
    pub fn wait_for(&mut self, kernel: &Kernel) -> &mut Self {
        let end = self.now + ns(kernel.duration_us);
        self.run_at(self.now_us(), kernel).wait_until(kernel.stream, end)
    }

    pub fn copy(&mut self, direction: Direction, bytes: u64, duration_us: f64) -> &mut Self {
        self.add(TaskKind::Copy(direction, bytes), COMPUTE_STREAM, Span::new(self.now, ns(duration_us)));
        self.idle(duration_us)
    }

    /// Leaves the device idle, with nothing recorded on the host to explain it.
    pub fn idle(&mut self, duration_us: f64) -> &mut Self {
        self.advance(ns(duration_us))
    }

    /// A host call during which the device is idle. The next task starts 10 us after it returns.
    pub fn host(&mut self, call: Call, duration_us: f64) -> &mut Self {
        self.host_at(call, self.now_us(), duration_us);
        self.host_free = self.now + ns(duration_us);
        self.advance(ns(duration_us) + LAUNCH_ROOM)
    }

    /// A host call at any moment, which moves no cursor: a frame around other calls, or one inside them.
    pub fn host_at(&mut self, call: Call, start_us: f64, duration_us: f64) -> &mut Self {
        self.calls.push((call, Span::new(ns(start_us), ns(duration_us))));
        self
    }

    /// Wraps whatever `fill` adds in a host call, such as `Optimizer.step#AdamW.step` or a Python frame.
    pub fn within(&mut self, call: Call, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let start = self.host_free.max(self.now - LAUNCH_ROOM);
        self.host_free = start + 1;
        fill(self);
        self.host_free += 1;
        self.calls.push((call, Span { start, end: self.host_free }));
        self
    }

    /// Waits for every overlapped collective.
    pub fn join(&mut self) -> &mut Self {
        let last = self.collectives.iter().map(|op| (op.span.end, op.group.stream())).max();
        match last {
            Some((end, stream)) if end > self.now => self.wait_until(stream, end),
            _ => self,
        }
    }

    /// Sets the core clock from the cursor on. Kernels keep the durations that they are given.
    pub fn clock_mhz(&mut self, mhz: u32) -> &mut Self {
        self.clock.push((self.now, mhz));
        self
    }

    /// Shifts every timestamp in this rank's files.
    pub fn clock_offset_us(&mut self, offset_us: f64) -> &mut Self {
        self.clock_offset = ns(offset_us);
        self
    }

    fn wait_until(&mut self, recording_stream: u32, at: Ns) -> &mut Self {
        let wait = Span { start: self.now, end: at + EVENT_LATENCY };
        let launch = Span::new(self.host_free, 100);
        self.host_free += 200;
        let record =
            Task { kind: TaskKind::EventRecord, stream: recording_stream, span: Span::new(at, 20), launch };
        let launch = Span::new(launch.end, 100);
        self.tasks
            .extend([record, Task { kind: TaskKind::EventWait, stream: COMPUTE_STREAM, span: wait, launch }]);
        self.advance(wait.length())
    }

    fn add(&mut self, kind: TaskKind, stream: u32, span: Span) -> &mut Self {
        let launch = self.launch_before(span.start);
        self.tasks.push(Task { kind, stream, span, launch });
        self.reach(span.end)
    }

    /// Ends a little early, so that a second task that starts at the same moment has room for its own launch.
    fn launch_before(&mut self, start: Ns) -> Span {
        let from = self.host_free.max(start - LAUNCH_ROOM + 1_000).min(start - 100);
        let launch = Span { start: from, end: (start - 1_000).max(from + 100) };
        self.host_free = self.host_free.max(launch.end);
        launch
    }

    fn advance(&mut self, by: Ns) -> &mut Self {
        self.now += by;
        self.reach(self.now)
    }

    fn reach(&mut self, time: Ns) -> &mut Self {
        self.all_done = self.all_done.max(time);
        if let Some(step) = self.steps.last_mut() {
            step.span.end = self.all_done;
        }
        self
    }
}
