//! Digests give the verdict and the what-if that the profiles give.

use slowstep::report::{Outcome, Report};
use slowstep::what_if::{Scaled, Scenario as Choice};
use slowstep::{Analysis, Options, SqlConsole};
use slowstep_simulator::{FaultKind, Format, Sample, Scenario};

use super::{Files, assert_same_first_finding, digests, digests_apart, late_rank};
use crate::support::{
    analyse, analyse_path, assert_close, finding, in_memory, on_disk, outcome, real, report_with,
};

#[test]
fn every_real_job_of_several_ranks_has_the_same_first_finding() {
    for name in [
        "ascend/alexnet/db-level1",
        "ascend/alexnet/text-level0",
        "ascend/cluster-db-2024",
        "ascend/gpt3-16rank-trimmed",
        "ascend/llm-pp2-dp2",
        "gpu/05-cuda-two-ranks",
        "gpu/field/dlrm-8-ranks",
        "gpu/field/pipeline-heavy-stage",
        "gpu/field/pipeline-slow-worker",
        "gpu/field/sglang-tp4-moe",
        "gpu/measured/sample_ddp_gloo/fixed",
        "gpu/measured/sample_ddp_gloo/slow",
    ] {
        let (full, digested) = (analyse_path(real!(name)), analyse(digests(on_disk(real!(name)))));
        assert!(full.coverage.ranks.len() > 1 && !full.findings.is_empty(), "{name}");
        assert_eq!(digested.coverage.digested_ranks, full.coverage.ranks, "{name}");
        assert_same_first_finding(&digested, &full, name);
        let outcomes =
            |report: &Report| Vec::from_iter(report.checks.iter().map(|it| (it.rule.clone(), it.outcome)));
        assert_eq!(outcomes(&digested), outcomes(&full), "{name}");
    }
}

#[test]
fn so_has_every_sample_and_every_simulated_fault_when_each_rank_is_digested_alone() {
    let samples = [Sample::LateRank, Sample::PipelineImbalance, Sample::Cluster64]
        .map(|it| (it.scenario(), it.format()));
    let formats = [Format::Db, Format::Text, Format::Kineto].into_iter().cycle();
    let small = |&kind: &FaultKind| {
        (500..).map(|seed| Scenario::draw(seed, &[kind])).find(|it| it.ranks() <= 8).unwrap()
    };
    for (scenario, format) in samples.into_iter().chain(FaultKind::all().iter().map(small).zip(formats)) {
        let profile = scenario.run().job.files(format);
        let name = format!("{:?} as {format:?}", scenario.faults);
        assert_same_first_finding(&analyse(digests_apart(&profile)), &analyse(profile), &name);
    }
}

#[test]
fn the_plan_and_the_users_what_if_come_out_the_same() {
    let path = real!("ascend/llm-pp2-dp2");
    let open = |files| Analysis::open(files, &Options::default()).unwrap();
    let (full, digested) = (open(on_disk(&path)), open(in_memory(digests(on_disk(&path)))));
    let [plan, own] = [&full, &digested].map(|it| it.report().what_if.clone().unwrap().plan);
    assert!(plan.len() > 3 && plan.len() == own.len());
    for (step, own) in plan.iter().zip(own) {
        assert_eq!(own.rule, step.rule);
        assert_close(own.step_us, step.step_us, step.step_us / 100.0);
    }
    let fixes = vec!["fusion-candidate".to_owned(), "host-bound".to_owned()];
    let choice = Choice { fixes, scales: vec![(Scaled::Rank(3), 1.5)] };
    let [step, own] = [&full, &digested].map(|it| it.predict(&choice).unwrap().step_us);
    assert_close(own, step, step / 100.0);
    assert!(
        digested.scalable().unwrap().iter().all(|it| matches!(it.what, Scaled::Link(_) | Scaled::Rank(_)))
    );
}

fn of_rank(profile: &Files, report: &Report, place: usize) -> Files {
    let folder = report.coverage.worth_fetching[place].path.clone().unwrap();
    profile.iter().filter(|(path, _)| path.starts_with(&folder)).cloned().collect()
}

#[test]
fn the_rank_at_fault_is_named_for_fetching_and_adding_it_deepens_the_report() {
    for format in [Format::Db, Format::Kineto] {
        let profile = late_rank(format);
        let (full, digests) = (analyse(profile.clone()), digests_apart(&profile));
        let shallow = analyse(digests.clone());
        assert_eq!(shallow.coverage.worth_fetching[0].rank, 2);
        assert!(
            shallow.computation.is_none()
                && shallow.model.is_none()
                && shallow.coverage.opened_ranks.is_empty()
        );
        assert_eq!(shallow.verdict.last().unwrap().key, "verdict.digests");

        let deep = analyse([digests.clone(), of_rank(&profile, &shallow, 0)].concat());
        assert_same_first_finding(&deep, &full, "rank 2 added");
        assert_eq!(
            (&deep.coverage.opened_ranks[..], &deep.coverage.digested_ranks[..]),
            (&[2][..], &[0, 1, 3][..])
        );
        assert_eq!((deep.computation.unwrap().rank, deep.model.unwrap().rank), (2, 2));
        assert!(deep.coverage.worth_fetching.iter().all(|place| place.rank != 2));

        let whole = analyse([digests, profile].concat());
        assert_eq!((whole.findings, whole.coverage.digested_ranks.len()), (full.findings, 0));
    }
}

#[test]
fn picked_steps_are_compared_across_ranks_and_say_that_a_ranks_own_checks_need_its_profile() {
    let profile = late_rank(Format::Db);
    let files = || in_memory(digests_apart(&profile));
    let one = report_with(files(), |options| options.step = Some(2));
    assert_eq!(
        (outcome(&one, "data-loading"), &finding(&one, "late-rank").ranks[..]),
        (Outcome::MissingData, &[2][..])
    );
    let all = report_with(files(), |options| options.steps = Some("1-2".into()));
    assert_eq!(outcome(&all, "data-loading"), Outcome::Finding);

    let mut options = Options::default();
    options.time_us = Some((0.0, 1000.0));
    assert_eq!(Analysis::open(files(), &options).err().unwrap().message.key, "digest.no-ranges");
}

#[test]
fn any_rank_can_be_examined_and_the_real_step_time_given() {
    let profile = late_rank(Format::Kineto);
    let ask = |options: &mut Options| (options.rank, options.step_time_us) = (Some(0), Some(150_000.0));
    let digested = report_with(in_memory(digests_apart(&profile)), ask);
    assert_eq!(digested.target.as_ref().unwrap().rank, 0);
    assert_close(digested.what_if.unwrap().step_us, 150_000.0, 1500.0);
}

#[test]
fn sql_has_their_steps() {
    let profile = late_rank(Format::Db);
    let rows = |files: Files| {
        let console = SqlConsole::open(in_memory(files), &Options::default()).unwrap();
        console.query("SELECT * FROM steps", 0, 100).unwrap().rows
    };
    assert_eq!(rows(digests_apart(&profile)), rows(profile.clone()));
    assert_eq!(rows(profile).len(), 8);
}

#[test]
fn those_of_the_first_version_still_open() {
    let report = analyse_path(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/saved/digests-version-1"));
    assert_eq!((report.coverage.lost_files().count(), report.coverage.digested_ranks.len()), (0, 4));
    assert_eq!((&*report.findings[0].rule, &report.findings[0].ranks[..]), ("data-loading", &[2][..]));
    assert_close(report.findings[0].gain.unwrap().us, 73_500.0, 2000.0);
}
