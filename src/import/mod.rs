//! Tells what each file is, groups files into captures and ranks, and reads them into the model.

mod advisor;
mod ascend;
mod capture;
mod fate;
mod format;
mod grouping;
mod id_map;
mod kineto;
mod public_names;
mod pytorch;
mod recognise;
mod survey;
mod tracelens;

pub(crate) use capture::{Capture, Depth};
pub(crate) use format::{Format, Source};
pub(crate) use grouping::{RankUnit, is_recognised, rank_units};
pub(crate) use public_names::is_public_name;
pub(crate) use survey::{CapturePlan, Survey, survey};
