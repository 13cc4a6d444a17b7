//! The rules, one a file, and the runner that turns their drafts into findings.
//!
//! A rule's text is in `text/catalog/rules/{name}.toml`. Beside its own messages it has `label`, `detects`,
//! `why`, `try` and `misleads`, which feed the page, `slowstep explain` and the rule reference.

mod advisor;
mod baselines;
mod categories;
mod claims;
mod communication;
mod computation;
mod draft;
mod examination;
mod gain;
mod gravity;
mod host;
mod job;
mod kept_draft;
mod limits;
pub(crate) mod memory;
mod needs;
mod outliers;
mod plan;
mod prelude;
mod priority;
mod rule;
mod runner;
mod statement;
mod trust;
mod wording;

pub(crate) use claims::Family;
pub(crate) use communication::{DeepDive, Leads, idlest};
pub(crate) use examination::Examination;
use job::Job;
pub(crate) use limits::Limits;
pub(crate) use plan::Planner;
pub(crate) use rule::Rule;
use rule::guarded;
use runner::Judgement;

use crate::analysis::job::JobFacts;
use crate::analysis::modules;
use crate::analysis::utilisation::utilisation;
use crate::finding::{Advisor, Categories, Finding, Model, WhatIf};
use crate::model::{Advice, FileOutcome};
use crate::text::text;

/// Every judgement of a job.
pub(crate) struct Diagnosis {
    pub judgement: Judgement,
    pub what_if: Option<WhatIf>,
    pub model: Option<Model>,
    pub categories: Option<Categories>,
    pub deep_dive: DeepDive,
    pub advisor: Option<Advisor>,
}

/// The job over the part that the report's tables cover, and over its steady steps.
#[derive(Clone, Copy)]
pub(crate) struct Jobs<'a> {
    pub whole: &'a JobFacts<'a>,
    /// `None` where that is the same.
    pub steady: Option<&'a JobFacts<'a>>,
    /// The whole capture, for the rules on the data; `None` where the tables cover that.
    pub capture: Option<&'a JobFacts<'a>>,
    /// The steady steps are the same steps on every rank, so that ranks can be compared over them.
    pub ranks_agree: bool,
    /// What the rules found on the nodes of the examined ranks whose events are not at hand.
    pub examinations: &'a [Examination],
}

/// `cut_files` are the archives and job-wide files that could be read only in part.
pub(crate) fn diagnose(jobs: Jobs, cut_files: Vec<FileOutcome>, advice: Option<&Advice>) -> Diagnosis {
    let whole = Job::new(jobs.whole, cut_files, jobs.examinations);
    let judgement = judge(jobs, &whole, &mut |_, _, _| {});
    Diagnosis {
        what_if: judgement.planner.as_ref().map(Planner::what_if),
        model: guarded(|| model(jobs.steady.unwrap_or(jobs.whole), &judgement)).flatten(),
        categories: jobs.whole.target().and_then(categories::categories),
        deep_dive: DeepDive::of(&whole),
        advisor: advisor::advisor(jobs.whole, advice, &judgement.findings, &judgement.checks),
        judgement,
    }
}

/// The typical step of the verdict's rank by module, or of another where only its digest is at hand.
fn model(steady: &JobFacts, judgement: &Judgement) -> Option<Model> {
    let shown = judgement.shown?;
    let facts = steady.examined(shown).or(steady.target().filter(|_| !steady.sketched.is_empty()))?;
    let explained = if facts.rank.id == shown { &judgement.explained[..] } else { &[] };
    let mut utilisation = utilisation(facts);
    if Limits::are_rated(facts) {
        utilisation.at_limit_share = Some(Limits::of(facts).share);
        utilisation.basis.push(text!("model.basis.at-limit"));
    }
    modules::model(facts, steady.digest(facts.rank.id)?.time_origin, explained, utilisation)
}

