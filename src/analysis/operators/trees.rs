//! The host calls around an operator's longest call, and those between it and its kernels.

use super::row::OperatorFacts;
use crate::finding::{OperatorTree, TreeNode};
use crate::model::{CallId, CallKind, HostCall, Rank, RowId, micros};

const MOST_PARENTS: usize = 32;
const MOST_KERNELS: usize = 16;

fn node(rank: &Rank, depth: usize, call: HostCall) -> TreeNode {
    let (name, duration_us) = (rank.strings[call.name].to_owned(), micros(call.span().duration()));
    TreeNode { name, depth: depth as u32, on_device: false, duration_us }
}

/// `operator` is the row's place among the report's operators.
pub(crate) fn call_tree(rank: &Rank, operator: usize, row: &OperatorFacts) -> Option<OperatorTree> {
    let longest = row.longest_kernel?;
    let (launch, call) = (rank.kernels.launch[longest.index()], rank.kernels.operator_call[longest.index()]);
    let spec = rank.spec_of(longest);
    let launcher =
        || rank.host.ancestry(launch?).find(|(_, call)| call.kind == CallKind::Operator && !spec.from_graph);
    let root = call.or_else(|| Some(launcher()?.0)).or(launch)?;
    let same_call =
        |id| id == longest || call.is_some() && rank.kernels.operator_call[RowId::index(id)] == call;
    let mut subtree = vec![node(rank, 0, rank.host.get(root))];
    let mut shown: Vec<CallId> = Vec::new();
    for &id in row.kernels.iter().filter(|&&id| same_call(id)).take(MOST_KERNELS) {
        let kernel = rank.kernels.get(id);
        let path = path_down(rank, root, kernel.launch);
        let shared = path.iter().zip(&shown).take_while(|(own, before)| own == before).count();
        let unshown = path.iter().zip(1..).skip(shared);
        subtree.extend(unshown.map(|(&call, depth)| node(rank, depth, rank.host.get(call))));
        let name = rank.strings[rank.specs[kernel.spec].name].to_owned();
        let (depth, duration_us) = (path.len() as u32 + 1, micros(kernel.duration));
        subtree.push(TreeNode { name, depth, on_device: true, duration_us });
        shown = path;
    }
    let forward = rank.host.ancestry(root).find_map(|(id, _)| rank.forward_calls.get(&id));
    Some(OperatorTree {
        operator,
        parents: outwards(rank, root).into_iter().skip(1).map(|parent| parent.name).collect(),
        forward: forward.map(|&call| outwards(rank, call)).unwrap_or_default(),
        subtree,
    })
}

/// `call` and the calls around it, without Python's frames, which the operator's stack has.
fn outwards(rank: &Rank, call: CallId) -> Vec<TreeNode> {
    let inner = rank.host.get(call);
    let holds = |outer: &HostCall| outer.thread != inner.thread || outer.end >= inner.start;
    let calls = rank.host.ancestry(call).map(|(_, call)| call);
    let calls = calls.filter(|call| call.kind != CallKind::PythonFrame && holds(call));
    calls.take(MOST_PARENTS).enumerate().map(|(depth, call)| node(rank, depth, call)).collect()
}

/// The calls under `root` that lead to `launch`, outermost first.
fn path_down(rank: &Rank, root: CallId, launch: Option<CallId>) -> Vec<CallId> {
    let chain: Vec<(CallId, HostCall)> =
        launch.into_iter().flat_map(|launch| rank.host.ancestry(launch)).collect();
    let under = &chain[..chain.iter().position(|(id, _)| *id == root).unwrap_or(0)];
    let shown =
        under.iter().filter(|(_, call)| !matches!(call.kind, CallKind::PythonFrame | CallKind::Queue));
    shown.rev().map(|(id, _)| *id).collect()
}
