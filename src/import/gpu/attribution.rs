//! Says which operator each kernel belongs to.

use rustc_hash::FxHashMap;

use super::links::enclosing;
use super::recording::{ArgumentsId, Recording};
use crate::import::pytorch::{has_own_cost, is_wrapper, kernel_kind, kernel_operator, named_operator};
use crate::model::{CallId, CallKind, KernelSpec, OpKind, Operator, Rank, RowId, SpecId, StrId, Tensor};

/// The operators around a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::import) struct Owner {
    /// The innermost one's name.
    pub launcher: StrId,
    /// The outermost one with a cost of its own, or else the innermost.
    pub name: StrId,
    pub arguments: Option<ArgumentsId>,
}

/// The owners of kernels that a graph replayed, by the device event's index.
pub(in crate::import) type Restored = FxHashMap<usize, (CallId, Owner)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Wrapper,
    Costed,
    Plain,
}

/// Remembers its answers, since a million kernels have a few hundred. One serves one recording.
#[derive(Default)]
pub(in crate::import) struct Attribution {
    roles: FxHashMap<StrId, Role>,
    specs: FxHashMap<(StrId, Option<Owner>, bool), SpecId>,
}

impl Attribution {
    /// The call that owns what `launch` launched.
    pub fn owner(&mut self, recording: &Recording, launch: CallId, rank: &Rank) -> Option<(CallId, Owner)> {
        let mut found: Option<(CallId, Owner)> = None;
        let operators =
            enclosing(&recording.host, launch).filter(|(_, call)| call.kind == CallKind::Operator);
        for (id, call) in operators {
            let role = *self.roles.entry(call.name).or_insert_with(|| match &rank.strings[call.name] {
                name if is_wrapper(name) => Role::Wrapper,
                name if has_own_cost(name) => Role::Costed,
                _ => Role::Plain,
            });
            if role == Role::Costed || (role == Role::Plain && found.is_none()) {
                let launcher = found.map_or(call.name, |(_, inner)| inner.launcher);
                let arguments = recording.call_arguments[id.index()];
                found = Some((id, Owner { launcher, name: call.name, arguments }));
            }
        }
        found
    }

    pub fn spec(
        &mut self,
        recording: &Recording,
        (kernel, owner, from_graph): (StrId, Option<Owner>, bool),
        rank: &mut Rank,
    ) -> SpecId {
        *self.specs.entry((kernel, owner, from_graph)).or_insert_with(|| {
            let own_kind = kernel_kind(&rank.strings[kernel]);
            let operator = match owner {
                Some(owner) => {
                    let text = owner.arguments.map(|id| recording.arguments.get(id)).unwrap_or_default();
                    let inputs = text.parse(&mut rank.strings);
                    named_operator(owner.name, inputs, own_kind, rank)
                }
                None => kernel_operator(kernel, rank),
            };
            rank.specs.intern(KernelSpec {
                name: kernel,
                op_type: owner.map_or(rank.operators[operator].name, |owner| owner.launcher),
                operator,
                core: None,
                blocks: None,
                dynamic_shape: None,
                from_graph,
                converts_layout: matches!(own_kind, OpKind::Reformat | OpKind::Transpose)
                    || permutes(&rank.operators[operator]),
            })
        })
    }
}

/// A copy between tensors whose dimensions lie in memory in different orders.
fn permutes(operator: &Operator) -> bool {
    let order = |tensor: &Tensor| {
        let axes = tensor.dims.iter().zip(&tensor.strides).enumerate();
        let mut axes: Vec<_> = axes.filter(|(_, (size, stride))| **size > 1 && **stride > 0).collect();
        axes.sort_by_key(|(_, (_, stride))| **stride);
        axes.into_iter().map(|(axis, _)| axis).collect::<Vec<_>>()
    };
    let [to, from, ..] = operator.inputs.as_slice() else { return false };
    let (to_order, from_order) = (order(to), order(from));
    operator.kind == OpKind::Copy
        && to.dims == from.dims
        && to_order.len() == from_order.len()
        && to_order != from_order
}
