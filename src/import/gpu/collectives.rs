//! Turns communication kernels into collectives, named so that every member of a group names them alike.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::links::enclosing;
use super::message_sizes;
use super::recording::{CollectiveArguments, DeviceEvent, Recording, ranks};
use crate::import::host_collectives;
use crate::import::pytorch::collective_kind;
use crate::model::{
    CallId, Carrier, Collective, CollectiveKind, Group, GroupId, Nanos, Rank, RowId, Span, StepId, StrId,
    StreamId, Strings,
};
use crate::source::Json;

/// The recording has no other device events left.
pub(super) fn read(recording: &Recording, rank: &mut Rank) {
    let mut groups = Groups::new(recording, rank);
    let mut kinds: FxHashMap<StrId, Option<CollectiveKind>> = FxHashMap::default();
    let mut carriers = FxHashMap::default();
    let steps = rank.host_steps();
    let first_launch = recording.correlated.first().map(|&(correlation, _)| correlation);
    let mut found = Vec::with_capacity(recording.device.len());
    for event in &recording.device {
        let (arguments, range) = context(recording, event, &rank.strings);
        let mut kind_of =
            |name: StrId| *kinds.entry(name).or_insert_with(|| collective_kind(&rank.strings[name]));
        let range_name = range.map(|range| recording.host.get(range).name);
        let kind =
            [arguments.name, range_name, Some(event.name)].into_iter().flatten().find_map(&mut kind_of);
        let kind = kind.unwrap_or(CollectiveKind::Other);
        let launched = event.launch.map(|call| recording.host.span(call).start);
        let collective = Collective {
            carrier: *carriers.entry(event.name).or_insert_with(|| carrier(&rank.strings[event.name])),
            kernel: Some(event.name),
            group: groups.named(&arguments, rank),
            step: launched.and_then(|time| step_at(&steps, time)),
            stream: Some(event.stream),
            elements: arguments.sent.max(arguments.received),
            dtype: arguments.dtype,
            bytes: arguments.bytes,
            launch: event.launch,
            ..Collective::new(event.name, kind, Some(event.start), event.duration)
        };
        let early = launched.is_none() && event.correlation.is_some() && event.correlation < first_launch;
        found.push(Found { collective, range, early, order: (launched.unwrap_or(event.start), event.start) });
    }
    infer_kinds(&mut found);
    infer_groups(&mut found, rank);
    add_sizes(&mut found, recording, rank);
    name_in_order(&mut found, &mut rank.strings);
    rank.communication.collectives = found.into_iter().map(|found| found.collective).collect();
    let members = rank.setup.world_size.filter(|_| recording.header.groups.len() == 1);
    host_collectives::find(&recording.host, rank, |range, kind, strings| {
        message_sizes::of_range(recording, range, (kind, members), strings)
    });
}

fn carrier(kernel: &str) -> Carrier {
    let name = kernel.to_ascii_lowercase();
    if name.contains("nccl") || name.contains("rccl") { Carrier::Library } else { Carrier::CustomKernel }
}

/// Older traces have a collective's size only in the shapes of its range.
fn add_sizes(found: &mut [Found], recording: &Recording, rank: &mut Rank) {
    for Found { collective: op, range, .. } in
        found.iter_mut().filter(|found| found.collective.elements.is_none())
    {
        // The `c10d::` operator around the range lists results as well as inputs.
        let range = range.filter(|&range| rank.strings[recording.host.get(range).name].starts_with("nccl:"));
        let members = op.group.and_then(|id| rank.communication.groups[id.index()].size);
        let size = range.and_then(|range| {
            message_sizes::of_range(recording, range, (op.kind, members), &mut rank.strings)
        });
        (op.elements, op.dtype) = size.unzip();
    }
}

struct Found {
    collective: Collective,
    range: Option<CallId>,
    /// Launched before recording began.
    early: bool,
    order: (Nanos, Nanos),
}

/// The collective's arguments, from the kernel or the operator around its launch, and the range that names it.
fn context(
    recording: &Recording,
    event: &DeviceEvent,
    strings: &Strings,
) -> (CollectiveArguments, Option<CallId>) {
    let around = || event.launch.into_iter().flat_map(|launch| enclosing(&recording.host, launch));
    let index = event
        .collective
        .or_else(|| around().find_map(|(id, _)| recording.collective_calls.get(&id).copied()));
    let names_it = |name: StrId| ["nccl:", "c10d::"].iter().any(|start| strings[name].starts_with(start));
    let range = around().find(|(_, call)| names_it(call.name)).map(|(id, _)| id);
    (index.map(|index| recording.collectives[index as usize]).unwrap_or_default(), range)
}

fn step_at(steps: &[(Span, StepId)], time: Nanos) -> Option<StepId> {
    let (span, id) = steps[..steps.partition_point(|(span, _)| span.start <= time)].last()?;
    span.contains(time).then_some(*id)
}

