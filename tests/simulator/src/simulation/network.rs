//! The kernels of a transformer layer, timed by their FLOPs and bytes.
//!
//! Rates and pipe ratios are those of an LLM training step recorded on a 910B: matrix products at about 80%
//! of peak, attention at about 55%, vector kernels at about 1.1 TB/s.

use std::sync::Arc;

use super::{FaultKind, Scenario};
use crate::{Core, Kernel};

const MATMUL_FLOPS_PER_US: f64 = 275e6;
const ATTENTION_FLOPS_PER_US: f64 = 190e6;
const BYTES_PER_US: f64 = 1.15e6;
const KERNEL_START_US: f64 = 3.0;
const SEQUENCE: u64 = 2048;
const HEAD: u64 = 128;
const EXPERTS_PER_RANK: u64 = 2;
const SIDE_TASKS: usize = 4;

pub(super) type Kernels = Vec<Arc<Kernel>>;

/// A matrix product with whatever surrounds it, and the two products of its backward pass.
pub(super) struct Linear {
    pub forward: Kernels,
    pub input_gradient: Kernels,
    pub weight_gradient: Kernels,
    pub parameters: u64,
}

pub(super) struct Layer {
    /// Elements of the activations that pass between layers.
    pub activations: u64,
    pub norm: [Kernels; 2],
    pub qkv: Linear,
    /// Forward, then backward, like the other pairs.
    pub attention: [Kernels; 2],
    pub projection: Linear,
    pub up: Linear,
    pub activation: [Kernels; 2],
    pub down: Linear,
    pub residual: Kernels,
    /// Tasks on a second stream.
    pub side: Kernels,
    pub head: Option<Linear>,
}

fn shared(kernels: impl IntoIterator<Item = Kernel>) -> Kernels {
    kernels.into_iter().map(Arc::new).collect()
}

/// A kernel that reads and writes `elements` two-byte values in all.
fn streaming(op_type: &str, elements: u64, inputs: &str, outputs: &str) -> Kernel {
    let duration = KERNEL_START_US + 2.0 * elements as f64 / BYTES_PER_US;
    Kernel::vector(op_type, duration).shapes(inputs, outputs).vec(0.45).mte2(0.88).mte3(0.3)
}

fn product(m: u64, k: u64, n: u64) -> Kernel {
    let arithmetic = 2.0 * (m * k * n) as f64 / MATMUL_FLOPS_PER_US;
    let traffic = 2.0 * (m * k + k * n + m * n) as f64 / BYTES_PER_US;
    Kernel::matmul(m, k, n, KERNEL_START_US + arithmetic.max(traffic)).mac(0.82).mte2(0.78)
}

impl Layer {
    pub fn new(scenario: &Scenario, rank: u32, variant: u32) -> Self {
        let (hidden, tp) = (scenario.workload.hidden, u64::from(scenario.parallel.tp));
        let tokens = scenario.workload.tokens + SEQUENCE * u64::from(variant);
        let (width, inner) = (hidden / tp, 4 * hidden / tp);
        let conversion = scenario.severity(FaultKind::RedundantConversion, rank);
        let dense = |k, n| Linear::new(tokens, k, n, conversion, false);
        let routed = routed_tokens(scenario, rank, tokens);
        let expert = |k, n| Linear::new(routed, k, n, conversion, scenario.parallel.ep > 1);

        let (all, shape) = (tokens * hidden, format!("{tokens},{hidden}"));
        let (gates, gated) = (format!("{routed},{}", 2 * inner), format!("{routed},{inner}"));
        let mut residual = vec![streaming("Add", 3 * all, &format!("{shape};{shape}"), &shape)];
        if scenario.fault(FaultKind::AicpuFallback).is_some() {
            let index =
                streaming("IndexPut", all / 2, &format!("{shape};{tokens}"), &shape).op("aten::index_put_");
            let slowdown = scenario.severity(FaultKind::AicpuFallback, rank);
            let (duration_us, blocks) = (index.duration_us * (1.0 + slowdown), 1);
            residual.push(if slowdown > 0.0 {
                Kernel { core: Core::AiCpu, duration_us, blocks, ..index }
            } else {
                index
            });
        }
        let side_us = scenario.severity(FaultKind::CrossStreamWait, rank) * 1000.0 / SIDE_TASKS as f64;
        let mask = Kernel::vector("DropOutGenMask", side_us).shapes(&shape, &shape).stream(3);
        let vocabulary =
            (scenario.severity(FaultKind::UnbalancedStage, rank) * width as f64) as u64 / 256 * 256;
        Self {
            activations: all,
            norm: [
                streaming("RmsNorm", 2 * all, &format!("{shape};{hidden}"), &shape)
                    .op("aten::_fused_rms_norm"),
                streaming("RmsNormGrad", 3 * all, &format!("{shape};{shape};{hidden}"), &shape)
                    .op("aten::_fused_rms_norm_backward"),
            ]
            .map(|kernel| shared([kernel])),
            qkv: dense(hidden, 3 * width),
            attention: attention(tokens, width),
            projection: dense(width, hidden),
            up: expert(hidden, 2 * inner),
            activation: [
                streaming("SwiGlu", 3 * routed * inner, &gates, &gated).op("fused::swiglu"),
                streaming("SwiGluGrad", 5 * routed * inner, &format!("{gated};{gates}"), &gates)
                    .op("fused::swiglu_backward"),
            ]
            .map(|kernel| shared([kernel])),
            down: expert(inner, hidden),
            residual: shared(residual),
            side: shared(vec![mask; if side_us > 0.0 { SIDE_TASKS } else { 0 }]),
            head: (vocabulary > 0).then(|| dense(hidden, vocabulary)),
        }
    }

