//! Reduces a rank's collectives and their sub-tasks to its digest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{CommunicationDigest, Op, Overlap, Total};
use crate::analysis::activity::Activity;
use crate::analysis::communication::names::Names;
use crate::analysis::communication::own_group::OwnGroup;
use crate::analysis::communication::task_facts::{TaskFacts, transfers};
use crate::analysis::communication::uncounted;
use crate::analysis::communication::work::Work;
use crate::analysis::intervals::Intervals;
use crate::analysis::statistics::ratio;
use crate::analysis::steps::StepFacts;
use crate::model::{
    Collective, CollectiveKind, CommunicationTask, Endpoint, LinkKind, LinkTotal, Nanos, OpKind, Rank, RowId,
    Span, StepId, TaskKind, Traffic,
};

/// A kernel that waits for a collective starts within this of its end.
const RESUMES: Nanos = 50_000;

impl CommunicationDigest {
    pub fn of(rank: &Rank, activity: &Activity, steps: &[StepFacts], origin: Nanos) -> Self {
        let source = &rank.communication;
        let mut digest = Self {
            groups: source.groups.iter().map(OwnGroup::from).chain([OwnGroup::default()]).collect(),
            links: source.links.clone(),
            stage: source.stage,
            work: Work::of(rank),
            names: Names::with_room_for(source.collectives.iter().map(|op| &rank.strings[op.name])).into(),
            ..Self::default()
        };
        let mut builder = Builder::new(rank, activity, steps, origin);
        digest.ops.reserve_exact(source.collectives.len());
        for (place, op) in source.collectives.iter().enumerate() {
            let tasks: Vec<_> = source.tasks.of(RowId::from_index(place)).collect();
            let mut in_order: Vec<&CommunicationTask> = tasks.iter().collect();
            in_order.sort_by_key(|task| task.span);
            builder.add(op, &in_order, &mut digest);
        }
        for (op, hidden) in
            uncounted::in_kernels(rank).into_iter().chain(uncounted::on_host(rank, activity, steps))
        {
            builder.add(&op, &[], &mut digest);
            if let Some(overlap) = digest.ops.last_mut().and_then(|added| added.overlap.as_mut()) {
                *overlap =
                    Overlap { hidden: hidden as f64, uncovered_end: 0.0, resumes: false, beside_heavy: 0.0 };
            }
        }
        if digest.links.is_empty() {
            digest.links = Arc::new(builder.links.into_values().collect());
        }
        digest.totals = totals(rank);
        let names = &digest.names;
        let name = |op: &Op| names.get(op.name).unwrap_or_default();
        digest.ops.sort_by(|a, b| {
            let by_start = a.start.unwrap_or(0.0).total_cmp(&b.start.unwrap_or(0.0));
            // Without starts, the number in a name gives the order.
            by_start.then_with(|| (a.step, name(a).len(), name(a)).cmp(&(b.step, name(b).len(), name(b))))
        });
        digest
    }
}

struct Builder<'a> {
    rank: &'a Rank,
    activity: &'a Activity,
    steps: &'a [StepFacts],
    /// The steps' starts, ascending.
    starts: Vec<(Nanos, Option<StepId>)>,
    origin: Nanos,
    heavy: Intervals,
    types: BTreeMap<&'a str, u32>,
    links: BTreeMap<(u32, Option<StepId>, CollectiveKind, u32, LinkKind), LinkTotal>,
}

impl<'a> Builder<'a> {
    fn new(rank: &'a Rank, activity: &'a Activity, steps: &'a [StepFacts], origin: Nanos) -> Self {
        let mut starts: Vec<_> =
            steps.iter().filter_map(|step| Some((step.window()?.start, step.id))).collect();
        starts.sort_unstable();
        let heavy_kinds = [OpKind::MatMul, OpKind::GroupedMatMul, OpKind::Attention, OpKind::Convolution];
        let heavy = match rank.communication.collectives.is_empty() {
            true => Intervals::default(),
            false => kernels_of(rank, &heavy_kinds).map(|kernel| kernel.span()).collect(),
        };
        Self { rank, activity, steps, starts, origin, heavy, types: BTreeMap::new(), links: BTreeMap::new() }
    }

    /// The step that the input names, if the rank has it; else the one that the operation starts in.
    fn step(&self, op: &Collective) -> Option<StepId> {
        let is_known = |id: &StepId| self.steps.binary_search_by_key(&Some(*id), |step| step.id).is_ok();
        match (op.step.filter(is_known), self.steps) {
            (Some(id), _) => Some(id),
            (None, [only]) if only.id.is_none() || op.step.is_none() => only.id,
            _ => op.step.or_else(|| {
                let start = op.start?;
                self.starts[..self.starts.partition_point(|step| step.0 <= start)].last()?.1
            }),
        }
    }

