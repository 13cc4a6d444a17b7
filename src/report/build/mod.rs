//! Assembles the report from the facts and the diagnosis. It arranges figures and computes none.

mod arguments;
mod communication;
mod computation;
mod coverage;
mod fetching;
mod limitations;
pub(crate) mod memory;
mod memory_sentences;
mod step_sentences;
mod steps;
mod target;
mod times;
mod verdict;
mod wording;

pub(crate) use coverage::{Intake, file_uses};

use super::{Finding, Memory, Phase, Report, VERSION};
use crate::analysis::audience::Audience;
use crate::analysis::job::JobFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::Selection;
use crate::analysis::sequences::candidates;
use crate::analysis::steps::named_ranges;
use crate::rules::Diagnosis;
use crate::text::Language;

/// The steps of the rank that the verdict is about.
pub(crate) struct StepViews<'a> {
    pub scope: Scope<'a>,
    /// The capture's own steps, where a range or a stretch of time stands in for them in `scope`.
    pub uncut: Option<Scope<'a>>,
    /// What the findings cover.
    pub selection: &'a Selection,
    /// The steps without the profiler, as a share of the recorded ones.
    pub unprofiled: Option<f64>,
    pub by_phase: Vec<(Phase, Vec<Finding>)>,
}

pub(crate) fn build(
    job: &JobFacts,
    views: Option<StepViews>,
    mut diagnosis: Diagnosis,
    memory: Option<Memory>,
    intake: Intake,
) -> Report {
    let mut report = Report {
        version: VERSION,
        language: Language::En,
        verdict: Vec::new(),
        step: intake.step,
        selection: intake.selected.clone(),
        coverage: coverage::coverage(job, intake),
        typical_step: None,
        phases: Vec::new(),
        one_offs: Vec::new(),
        step_list: Vec::new(),
        ranges: job.target().map(|facts| named_ranges(&facts.rank)).unwrap_or_default(),
        target: target::target(job),
        ranks: times::ranks(job),
        steps: times::steps(job),
        model: diagnosis.model,
        computation: job
            .target()
            .and_then(|facts| computation::computation(facts, diagnosis.categories.as_mut())),
        categories: diagnosis.categories,
        fusion_candidates: job.target().map(candidates).unwrap_or_default(),
        communication: communication::communication(job, diagnosis.deep_dive),
        advisor: diagnosis.advisor,
        what_if: diagnosis.what_if,
        memory,
        findings: diagnosis.judgement.findings,
        checks: diagnosis.judgement.checks,
        limitations: Vec::new(),
    };
    report.limitations = limitations::limitations(job, &report);
    views.into_iter().for_each(|views| steps::add(&mut report, job, &views));
    wording::fit(&mut report, Audience::of(job));
    report.verdict = verdict::verdict(job, &report, diagnosis.judgement.warning);
    memory_sentences::tell(&mut report, job.digests.iter().all(|digest| digest.is_memory_alone()));
    fetching::tell(&mut report, job);
    super::fold::fold(&mut report);
    report
}