    pub fn parameters(&self) -> u64 {
        [&self.qkv, &self.projection, &self.up, &self.down].iter().map(|linear| linear.parameters).sum()
    }
}

/// An overloaded rank takes its extra tokens from the other ranks of its expert group.
fn routed_tokens(scenario: &Scenario, rank: u32, tokens: u64) -> u64 {
    let Some(fault) = scenario.fault(FaultKind::OverloadedExpert) else { return tokens };
    let (tp, ep, hot) = (scenario.parallel.tp, scenario.parallel.ep, fault.ranks[0]);
    if rank / (tp * ep) != hot / (tp * ep) || rank % tp != hot % tp {
        return tokens;
    }
    let weight = if rank == hot { 1.0 + fault.severity } else { 1.0 };
    (tokens as f64 * weight * f64::from(ep) / (f64::from(ep) + fault.severity)) as u64
}

fn attention(tokens: u64, width: u64) -> [Kernels; 2] {
    let sequence = tokens.min(SEQUENCE);
    let (batch, heads) = (tokens / sequence, width / HEAD);
    let shape = format!("{batch},{heads},{sequence},{HEAD}");
    let statistics = format!("{batch},{heads},{sequence},8");
    let forward_us = 4.0 * (tokens * sequence * width) as f64 / ATTENTION_FLOPS_PER_US;
    let kernel = |op_type, passes: f64, inputs: usize, outputs: &str| {
        Kernel::new(op_type, Core::MixCube, KERNEL_START_US + passes * forward_us)
            .shapes(&vec![shape.as_str(); inputs].join(";"), outputs)
            .mac(0.56)
            .mte2(0.72)
            .fixpipe(0.8)
    };
    let forward = kernel("FlashAttentionScore", 1.0, 3, &format!("{statistics};{statistics};;{shape}"));
    let backward = kernel("FlashAttentionScoreGrad", 2.5, 4, &format!("{shape};{shape};{shape}"));
    [shared([forward.scalars(&["0.", "False", "False"])]), shared([backward])]
}

impl Linear {
    fn new(tokens: u64, k: u64, n: u64, conversion: f64, grouped: bool) -> Self {
        let pass = |m: u64, k: u64, n: u64| {
            let mut kernel = product(m, k, n);
            if grouped {
                let inputs = format!("{m},{k};{EXPERTS_PER_RANK},{k},{n};{EXPERTS_PER_RANK}");
                kernel =
                    kernel.shapes(&inputs, &format!("{m},{n}")).dtypes("DT_BF16;DT_BF16;INT64", "DT_BF16");
                kernel = Kernel { op_type: "GroupedMatmul".into(), ..kernel }.op("aten::_grouped_mm");
            }
            if conversion == 0.0 {
                return shared([kernel]);
            }
            let convert = |columns: u64, from, to| {
                let shape = format!("{m},{columns}");
                let elements = (2.0 * conversion * (m * columns) as f64) as u64;
                streaming("TransData", elements, &shape, &shape).formats(from, to)
            };
            shared([convert(k, "ND", "FRACTAL_NZ"), kernel, convert(n, "FRACTAL_NZ", "ND")])
        };
        let mut weight_gradient = product(k, tokens, n);
        if grouped {
            let (inputs, outputs) =
                (format!("{k},{tokens};{tokens},{n}"), format!("{EXPERTS_PER_RANK},{k},{n}"));
            weight_gradient = Kernel { op_type: "GroupedMatmul".into(), ..weight_gradient };
            weight_gradient = weight_gradient.shapes(&inputs, &outputs).op("aten::_grouped_mm");
        }
        Self {
            forward: pass(tokens, k, n),
            input_gradient: pass(tokens, n, k),
            weight_gradient: shared([weight_gradient]),
            parameters: k * n,
        }
    }
}

pub(super) fn embedding(tokens: u64, hidden: u64) -> Kernels {
    let inputs = format!("151936,{hidden};{tokens}");
    let lookup = streaming("GatherV2", 2 * tokens * hidden, &inputs, &format!("{tokens},{hidden}"));
    shared([lookup.dtypes("DT_BF16;INT64", "DT_BF16").op("aten::embedding")])
}

/// One fused pass over this rank's share of the parameters, gradients and moments.
pub(super) fn optimizer(parameters: u64) -> Kernels {
    let shape = parameters.to_string();
    let inputs = [shape.as_str(); 4].join(";");
    shared([streaming("ApplyAdamWV2", 7 * parameters, &inputs, &shape).op("aten::_fused_adamw_")])
}
