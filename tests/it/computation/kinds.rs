//! Ascend's serving kernels: their kinds, and the costs that their shapes allow.

use slowstep::report::Outcome;
use slowstep_simulator::{Core, Format, Job, Kernel};

use super::{computation, job, kernel_gain, report, row};
use crate::support::{analyse, analyse_path, assert_close, finding, outcome, real};

/// Types, with their kind and category.
const KINDS: &[(&str, &str, &str)] = &[
    (
        "FusedInferAttentionScore PagedAttentionMaskNdKernel KvQuantSparseFlashAttention SparseAttnSharedkv MLAKernel \
         RingMLAPrefillBF16Kernel MlaPrologV3 SparseFlashMla VllmQuantLightningIndexer Compressor NsaCompress \
         RecurrentGatedDeltaRule ChunkFwdO RecurrentKda fused_gdn_gating_kernel",
        "attention",
        "attention",
    ),
    ("ScatterPaCache KvRmsNormRopeCache StoreKVBlock ReshapeAndCacheNdKernel", "cache_write", "attention"),
    ("GroupedMatmulSwigluQuant GroupedMatmulFinalizeRouting MoeGroupedMatmul", "grouped_matmul", "gemm"),
    ("AlltoAllQuantMatmul MatmulAllreduceAddRmsnorm DispatchFFNCombine", "matmul_with_communication", "gemm"),
    ("MoeDistributeDispatchV2 DistributeBarrier NotifyDispatch", "communication", "communication"),
    ("MoeGatingTopK MoeInitRoutingV3 MoeTokenUnpermute DispatchLayout", "moe", "moe"),
    ("InterleaveRope RopeWithSinCosCache _triton_rope", "rotary", "elementwise"),
    ("DynamicQuant DynamicBlockQuant AscendAntiQuantV2", "quantize", "elementwise"),
    ("triton_rms_kernel GemmaRmsNorm", "rms_norm", "normalisation"),
    ("ApplyTopKTopPWithSorted rejection_greedy_sample_triton", "sampling", "sampling"),
    ("ScatterNdUpdateV2 GatherV2", "index", "movement"),
    ("ApplyAdamWV2", "fused_optimizer", "optimizer"),
    ("AdaptiveAvgPool3dGrad", "pooling", "reduce"),
    ("SuperKernel", "super_kernel", "triton"),
    ("MyOwnKernel", "other", "other"),
];

#[test]
fn serving_kernels_get_their_kind_with_and_without_a_recorded_type() {
    let types = || {
        KINDS
            .iter()
            .flat_map(|&(types, kind, category)| types.split(' ').map(move |one| (one, kind, category)))
    };
    let kernels: Vec<_> = types().map(|(name, ..)| Kernel::vector(name, 50.0).name(name)).collect();
    for format in [Format::Db, Format::TextLevel0] {
        let report = analyse(job(&kernels).files(format));
        for (name, kind, category) in types() {
            let row = row(&report, name);
            assert_eq!((name, row.kind.as_str(), row.category.as_str()), (name, kind, category));
        }
    }
}

#[test]
fn level0_shows_a_fallback_in_its_name_and_never_passes() {
    let level0 = |duration| {
        let files = job(&[Kernel::aicpu("Index", duration)]).files(Format::TextLevel0);
        analyse(files.into_iter().filter(|(path, _)| path.ends_with("kernel_details.csv")))
    };
    assert_close(kernel_gain(finding(&level0(3000.0), "aicpu-fallback")), 3000.0, 1.0);
    assert_eq!(outcome(&level0(1.0), "aicpu-fallback"), Outcome::MissingData);
}

#[test]
fn a_real_level0_decode_falls_back_to_the_ai_cpu() {
    finding(&analyse_path(real!("ascend/field/decode-level0")), "aicpu-fallback");
}

fn grouped(op_type: &str, rows: u64, outputs: &str, duration: f64) -> Kernel {
    Kernel::new(op_type, Core::Cube, duration).shapes(&format!("{rows},7168;256,7168,4096"), outputs)
}

#[test]
fn eight_rows_reach_at_most_eight_experts() {
    let operands = 2.0 * 8.0 * 7168.0 * (1.0 + 4096.0);
    let report = report(&[
        grouped("GroupedMatmul", 8, "8,4096", 1468.0),
        grouped("GroupedMatmulSwigluQuant", 8, "8,2048;8", 1468.0),
    ]);
    let (plain, gated) = (row(&report, "GroupedMatmul"), row(&report, "GroupedMatmulSwigluQuant"));
    assert_eq!(plain.bytes, Some(operands + 2.0 * 8.0 * 4096.0));
    assert_close(plain.efficiency.unwrap(), 0.2, 0.005);
    assert!(plain.cost_is_upper_bound && gated.flops == plain.flops);
}

#[test]
fn padded_rows_that_the_matrix_pipe_never_ran_leave_no_cost() {
    // All rows would keep the matrix pipe busy for about half of the time.
    let flops = |mac| {
        let report = report(&[grouped("GroupedMatmul", 131_072, "131072,4096", 44_000.0).mac(mac)]);
        row(&report, "GroupedMatmul").flops
    };
    assert_eq!([flops(0.55), flops(0.1)], [Some(2.0 * 131_072.0 * 7168.0 * 4096.0), None]);
}

#[test]
fn a_stated_hf32_gemm_is_held_against_the_hf32_peak() {
    let gemm = Kernel::matmul(8192, 8192, 8192, 15_538.0).dtypes("FLOAT", "FLOAT");
    for format in [Format::Db, Format::Text] {
        let report = analyse(job(&[gemm.clone().hf32(), gemm.clone().lasting(15_539.0)]).files(format));
        let [plain, hf32, ..] = &computation(&report).operators[..] else { panic!("{format:?}") };
        assert_close(hf32.efficiency.unwrap(), 0.4, 0.005);
        assert_close(plain.efficiency.unwrap(), 0.8, 0.01);
    }
}

#[test]
fn a_loop_around_one_custom_kernel_is_no_chain_to_fuse() {
    let report = report(&vec![Kernel::vector("div_kernel", 500.0); 10]);
    assert_eq!(row(&report, "div_kernel").category, "elementwise");
    assert_eq!(outcome(&report, "fusion-candidate"), Outcome::Passed);
}

#[test]
fn a_cost_that_its_rate_refutes_is_not_called_healthy() {
    let report = analyse(
        Job::single(|rank| rank.repeat(5, &grouped("GroupedMatmul", 9216, "9216,4096", 50.0)))
            .files(Format::Db),
    );
    let gemm = &report.categories.as_ref().unwrap().analyses[0];
    assert_eq!((gemm.efficiency, gemm.advice[0].pattern.as_str()), (None, "gemm.unmeasured"));
}
