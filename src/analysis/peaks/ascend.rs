//! Ascend peaks, which follow from the number of cores and their clock. A profile names only the chip's family.

use super::rates::{Basis, PeakOrigin, Peaks, rates};
use crate::analysis::statistics::upper_median;
use crate::model::{CoreClass, Counter, Device, Hardware, Nanos, Problem, Rank};

/// A cube core multiplies two 16 x 16 matrices a cycle.
const MATRIX_FLOPS_PER_CYCLE: f64 = 8192.0;
const VECTOR_FLOPS_PER_CYCLE: f64 = 256.0;
/// Counters of shorter kernels are dominated by start-up.
const STEADY: Nanos = 20_000;
/// Tensors this large cannot be served from cache.
const PAST_CACHE_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy)]
struct Model {
    name: &'static str,
    matrix_cores: u32,
    vector_cores: u32,
    megahertz: u32,
    gb_per_s: f64,
}

const MODELS: [Model; 6] = [
    Model { name: "Ascend910B1", matrix_cores: 24, vector_cores: 48, megahertz: 1850, gb_per_s: 1600.0 },
    Model { name: "Ascend910B2", matrix_cores: 24, vector_cores: 48, megahertz: 1800, gb_per_s: 1600.0 },
    Model { name: "Ascend910B3", matrix_cores: 20, vector_cores: 40, megahertz: 1800, gb_per_s: 1600.0 },
    Model { name: "Ascend910B4", matrix_cores: 20, vector_cores: 40, megahertz: 1500, gb_per_s: 800.0 },
    Model { name: "Ascend910A", matrix_cores: 32, vector_cores: 32, megahertz: 1000, gb_per_s: 1200.0 },
    Model { name: "Ascend310P", matrix_cores: 8, vector_cores: 8, megahertz: 1080, gb_per_s: 204.8 },
];

pub(super) fn models() -> impl Iterator<Item = Peaks> {
    let atlas_350 = Peaks {
        device: "Atlas350".to_owned(),
        basis: Basis::Datasheet,
        origin: PeakOrigin::Detected,
        gb_per_s: 1400.0,
        tflops: rates([
            ("matrix_fp16", 378.0),
            ("matrix_bf16", 378.0),
            ("matrix_fp32", 189.0),
            ("matrix_int8", 756.0),
        ]),
    };
    let listed = MODELS.into_iter().map(|model| model.peaks(model.name.to_owned(), PeakOrigin::Detected));
    listed.chain([atlas_350])
}

/// The slowest clock that any chip of the device's family is sold with.
pub(crate) fn lowest_rated_megahertz(device: &Device) -> Option<u32> {
    let family = device.name.as_deref()?;
    MODELS.iter().filter(|model| model.name.starts_with(family)).map(|model| model.megahertz).min()
}

impl Model {
    fn peaks(self, device: String, origin: PeakOrigin) -> Peaks {
        let tflops =
            |cores: u32, per_cycle: f64| f64::from(cores) * f64::from(self.megahertz) * per_cycle / 1e6;
        let matrix = tflops(self.matrix_cores, MATRIX_FLOPS_PER_CYCLE);
        let vector = tflops(self.vector_cores, VECTOR_FLOPS_PER_CYCLE);
        // Chips with one kind of core multiply neither BF16 nor FP32 matrices.
        let wide = if self.vector_cores > self.matrix_cores { matrix } else { 0.0 };
        let tflops = rates([
            ("matrix_fp16", matrix),
            ("matrix_bf16", wide),
            ("matrix_tf32", wide / 2.0),
            ("matrix_fp32", wide / 4.0),
            ("matrix_int8", matrix * 2.0),
            ("vector_fp16", vector),
            ("vector_fp32", vector / 2.0),
        ]);
        Peaks { device, basis: Basis::Datasheet, origin, gb_per_s: self.gb_per_s, tflops }
    }
}

/// The chip as far as the profile shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chip {
    pub matrix_cores: u32,
    pub vector_cores: u32,
    pub cores_from: CoreEvidence,
    pub megahertz: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CoreEvidence {
    Recorded,
    /// Some kernels have exactly as many blocks as a known chip has cores.
    FullKernels,
    /// Only the family is known, so this is its smallest member.
    Family,
}

impl Chip {
    pub fn of(rank: &Rank) -> Option<Self> {
        let device = &rank.setup.device;
        if rank.setup.hardware != Some(Hardware::Ascend) {
            return None;
        }
        let is_unified =
            rank.specs.iter().any(|(_, spec)| spec.core.is_some_and(|core| core.class == CoreClass::Unified));
        let family =
            device.name.as_deref().filter(|name| MODELS.iter().any(|model| model.name.starts_with(name)));
        let could_be = |model: &Model| match family {
            Some(family) => model.name.starts_with(family),
            None => is_unified == (model.matrix_cores == model.vector_cores),
        };
        let candidates: Vec<Model> = MODELS.into_iter().filter(could_be).collect();
        let cores = |model: Model| (model.matrix_cores, model.vector_cores);
        let recorded = |count: Option<u32>| count.filter(|&count| count > 0);
        let ((matrix_cores, vector_cores), cores_from) = if let Some(matrix) = recorded(device.matrix_cores) {
            ((matrix, recorded(device.vector_cores).unwrap_or(matrix)), CoreEvidence::Recorded)
        } else if let Some(full) = filled(rank, &candidates).map(cores) {
            (full, CoreEvidence::FullKernels)
        } else {
            (candidates.into_iter().map(cores).min()?, CoreEvidence::Family)
        };
        let megahertz =
            device.rated_megahertz.or_else(|| rank.clock.iter().map(|sample| sample.megahertz).max());
        let megahertz = recorded(megahertz).or_else(|| clock_from_cycles(rank, matrix_cores));
        let is_blind = cores_from == CoreEvidence::Family && family.is_none() && megahertz.is_none();
        (!is_blind).then_some(Self { matrix_cores, vector_cores, cores_from, megahertz })
    }

