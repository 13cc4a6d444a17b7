//! The tree as a difference between two runs, and what a slow rank computes extra.

use slowstep::report::{Comparison, ModuleChange, Value};
use slowstep::{Analysis, InputFile, Options};
use slowstep_simulator::{Collective, Format, Job, Kernel};

use super::{gemm, inference};
use crate::support::{analyse, analyse_path, assert_close, finding, in_memory, on_disk, real};

fn compare(base: Vec<InputFile>, new: Vec<InputFile>) -> Comparison {
    let [base, new] = [base, new].map(|files| Analysis::open(files, &Options::default()).unwrap());
    new.compare_with(&base)
}

fn moved(rows: &[ModuleChange], name: &str) -> f64 {
    rows.iter().find(|row| row.name.contains(name)).map(|row| row.new_us - row.base_us).unwrap()
}

#[test]
fn a_layer_that_is_odd_in_one_run_is_compared_with_its_like() {
    let files = |mlps: &[f64]| in_memory(inference(mlps).files(Format::TextNoTrace));
    let comparison = compare(files(&[300.0, 300.0, 900.0, 300.0, 300.0]), files(&[300.0; 5]));
    let rows = &comparison.modules;
    assert_eq!((rows[0].name.as_str(), rows[0].repeats, rows[1].name.as_str()), ("layer", (5, 5), "mlp"));
    assert_close(moved(rows, "mlp"), -600.0, 0.01);
    assert_close(moved(rows, "attention"), 0.0, 0.01);
    let deeper = compare(files(&[300.0; 5]), files(&[300.0; 7]));
    assert_eq!((deeper.modules[0].repeats, deeper.modules[0].launches), ((5, 7), (40.0, 56.0)));
}

#[test]
fn a_real_fix_shows_at_its_module_and_the_rows_add_up_to_the_step() {
    let side =
        |name: &str| crate::support::real_path(format!("gpu/measured/llama_eager_attention/{name}.json.gz"));
    let Some((slow, fixed)) = side("slow").zip(side("fixed")) else { return };
    let comparison = compare(on_disk(slow), on_disk(fixed));
    let step = comparison.step_delta_us.unwrap();
    for rows in [&comparison.modules, &comparison.lines] {
        let top = rows.iter().filter(|row| row.depth == 0).map(|row| row.new_us - row.base_us);
        assert_close(top.sum(), step, 0.02 * step.abs());
    }
    assert!(moved(&comparison.modules, "LlamaAttention") < 0.8 * step && step < 0.0);
    assert!(comparison.new.mfu > comparison.base.mfu);
}

#[test]
fn trees_of_unlike_kinds_are_not_laid_over_each_other() {
    let plain = Job::single(|rank| rank.repeat(9, &gemm(100.0)));
    let comparison =
        compare(in_memory(inference(&[300.0; 4]).files(Format::Db)), in_memory(plain.files(Format::Db)));
    assert!(
        comparison.modules.is_empty()
            && comparison.warnings.iter().any(|warning| warning.key == "model.unlike")
    );
}

#[test]
fn a_straggler_shows_what_it_computes_extra_in_a_step() {
    let mut job = Job::new(4);
    let all = job.group("dp", 0..4);
    for _ in 0..3 {
        job.step().each(|rank| rank.repeat(4, &gemm(500.0)));
        job.rank(2).repeat(2, &gemm(500.0)).repeat(3, &Kernel::vector("Sort", 900.0));
        job.collective(&Collective::all_reduce(&all, 1 << 20));
    }
    let report = analyse(job.files(Format::Db));
    let table = &finding(&report, "late-rank").tables[0];
    let figures = |row: &Vec<Value>| [2, 3, 6].map(|column| row[column].as_number().unwrap());
    assert_eq!(
        (table.title.key.as_str(), &table.rows[0][0]),
        ("extra-work.title", &Value::Name("Sort".into()))
    );
    assert_eq!(Vec::from_iter(table.rows.iter().map(figures)), [[3.0, 0.0, 2700.0], [6.0, 4.0, 1000.0]]);
}

#[test]
fn a_heavy_stage_is_held_against_a_light_one_that_has_kernels() {
    let report = analyse_path(real!("ascend/llm-pp2-dp2"));
    let finding = finding(&report, "pipeline-imbalance");
    assert_eq!((finding.peer, report.typical_rank(2), report.typical_rank(0)), (Some(0), Some(0), Some(2)));
    let extra = &finding.tables[0];
    assert!(extra.rows.iter().take(4).any(|row| format!("{:?}", row[1]).contains("151936")), "{extra:?}");
    assert_close(extra.rows.iter().map(|row| row[6].as_number().unwrap()).sum(), 170_000.0, 5_000.0);
}
