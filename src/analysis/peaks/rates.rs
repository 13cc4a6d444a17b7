//! A device's highest rates, and where they come from.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Peaks {
    pub device: String,
    pub basis: Basis,
    pub origin: PeakOrigin,
    pub gb_per_s: f64,
    /// By unit and type, such as `matrix_bf16`.
    pub tflops: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Datasheet,
    Achievable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PeakOrigin {
    Detected,
    /// The profile leaves several models open.
    Assumed,
    Chosen,
    File,
}

impl Basis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Datasheet => "datasheet",
            Self::Achievable => "achievable",
        }
    }
}

impl PeakOrigin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Detected => "detected",
            Self::Assumed => "assumed",
            Self::Chosen => "chosen",
            Self::File => "file",
        }
    }
}

/// Leaves out the types that a device lacks, which the tables give as 0.
pub(super) fn rates<'a>(tflops: impl IntoIterator<Item = (&'a str, f64)>) -> BTreeMap<String, f64> {
    tflops.into_iter().filter(|(_, rate)| *rate > 0.0).map(|(key, rate)| (key.to_owned(), rate)).collect()
}
