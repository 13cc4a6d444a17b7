//! Profiles with known answers: built by hand or simulated, then written in the profilers' own formats.
//!
//! Nothing here depends on Slowstep, so a test cannot agree with a rule by sharing its mistake.
//! The builder takes microseconds and keeps a cursor per rank: each call appends after the one before.
//!
//! ```
//! use slowstep_simulator::{Call, Collective, Format, Job, Kernel};
//!
//! let mut job = Job::new(4);
//! let dp = job.group("dp", 0..4);
//! let cast = Kernel::vector("Cast", 40.0).shapes("4096,1024", "4096,1024").mte2(0.9);
//! for _ in 0..3 {
//!     job.step();
//!     job.each(|rank| rank.run(&Kernel::matmul(4096, 4096, 4096, 480.0)).repeat(200, &cast));
//!     job.rank(3).host(Call::data_loader(), 8000.0); // or .idle(8000.0), or a longer kernel
//!     job.collective(&Collective::all_reduce(&dp, 16 << 20)); // ranks 0 to 2 wait 8 ms for rank 3
//! }
//!
//! let files: Vec<(String, Vec<u8>)> = job.without(&[3]).files(Format::Db);
//! assert!(files.iter().any(|(path, _)| path.ends_with("ascend_pytorch_profiler_2.db")));
//! ```
//!
//! [`Job::write`] fills a directory instead. Every field of [`Job`] and [`Rank`] is public, for the
//! cases that the builder has no word for.
//!
//! A [`Scenario`] is the other way to a [`Job`]: it says what is wrong, and the delays spread by themselves.
//!
//! ```
//! use slowstep_simulator::{FaultKind, Scenario};
//!
//! let scenario = Scenario::draw(7, &[FaultKind::SlowCard]);
//! assert!(scenario.run().step_us > 1.02 * scenario.without_fault(0).run().step_us);
//! ```

pub mod accuracy;
mod builder;
mod collective;
mod exchange;
mod export;
mod kernel;
pub mod memory;
mod profile;
mod simulation;

pub use collective::{Collective, CollectiveKind, CollectiveOp, Group, Link, SubTask, SubTaskKind};
pub use export::Format;
pub use kernel::{Core, Kernel, Ratios};
pub use profile::{Call, Device, Direction, Job, Ns, Parallel, Rank, Span, Step, Task, TaskKind, ns};
pub use simulation::{Fault, FaultKind, Outcome, Sample, Scenario, Workload};

fn spelling(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
