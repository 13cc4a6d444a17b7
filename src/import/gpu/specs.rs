//! Describes each kernel: by its name, by the operator that owns it, and by what else the trace says of that call.

use rustc_hash::FxHashMap;

use super::attribution::{Attribution, Owner, Restored};
use super::links::enclosing;
use super::recording::{DeviceWork, Recording};
use crate::import::pytorch::short_kernel_name;
use crate::import::pytorch::{
    Context, Stated, batch_lengths, is_paged_attention, kernel_kind, kernel_operator, named_operator,
};
use crate::model::{
    BatchLengths, CallId, CallKind, KernelSpec, OpKind, Operator, Rank, SpecId, StrId, Tensor,
};

/// All that a spec follows from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Signature {
    kernel: StrId,
    owner: Option<Owner>,
    from_graph: bool,
    stated: Stated,
    lengths: Option<BatchLengths>,
}

/// Remembers its answers, since a million kernels have a few hundred.
pub(super) struct Specs<'a> {
    recording: &'a Recording,
    restored: &'a Restored,
    attribution: Attribution,
    /// One kernel speaks for its call, whose kernels must all stay with one operator.
    stated: FxHashMap<CallId, Stated>,
    /// By the name of the range around a server's step.
    batches: FxHashMap<StrId, BatchLengths>,
    is_paged: FxHashMap<StrId, bool>,
    known: FxHashMap<Signature, SpecId>,
}

impl<'a> Specs<'a> {
    pub fn new(recording: &'a Recording, restored: &'a Restored, rank: &Rank) -> Self {
        let ranges =
            recording.host.of_kind(CallKind::Annotation).chain(recording.host.of_kind(CallKind::Step));
        let batches = batch_lengths(ranges.map(|(_, range)| (range.name, &rank.strings[range.name])));
        let (attribution, stated, is_paged, known) = Default::default();
        let mut specs = Self { recording, restored, attribution, stated, batches, is_paged, known };
        let mut by_name: FxHashMap<StrId, Stated> = FxHashMap::default();
        let kernels =
            recording.device.iter().enumerate().filter(|(_, event)| event.work == DeviceWork::Kernel);
        for (index, event) in kernels {
            let own = *by_name.entry(event.name).or_insert_with(|| Stated::by(&rank.strings[event.name]));
            if own != Stated::default()
                && let Some((call, _)) = specs.owner(index, rank)
            {
                specs.stated.entry(call).and_modify(|all| *all = all.and(own)).or_insert(own);
            }
        }
        specs
    }

    /// The spec of the recording's device event at `index`, and the operator call that owns it.
    pub fn of(&mut self, index: usize, rank: &mut Rank) -> (SpecId, Option<CallId>) {
        let (recording, event) = (self.recording, &self.recording.device[index]);
        let (call, owner) = self.owner(index, rank).unzip();
        let signature = Signature {
            kernel: event.name,
            owner,
            from_graph: recording.replay_of(event).is_some(),
            stated: call.and_then(|call| self.stated.get(&call).copied()).unwrap_or_default(),
            lengths: owner.and_then(|owner| self.lengths(owner, event.launch?, rank)),
        };
        (*self.known.entry(signature).or_insert_with(|| signature.spec(recording, rank)), call)
    }

    /// The batch that a launch served, if its operator's cost depends on it.
    fn lengths(&mut self, owner: Owner, launch: CallId, rank: &Rank) -> Option<BatchLengths> {
        let is_paged = || is_paged_attention(&rank.strings[owner.name]);
        if self.batches.is_empty() || !*self.is_paged.entry(owner.name).or_insert_with(is_paged) {
            return None;
        }
        enclosing(&self.recording.host, launch).find_map(|(_, range)| self.batches.get(&range.name).copied())
    }

    fn owner(&mut self, index: usize, rank: &Rank) -> Option<(CallId, Owner)> {
        let event = &self.recording.device[index];
        match self.recording.replay_of(event) {
            Some(_) => self.restored.get(&index).copied(),
            None => self.attribution.owner(self.recording, event.launch?, rank),
        }
    }
}

impl Signature {
    fn spec(self, recording: &Recording, rank: &mut Rank) -> SpecId {
        let own_kind = kernel_kind(&rank.strings[self.kernel]);
        let operator = match self.owner {
            Some(owner) => {
                let text = owner.arguments.map(|id| recording.arguments.get(id)).unwrap_or_default();
                let inputs = text.parse(&mut rank.strings);
                let context = Context { kernel_kind: own_kind, stated: self.stated, lengths: self.lengths };
                rank.operators.intern(named_operator(owner.name, inputs, context, &rank.strings))
            }
            None => kernel_operator(self.kernel, rank),
        };
        let short_name = short_kernel_name(&rank.strings[self.kernel]);
        rank.specs.intern(KernelSpec {
            name: self.kernel,
            short_name: rank.strings.intern(&short_name),
            op_type: self.owner.map_or(rank.operators[operator].name, |owner| owner.launcher),
            operator,
            core: None,
            blocks: None,
            dynamic_shape: None,
            from_graph: self.from_graph,
            converts_layout: matches!(own_kind, OpKind::Reformat | OpKind::Transpose)
                || permutes(&rank.operators[operator]),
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
