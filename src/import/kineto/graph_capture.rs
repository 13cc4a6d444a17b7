//! Gives a graph replay's kernels their operators back, from a trace of the graph being captured.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::import::gpu::attribution::{Attribution, Owner, Restored};
use crate::import::gpu::links::enclosing;
use crate::import::gpu::recording::{DeviceEvent, DeviceWork, Recording};
use crate::import::pytorch::{kernel_kind, operator_kind};
use crate::model::{CallId, CallKind, HostCall, OpKind, Rank, StrId};

/// A replay is matched by name when the capture accounts for this share of its events.
const LEAST_MATCHED: f64 = 0.9;
const MOST_FRAMES: usize = 24;

/// One launch between the beginning and the end of a capture.
#[derive(Clone, Copy)]
struct Node {
    kernel: Option<StrId>,
    is_copy: bool,
    /// The call is one of the capture trace.
    owner: Option<(CallId, Owner)>,
    stack: Option<StrId>,
}

struct Graph {
    batch: Option<u64>,
    nodes: Vec<Node>,
}

/// For each event of a replay, its node.
type Matching = Vec<Option<Node>>;

#[derive(Default)]
pub(super) struct CapturedGraphs(Vec<Graph>);

impl CapturedGraphs {
    /// Takes the graphs out of `capture`, moving their arguments into `replayed`. Returns how many there were.
    pub fn add(
        &mut self,
        capture: &Recording,
        batch: Option<u64>,
        replayed: &mut Recording,
        rank: &mut Rank,
    ) -> usize {
        let wanted = [CallKind::GraphCapture, CallKind::Launch, CallKind::Copy];
        let mut calls: Vec<_> = capture.host.of_kinds(|kind| wanted.contains(&kind)).collect();
        calls.sort_by_key(|(_, call)| call.start);
        let (mut attribution, mut open, before) = (Attribution::default(), None, self.0.len());
        for (id, call) in calls {
            let name = &rank.strings[call.name];
            if name.contains("BeginCapture") {
                let named = enclosing(&capture.host, id)
                    .find_map(|(_, outer)| batch_in(&rank.strings[outer.name], "capture_"));
                open = Some(Graph { batch: named.or(batch), nodes: Vec::new() });
            } else if name.contains("EndCapture") {
                self.0.extend(open.take());
            } else if let Some(graph) = open.as_mut().filter(|_| call.kind != CallKind::GraphCapture) {
                let mut owner = attribution.owner(capture, id, rank);
                if let Some((_, Owner { arguments: Some(arguments), .. })) = &mut owner {
                    *arguments = replayed.arguments.intern(capture.arguments.get(*arguments));
                }
                let (kernel, is_copy) =
                    (capture.launched_names.get(&id).copied(), call.kind == CallKind::Copy);
                let stack = owner.and_then(|(owner, _)| python_stack(capture, owner, rank));
                graph.nodes.push(Node { kernel, is_copy, owner, stack });
            }
        }
        self.0.len() - before
    }

    /// Adds a call without length under each graph launch for each operator that it replayed.
    pub fn restore(&self, recording: &mut Recording, rank: &Rank) -> Restored {
        let mut replays: BTreeMap<CallId, Vec<usize>> = BTreeMap::new();
        for (index, event) in recording.device.iter().enumerate().filter(|_| !self.0.is_empty()) {
            if let Some(launch) = recording.replay_of(event) {
                replays.entry(launch).or_default().push(index);
            }
        }
        let mut matchings: FxHashMap<(Option<u64>, Vec<StrId>), Option<Matching>> = FxHashMap::default();
        let mut restored = Restored::default();
        for (launch, indices) in replays {
            let events: Vec<DeviceEvent> = indices.iter().map(|&index| recording.device[index]).collect();
            let batch = enclosing(&recording.host, launch)
                .find_map(|(_, call)| batch_in(&rank.strings[call.name], "execute_"));
            let key = (batch, events.iter().map(|event| event.name).collect());
            let matching = matchings.entry(key).or_insert_with(|| self.best_matching(&events, batch, rank));
            let mut calls: FxHashMap<CallId, CallId> = FxHashMap::default();
            for (&index, node) in indices.iter().zip(matching.iter().flatten()) {
                let Some(Node { owner: Some((captured, owner)), stack, .. }) = *node else { continue };
                let call = calls
                    .entry(captured)
                    .or_insert_with(|| restored_call(recording, launch, owner.name, stack));
                restored.insert(index, (*call, owner));
            }
        }
        restored
    }