    fn add(&mut self, op: &Collective, tasks: &[&CommunicationTask], digest: &mut CommunicationDigest) {
        let strings = &self.rank.strings;
        let (name, first_traffic) =
            (Arc::make_mut(&mut digest.names).push(&strings[op.name]), digest.traffic.len() as u32);
        let op_type = op.op_type.map_or(op.kind.name(), |name| &strings[name]);
        let op_type = *self.types.entry(op_type).or_insert_with(|| {
            digest.types.push(op_type.to_owned());
            digest.types.len() as u32 - 1
        });
        let group = op.group.map_or(digest.groups.len() - 1, RowId::index) as u32;
        let step = self.step(op);
        let is_summarised = !op.traffic.is_empty() && !digest.links.is_empty();
        let counted = self.count_transfers(op, group, step, if is_summarised { &[] } else { tasks });
        digest.traffic.extend(if op.traffic.is_empty() { &counted } else { &op.traffic });
        let span = op.span().filter(|_| !self.rank.starts_lost || op.stored.is_some());
        digest.ops.push(Op {
            name,
            op_type,
            traffic: first_traffic..digest.traffic.len() as u32,
            kind: op.kind,
            group,
            step,
            start: span.map(|span| span.start.saturating_sub(self.origin) as f64),
            duration: op.duration.max(0) as f64,
            payload: op.payload(),
            dtype: op.dtype,
            stream: op.stream,
            stored: op.stored.map(Box::new),
            retried: op.retried,
            relayed: op.relayed,
            orchestration: op.orchestration,
            carrier: op.carrier,
            overlap: span.filter(|_| !self.activity.busy.is_empty()).map(|span| self.overlap(span, tasks)),
            tasks: span.and_then(|span| TaskFacts::of(span, op.orchestration, tasks)).map(Box::new),
        });
    }

    fn overlap(&self, span: Span, tasks: &[&CommunicationTask]) -> Overlap {
        let mut moving = transfers(tasks);
        if moving.is_empty() {
            moving = [span].into_iter().collect();
        }
        let beside = moving.intersect(&self.heavy).total() as f64;
        let covered = self.activity.computing.within(span).last();
        Overlap {
            hidden: self.activity.computing.total_within(span) as f64,
            uncovered_end: span.end.saturating_sub(covered.map_or(span.start, |last| last.end)) as f64,
            resumes: self.activity.computing.total_within(Span::lasting(span.end, RESUMES)) > 0,
            beside_heavy: ratio(beside, moving.total() as f64).unwrap_or(0.0) as f32,
        }
    }

    /// The traffic and links that sub-tasks show, for a rank without summaries.
    fn count_transfers(
        &mut self,
        op: &Collective,
        group: u32,
        step: Option<StepId>,
        tasks: &[&CommunicationTask],
    ) -> Vec<Traffic> {
        let mut sizes = BTreeMap::new();
        let own_rank = op.group.and_then(|id| self.rank.communication.groups[id.index()].local_rank);
        for task in tasks.iter().filter(|task| task.kind != TaskKind::Wait) {
            let (Some(link), Some(bytes)) = (task.link.filter(|link| *link != LinkKind::OnChip), task.bytes)
            else {
                continue;
            };
            let empty = Traffic { link, packet_bytes: bytes, packets: 0, time: 0 };
            let traffic = sizes.entry((link, bytes)).or_insert(empty);
            traffic.packets += 1;
            traffic.time = traffic.time.saturating_add(task.span.duration());
            let Some(peer) = task.peer else { continue };
            let total = self.links.entry((group, step, op.kind, peer, link)).or_insert(LinkTotal {
                group: op.group,
                step,
                kind: Some(op.kind),
                source: own_rank.map_or(Endpoint::Global(self.rank.id), Endpoint::Local),
                destination: Endpoint::Local(peer),
                link,
                bytes: 0,
                time: 0,
            });
            total.bytes = total.bytes.saturating_add(bytes);
            total.time = total.time.saturating_add(task.span.duration());
        }
        sizes.into_values().collect()
    }
}

fn kernels_of<'a>(rank: &'a Rank, kinds: &[OpKind]) -> impl Iterator<Item = crate::model::Kernel> + use<'a> {
    let wanted: Vec<bool> =
        rank.specs.iter().map(|(_, spec)| kinds.contains(&rank.operators[spec.operator].kind)).collect();
    let count = if wanted.contains(&true) { rank.kernels.len() } else { 0 };
    let places = (0..count).filter(move |&place| wanted[rank.kernels.spec[place].index()]);
    places.map(|place| rank.kernels.get(RowId::from_index(place)))
}

/// Totals count only where no events say the same.
fn totals(rank: &Rank) -> Vec<Total> {
    let total = |name, count, time: Nanos, [shortest, longest]: [Option<Nanos>; 2], filed_as_compute| Total {
        op_type: rank.strings[name].to_owned(),
        count,
        time: time as f64,
        shortest: shortest.map(|time| time as f64),
        longest: longest.map(|time| time as f64),
        filed_as_compute,
    };
    let collectives = rank.communication.totals.iter().filter(|_| rank.communication.collectives.is_empty());
    let kernels = rank
        .operator_totals
        .iter()
        .filter(|row| rank.operators[row.operator].kind == OpKind::Communication && rank.kernels.is_empty());
    let collectives =
        collectives.map(|row| total(row.name, row.count, row.total, [row.shortest, row.longest], false));
    collectives
        .chain(kernels.map(|row| total(row.op_type, row.count, row.total, [row.shortest, row.longest], true)))
        .collect()
}
