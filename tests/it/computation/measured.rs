//! The recorded jobs whose cause lies in their kernels.

use slowstep::report::{Finding, Priority, Report};

use super::{RULES, assert_lacks, fired};
use crate::support::{analyse_path, finding, real, real_path};

/// The pair, its rule, and words of its first experiment.
const PAIRS: [(&str, &str, &str); 13] = [
    ("bert_fp32", "tensor-cores-unused", "torch.autocast"),
    ("decode_cat_cache", "kv-cache-copy", "Preallocate"),
    ("dlrm_dense_gradient", "dense-gradient", "sparse=True"),
    ("gpt2_gelu_chain", "fusion-candidate", "F.gelu"),
    ("gpt2_vocab", "shape-alignment", "vocab_size=50304"),
    ("gpt_sdpa_mask", "attention-backend", "is_causal=True"),
    ("gpt_sdpa_math", "attention-backend", "3 dimensions"),
    ("llama_eager_attention", "unfused-attention", "attn_implementation"),
    ("llama_fp32_loss", "fusion-candidate", "torch.compile(loss_fn)"),
    ("llama_recompute", "recomputation", "gradient_checkpointing_disable"),
    ("qwen_all_logits", "unused-logits", "logits_to_keep=1"),
    ("qwen_optimizer_loop", "unfused-optimizer", "fused=True"),
    ("resnet_nchw", "layout-conversion", "torch.channels_last"),
];

fn advises<'a>(report: &'a Report, words: &str) -> Option<&'a Finding> {
    let says = |found: &&Finding| found.experiments.iter().any(|it| it.change.text.contains(words));
    report.findings.iter().find(says)
}

#[test]
fn each_cause_is_named_with_its_fix_and_is_gone_once_fixed() {
    for (pair, rule, words) in PAIRS {
        let Some(folder) = real_path(format!("gpu/measured/{pair}")) else { continue };
        let [slow, fixed] =
            ["slow", "fixed"].map(|side| analyse_path(folder.join(format!("{side}.json.gz"))));
        assert!(fired(&slow).iter().take(2).any(|fired| *fired == rule), "{pair}: {:?}", fired(&slow));
        let change = &finding(&slow, rule).experiments[0].change.text;
        assert!(change.contains(words), "{pair}: {change}");
        assert_eq!(advises(&fixed, words).map(|found| &found.title), None, "{pair}");
    }
}

#[test]
fn one_cause_takes_all_its_symptoms() {
    let vocabulary = analyse_path(real!("gpu/measured/gpt2_vocab/slow.json.gz"));
    assert_eq!(finding(&vocabulary, "shape-alignment").tables[0].rows.len(), 3);
    let layout = analyse_path(real!("gpu/measured/resnet_nchw/slow.json.gz"));
    let rows = format!("{:?}", finding(&layout, "layout-conversion").tables[0].rows);
    assert!(rows.contains("batch_norm_backward"), "{rows}");
    // Of the loss's 13.5 ms a step, 7 are forward.
    let loss = analyse_path(real!("gpu/measured/llama_fp32_loss/slow.json.gz"));
    let time = finding(&loss, "fusion-candidate").tables[0].rows[0][3].as_number().unwrap();
    assert!((3.0 * 13_000.0..3.0 * 14_000.0).contains(&time), "{time}");
}

#[test]
fn kernel_names_alone_show_the_cause() {
    for (path, rule) in [
        ("measured/sample_no_shapes", "tensor-cores-unused"),
        ("measured/sample_cuda_only", "layout-conversion"),
        ("field/cold-decode/before.json.gz", "tensor-cores-unused"),
        ("field/vllm-moe", "small-m-matmul"),
    ] {
        assert_eq!(fired(&analyse_path(real!("gpu").join(path))).first(), Some(&rule), "{path}");
    }
    let without_operators = analyse_path(real!("gpu/measured/sample_cuda_only"));
    assert_lacks(&without_operators, "dense-gradient", "ProfilerActivity.CPU");
}

#[test]
fn a_healthy_job_has_no_grave_kernel_finding_and_is_called_fast_only_on_evidence() {
    for (job, verdict) in
        [("gpt", "verdict.clean"), ("mlp", "verdict.clean"), ("decode", "verdict.clean-so-far")]
    {
        let report = analyse_path(real!(format!("gpu/measured/healthy_{job}")));
        let mut kernels = report.findings.iter().filter(|found| RULES.contains(&found.rule.as_str()));
        assert!(kernels.all(|found| found.priority < Priority::High), "{job}");
        assert!(report.verdict.iter().any(|line| line.key == verdict), "{job}: {:?}", report.verdict);
    }
}
