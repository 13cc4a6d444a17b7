//! The kernels of today's serving and training libraries, by their names alone.

use serde_json::json;

use super::trace::Trace;
use super::{category, computation};
use crate::support::{analyse_path, assert_close, real};

const KINDS: &[(&str, &[&str])] = &[
    (
        "moe",
        &[
            "bmm_E2m1_E2m1E2m1_Fp32_t128x8x512u2_s5_et128x8_m128x8x64_cga1x1x1_16dp256b_TN_transOut_schedS_bN_dynBatch_sm100a",
            "void tensorrt_llm::kernels::cutlass_kernels::expandInputRowsKernel<__nv_fp8_e4m3>(int)",
            "void cutlass::Kernel<cutlass::gemm::kernel::MoeFCGemm<Mma, Epilogue>>(Params)",
            "void marlin_moe_wna16::Marlin<__half, 128, 1>(int4 const*)",
            "aiter::fmoe_bf16_blockscaleFp8_g1u1_vs_silu_1tg_ps_32x256",
            "_ZN2ck15kernel_moe_gemmINS_15GridwiseMoeGemmEEEv",
            "_fwd_kernel_ep_scatter_2",
            "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)",
        ],
    ),
    (
        "grouped_matmul",
        &[
            "void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u, 4096u, 7168u, 32u, (deep_gemm::GemmType)2>(float*)",
            "void deep_gemm::sm100_fp8_fp4_gemm_1d1d_impl<128u, (deep_gemm::GemmType)5, false>(int*)",
            "void cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<cutlass::gemm::GroupProblemShape<S>>>(P)",
        ],
    ),
    (
        "matmul",
        &[
            "void deep_gemm::sm100_fp8_gemm_1d1d_impl<0u, 4096u, 7168u, 1u, (deep_gemm::GemmType)0>(int*)",
            "void marlin::Marlin<__half, 256, 1>(int4 const*)",
            "_ZN7cutlass13device_kernelIN4vllm17enable_sm90_or_laterINS_4gemm6kernel13GemmUniversalEEEEv",
            "void router_gemm_kernel_float_output<__nv_bfloat16, 128>(float*)",
            "void deep_gemm::fp8_wgrad_gemm_kernel<4096u, 7168u>(int)",
            "void deep_gemm::sm100_bmn_bnk_mn_gemm_impl<128u>(int)",
            "_ZN7ck_tile6kentryINS_11kernel_attrILb1EEELi1ENS_15QuantGemmKernelINS_21GemmTile1DPartitionerE",
            "sgemm_float_tn",
            "_lora_shrink_kernel",
        ],
    ),
    (
        "matmul_with_communication",
        &["void deep_gemm::sm100_fp8_fp4_mega_moe_impl<1u>(int)", "gemm_allreduce_kernel"],
    ),
    (
        "attention",
        &[
            "fmhaSm100fKernel_QkvE4m3OBfloat16HQk576HV512PagedKvDenseP64VarSeqQ16Kv128StaticSwapsAbForGen",
            "void flashinfer::mla::BatchMLAPagedAttentionKernel<Traits>(Params)",
            "aiter::mla_dec_stage1_bf16_a16w16_subQ16_mqa16",
            "aiter::pa_bf16_noquant_gqa8_1tg_4w",
            "void sm90::fwd::sparse_attn_fwd_kernel<Params>(Params)",
            "void deep_gemm::sm90_fp8_paged_mqa_logits<1u, 64u>(int)",
            "void flashinfer::PersistentVariableLengthMergeStatesKernel<8u>(float*)",
            "_ZN5aiter42PA_A16W8_BLK1024_1TG_4W_16mx1_64nx4_MTP_PSE",
            "_ZN7ck_tile6kentryILi2ENS_22FmhaBwdOGradDotOKernelIN",
            "void deep_gemm::smxx_clean_logits<1u, 8192u>(float*)",
            "kernel_mha",
            "_fwd_kernel",
            "_fwd_grouped_kernel_stage1",
            "chunk_gated_delta_rule_fwd_kernel_h_blockdim64",
            "recompute_w_u_fwd_kernel",
            "_selective_scan_update_kernel",
        ],
    ),
    (
        "cache_write",
        &[
            "void vllm::concat_and_cache_mla_kernel<__nv_bfloat16>(long const*)",
            "void flashinfer::AppendPagedKVCacheKernel<128u, 8u>(int)",
            "void (anonymous namespace)::store_kvcache<2048l, 4>(Params)",
            "set_mla_kv_buffer_kernel",
        ],
    ),
    (
        "rotary",
        &[
            "void flashinfer::BatchQKApplyRotaryPosIdsCosSinCacheKernel<false>(int)",
            "triton_mrope_forward",
            "void aiter::kn_entry_2c_sbhd_cached_indirect_inplace<OpCachedFwd>(int)",
        ],
    ),
    ("rms_norm", &["_ZN5aiter24add_rmsnorm_quant_kernelIDF16bLi256EEEvPT0_", "fused_qknorm_warp"]),
    (
        "quantize",
        &[
            "void per_token_group_quant_8bit_kernel<__nv_bfloat16>(int)",
            "void vllm::cvt_fp16_to_fp4<__nv_bfloat16, false>(int)",
            "void tensorrt_llm::kernels::scale_1x128_kernel<__nv_bfloat16>(int)",
        ],
    ),
    (
        "sampling",
        &[
            "void flashinfer::sampling::TopKTopPSamplingFromProbKernel<1024u>(float*)",
            "rejection_greedy_sample_kernel",
            "void vllm::apply_repetition_penalties_kernel<float>(float*)",
            "void VerifyTreeGreedy<int, long>(int*)",
        ],
    ),
    ("convolution", &["sm90_xmma_wgrad_implicit_gemm_indexed_bf16bf16_bf16f32_f32_nhwckrsc_nhwc"]),
    ("resize", &["void at::native::upsample_nearest2d_out_frame<float>(float const*)"]),
    ("index", &["create_flashinfer_kv_indices_triton", "_compute_slot_mappings_kernel"]),
    ("compiled", &["triton_red_fused__to_copy_addmm_mean_2", "loop_add_convert_fusion_2"]),
    // Words that only look like known ones.
    (
        "other",
        &[
            "update_properties",
            "dynamo_entry",
            "gemma_kernel",
            "page_mma",
            "formula_kernel",
            "my_own_kernel",
            "核函数",
        ],
    ),
];

