//! What a profiler would record of a job, in no particular format.

use std::sync::Arc;

use crate::{CollectiveOp, Group, Kernel};

/// Nanoseconds since the job began, on a true clock. Writers add the epoch and each host's offset.
pub type Ns = i64;

/// Microseconds as [`Ns`].
pub fn ns(us: f64) -> Ns {
    (us * 1000.0).round() as Ns
}

pub(crate) const COMPUTE_STREAM: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Ns,
    pub end: Ns,
}

impl Span {
    pub fn new(start: Ns, length: Ns) -> Self {
        Self { start, end: start + length }
    }

    pub fn length(self) -> Ns {
        self.end - self.start
    }

    /// The part between two percentages of the span.
    pub(crate) fn part(self, from: i64, to: i64) -> Self {
        Self { start: self.start + self.length() * from / 100, end: self.start + self.length() * to / 100 }
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    /// The ranks that were profiled. Groups may name others.
    pub ranks: Vec<Rank>,
    pub world_size: u32,
    pub groups: Vec<Group>,
    /// Whether the metadata lists the groups and their members.
    pub records_groups: bool,
    /// Written as `distributed_args`.
    pub parallel: Option<Parallel>,
    pub device: Device,
    pub environment: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parallel {
    pub tp: u32,
    pub pp: u32,
    pub dp: u32,
    /// Divides `dp`.
    pub ep: u32,
}

#[derive(Clone, Debug)]
pub struct Device {
    pub npu_name: String,
    pub cube_cores: u32,
    pub rated_mhz: u32,
    /// Whether to write `info.json`, the only Ascend file that holds the core counts.
    pub records_cores: bool,
    pub gpu_name: String,
}

impl Default for Device {
    fn default() -> Self {
        Self {
            npu_name: "Ascend910B".into(),
            cube_cores: 24,
            rated_mhz: 1800,
            records_cores: false,
            gpu_name: "NVIDIA A100-SXM4-80GB".into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rank {
    pub id: u32,
    pub host_name: String,
    pub clock_offset: Ns,
    pub steps: Vec<Step>,
    pub tasks: Vec<Task>,
    pub collectives: Vec<CollectiveOp>,
    /// Host calls besides the launches, which the tasks and collectives carry themselves.
    pub calls: Vec<(Call, Span)>,
    /// The moments at which the core clock changed, in time order, and its MHz from then on.
    pub clock: Vec<(Ns, u32)>,
    pub(crate) now: Ns,
    pub(crate) host_free: Ns,
    pub(crate) all_done: Ns,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub id: u32,
    /// On the host.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub kind: TaskKind,
    pub stream: u32,
    pub span: Span,
    /// The host call that issued it.
    pub launch: Span,
}

#[derive(Clone, Debug)]
pub enum TaskKind {
    Kernel(Arc<Kernel>),
    Copy(Direction, u64),
    EventRecord,
    EventWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    HostToDevice = 1,
    DeviceToHost = 2,
    DeviceToDevice = 3,
}

/// A call on the host's main thread. Calls nest by time.
#[derive(Clone, Debug)]
pub enum Call {
    /// A framework op or a user's range, such as `aten::item`.
    Op(String),
    /// A runtime call as the vendor spells it, such as `aclrtMalloc` or `cudaFree`.
    Runtime(String),
    /// A Python frame, such as `train.py(12): step`.
    Python(String),
    /// The vendor's stream synchronisation.
    Synchronize,
    GarbageCollection,
}

impl Call {
    pub fn op(name: &str) -> Self {
        Self::Op(name.into())
    }

    pub fn runtime(name: &str) -> Self {
        Self::Runtime(name.into())
    }

    pub fn python(name: &str) -> Self {
        Self::Python(name.into())
    }

    pub fn data_loader() -> Self {
        Self::op("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__")
    }
}

impl Rank {
    pub(crate) fn device_id(&self) -> u32 {
        self.id % 8
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = (&Task, &Arc<Kernel>)> {
        self.tasks.iter().filter_map(|task| match &task.kind {
            TaskKind::Kernel(kernel) => Some((task, kernel)),
            _ => None,
        })
    }

    /// The step during which the host issued a launch.
    pub(crate) fn step_of(&self, launch: Span) -> Option<Step> {
        let after = self.steps.partition_point(|step| step.span.start <= launch.start);
        after.checked_sub(1).map(|index| self.steps[index])
    }

    pub(crate) fn mhz_at(&self, time: Ns, device: &Device) -> u32 {
        let after = self.clock.partition_point(|&(at, _)| at <= time);
        after.checked_sub(1).map_or(device.rated_mhz, |index| self.clock[index].1)
    }

    /// The clock as the profiler samples it: at each change, and when collection starts and ends.
    pub(crate) fn clock_samples(&self, device: &Device) -> Vec<(Ns, u32)> {
        let Span { start, end } = self.session();
        let mut samples = self.clock.clone();
        samples.extend([start, end].map(|time| (time, self.mhz_at(time, device))));
        samples
    }

    pub(crate) fn session(&self) -> Span {
        let ends = self.tasks.iter().map(|task| task.span.end);
        let ends = ends.chain(self.collectives.iter().map(|op| op.span.end));
        let ends = ends.chain(self.steps.iter().map(|step| step.span.end));
        Span { start: ns(-500.0), end: ends.max().unwrap_or(0) + ns(500.0) }
    }
}
