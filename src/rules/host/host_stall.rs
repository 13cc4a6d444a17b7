//! `host-stall`: the host does long work that launches nothing, and the device runs dry.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::callers::{MOST_ROWS, call_name, frame_of, longest, stack_of};
use super::without;
use crate::analysis::idle::{Pause, PauseKind, host_transfers};
use crate::analysis::intervals::Intervals;
use crate::model::CallKind;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule =
    Rule::per_rank("host-stall", Family::Host, check).needing(&[Need::Timeline, Need::HostCalls]);

/// Operators take some time on the device too, and other code can seldom go altogether.
const MOVED: f32 = 0.95;
const SHORTENED: f32 = 0.8;

fn check(facts: &RankFacts, claims: &Claims) -> RuleResult {
    let (rank, claimed) = (&*facts.rank, claims.on(facts.rank.id));
    super::need_gaps(facts, claims)?;
    let taken = claimed.host.union(&claimed.idle);
    let open = |pause: &Pause| pause.own.subtract(&taken).total();
    let mut groups: BTreeMap<_, Vec<&Pause>> = BTreeMap::new();
    for pause in facts.pauses().iter().filter(|pause| open(pause) > pause.own.total() / 2) {
        let name = pause.call.map(|call| &rank.strings[rank.host.get(call).name]);
        groups.entry((pause.kind, name)).or_default().push(pause);
    }
    let time = |pauses: &[&Pause]| total(pauses.iter().map(|pause| open(pause)));
    let mut groups: Vec<Vec<&Pause>> = groups.into_values().collect();
    groups.sort_by_key(|pauses| Reverse(time(pauses)));
    let worst = groups.first().ok_or_else(|| NoFinding::Passed(text!("host-stall.none")))?;
    let Pause { kind, call, .. } = *worst[0];
    let all = || groups.iter().flatten();
    // The copies to and from the host are part of saving, and of an operator's trip to the CPU.
    let stretches = |pause: &&Pause| match pause.kind {
        PauseKind::Saving | PauseKind::Operators => vec![pause.span],
        PauseKind::Planning | PauseKind::Code | PauseKind::Silent => pause.own.iter().collect(),
    };
    let spans = all().flat_map(stretches).collect::<Intervals>().subtract(&claimed.host);
    let idle = facts.idle.union(&host_transfers(facts)).intersect(&spans).subtract(&claimed.idle);
    let key = ["saving", "operators", "planning", "code", "silent"][kind as usize];
    let what = call.map(|call| call_name(rank, call));
    let title =
        text!(format!("host-stall.{key}.title"), time = Value::nanos(time(worst)), what = what.clone());
    let confidence = match (kind, call) {
        (PauseKind::Silent, _) => Confidence::Possible,
        (PauseKind::Saving, None) | (PauseKind::Planning | PauseKind::Code, _) => Confidence::Likely,
        _ => Confidence::Measured,
    };
    let mut draft = Draft::new(title, confidence, rank.id, idle.total());
    draft.explanation.push(text!(format!("host-stall.{key}.explanation")));
    let hit = facts
        .steps
        .iter()
        .filter_map(|step| step.window())
        .filter(|&step| idle.total_within(step) > 0)
        .count();
    draft.explanation.extend(
        (hit < facts.steps.len())
            .then(|| text!("host-stall.some-steps", hit = hit, steps = facts.steps.len())),
    );
    let cited = |key, value: Value| Evidence::new(text!(key), value).citing(rank, Part::HostCalls);
    draft.evidence = vec![
        cited("host-stall.count", all().count().into()),
        cited("host-stall.longest", all().map(|pause| open(pause)).max().map(Value::nanos).into()),
        Evidence::new(text!("host.idle-caused"), Value::nanos(idle.total())).citing(rank, Part::Kernels),
    ];
    let row = |pauses: &Vec<&Pause>| {
        let call = pauses[0].call;
        let stack = call.map_or(Value::Unknown, |call| stack_of(rank, call));
        vec![
            call.map(|call| call_name(rank, call)).into(),
            pauses.len().into(),
            Value::nanos(time(pauses)),
            stack,
        ]
    };
    let table = Table::new(text!("host.by-caller"), &["host-was-in", "count", "time", "stack"]);
    draft.tables.push(table.with_rows(groups.iter().take(MOST_ROWS).map(row)));
    let change = Experiment::model(&format!("host-stall.{key}"), &[("what", what.into())]);
    draft.experiments.push(change.at(call.and_then(|call| frame_of(rank, call))));
    if !rank.host.kind.contains(&CallKind::PythonFrame)
        && !matches!(kind, PauseKind::Operators | PauseKind::Planning)
    {
        draft.experiments.push(Experiment::measure("host-stall.stacks", &[]));
    }
    // The advice is for pauses of one kind.
    let mended =
        all().filter(|pause| pause.kind == kind).flat_map(stretches).collect::<Intervals>().intersect(&spans);
    draft.change = match kind {
        PauseKind::Saving => Change::at_most(without(&mended, 1.0), 0.8),
        PauseKind::Operators => Change::at_most(without(&mended, MOVED), 0.8),
        _ => Change { cautious: 0.5, ..Change::of(without(&mended, SHORTENED)) },
    };
    draft.events = longest(rank.id, &spans);
    (draft.claim.idle, draft.claim.host) = (idle, spans);
    Ok(draft)
}
