//! From ranks to a report. Nothing here reads a file or keeps state.

use std::sync::Arc;

use super::store::OpenRank;
use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::{PhaseChoice, Selection};
use crate::model::Rank;
use crate::report::build::{Intake, StepViews, build};
use crate::report::{Phase, Report};
use crate::rules::{self, Jobs, Planner};

/// All that a diagnosis knows of a job.
pub(super) struct Ranks {
    /// Every rank, ascending.
    pub digests: Vec<Arc<Digest>>,
    /// The same with a selected range or stretch of time in place of the steps.
    pub cut: Option<Vec<Arc<Digest>>>,
    /// The ranks whose kernels and host calls the rules look at, the target first.
    pub examined: Vec<OpenRank>,
    /// The rank whose allocations are looked at.
    pub memory: Option<Arc<Rank>>,
}

pub(super) fn diagnose(ranks: &Ranks, request: &Selection, intake: Intake) -> (Report, Option<Planner>) {
    let digests = ranks.cut.as_deref().unwrap_or(&ranks.digests);
    let target = ranks.examined.first().map(|open| open.rank.id);
    let scope = Scope::of(digests, target);
    let for_tables = scope.as_ref().map_or(request.clone(), |scope| scope.for_tables(request));
    let examined = examine(ranks, digests, &for_tables);
    let whole = JobFacts::new(digests, &examined, &for_tables);
    let ranks_agree = scope.as_ref().is_none_or(|scope| scope.ranks_agree);
    let for_findings = scope.as_ref().map_or(request.clone(), |scope| scope.for_findings(request));
    let everything = Selection { steps: None, phase: None, cut: None, ..request.clone() };
    let is_narrowed = for_tables.steady || ranks.cut.is_some();
    let all_events = is_narrowed.then(|| examine(ranks, &ranks.digests, &everything));
    let capture = all_events.as_ref().map(|examined| JobFacts::new(&ranks.digests, examined, &everything));
    let judged = Judged { ranks, whole: &whole, capture: capture.as_ref(), ranks_agree };
    let mut diagnosis =
        judged.over(&for_findings, |jobs| rules::diagnose(jobs, intake.cut_files(), intake.advice));

    let mut by_phase = Vec::new();
    if let Some(scope) = scope.as_ref().filter(|_| request.has_all_steps()) {
        for phase in scope.phases().into_iter().filter(|&phase| phase != Phase::WarmUp) {
            let choice = Some(PhaseChoice { phase, graph: None });
            let findings = match scope.for_findings(&Selection { phase: choice, ..request.clone() }) {
                own if own == for_findings => diagnosis.judgement.findings.clone(),
                // The step time that the user gave is the reported phase's.
                own => judged.over(&Selection { step_time: None, ..own }, |jobs| {
                    rules::findings(jobs, intake.cut_files())
                }),
            };
            by_phase.push((phase, findings));
        }
    }
    let (shown, planner) = (diagnosis.judgement.shown, diagnosis.judgement.planner.take());
    let unprofiled = planner.as_ref().and_then(Planner::unprofiled).map(|steps| steps.share);
    let scope_of = |digests| Scope::of(digests, shown).map(Scope::with_all_communication);
    let uncut = ranks.cut.as_ref().and_then(|_| scope_of(&ranks.digests));
    let steps = scope_of(digests).map(|scope| StepViews {
        scope,
        uncut,
        selection: &for_findings,
        unprofiled,
        by_phase,
    });
    let (memory, checks) = super::memory::diagnose(ranks);
    diagnosis.judgement.checks.extend(checks);
    (build(&whole, steps, diagnosis, memory, intake), planner)
}

/// What judging any part of the capture takes.
struct Judged<'a> {
    ranks: &'a Ranks,
    whole: &'a JobFacts<'a>,
    capture: Option<&'a JobFacts<'a>>,
    ranks_agree: bool,
}

impl Judged<'_> {
    fn over<T>(&self, selection: &Selection, judge: impl FnOnce(Jobs) -> T) -> T {
        let digests = self.whole.digests;
        let examined = (selection != self.whole.selection).then(|| examine(self.ranks, digests, selection));
        let steady = examined.as_ref().map(|examined| JobFacts::new(digests, examined, selection));
        judge(Jobs {
            whole: self.whole,
            steady: steady.as_ref(),
            capture: self.capture,
            ranks_agree: self.ranks_agree,
        })
    }
}

fn examine(ranks: &Ranks, digests: &[Arc<Digest>], selection: &Selection) -> Vec<RankFacts> {
    let facts = |open: &OpenRank| {
        let digest = digests.iter().find(|digest| digest.id == open.rank.id).unwrap_or(&open.digest);
        RankFacts::new(open.rank.clone(), open.activity.clone(), &digest.steps, selection)
    };
    ranks.examined.iter().map(facts).collect()
}
