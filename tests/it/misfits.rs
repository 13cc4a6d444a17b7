//! No real profile gets advice that is meant for another kind of job, or that it already follows.

use slowstep::report::{Outcome, Report};

use crate::support::{analyse_path, real_path};

/// What a job is, the words that must then not be advised, and such profiles.
const MISFITS: &[(&str, &[&str], &[&str])] = &[
    (
        "runs in graphs",
        &["torch.cuda.graph", "NPUGraph", "as a graph", "reduce-overhead"],
        &[
            "gpu/measured/healthy_decode",
            "gpu/measured/decode_launch_bound/fixed.json.gz",
            "gpu/field/vllm-moe",
            "gpu/04-mi300x-vllm-graph-replay",
            "ascend/field/a3-graph-layer",
        ],
    ),
    (
        "is compiled",
        &["`torch.compile`", "ompile the", "by compiling"],
        &[
            "gpu/measured/healthy_gpt",
            "gpu/measured/healthy_decode",
            "gpu/measured/gpt_graph_breaks/fixed.json.gz",
            "gpu/measured/llama_fp32_loss/fixed.json.gz",
            "gpu/07-mi300x-torch-compile",
        ],
    ),
    (
        "serves",
        &["ZeRO", "FSDP", "losses", " loss ", "gradient", "micro-batch", "data loader", "optimizer"],
        &[
            "cases/sync-around-allreduce",
            "cases/dispatch-wait",
            "gpu/field/vllm-moe",
            "gpu/field/sglang-decode-mi300",
            "gpu/field/sglang-tp4-moe",
            "gpu/measured/decode_launch_bound/slow.json.gz",
        ],
    ),
    (
        "calls fused attention",
        &["scaled_dot_product_attention(", "Use fused attention"],
        &["gpu/measured/gpt_sdpa_math/slow.json.gz", "gpu/measured/gpt_sdpa_mask/slow.json.gz"],
    ),
    (
        "works in 16 bits or fewer",
        &["16-bit", "autocast", "bfloat16"],
        &[
            "gpu/measured/decode_cat_cache/slow.json.gz",
            "gpu/measured/resnet_tiny_batch/fixed.json.gz",
            "ascend/field/padded-gmm",
            "ascend/field/a3-graph-layer",
            "ascend/field/vllm-eager-tp4",
        ],
    ),
    (
        "is channels-last",
        &["se `channels_last`", "torch.channels_last"],
        &["gpu/measured/resnet_nchw/fixed.json.gz"],
    ),
    (
        "was profiled by msprof alone",
        &["torch", "Torch", "ProfilerLevel", "ProfilerActivity", "_ExperimentalConfig"],
        &[
            "ascend/field/scalar-div",
            "ascend/field/many-launches",
            "ascend/field/950-kernel",
            "ascend/field/msprof-op",
            "ascend/field/superkernel/before",
            "ascend/excerpts/tuning-before",
            "ascend/msprof-db-and-csv/add",
        ],
    ),
];

/// Everything that tells the user what to do, in the model or in the next capture.
fn advice(report: &Report) -> Vec<&str> {
    let experiments = report.findings.iter().flat_map(|found| &found.experiments).map(|it| &it.change);
    let categories =
        report.categories.iter().flat_map(|all| &all.analyses).flat_map(|it| &it.advice).map(|it| &it.model);
    let unchecked = report.checks.iter().filter(|check| check.outcome == Outcome::MissingData);
    let remedies = unchecked.map(|check| &check.message).chain(&report.limitations);
    experiments.chain(categories).chain(remedies).map(|text| text.text.as_str()).collect()
}

#[test]
fn advice_fits_each_real_job() {
    let mut misfits = Vec::new();
    for (what, words, profiles) in MISFITS {
        for (profile, path) in profiles.iter().filter_map(|profile| Some((profile, real_path(profile)?))) {
            let report = analyse_path(path);
            let wrong =
                advice(&report).into_iter().filter(|text| words.iter().any(|word| text.contains(word)));
            misfits.extend(wrong.map(|text| format!("{profile} {what}: {text}")));
        }
    }
    misfits.dedup();
    assert!(misfits.is_empty(), "{}", misfits.join("\n"));
}
