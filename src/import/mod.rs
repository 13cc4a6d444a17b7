//! Tells what each file is, groups files into captures and ranks, and reads them into the model.

mod capture;
mod fate;
mod format;
mod grouping;
mod recognise;
mod survey;

pub(crate) use capture::{Capture, Depth};
pub(crate) use format::{Format, Source};
pub(crate) use survey::{CapturePlan, Survey, survey};
