//! A device's highest rates, and how close an operator comes to them.

mod ascend;
mod file;
mod gpus;
mod rates;

pub(crate) use ascend::{Chip, CoreEvidence, lowest_rated_megahertz};
pub(crate) use rates::{Basis, PeakOrigin, Peaks};

use super::cost::Cost;
use super::selection::Selection;
use crate::model::{DataType, Hardware, Rank};
use crate::text::{Text, Value, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    Compute,
    Memory,
}

/// An operator held against the peaks. Times are nanoseconds for one call.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roofline {
    pub compute_time: f64,
    pub bound: Bound,
    /// The longer of the compute and the memory time, over the actual time; a mean over calls.
    pub efficiency: f64,
    /// The key of the compute peak.
    pub peak: Option<String>,
}

impl Bound {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Memory => "memory",
        }
    }
}

/// Every device that can be chosen by name.
pub(crate) fn known_devices() -> impl Iterator<Item = Peaks> {
    ascend::models().chain(gpus::models())
}

impl Peaks {
    /// The peaks that the user asked for, or why they cannot be had.
    pub fn requested(selection: &Selection) -> Result<Option<Self>, Text> {
        match (&selection.device_spec, &selection.device) {
            (Some(file), _) => file::parse(file).map(Some),
            (None, Some(name)) => Self::named(name).map(Some),
            (None, None) => Ok(None),
        }
    }

    pub fn of(rank: &Rank, chip: Option<&Chip>, selection: &Selection) -> Option<Self> {
        Self::requested(selection).ok().flatten().or_else(|| match rank.setup.hardware? {
            Hardware::Gpu => gpus::detect(&rank.setup.device),
            Hardware::Ascend => Some(chip?.peaks(rank)),
        })
    }

    /// Case, punctuation and the vendor's name do not matter, and `H100` stands for the first of its variants.
    fn named(name: &str) -> Result<Self, Text> {
        let wanted = plain(name);
        let whole = known_devices().find(|peaks| plain(&peaks.device) == wanted);
        let family = || {
            known_devices().find(|peaks| peaks.device.split('-').next().map(plain) == Some(wanted.clone()))
        };
        let found = whole.or_else(family).map(|peaks| Self { origin: PeakOrigin::Chosen, ..peaks });
        found.ok_or_else(|| {
            let devices: Vec<Value> = known_devices().map(|peaks| Value::Word(peaks.device)).collect();
            text!("peaks.no-such-device", name = Value::word(name), devices = devices)
        })
    }

    pub fn description(&self) -> Text {
        let basis = text!(format!("peaks.basis.{}", self.basis.name()));
        let key = format!("peaks.origin.{}", self.origin.name());
        text!(key, device = Value::word(&self.device), basis = basis)
    }

    /// `calls_per_nano` is the mean of 1 / duration. `may_round` says that FP32 operands usually run as TF32.
    pub fn roofline(&self, cost: &Cost, calls_per_nano: f64, may_round: bool) -> Option<Roofline> {
        let peak = |key: String| self.tflops.get(&key).map(|&tflops| (cost.flops / (tflops * 1e3), key));
        let compute = if cost.on_matrix_units {
            let exact = peak(format!("matrix_{}", type_key(cost.dtype)))?;
            // A rate above the FP32 peak proves that the operands were rounded.
            let rounds = cost.dtype == DataType::Float32 && (may_round || exact.0 * calls_per_nano > 1.0);
            Some(peak("matrix_tf32".to_owned()).filter(|_| rounds).unwrap_or(exact))
        } else {
            peak(format!("vector_{}", type_key(cost.dtype))).or_else(|| peak("vector_fp32".to_owned()))
        };
        let (compute_time, peak) = compute.map_or((0.0, None), |(time, key)| (time, Some(key)));
        let memory_time = cost.bytes / self.gb_per_s;
        let bound = if compute_time >= memory_time { Bound::Compute } else { Bound::Memory };
        let efficiency = compute_time.max(memory_time) * calls_per_nano;
        efficiency.is_finite().then_some(Roofline { compute_time, bound, efficiency, peak })
    }
}

fn type_key(dtype: DataType) -> &'static str {
    match dtype {
        DataType::Bool | DataType::Int8 => "int8",
        DataType::Int4 => "int4",
        DataType::Int16 => "int16",
        DataType::Int32 => "int32",
        DataType::Int64 => "int64",
        DataType::Float4 => "fp4",
        DataType::Float8 => "fp8",
        DataType::Float16 => "fp16",
        DataType::BFloat16 => "bf16",
        DataType::Float32 => "fp32",
        DataType::Float64 => "fp64",
    }
}

fn plain(name: &str) -> String {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let vendors = ["ascend", "nvidia", "amd", "instinct", "tesla"];
    vendors.iter().fold(letters.to_ascii_lowercase(), |name, vendor| name.replace(vendor, ""))
}
