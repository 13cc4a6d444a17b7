//! The job over each selection of steps that the tables and the rules look at.

use std::sync::Arc;

use super::store::OpenRank;
use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::{PhaseChoice, Selection};
use crate::analysis::sketch::Sketched;
use crate::model::{Rank, RankId};
use crate::report::Phase;
use crate::rules::{Examination, Jobs};

/// All that a diagnosis knows of a job.
pub(super) struct Ranks {
    /// Every rank, ascending.
    pub digests: Vec<Arc<Digest>>,
    /// The same with a selected range or stretch of time in place of the steps.
    pub cut: Option<Vec<Arc<Digest>>>,
    /// The ranks whose kernels and host calls the rules look at, the target first.
    pub in_order: Vec<RankId>,
    /// Those of them whose events are here, and what was found on the nodes of the others.
    pub examined: Vec<OpenRank>,
    pub examinations: Vec<Examination>,
    /// The rank whose allocations are looked at.
    pub memory: Option<Arc<Rank>>,
}

/// What judging any part of the capture takes.
pub(super) struct Judged<'a> {
    pub ranks: &'a Ranks,
    /// Over the part that the tables cover.
    pub whole: &'a JobFacts<'a>,
    capture: Option<&'a JobFacts<'a>>,
    request: &'a Selection,
    scope: Option<Scope<'a>>,
}

impl Judged<'_> {
    pub fn with<T>(ranks: &Ranks, request: &Selection, judge: impl FnOnce(&Judged) -> T) -> T {
        let digests = ranks.cut.as_deref().unwrap_or(&ranks.digests);
        let scope = Scope::of(digests, ranks.in_order.first().copied());
        let for_tables = scope.as_ref().map_or(request.clone(), |scope| scope.for_tables(request));
        let examined = ranks.examine(digests, &for_tables);
        let whole = ranks.facts(digests, &examined, &for_tables, request);
        let everything = Selection { steps: None, phase: None, cut: None, ..request.clone() };
        let unshortened = ranks.unshortened();
        let all = unshortened.as_deref().unwrap_or(&ranks.digests);
        let is_narrowed = for_tables.steady || ranks.cut.is_some() || unshortened.is_some();
        let all_events = is_narrowed.then(|| ranks.examine(all, &everything));
        let capture =
            all_events.as_ref().map(|examined| ranks.facts(all, examined, &everything, &everything));
        judge(&Judged { ranks, whole: &whole, capture: capture.as_ref(), request, scope })
    }

    pub fn for_findings(&self) -> Selection {
        self.scope.as_ref().map_or(self.request.clone(), |scope| scope.for_findings(self.request))
    }

    /// Each steady phase with its steps, unless the user has picked a part.
    pub fn phases(&self) -> Vec<(Phase, Selection)> {
        let Some(scope) = self.scope.as_ref().filter(|_| self.request.has_all_steps()) else {
            return Vec::new();
        };
        let steps = |phase| {
            let choice = Some(PhaseChoice { phase, graph: None });
            (phase, scope.for_findings(&Selection { phase: choice, ..self.request.clone() }))
        };
        scope.phases().into_iter().filter(|&phase| phase != Phase::WarmUp).map(steps).collect()
    }

    pub fn over<T>(&self, selection: &Selection, judge: impl FnOnce(Jobs) -> T) -> T {
        let (ranks, digests) = (self.ranks, self.whole.digests);
        let examined = (selection != self.whole.selection).then(|| ranks.examine(digests, selection));
        let steady =
            examined.as_ref().map(|examined| ranks.facts(digests, examined, selection, self.request));
        judge(Jobs {
            whole: self.whole,
            steady: steady.as_ref(),
            capture: self.capture,
            ranks_agree: self.scope.as_ref().is_none_or(|scope| scope.ranks_agree),
            examinations: &ranks.examinations,
        })
    }
}

impl Ranks {
    fn examine(&self, digests: &[Arc<Digest>], selection: &Selection) -> Vec<RankFacts> {
        let facts = |open: &OpenRank| {
            let digest = digests.iter().find(|digest| digest.id == open.rank.id).unwrap_or(&open.digest);
            RankFacts::new(open.rank.clone(), open.activity.clone(), &digest.steps, selection)
        };
        self.examined.iter().map(facts).collect()
    }

    fn facts<'a>(
        &'a self,
        digests: &'a [Arc<Digest>],
        examined: &'a [RankFacts],
        selection: &'a Selection,
        request: &Selection,
    ) -> JobFacts<'a> {
        let job = JobFacts::new(digests, examined, selection);
        let narrows_phase =
            request.phase.is_some_and(|phase| phase.graph.is_some() || phase.phase == Phase::WarmUp);
        let is_exact = request.steps.is_some() || narrows_phase;
        let sketches = || self.examinations.iter().map(|examination| &examination.sketch);
        let pick = |&rank: &RankId| Sketched::pick(sketches(), job.digest(rank)?, selection, is_exact);
        let sketched = self.in_order.iter().filter_map(pick).collect();
        JobFacts { sketched, in_order: self.in_order.clone(), ..job }
    }

    /// The digests with all steps of the ranks whose events are here, if any of those was shortened.
    fn unshortened(&self) -> Option<Vec<Arc<Digest>>> {
        let whole = |digest: &Arc<Digest>| {
            let open = self.examined.iter().find(|open| open.rank.id == digest.id);
            open.filter(|_| digest.steps.are_shortened).map(|open| open.digest.clone())
        };
        let all = self.digests.iter().map(|digest| whole(digest).unwrap_or_else(|| digest.clone()));
        self.digests.iter().any(|digest| whole(digest).is_some()).then(|| all.collect())
    }
}