    pub(super) fn peaks(&self, rank: &Rank) -> Peaks {
        let distance = |model: &Model| {
            // Without a clock, the commonest.
            let clock = model.megahertz.abs_diff(self.megahertz.unwrap_or(1800));
            (model.matrix_cores.abs_diff(self.matrix_cores), clock, model.megahertz)
        };
        let nearest = MODELS.into_iter().min_by_key(distance).unwrap_or(MODELS[0]);
        let megahertz = self.megahertz.unwrap_or(nearest.megahertz);
        // The 910B4 comes with either of two kinds of memory, one twice as fast.
        let is_faster = nearest.name.ends_with("B4") && streaming_rate(rank) > nearest.gb_per_s;
        let gb_per_s = nearest.gb_per_s * if is_faster { 2.0 } else { 1.0 };
        let (matrix_cores, vector_cores) = (self.matrix_cores, self.vector_cores);
        let is_listed = (nearest.matrix_cores, nearest.megahertz) == (matrix_cores, megahertz);
        let family = nearest.name.trim_end_matches(|c: char| c.is_ascii_digit());
        let name = if is_listed { nearest.name } else { rank.setup.device.name.as_deref().unwrap_or(family) };
        let is_known = self.cores_from != CoreEvidence::Family && self.megahertz.is_some();
        let is_detected = is_known && nearest.matrix_cores == matrix_cores;
        let origin = if is_detected { PeakOrigin::Detected } else { PeakOrigin::Assumed };
        let model = Model { matrix_cores, vector_cores, megahertz, gb_per_s, ..nearest };
        model.peaks(format!("{name} ({matrix_cores} × {megahertz} MHz)"), origin)
    }
}

/// The largest of `models` that some kernel has exactly one block per core for.
fn filled(rank: &Rank, models: &[Model]) -> Option<Model> {
    let largest = |on_matrix_cores: bool| {
        let fills = |model: &&Model| {
            let cores = if on_matrix_cores { model.matrix_cores } else { model.vector_cores };
            rank.specs.iter().any(|(_, spec)| {
                let is_matrix = match spec.core.map(|core| core.class) {
                    Some(CoreClass::Matrix | CoreClass::MixedMatrix) => true,
                    Some(CoreClass::Unified) => rank.operators[spec.operator].kind.uses_matrix_units(),
                    _ => false,
                };
                is_matrix == on_matrix_cores && spec.blocks == Some(cores)
            })
        };
        models.iter().filter(fills).max_by_key(|model| model.matrix_cores).copied()
    };
    // Vector kernels often have more blocks than there are cores, so they come second.
    largest(true).or_else(|| largest(false))
}

/// Cycles per block and microsecond in the best-filled kernel, rounded up to a clock that chips have.
fn clock_from_cycles(rank: &Rank, cores: u32) -> Option<u32> {
    const CLOCKS: [u32; 6] = [1000, 1080, 1500, 1650, 1800, 1850];
    const PLAUSIBLE: std::ops::Range<f64> = 500.0..2100.0;
    let clocks =
        rank.kernels.iter().filter(|(_, kernel)| kernel.duration >= STEADY).filter_map(|(id, kernel)| {
            let blocks = rank.specs[kernel.spec].blocks.filter(|blocks| (1..=cores).contains(blocks))?;
            let cycles = f64::from(rank.counters.get(id, Counter::MatrixCycles)?);
            Some(cycles / f64::from(blocks) / kernel.duration as f64 * 1000.0)
        });
    let fastest = clocks.filter(|clock| PLAUSIBLE.contains(clock)).reduce(f64::max)?;
    // The cores are busy for a little less than a kernel's duration.
    let is_near = |clock: &u32| (0.95..1.003).contains(&(fastest / f64::from(*clock)));
    Some(CLOCKS.into_iter().find(is_near).unwrap_or((fastest / 50.0).ceil() as u32 * 50))
}

/// The median GB/s of the kernels that sweep more than the cache holds; 0 without any.
fn streaming_rate(rank: &Rank) -> f64 {
    let rates =
        rank.kernels.iter().filter(|(_, kernel)| kernel.duration >= STEADY).filter_map(|(id, kernel)| {
            let workload = rank.operators[rank.spec_of(id).operator].workload.as_ref()?;
            let Problem::Sweep { bytes: bytes @ PAST_CACHE_BYTES.., .. } = workload.problem else {
                return None;
            };
            Some(bytes as f64 / kernel.duration as f64)
        });
    upper_median(rates).unwrap_or(0.0)
}
