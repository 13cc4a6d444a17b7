//! The host calls around an operator's longest call, and those between it and its kernels.

use crate::analysis::operators::OperatorFacts;
use crate::model::{CallId, CallKind, HostCall, Nanos, Rank, RowId, StrId};

const MOST_PARENTS: usize = 32;
const MOST_KERNELS: usize = 16;

#[derive(Debug)]
pub(crate) struct Tree {
    pub row: usize,
    /// Innermost first, as is `forward`.
    pub parents: Vec<Node>,
    pub forward: Vec<Node>,
    pub subtree: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub name: StrId,
    pub depth: usize,
    pub on_device: bool,
    pub duration: Nanos,
}

impl Node {
    fn host(depth: usize, call: HostCall) -> Self {
        Self { name: call.name, depth, on_device: false, duration: call.span().duration() }
    }
}

impl Tree {
    pub(super) fn of(rank: &Rank, place: usize, row: &OperatorFacts) -> Option<Self> {
        let longest = row.longest_kernel?;
        let (launch, call) =
            (rank.kernels.launch[longest.index()], rank.kernels.operator_call[longest.index()]);
        let spec = rank.spec_of(longest);
        let launcher = || {
            rank.host.ancestry(launch?).find(|(_, call)| call.kind == CallKind::Operator && !spec.from_graph)
        };
        let root = call.or_else(|| Some(launcher()?.0)).or(launch)?;
        let same_call =
            |id| id == longest || call.is_some() && rank.kernels.operator_call[RowId::index(id)] == call;
        let mut subtree = vec![Node::host(0, rank.host.get(root))];
        let mut shown: Vec<CallId> = Vec::new();
        for kernel in
            row.kernels.iter().filter(|&&id| same_call(id)).take(MOST_KERNELS).map(|&id| rank.kernels.get(id))
        {
            let path = path_down(rank, root, kernel.launch);
            let shared = path.iter().zip(&shown).take_while(|(own, before)| own == before).count();
            subtree.extend(
                path.iter()
                    .zip(1..)
                    .skip(shared)
                    .map(|(&call, depth)| Node::host(depth, rank.host.get(call))),
            );
            let name = rank.specs[kernel.spec].name;
            subtree.push(Node { name, depth: path.len() + 1, on_device: true, duration: kernel.duration });
            shown = path;
        }
        let forward = rank.host.ancestry(root).find_map(|(id, _)| rank.forward_calls.get(&id));
        Some(Self {
            row: place,
            parents: outwards(rank, root).into_iter().skip(1).collect(),
            forward: forward.map(|&call| outwards(rank, call)).unwrap_or_default(),
            subtree,
        })
    }
}

/// `call` and the calls around it, without Python's frames, which the operator's stack has.
fn outwards(rank: &Rank, call: CallId) -> Vec<Node> {
    let inner = rank.host.get(call);
    let holds = |outer: &HostCall| outer.thread != inner.thread || outer.end >= inner.start;
    let calls = rank
        .host
        .ancestry(call)
        .map(|(_, call)| call)
        .filter(|call| call.kind != CallKind::PythonFrame && holds(call));
    calls.take(MOST_PARENTS).enumerate().map(|(depth, call)| Node::host(depth, call)).collect()
}

/// The calls under `root` that lead to `launch`, outermost first.
fn path_down(rank: &Rank, root: CallId, launch: Option<CallId>) -> Vec<CallId> {
    let chain: Vec<(CallId, HostCall)> =
        launch.into_iter().flat_map(|launch| rank.host.ancestry(launch)).collect();
    let under = &chain[..chain.iter().position(|(id, _)| *id == root).unwrap_or(0)];
    under
        .iter()
        .rev()
        .filter(|(_, call)| !matches!(call.kind, CallKind::PythonFrame | CallKind::Queue))
        .map(|(id, _)| *id)
        .collect()
}