pub(crate) fn findings(jobs: Jobs, cut_files: Vec<FileOutcome>) -> Vec<Finding> {
    judge(jobs, &Job::new(jobs.whole, cut_files, jobs.examinations), &mut |_, _, _| {}).findings
}

fn judge(jobs: Jobs, whole: &Job, watch: runner::Watch) -> Judgement {
    let steady = jobs.steady.map(|facts| Job::new(facts, whole.cut_files.clone(), jobs.examinations));
    let steady = steady.as_ref().unwrap_or(whole);
    let capture = jobs.capture.map(|facts| Job::new(facts, whole.cut_files.clone(), jobs.examinations));
    let job_of = |rule: &Rule| match rule.family {
        Family::Trust => Some(capture.as_ref().unwrap_or(whole)),
        // Waiting shows only over the same time on every rank, which unlike steps are not.
        Family::Waiting if !jobs.ranks_agree => Some(whole).filter(|whole| whole.selection.has_all_steps()),
        Family::Transfer if !jobs.ranks_agree => Some(whole),
        _ => Some(steady),
    };
    runner::run(RULES, steady, &job_of, watch)
}

/// Whether the findings of `rule` concern the data, and are no cause of a slow step.
pub(crate) fn is_about_data(rule: &str) -> bool {
    RULES.iter().any(|known| known.name == rule && known.family == Family::Trust)
}

/// In running order. A cause comes before its symptom, because the first rule to claim a time keeps it.
pub(crate) static RULES: &[&Rule] = &[
    // Trust in the data
    &trust::incomplete_capture::RULE,
    &trust::implausible_data::RULE,
    // Host and idle device
    &host::serial_devices::RULE,
    &host::garbage_collection::RULE,
    &host::runtime_compile::RULE,
    &host::data_loading::RULE,
    &host::debug_mode::RULE,
    &host::autotuning::RULE,
    &host::host_stall::RULE,
    &host::allocator_churn::RULE,
    &host::python_loop::RULE,
    &host::host_device_copy::RULE,
    &host::environment::RULE,
    &host::graph_miss::RULE,
    &host::host_sync::RULE,
    &host::graph_break::RULE,
    &host::graph_overhead::RULE,
    &outliers::slow_calls::RULE,
    // Computation
    &computation::aicpu_fallback::RULE,
    &computation::cross_stream_wait::RULE,
    &computation::recomputation::RULE,
    &computation::unused_logits::RULE,
    &computation::kv_cache_copy::RULE,
    &computation::dense_gradient::RULE,
    &computation::unfused_optimizer::RULE,
    &computation::attention_backend::RULE,
    &computation::tensor_cores_unused::RULE,
    &computation::unfused_attention::RULE,
    &computation::fusion_candidate::RULE,
    &computation::layout_conversion::RULE,
    &computation::small_m_matmul::RULE,
    &computation::frequency_drop::RULE,
    &computation::shape_alignment::RULE,
    &computation::block_dim::RULE,
    &computation::dynamic_shape::RULE,
    &computation::low_efficiency::RULE,
    &computation::memory_bound::RULE,
    &computation::vector_heavy::RULE,
    &computation::scalar_bound::RULE,
    &computation::no_bound::RULE,
    // Waiting
    &communication::pipeline_imbalance::RULE,
    &communication::pipeline_bubble::RULE,
    &communication::expert_imbalance::RULE,
    &communication::data_imbalance::RULE,
    // Transfer
    &communication::retry::RULE,
    &communication::relay::RULE,
    &communication::slow_link::RULE,
    &communication::misaligned_transfer::RULE,
    &communication::bandwidth_contention::RULE,
    &communication::congestion::RULE,
    &communication::small_packets::RULE,
    &communication::communication_mode::RULE,
    // What no other rule explains
    &host::host_bound::RULE,
    &communication::late_rank::RULE,
    &communication::exposed_communication::RULE,
    &trust::profiler_overhead::RULE,
];
