//! The peaks of data-centre GPUs, and which of them a trace was recorded on.

use super::rates::{Basis, PeakOrigin, Peaks, rates};
use crate::model::Device;

const GIB: u64 = 1 << 30;
const KEYS: [&str; 12] = [
    "matrix_fp16",
    "matrix_bf16",
    "matrix_tf32",
    "matrix_fp32",
    "matrix_fp64",
    "matrix_fp8",
    "matrix_int8",
    "matrix_fp4",
    "vector_fp16",
    "vector_bf16",
    "vector_fp32",
    "vector_fp64",
];

/// Name, basis, GB/s, then dense TFLOPS in the order of `KEYS`. An MI250 shows as two devices; its row is for one.
#[rustfmt::skip]
const MODELS: &[(&str, Basis, f64, [f64; 12])] = &[
    ("V100",             Basis::Datasheet,   900., [ 125.,    0.,    0.,  15.7,  7.8,    0.,    0.,     0.,   0.,   0.,  15.7, 7.8]),
    ("A100-80GB",        Basis::Datasheet,  2039., [ 312.,  312.,  156.,  19.5, 19.5,    0.,  624.,     0.,   0.,   0.,  19.5, 9.7]),
    ("A100-40GB",        Basis::Datasheet,  1555., [ 312.,  312.,  156.,  19.5, 19.5,    0.,  624.,     0.,   0.,   0.,  19.5, 9.7]),
    ("H100-SXM",         Basis::Datasheet,  3350., [ 989.,  989., 494.5,   67.,  67., 1979., 1979.,     0.,   0.,   0.,   67., 34.]),
    ("H100-PCIe",        Basis::Datasheet,  2000., [ 756.,  756.,  378.,   51.,  51., 1513., 1513.,     0.,   0.,   0.,   51., 26.]),
    ("H200",             Basis::Datasheet,  4800., [ 989.,  989., 494.5,   67.,  67., 1979., 1979.,     0.,   0.,   0.,   67., 34.]),
    ("B200",             Basis::Datasheet,  8000., [2250., 2250., 1125.,   75.,   0., 4500., 4500.,  9000.,   0.,   0.,   75.,  0.]),
    ("MI210",            Basis::Datasheet,  1638., [ 181.,  181.,    0.,  45.3, 45.3,    0.,  181.,     0.,   0.,   0.,  22.6, 22.6]),
    ("MI250X",           Basis::Datasheet,  1640., [191.5, 191.5,    0.,  47.9, 47.9,    0., 191.5,     0.,   0.,   0.,  23.9, 23.9]),
    ("MI300X",           Basis::Achievable, 5300., [ 654.,  708.,    0.,  163.,  81., 1273., 2600.,     0., 163., 163.,   81., 40.]),
    ("MI300X-datasheet", Basis::Datasheet,  5300., [1307., 1307.,    0., 163.4,   0., 2615., 2615.,     0.,   0.,   0., 163.4,  0.]),
    ("MI325X",           Basis::Achievable, 6000., [ 794.,  843.,    0.,  194.,  97., 1519., 3094.,     0., 194., 194.,   97., 48.]),
    ("MI325X-datasheet", Basis::Datasheet,  6000., [1307., 1307.,    0., 163.4,   0., 2615., 2615.,     0.,   0.,   0., 163.4,  0.]),
    ("MI355X",           Basis::Datasheet,  8000., [2500., 2500.,    0.,  157.,   0., 5000., 5000., 10100.,   0.,   0.,  157.,  0.]),
];

pub(super) fn models() -> impl Iterator<Item = Peaks> {
    MODELS.iter().map(|&(name, basis, gb_per_s, tflops)| Peaks {
        device: name.to_owned(),
        basis,
        origin: PeakOrigin::Detected,
        gb_per_s,
        tflops: rates(KEYS.into_iter().zip(tflops)),
    })
}

pub(super) fn detect(device: &Device) -> Option<Peaks> {
    let (name, origin) = match by_name(device) {
        Some(name) => (name, PeakOrigin::Detected),
        None => (by_architecture(device)?, PeakOrigin::Assumed),
    };
    models().find(|peaks| peaks.device == name).map(|peaks| Peaks { origin, ..peaks })
}

fn by_name(device: &Device) -> Option<&'static str> {
    let name = device.name.as_deref()?.to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let says = |wanted: &[&str]| wanted.iter().any(|word| words.contains(word));
    // A slice of a partitioned card has the card's name and a fraction of its rates.
    if says(&["MIG"]) {
        return None;
    }
    Some(match () {
        () if says(&["A100", "A800"]) && says(&["40GB"]) => "A100-40GB",
        () if says(&["A100", "A800"]) => a100(device),
        () if says(&["H100", "H800"]) && says(&["PCIE"]) => "H100-PCIe",
        () if says(&["H100", "H800"]) => "H100-SXM",
        () if says(&["MI250"]) => "MI250X",
        () => MODELS.iter().map(|model| model.0).find(|model| words.contains(model))?,
    })
}

/// For a name that is empty or generic, as ROCm's often is.
fn by_architecture(device: &Device) -> Option<&'static str> {
    let has_over = |gib: u64| device.memory_bytes.is_some_and(|bytes| bytes > gib * GIB);
    Some(match (device.architecture?, device.matrix_cores?, device.warp_size == Some(64)) {
        ((7, 0), 80, false) => "V100",
        ((8, 0), 108, false) => a100(device),
        ((9, 0), 132, false) if has_over(120) => "H200",
        ((9, 0), 132, false) => "H100-SXM",
        ((9, 0), 114, false) => "H100-PCIe",
        ((10, _), 148, false) => "B200",
        ((9, 0), 104, _) => "MI210",
        ((9, 0), 110, _) => "MI250X",
        ((9, 4), 304, _) if has_over(224) => "MI325X",
        ((9, 4), 304, _) => "MI300X",
        ((9, 5), 256, _) => "MI355X",
        _ => return None,
    })
}

fn a100(device: &Device) -> &'static str {
    if device.memory_bytes.is_some_and(|bytes| bytes < 60 * GIB) { "A100-40GB" } else { "A100-80GB" }
}
