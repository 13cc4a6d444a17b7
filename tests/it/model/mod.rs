//! A step by module and by source line, and what is built on it.

mod changes;
mod layers;
mod outputs;
mod stacks;
mod utilisation;

use slowstep::report::{Model, Module, Outline, Report};
use slowstep_simulator::{Core, Job, Kernel, Rank};

use crate::support::assert_close;

#[track_caller]
fn model(report: &Report) -> &Model {
    report.model.as_ref().expect("a model")
}

/// The row at the end of a path of names, such as `layer/mlp`.
#[track_caller]
fn row<'a>(rows: &'a [Module], path: &str) -> &'a Module {
    let outline = Outline::new(rows.iter().map(|row| row.depth as usize));
    let child = |parent, name: &str| {
        let found = outline.children(parent).find(|&child| rows[child].name == name);
        Some(found.unwrap_or_else(|| {
            panic!(
                "no {name} among {:?}",
                Vec::from_iter(outline.children(parent).map(|child| &rows[child].name))
            )
        }))
    };
    &rows[path.split('/').fold(None, child).unwrap()]
}

/// No row is smaller than its children, and those at the top make up the total.
#[track_caller]
fn assert_adds_up(model: &Model) {
    for rows in [&model.modules, &model.lines].into_iter().filter(|rows| !rows.is_empty()) {
        let outline = Outline::new(rows.iter().map(|row| row.depth as usize));
        let inner = |parent| outline.children(parent).map(|child| rows[child].total_us()).sum::<f64>();
        assert_close(inner(None), model.total_us, 0.5);
        for (place, row) in rows.iter().enumerate() {
            assert!(inner(Some(place)) <= row.total_us() + 0.5, "{row:?}");
        }
    }
}

fn gemm(us: f64) -> Kernel {
    Kernel::matmul(4096, 4096, 4096, us)
}

/// 20 us of norms, 350 of attention, and `mlp_us`.
fn layer(rank: &mut Rank, mlp_us: f64) -> &mut Rank {
    rank.run(&Kernel::vector("RmsNorm", 10.0)).run(&gemm(100.0));
    rank.run(&Kernel::new("FlashAttentionScore", Core::Cube, 200.0)).run(&gemm(50.0));
    rank.run(&Kernel::vector("RmsNorm", 10.0)).run(&gemm(mlp_us - 110.0));
    rank.run(&Kernel::vector("SwiGlu", 10.0)).run(&gemm(100.0))
}

/// 40 us of norms, 700 of attention and 600 of MLP.
fn gradient(rank: &mut Rank) -> &mut Rank {
    rank.repeat(2, &gemm(100.0)).run(&Kernel::vector("SwiGluGrad", 20.0)).repeat(2, &gemm(190.0));
    rank.run(&Kernel::vector("RmsNormGrad", 20.0)).repeat(2, &gemm(50.0));
    rank.run(&Kernel::new("FlashAttentionScoreGrad", Core::Cube, 400.0)).repeat(2, &gemm(100.0));
    rank.run(&Kernel::vector("RmsNormGrad", 20.0))
}

/// An embedding of 30 us, a layer for each of `mlps`, and an output layer of 510 us.
fn forward<'a>(rank: &'a mut Rank, mlps: &[f64]) -> &'a mut Rank {
    rank.run(&Kernel::vector("GatherV2", 30.0));
    mlps.iter().for_each(|&us| _ = layer(rank, us));
    rank.run(&Kernel::vector("RmsNorm", 10.0)).run(&Kernel::matmul(4096, 4096, 32000, 500.0))
}

fn inference(mlps: &[f64]) -> Job {
    let mut job = Job::new(1);
    (0..3).for_each(|_| _ = forward(job.step().rank(0), mlps));
    job
}