/// An all-to-all runs in NCCL's kernel for sends and receives, and only the calls around its launch tell them apart.
/// One without a launch is what all the others on its stream are, and no sign of a pipeline.
fn infer_kinds(found: &mut [Found]) {
    let mut kinds = FxHashMap::default();
    for op in found.iter().map(|found| &found.collective).filter(|op| op.launch.is_some()) {
        let only = kinds.entry((op.kernel, op.stream)).or_insert(Some(op.kind));
        *only = only.filter(|&kind| kind == op.kind);
    }
    for op in found.iter_mut().map(|found| &mut found.collective) {
        let is_vague = op.launch.is_none() && op.kind == CollectiveKind::SendReceive;
        if is_vague && kinds.get(&(op.kernel, op.stream)) == Some(&Some(CollectiveKind::AllToAll)) {
            op.kind = CollectiveKind::AllToAll;
        }
    }
}

/// A kernel that names no group belongs to the one group that uses its stream, or to the job's only group.
fn infer_groups(found: &mut [Found], rank: &Rank) {
    let mut by_stream: BTreeMap<Option<StreamId>, Option<GroupId>> = BTreeMap::new();
    for op in found.iter().map(|found| &found.collective).filter(|op| op.group.is_some()) {
        let only = by_stream.entry(op.stream).or_insert(op.group);
        *only = only.filter(|_| *only == op.group);
    }
    let only_group = (rank.communication.groups.len() == 1).then(|| GroupId::from_index(0));
    for op in found.iter_mut().map(|found| &mut found.collective) {
        // An expert dispatch shares the compute stream with the collectives of smaller groups.
        let is_dispatch = op.carrier == Carrier::CustomKernel && op.kind == CollectiveKind::AllToAll;
        let on_stream = by_stream.get(&op.stream).copied().flatten().filter(|_| !is_dispatch);
        op.group = op.group.or(on_stream).or(only_group);
    }
}

/// Numbers each kind within its group and step. Ranks catch different numbers of the kernels that were
/// launched before recording began, so those count backwards from that moment.
fn name_in_order(found: &mut [Found], strings: &mut Strings) {
    found.sort_by_key(|found| (!found.early, found.order));
    let (early, recorded) = found.split_at_mut(found.partition_point(|found| found.early));
    let mut counts = FxHashMap::default();
    for Found { collective: op, early, .. } in early.iter_mut().rev().chain(recorded) {
        let count: &mut u32 = counts.entry((*early, op.group, op.step, op.kind)).or_default();
        let kind = kind_name(op.kind);
        op.name = strings.intern(&match op.step {
            _ if *early => format!("{kind}_before_{count}"),
            Some(step) => format!("{kind}_step{step}_{count}"),
            None => format!("{kind}_{count}"),
        });
        *count += 1;
    }
}

fn kind_name(kind: CollectiveKind) -> &'static str {
    match kind {
        CollectiveKind::AllReduce => "all_reduce",
        CollectiveKind::AllGather => "all_gather",
        CollectiveKind::ReduceScatter => "reduce_scatter",
        CollectiveKind::AllToAll => "all_to_all",
        CollectiveKind::Broadcast => "broadcast",
        CollectiveKind::Reduce => "reduce",
        CollectiveKind::Scatter => "scatter",
        CollectiveKind::Barrier => "barrier",
        CollectiveKind::Send => "send",
        CollectiveKind::Receive => "recv",
        CollectiveKind::SendReceive => "send_recv",
        CollectiveKind::Other => "collective",
    }
}

/// The rank's groups by key: those of the header, then those that only events name.
struct Groups(FxHashMap<StrId, GroupId>);

impl Groups {
    fn new(recording: &Recording, rank: &mut Rank) -> Self {
        let mut groups = Self(FxHashMap::default());
        for group in &recording.header.groups {
            groups.add(group.clone(), rank);
        }
        groups
    }

    fn add(&mut self, mut group: Group, rank: &mut Rank) -> GroupId {
        *self.0.entry(rank.strings.intern(&group.key)).or_insert_with(|| {
            // PyTorch lists no members for a group of the whole job.
            if group.members.is_empty() && group.size == rank.setup.world_size {
                group.members = (0..group.size.unwrap_or(0)).collect();
            }
            let place = group.members.iter().position(|&member| member == rank.id);
            group.local_rank = place.map(|at| at as u32).or(group.local_rank);
            rank.communication.groups.push(group);
            GroupId::from_index(rank.communication.groups.len() - 1)
        })
    }

    fn named(&mut self, arguments: &CollectiveArguments, rank: &mut Rank) -> Option<GroupId> {
        let key = arguments.group_name.or(arguments.group_ranks)?;
        if let Some(&id) = self.0.get(&key) {
            return Some(id);
        }
        let text = |id: Option<StrId>| id.map(|id| &rank.strings[id]);
        let group = Group {
            key: rank.strings[key].to_owned(),
            label: text(arguments.group_label).filter(|&label| label != "undefined").map(str::to_owned),
            members: text(arguments.group_ranks)
                .and_then(|list| ranks(Json::parse(list)))
                .unwrap_or_default(),
            size: arguments.group_size,
            ..Group::default()
        };
        Some(self.add(group, rank))
    }
}
