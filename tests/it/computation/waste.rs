//! Work that need not be done: recomputation, cache copies, unread logits, dense gradients, rewritten weights.

use slowstep::report::Outcome;
use slowstep_simulator::{Core, Format, Job, Kernel};

use super::{assert_lacks, assert_passes, fired, job, kernel_gain, report, report_on_file};
use crate::support::{analyse, assert_close, finding, outcome};

fn attention(op_type: &str) -> Kernel {
    Kernel::new(op_type, Core::MixCube, 200.0)
}

fn gradient() -> Kernel {
    Kernel::vector("GeluGrad", 10.0).op("aten::gelu_backward")
}

/// Four layers, as kernels alone. `forwards` passes come before the backward one.
fn training(forwards: usize, recomputes: bool) -> Job {
    let norm = Kernel::vector("RmsNorm", 50.0);
    let forward = [norm, attention("FlashAttentionScore"), Kernel::matmul(4096, 4096, 4096, 500.0)];
    let backward = [gradient(), attention("FlashAttentionScoreGrad"), Kernel::vector("RmsNormGrad", 80.0)];
    let layer = [if recomputes { &forward[..] } else { &[] }, &backward].concat();
    Job::single(|rank| rank.sequence(4 * forwards, &forward, 0.0).run(&gradient()).sequence(4, &layer, 0.0))
}

#[test]
fn forward_layers_among_the_backward_ones_are_recomputation() {
    let report = |job: &Job| report_on_file(job, Format::Text, "kernel_details.csv");
    assert_close(kernel_gain(finding(&report(&training(1, true)), "recomputation")), 4.0 * 750.0, 1.0);
    assert_passes(&report(&training(1, false)), "recomputation");
    // A teacher's or a reference model's pass doubles the forward calls too.
    assert_passes(&report(&training(2, false)), "recomputation");
    assert_lacks(&report(&job(&[gradient()])), "recomputation", "host calls");
    assert_eq!(outcome(&report(&job(&[])), "recomputation"), Outcome::NotApplicable);
}

fn decoding(old: u64, new: u64, copy_us: f64) -> Job {
    let shape = |length| format!("32,16,{length},128");
    let join = Kernel::vector("ConcatD", copy_us)
        .op("aten::cat")
        .shapes(&format!("{};{}", shape(old), shape(new)), &shape(old + new));
    job(&[join.clone(), join, attention("IncreFlashAttention")])
}

#[test]
fn joining_a_token_to_a_long_cache_copies_it() {
    for format in [Format::Db, Format::Kineto, Format::DbLevel0] {
        let report = analyse(decoding(4096, 1, 900.0).files(format));
        assert_close(kernel_gain(finding(&report, "kv-cache-copy")), 1795.0, 1.0);
    }
    assert_passes(&analyse(decoding(2048, 2048, 900.0).files(Format::Db)), "kv-cache-copy");
    assert_passes(&analyse(decoding(4096, 1, 20.0).files(Format::DbLevel0)), "kv-cache-copy");
    let totals = report_on_file(&decoding(4096, 1, 900.0), Format::Text, "op_statistic.csv");
    assert_lacks(&totals, "kv-cache-copy", "start time");
}

fn prefill(reader: Kernel) -> Vec<Kernel> {
    let all = "8,1024,32000";
    let cast = Kernel::vector("Cast", 1200.0).shapes(all, all).dtypes("DT_BF16", "FLOAT");
    vec![Kernel::matmul(8192, 4096, 32000, 7800.0), cast, reader]
}

#[test]
fn logits_of_which_one_row_is_read_are_unused() {
    let last = || Kernel::vector("ArgMaxV2", 10.0).op("aten::argmax").shapes("8,32000", "8");
    for format in [Format::Db, Format::Kineto] {
        let report = analyse(job(&prefill(last())).files(format));
        assert_close(kernel_gain(finding(&report, "unused-logits")), 9000.0 * (1.0 - 256.0 / 8192.0), 1.0);
    }
    finding(&analyse(job(&prefill(last())).files(Format::DbLevel0)), "unused-logits");
    let scoring = Kernel::vector("LogSoftmaxV2", 1500.0).shapes("8192,32000", "8192,32000");
    assert_passes(&report(&prefill(scoring)), "unused-logits");
    assert_eq!(
        outcome(&report(&[prefill(last()), vec![gradient()]].concat()), "unused-logits"),
        Outcome::NotApplicable
    );
}

fn recommender(rows: u64, more: &[Kernel]) -> Job {
    let table = format!("{rows},128");
    let backward = Kernel::vector("EmbeddingDenseGradV2", 900.0)
        .shapes("4096,128;4096", &table)
        .dtypes("FLOAT;INT32", "FLOAT");
    let update = Kernel::vector("ApplyAdamWV2", 4000.0).shapes(&table, &table).dtypes("FLOAT", "FLOAT");
    job(&[more, &[backward, update]].concat())
}

#[test]
fn a_gradient_with_far_more_rows_than_indices_is_dense() {
    let report = |job: Job| analyse(job.files(Format::Db));
    assert_close(kernel_gain(finding(&report(recommender(2_000_000, &[])), "dense-gradient")), 4450.0, 1.0);
    assert_passes(&report(recommender(8192, &[])), "dense-gradient");
    let tied_head = Kernel::matmul(4096, 128, 2_000_000, 7600.0);
    assert_passes(&report(recommender(2_000_000, &[tied_head])), "dense-gradient");
    assert_lacks(&analyse(recommender(2_000_000, &[]).files(Format::DbLevel0)), "dense-gradient", "Level1");
}

#[test]
fn transposing_the_experts_weights_is_told_from_transposing_their_input() {
    let (tokens, weights) = ("24576,4096", "64,4096,4096");
    let title = |shape| {
        let experts =
            Kernel::new("GroupedMatmul", Core::Cube, 3000.0).shapes(&format!("{tokens};{weights}"), tokens);
        let report = report(&[Kernel::vector("Transpose", 9000.0).shapes(shape, shape), experts]);
        assert_eq!(fired(&report), ["layout-conversion"]);
        finding(&report, "layout-conversion").message.key.clone()
    };
    assert_eq!([weights, tokens].map(title), ["layout-conversion.title-weights", "layout-conversion.title"]);
}
