//! Fused attention that takes a slow path.

use slowstep::report::Confidence;
use slowstep_simulator::{Call, Core, Format, Job, Kernel};

use super::{assert_lacks, assert_passes, fired, healthy, job, report};
use crate::support::{analyse, finding};

const RULE: &str = "attention-backend";

fn on_gpu(mask: &str) -> Job {
    let query = "4,16,4096,64";
    let call = Kernel::new("FlashAttentionScore", Core::MixCube, 3000.0)
        .op("aten::_scaled_dot_product_efficient_attention")
        .shapes(&format!("{query};{query};{query};{mask}"), query)
        .scalars(&["True", "0.", "False"]);
    job(&[call])
}

#[test]
fn a_square_mask_could_be_a_causal_flag() {
    for (mask, confidence) in [("4096,4096", Confidence::Likely), ("4,1,4096,4096", Confidence::Possible)] {
        let report = analyse(on_gpu(mask).files(Format::Kineto));
        assert_eq!(fired(&report), [RULE]);
        let found = finding(&report, RULE);
        assert_eq!(found.confidence, confidence);
        assert!(found.experiments[0].change.text.contains("is_causal=True"));
    }
}

#[test]
fn a_bias_for_each_head_or_a_mask_on_the_keys_is_no_causal_mask() {
    for mask in ["1,16,4096,4096", "4,1,1,4096", ""] {
        assert_passes(&analyse(on_gpu(mask).files(Format::Kineto)), RULE);
    }
}

fn on_ascend(mask: &str, duration_us: f64) -> Kernel {
    let query = "1,32,4096,128";
    Kernel::new("FlashAttentionScore", Core::MixCube, duration_us)
        .shapes(&format!("{query};{query};{query};{mask}"), &format!("1,32,4096,8;{query}"))
        .dtypes("DT_BF16;DT_BF16;DT_BF16;BOOL", "DT_BF16")
}

#[test]
fn on_ascend_a_full_mask_counts_unless_the_kernel_already_skips_it() {
    let full = report(&[on_ascend("4096,4096", 2000.0)]);
    assert!(finding(&full, RULE).experiments[0].change.text.contains("sparse_mode=2"));
    assert_passes(&report(&[on_ascend("4096,4096", 1000.0)]), RULE);
    assert_passes(&report(&[on_ascend("2048,2048", 2000.0)]), RULE);
    assert_lacks(&analyse(job(&[on_ascend("4096,4096", 2000.0)]).files(Format::DbLevel0)), RULE, "Level1");
}

#[test]
fn written_out_attention_inside_the_fused_call_is_its_fallback() {
    let (query, scores) = ("32,2048,128", "32,2048,2048");
    let gemm =
        |inputs: String, output| Kernel::new("BatchMatMulV2", Core::Cube, 150.0).shapes(&inputs, output);
    let kernels = [
        Kernel::vector("Mul", 20.0).shapes(query, query),
        gemm(format!("{query};32,128,2048"), scores),
        Kernel::vector("SoftmaxV2", 1500.0).shapes(scores, scores),
        gemm(format!("{scores};{query}"), query),
    ];
    let inside = |call| {
        Job::single(|rank| {
            rank.within(Call::op(call), |rank| rank.sequence(1, &kernels, 0.0)).sequence(1, &healthy(), 0.0)
        })
    };
    for format in [Format::Db, Format::Kineto] {
        let report = analyse(inside("aten::_scaled_dot_product_attention_math").files(format));
        assert_eq!(fired(&report), [RULE], "{format:?}");
        assert!(finding(&report, RULE).experiments[0].change.text.contains("have 3 dimensions"));
        assert_eq!(fired(&analyse(inside("my::attend").files(format))), ["unfused-attention"]);
    }
}
