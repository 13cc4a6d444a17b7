//! What a profile says, in the same terms for every vendor. `import` fills it; nothing after that changes it.
//!
//! Times are `i64` nanoseconds on the rank's own clock. Unknown is `None`.

mod advice;
mod capabilities;
mod communication;
mod communication_tasks;
mod counter_column;
mod counters;
mod device_events;
mod host;
mod idiom;
mod memory;
mod operator;
mod provenance;
mod rank;
mod setup;
mod steps;
mod strings;
mod summaries;
mod tables;
mod tensor;
mod time;
mod workload;

pub(crate) use advice::*;
pub(crate) use capabilities::*;
pub(crate) use communication::*;
pub(crate) use communication_tasks::*;
pub(crate) use counter_column::*;
pub(crate) use counters::*;
pub(crate) use device_events::*;
pub(crate) use host::*;
pub(crate) use idiom::*;
pub(crate) use memory::*;
pub(crate) use operator::*;
pub(crate) use provenance::*;
pub(crate) use rank::*;
pub(crate) use setup::*;
pub(crate) use steps::*;
pub(crate) use strings::*;
pub(crate) use summaries::*;
pub(crate) use tables::*;
pub(crate) use tensor::*;
pub(crate) use time::*;
pub(crate) use workload::*;
