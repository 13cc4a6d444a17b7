//! From ranks to a report. Nothing here reads a file or keeps state.

use std::sync::Arc;

use super::judged::{Judged, Ranks};
use super::store::OpenRank;
use crate::analysis::digest::Digest;
use crate::analysis::scope::Scope;
use crate::analysis::selection::Selection;
use crate::report::build::{Intake, StepViews, build};
use crate::report::{Phase, Report};
use crate::rules::{self, Examination, Planner};

pub(super) fn diagnose(ranks: &Ranks, request: &Selection, intake: Intake) -> (Report, Option<Planner>) {
    Judged::with(ranks, request, |judged| report(judged, intake))
}

/// What the rules find on one rank by itself, for each of its phases. `digest` can lack the later steps.
pub(super) fn examinations(open: &OpenRank, digest: Arc<Digest>, request: &Selection) -> Vec<Examination> {
    let (in_order, examined) = (vec![digest.id], vec![open.clone()]);
    let ranks = Ranks {
        digests: vec![digest],
        cut: None,
        in_order,
        examined,
        examinations: Vec::new(),
        memory: None,
    };
    Judged::with(&ranks, request, |judged| {
        let main = judged.for_findings();
        let others = judged.phases().into_iter().map(|(_, own)| own).filter(|own| *own != main);
        let all: Vec<Selection> = [main.clone()].into_iter().chain(others).collect();
        all.iter().filter_map(|selection| judged.over(selection, Examination::of)).collect()
    })
}

fn report(judged: &Judged, intake: Intake) -> (Report, Option<Planner>) {
    let (ranks, digests, for_findings) = (judged.ranks, judged.whole.digests, judged.for_findings());
    let mut diagnosis =
        judged.over(&for_findings, |jobs| rules::diagnose(jobs, intake.cut_files(), intake.advice));
    let findings = |(phase, own): (Phase, Selection)| match own == for_findings {
        true => (phase, diagnosis.judgement.findings.clone()),
        // The step time that the user gave is the reported phase's.
        false => {
            let own = Selection { step_time: None, ..own };
            (phase, judged.over(&own, |jobs| rules::findings(jobs, intake.cut_files())))
        }
    };
    let by_phase = judged.phases().into_iter().map(findings).collect();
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
    (build(judged.whole, steps, diagnosis, memory, intake), planner)
}
