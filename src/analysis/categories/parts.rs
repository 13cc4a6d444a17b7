//! The device's work that belongs to no operator: communication, graphs, copies and waits.

use super::patterns::{Concern, moves_data};
use super::{Match, Member, ratio};
use crate::analysis::intervals::Intervals;
use crate::analysis::rank_facts::RankFacts;
use crate::finding::Priority;
use crate::model::{CallKind, CopyDirection, MemoryCopy, Nanos, OpKind, total};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub kind: &'static str,
    pub count: u64,
    pub time: Nanos,
}

impl Part {
    fn of(kind: &'static str, calls: impl Iterator<Item = (u64, Nanos)>) -> Self {
        let add = |part: Self, (count, time)| Self {
            kind,
            count: part.count.saturating_add(count),
            time: total([part.time, time]),
        };
        calls.fold(Self { kind, count: 0, time: 0 }, add)
    }
}

/// The parts of the category `other`. Those that are no operator add their advice to `matches`.
pub(super) fn of_other(facts: &RankFacts, members: &[Member], matches: &mut Vec<Match>) -> Vec<Part> {
    let rank = &facts.rank;
    let operators = |wanted: fn(OpKind) -> bool| {
        members
            .iter()
            .filter(move |(_, row)| wanted(row.kind))
            .map(|(_, row)| (row.times.count, row.times.total))
    };
    let calls = |kind| rank.host.of_kind(kind).filter(|(_, call)| facts.selects(call.start));
    let recorded = &rank.communication.collectives;
    let collectives = recorded
        .iter()
        .filter(|op| op.start.is_none_or(|start| facts.selects(start)))
        .map(|op| (1, op.duration));
    let delivered =
        rank.communication.totals.iter().filter(|_| recorded.is_empty()).map(|op| (op.count, op.total));
    let communication = Part::of(
        "communication",
        collectives.chain(delivered).chain(operators(|kind| kind == OpKind::Communication)),
    );
    let replayed = facts.kernels_of(|spec| spec.from_graph).map(|(_, kernel)| (0, kernel.duration));
    let graph = Part::of("graph", calls(CallKind::GraphLaunch).map(|_| (1, 0)).chain(replayed));
    let copies = || rank.copies.iter().filter(|copy| facts.selects(copy.span.start));
    let timed = |copy: &MemoryCopy| (1, copy.span.duration());
    let copies_advice = |pattern, on_device: bool| {
        let own = || copies().filter(|copy| (copy.direction == Some(CopyDirection::OnDevice)) == on_device);
        let running = own().map(|copy| copy.span).collect::<Intervals>().intersect(&facts.activity.copies);
        let exposed = running.subtract(&facts.activity.computing).subtract(&facts.activity.communication);
        (pattern, Part::of("memory", own().map(timed)), exposed.total())
    };
    // An Ascend host waits out every collective, which would only show the same time again.
    let waits = calls(CallKind::Synchronize).filter(|_| rank.setup.on_gpu());
    let waits = Part::of("synchronisation", waits.map(|(_, call)| (1, call.span().duration())));
    let exposed = facts.breakdown.unwrap_or_default();
    let advised = [
        ("other.communication", communication, exposed.exposed_communication),
        ("other.graph", graph, 0),
        copies_advice("other.copies", false),
        copies_advice("other.device-copies", true),
        ("other.synchronisation", waits, 0),
    ];
    for (pattern, part, exposed) in advised.into_iter().filter(|(_, part, _)| part.time > 0) {
        let priority = Priority::of_step_share(ratio(exposed, facts.wall));
        let (calls, time, concern) = (part.count, part.time, Concern::Unexplained);
        matches.push(Match { pattern, rows: Vec::new(), calls, time, efficiency: None, priority, concern });
    }
    let memory = Part::of("memory", copies().map(timed).chain(operators(moves_data)));
    let rest =
        Part::of("miscellaneous", operators(|kind| !moves_data(kind) && kind != OpKind::Communication));
    [communication, graph, memory, waits, rest].into_iter().filter(|part| part.count > 0).collect()
}

/// The time of GPU kernels for which no operator was found, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Unattributed {
    pub graph: Nanos,
    pub unlaunched: Nanos,
    pub bare: Nanos,
}

impl Unattributed {
    /// An Ascend kernel is its own operator, so there the question does not arise.
    pub fn of(facts: &RankFacts) -> Option<Self> {
        if !facts.on_gpu() {
            return None;
        }
        let mut found = Self::default();
        for (_, kernel) in facts.kernels_of(|_| true).filter(|(_, kernel)| kernel.operator_call.is_none()) {
            let cause = match kernel.launch {
                _ if facts.rank.specs[kernel.spec].from_graph => &mut found.graph,
                None => &mut found.unlaunched,
                Some(_) => &mut found.bare,
            };
            *cause = cause.saturating_add(kernel.duration);
        }
        (found != Self::default()).then_some(found)
    }
}
