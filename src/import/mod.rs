//! Tells what each file is, groups files into captures and ranks, and reads them into the model.
//!
//! Each profiler's folder lists its formats, and [`readers`] joins those lists into one table. [`recognise`],
//! [`grouping`] and [`merge`] work from that table alone.

mod advisor;
mod ascend;
mod capture;
mod devices;
mod digests;
mod format;
mod gpu;
mod grouping;
mod host_collectives;
mod id_map;
mod idioms;
mod jax;
mod kernel_names;
mod keywords;
mod kineto;
mod memory;
mod merge;
mod nsight;
mod outliers;
mod parts;
mod plan;
mod public_names;
mod pytorch;
mod readers;
mod recognise;
mod rocprof;
mod rpd;
mod secrets;
mod signature;
mod snapshot;
mod status;
mod survey;
mod trace_fields;
mod tracelens;

#[cfg(feature = "cli")]
pub(crate) use ascend::listing::{Cell, KERNELS, Layout, Listing, OPERATOR_TOTALS, Record};
pub(crate) use capture::{Capture, PendingCounters};
pub(crate) use digests::{DigestFile, Header, Member};
pub(crate) use format::Source;
pub(crate) use grouping::{RankUnit, is_recognised, rank_units, same_bytes};
pub(crate) use parts::Depth;
pub(crate) use plan::CapturePlan;
pub(crate) use public_names::is_public_name;
pub(crate) use pytorch::function_and_operation;
pub(crate) use secrets::Secrets;
pub(crate) use survey::{Survey, survey};
