//! Why the device is idle. Each cause takes its share, and `host-bound` keeps the rest.

pub(super) mod allocator_churn;
mod callers;
mod cause;
pub(super) mod data_loading;
pub(super) mod environment;
pub(super) mod garbage_collection;
pub(super) mod host_bound;
pub(super) mod host_device_copy;
pub(super) mod host_sync;
pub(super) mod runtime_compile;

use crate::finding::{Experiment, ExperimentPath};

fn change(key: &str) -> Experiment {
    Experiment::new(ExperimentPath::Model, key, &[])
}

fn measure(key: &str) -> Experiment {
    Experiment::new(ExperimentPath::Measure, key, &[])
}