#[test]
fn each_library_s_kernels_get_their_kind() {
    let names = || KINDS.iter().flat_map(|(kind, names)| names.iter().map(move |name| (*name, *kind)));
    let mut trace = Trace::new();
    for ((name, _), at) in names().zip(1..) {
        trace.kernel(name, f64::from(at) * 10.0, 5.0);
    }
    let report = trace.report();
    let kind = |name| {
        computation(&report).op_types.iter().find(|group| group.name == name).map(|group| &*group.kind)
    };
    let wrong = names().filter(|&(name, expected)| kind(name) != Some(expected));
    assert_eq!(wrong.map(|(name, _)| (name, kind(name))).collect::<Vec<_>>(), []);
}

#[test]
fn a_library_s_operator_is_classed_by_its_kernels_and_else_by_its_name() {
    let mut trace = Trace::new();
    trace.call("_LayerNormLinear", json!([]), 6.0).launched("nvjet_tst_128x64", 10.0, 30.0);
    trace.op("_C::scaled_fp4_quant", json!([]), 100.0, 20.0).op("my::step", json!([]), 200.0, 10.0);
    let report = trace.report();
    let kinds: Vec<_> = computation(&report).operators.iter().map(|row| row.kind.as_str()).collect();
    assert_eq!(kinds, ["matmul", "quantize", "other"]);
}

#[test]
fn a_call_counts_once_however_many_kinds_of_kernel_it_launches() {
    let mut trace = Trace::new();
    for start in [100.0, 200.0, 300.0] {
        trace.host("cpu_op", "my::recurrent_cell", start - 10.0, 40.0);
        trace.launched("sgemm_float_tn", start, 20.0).launched("elemwise_cell", start + 20.0, 10.0);
    }
    let report = trace.report();
    let group = &computation(&report).op_types[0];
    assert_eq!((&*group.name, group.count, group.total_us), ("my::recurrent_cell", 3, 90.0));
}

#[test]
fn expert_gemms_on_blackwell_make_moe_half_of_the_computation() {
    let report = analyse_path(real!("gpu/field/sglang-tp4-moe/bs16-TP-0.trace.json.gz"));
    assert_close(category(&report, "moe").share, 0.5, 0.05);
}

#[test]
fn a_librarys_fused_expert_layer_is_not_told_to_be_fused() {
    for path in ["gpu/field/sglang-tp4-moe/bs16-TP-0.trace.json.gz", "gpu/field/vllm-moe"] {
        let report = analyse_path(real!(path));
        let sequences = &computation(&report).sequences;
        assert!(
            !sequences.is_empty() && sequences.iter().all(|it| it.label.key != "fusion.expert-layer.label")
        );
        assert!(
            category(&report, "moe").advice.iter().all(|it| !it.symptom.key.contains("staged")),
            "{path}"
        );
    }
}
