//! The Ascend chips. `docs/hardware.md` says where each source is found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::Generation::*;
use crate::model::Device;

/// Where a profile leaves several open, the first is the commonest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Generation {
    /// The 910B.
    A2,
    /// Two dies in a package, each a device of its own.
    A3,
    Ascend950,
    Ascend910A,
    Ascend310P,
    Ascend310B,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Npu {
    pub name: &'static str,
    pub generation: Generation,
    pub matrix_cores: u32,
    /// The rated clock, and the one that profiles show under load.
    pub megahertz: [u32; 2],
    pub gb_per_s: f64,
    pub source: &'static str,
}

const CANN: &str = "CANN platform_config, msmodeling";
const MSMODELING: &str = "msmodeling";
const WHITE_PAPER: &str = "Ascend 950 white paper, msmodeling";
const PRODUCT: &str = "Huawei product specifications";

#[rustfmt::skip]
pub(crate) static NPUS: [Npu; 16] = [
    npu("Ascend910B1",    A2,         24, [1850, 1850], 1600.0, CANN),
    npu("Ascend910B2",    A2,         24, [1800, 1800], 1600.0, CANN),
    npu("Ascend910B3",    A2,         20, [1800, 1800], 1600.0, CANN),
    npu("Ascend910B4",    A2,         20, [1500, 1650],  800.0, CANN),
    npu("Ascend910B4-1",  A2,         20, [1500, 1650], 1600.0, CANN),
    npu("AscendA3-752T",  A3,         24, [1800, 1800], 1600.0, MSMODELING),
    npu("AscendA3-560T",  A3,         20, [1500, 1650], 1600.0, MSMODELING),
    npu("Ascend950PR-32", Ascend950,  32, [1650, 1650], 1600.0, WHITE_PAPER),
    npu("Ascend950PR-28", Ascend950,  28, [1650, 1650], 1400.0, WHITE_PAPER),
    npu("Ascend950DT-36", Ascend950,  36, [1650, 1650], 4000.0, WHITE_PAPER),
    npu("Ascend950DT-32", Ascend950,  32, [1650, 1650], 4000.0, WHITE_PAPER),
    npu("Ascend950DT-28", Ascend950,  28, [1650, 1650], 4000.0, WHITE_PAPER),
    npu("Atlas350",       Ascend950,  28, [1650, 1650], 1400.0, MSMODELING),
    npu("Ascend910A",     Ascend910A, 32, [1000, 1000], 1200.0, PRODUCT),
    npu("Ascend310P",     Ascend310P,  8, [1080, 1080],  204.8, PRODUCT),
    npu("Ascend310B1",    Ascend310B,  1, [1224, 1224],   51.2, PRODUCT),
];

const fn npu(
    name: &'static str,
    generation: Generation,
    matrix_cores: u32,
    megahertz: [u32; 2],
    gb_per_s: f64,
    source: &'static str,
) -> Npu {
    Npu { name, generation, matrix_cores, megahertz, gb_per_s, source }
}

impl Generation {
    /// Those that a profile's name for the chip can mean. An A3 calls itself a 910B.
    pub(super) fn named(name: &str) -> &'static [Self] {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match () {
            () if starts(&["Ascend910B"]) => &[A2, A3],
            () if starts(&["Ascend910_93", "Ascend910C"]) => &[A3],
            () if starts(&["Ascend950", "Ascend910_95"]) => &[Ascend950],
            () if starts(&["Ascend910A", "Ascend910Pr"]) || name == "Ascend910" => &[Ascend910A],
            () if starts(&["Ascend310P"]) => &[Ascend310P],
            () if starts(&["Ascend310B"]) => &[Ascend310B],
            () => &[],
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            A2 => "A2",
            A3 => "A3",
            Ascend950 => "950",
            Ascend910A => "910A",
            Ascend310P => "310P",
            Ascend310B => "310B",
        }
    }

    /// Each cube core has two vector cores beside it. Otherwise one core does both kinds of work.
    pub fn has_split_cores(self) -> bool {
        matches!(self, A2 | A3 | Ascend950)
    }

    /// What one core does in a cycle. A cube core multiplies two 16 x 16 matrices of a 16-bit type.
    #[rustfmt::skip]
    pub fn flops_per_cycle(self) -> &'static [(&'static str, f64)] {
        match self {
            A2 | A3 => &[
                ("matrix_fp16", 8192.0), ("matrix_bf16", 8192.0), ("matrix_tf32", 4096.0), ("matrix_fp32", 2048.0),
                ("matrix_int8", 16384.0), ("vector_fp16", 256.0), ("vector_fp32", 128.0),
            ],
            Ascend950 => &[
                ("matrix_fp16", 8192.0), ("matrix_bf16", 8192.0), ("matrix_tf32", 4096.0), ("matrix_fp8", 16384.0),
                ("matrix_int8", 16384.0), ("matrix_fp4", 32768.0),
                ("vector_fp16", 512.0), ("vector_bf16", 512.0), ("vector_fp32", 256.0),
            ],
            Ascend910A | Ascend310P | Ascend310B => &[
                ("matrix_fp16", 8192.0), ("matrix_int8", 16384.0), ("vector_fp16", 256.0), ("vector_fp32", 128.0),
            ],
        }
    }
}

impl Npu {
    pub fn vector_cores(&self) -> u32 {
        self.matrix_cores * if self.generation.has_split_cores() { 2 } else { 1 }
    }

    pub fn runs_at(&self, megahertz: u32) -> bool {
        self.megahertz.contains(&megahertz)
    }
}

/// The slowest clock that any chip of the device's family is sold with.
pub(crate) fn lowest_rated_megahertz(device: &Device) -> Option<u32> {
    let generations = Generation::named(device.name.as_deref()?);
    // The 310B has slower members than the listed one.
    let family =
        NPUS.iter().filter(|npu| generations.contains(&npu.generation) && npu.generation != Ascend310B);
    family.map(|npu| npu.megahertz[0]).min()
}