    /// A server pads a step to the smallest captured batch that holds it. Where several graphs fit and
    /// disagree about shapes, the operators are restored without them.
    fn best_matching(&self, events: &[DeviceEvent], batch: Option<u64>, rank: &Rank) -> Option<Matching> {
        let matching = |graph: &Graph| {
            Some((graph.batch, by_name(graph, events).or_else(|| by_position(graph, events, rank))?))
        };
        let mut fitting: Vec<(Option<u64>, Matching)> = self.0.iter().filter_map(matching).collect();
        let padded = fitting
            .iter()
            .filter_map(|(own, _)| *own)
            .filter(|&own| batch.is_some_and(|batch| own >= batch))
            .min();
        fitting.retain(|(own, _)| padded.is_none() || *own == padded);
        let mut fitting = fitting.into_iter().map(|(_, matching)| matching);
        let mut chosen = fitting.next()?;
        for other in fitting {
            for (node, other) in chosen.iter_mut().zip(other) {
                if let Some(Node { owner: Some((_, owner)), .. }) = node {
                    let theirs = other.and_then(|other| other.owner?.1.arguments);
                    owner.arguments = owner.arguments.filter(|&own| Some(own) == theirs);
                }
            }
        }
        Some(chosen)
    }
}

/// The n-th run of a kernel is the n-th launch of it, which holds whatever order parallel branches ran in.
fn by_name(graph: &Graph, events: &[DeviceEvent]) -> Option<Matching> {
    let mut waiting: FxHashMap<StrId, Vec<Node>> = FxHashMap::default();
    for node in graph.nodes.iter().rev() {
        if let Some(kernel) = node.kernel {
            waiting.entry(kernel).or_default().push(*node);
        }
    }
    let named = waiting.values().map(Vec::len).sum::<usize>();
    let matching: Matching = events.iter().map(|event| waiting.get_mut(&event.name)?.pop()).collect();
    let kernels = events.iter().filter(|event| event.work != DeviceWork::Copy).count();
    let matched = matching.iter().flatten().count();
    (matched > 0 && matched as f64 >= kernels.max(named) as f64 * LEAST_MATCHED).then_some(matching)
}

/// For launches that name no kernel: the lengths must agree, and GEMMs and copies must fall on their like.
fn by_position(graph: &Graph, events: &[DeviceEvent], rank: &Rank) -> Option<Matching> {
    let agrees = |(node, event): (&Node, &DeviceEvent)| {
        let operator = node.owner.and_then(|(_, owner)| operator_kind(&rank.strings[owner.name]));
        let own = || kernel_kind(&rank.strings[event.name]);
        node.kernel.is_none_or(|kernel| kernel == event.name)
            && (node.is_copy || event.work != DeviceWork::Copy)
            && (operator != Some(OpKind::MatMul)
                || matches!(own(), OpKind::MatMul | OpKind::Fill | OpKind::Copy | OpKind::Other))
    };
    let fits = graph.nodes.len() == events.len() && graph.nodes.iter().zip(events).all(agrees);
    fits.then(|| graph.nodes.iter().copied().map(Some).collect())
}

/// The number in a range such as `capture_32_FULL`.
fn batch_in(range: &str, start: &str) -> Option<u64> {
    range.strip_prefix(start)?.split('_').next()?.parse().ok()
}

fn python_stack(capture: &Recording, call: CallId, rank: &mut Rank) -> Option<StrId> {
    let frames = enclosing(&capture.host, call)
        .filter(|(_, call)| matches!(call.kind, CallKind::PythonFrame | CallKind::Module));
    let frames: Vec<&str> = frames.take(MOST_FRAMES).map(|(_, call)| &rank.strings[call.name]).collect();
    let stack = frames.join("\n");
    (!stack.is_empty()).then(|| rank.strings.intern(&stack))
}

fn restored_call(recording: &mut Recording, launch: CallId, name: StrId, stack: Option<StrId>) -> CallId {
    let HostCall { start, thread, .. } = recording.host.get(launch);
    recording.call_arguments.push(None);
    recording.host.push(HostCall {
        start,
        end: start,
        thread,
        name,
        kind: CallKind::Operator,
        parent: Some(launch),
        stack,
    })
}
