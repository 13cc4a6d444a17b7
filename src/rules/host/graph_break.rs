//! `graph-break`: a compiled model runs in many pieces, and the host pays for entering each.

use std::collections::BTreeSet;

use super::callers::{frame_of, idle_by_name, longest};
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::outermost_operator;
use crate::model::{CallId, CallKind, HostCall, Idiom};
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("graph-break", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// A model, its loss and an optimizer may each be compiled alone.
const FEWEST_PIECES: usize = 4;
/// Guards, wrappers and autograd nodes are about this share of a small piece's time on the host. The rest launches
/// its kernels, and goes only once the whole can be captured as a graph.
const ENTERING: f32 = 0.55;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, host, claimed) = (&*facts.rank, &facts.rank.host, claims.on(facts.rank.id));
    if !rank.shows(Idiom::CompiledFrame) {
        return Err(NoFinding::NotApplicable(text!("graph-break.not-compiled")));
    }
    super::need_gaps(facts, claims)?;
    let calls = || host.of_kinds(|kind| kind < CallKind::Step).filter(|(_, call)| facts.selects(call.start));
    let is_piece = |call: &HostCall| rank.is(call.name, Idiom::CompiledFrame);
    let pieces: Vec<(CallId, HostCall)> = calls().filter(|(_, call)| is_piece(call)).collect();
    // After a break the function resumes in a new piece, called from the one before. Layers compiled one by one
    // are the same piece each time.
    let resumed: Vec<CallId> = pieces
        .iter()
        .map(|(id, _)| *id)
        .filter(|&id| host.ancestry(id).skip(1).any(|(_, it)| is_piece(&it)))
        .collect();
    let distinct = pieces.iter().map(|(_, call)| call.name).collect::<BTreeSet<_>>().len();
    let steps = facts.steps.len().max(1);
    if pieces.len() < FEWEST_PIECES * steps || resumed.len() < steps && distinct < FEWEST_PIECES {
        return Err(NoFinding::Passed(text!("graph-break.whole", count = pieces.len().div_ceil(steps))));
    }
    let compiled = calls().filter(|(_, call)| is_piece(call) || rank.is(call.name, Idiom::CompiledRegion));
    let outermost = |(id, _): (CallId, HostCall)| outermost_operator(rank, id).unwrap_or(id);
    let spans =
        compiled.map(outermost).map(|call| host.span(call)).collect::<Intervals>().subtract(&claimed.host);
    let idle = facts.idle_causes().dispatch.intersect(&spans).subtract(&claimed.idle);
    let title = text!("graph-break.title", count = pieces.len(), time = Value::nanos(idle.total()));
    let mut draft = Draft::new(title, Confidence::likely_if(resumed.len() >= steps), rank.id, idle.total());
    draft.explanation.push(text!("graph-break.explanation"));
    for (key, count) in [("graph-break.distinct", distinct), ("graph-break.resumed", resumed.len())] {
        draft.evidence.push(Evidence::new(text!(key), count).citing(rank, Part::HostCalls));
    }
    let outer = pieces.iter().filter(|(id, _)| resumed.binary_search(id).is_err());
    let named = outer.map(|(id, call)| (call.name, Some(*id), idle.total_within(call.span())));
    draft.tables.extend(idle_by_name(rank, text!("host.by-caller"), named));
    let frame = resumed.first().and_then(|&piece| frame_of(rank, piece));
    draft.experiments = vec![
        Experiment::model("graph-break.remove", &[]).at(frame),
        Experiment::measure("graph-break.find", &[]),
    ];
    draft.change =
        Change { cautious: 0.5, hopeful: 1.4, ..Change::of([Edit::Host(spans.clone(), ENTERING)]) };
    draft.events = longest(rank.id, &idle);
    (draft.claim.idle, draft.claim.host) = (idle, spans);
    Ok(draft)
}
