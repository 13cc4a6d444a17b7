//! What each task of a step means for finding its layers.

use rustc_hash::FxHashMap;

use crate::analysis::modules::tasks::{Task, Work};
use crate::model::{Capability, KernelSpec, OpKind, Rank, RowId};

/// How many kernels a written-out norm has before its reciprocal square root, and after it.
const NORM_HEAD: usize = 4;
const NORM_TAIL: usize = 4;
/// The same on either side of the middle of its gradient.
const GRADIENT_REACH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Attention,
    /// A GEMM or a convolution.
    Gemm,
    /// A grouped GEMM, or a kernel of an expert layer.
    Experts,
    /// A top-k, which picks the experts of a layer that loops over them.
    Routing,
    Norm,
    Activation,
    Communication,
    /// A send or a receive between pipeline stages.
    Handover,
    /// An embedding, a loss or sampling, which no layer has.
    Edge,
    Optimizer,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub role: Role,
    /// The kernel itself computes a gradient.
    pub is_gradient: bool,
    /// The host was in the backward pass, as it also is during recomputation.
    pub in_backward: bool,
}

impl Mark {
    pub fn is_of_experts(&self) -> bool {
        matches!(self.role, Role::Experts | Role::Routing)
    }

    pub fn is_heavy(&self) -> bool {
        matches!(self.role, Role::Gemm | Role::Experts)
    }
}

pub(super) fn of(rank: &Rank, tasks: &[Task]) -> Vec<Mark> {
    let kinds: Vec<Option<OpKind>> = tasks.iter().map(|task| Some(task.work.operator(rank)?.kind)).collect();
    let mut by_spec = FxHashMap::default();
    let mark = |task: &Task| {
        let role = match task.work {
            Work::Kernel(kernel) => *by_spec
                .entry(rank.kernels.spec[kernel.index()])
                .or_insert_with(|| role(rank, rank.spec_of(kernel))),
            Work::Collective(at) if rank.communication.collectives[at as usize].kind.is_point_to_point() => {
                Role::Handover
            }
            Work::Collective(_) => Role::Communication,
            Work::Copy(_) => Role::Other,
        };
        let is_gradient = task.work.operator(rank).is_some_and(|operator| operator.backward);
        Mark { role, is_gradient, in_backward: task.site.is_backward() }
    };
    let mut marks: Vec<Mark> = tasks.iter().map(mark).collect();
    keep_one_for_each_call(rank, tasks, &mut marks);
    mark_written_out_norms(&kinds, &mut marks);
    mark_their_gradients(&kinds, &mut marks);
    if marks.iter().all(|mark| mark.role != Role::Attention) {
        mark_written_out_attention(&kinds, &mut marks);
    }
    marks
}

fn role(rank: &Rank, spec: &KernelSpec) -> Role {
    use OpKind::*;
    let says = |words: &[&str]| {
        let names = [spec.op_type, spec.name].map(|name| rank.strings[name].to_ascii_lowercase());
        names.iter().any(|name| words.iter().any(|word| name.contains(word)))
    };
    match rank.operators[spec.operator].kind {
        Attention => Role::Attention,
        MatMul | MatMulWithCommunication | Convolution => Role::Gemm,
        GroupedMatMul | Moe => Role::Experts,
        LayerNorm | RmsNorm | BatchNorm => Role::Norm,
        Sort => Role::Routing,
        Silu | Gelu => Role::Activation,
        Communication => Role::Communication,
        Loss | Sampling | Embedding => Role::Edge,
        FusedOptimizer | MultiTensor => Role::Optimizer,
        // A compiler names a kernel after the operators in it.
        Compiled | Other | Quantize if says(&["layer_norm", "layernorm", "rms", "rsqrt"]) => Role::Norm,
        _ if says(&["argmax"]) => Role::Edge,
        _ => Role::Other,
    }
}

/// A library's GEMM can come with a memset or a reduction, and only its longest kernel counts.
fn keep_one_for_each_call(rank: &Rank, tasks: &[Task], marks: &mut [Mark]) {
    let call = |&at: &usize| match tasks[at].work {
        Work::Kernel(kernel) => {
            rank.kernels.operator_call[kernel.index()].filter(|_| !rank.spec_of(kernel).from_graph)
        }
        _ => None,
    };
    let gemms: Vec<usize> = (0..marks.len()).filter(|&at| marks[at].role == Role::Gemm).collect();
    let has_calls = rank.setup.has(Capability::FrameworkOperators);
    for kernels in gemms.chunk_by(|one, next| has_calls && call(one).is_some() && call(one) == call(next)) {
        let longest = kernels.iter().max_by_key(|&&at| tasks[at].time);
        kernels.iter().filter(|&at| Some(at) != longest).for_each(|&at| marks[at].role = Role::Other);
    }
}

/// An RMSNorm of plain operators: the mean square, its reciprocal square root, and the products with that.
fn mark_written_out_norms(kinds: &[Option<OpKind>], marks: &mut [Mark]) {
    use OpKind::*;
    for root in (0..kinds.len()).filter(|&at| kinds[at] == Some(Rsqrt)) {
        let before = kinds[..root].iter().rev().take(NORM_HEAD);
        let head =
            before.take_while(|kind| matches!(kind, Some(Add | Power | ReduceMean | Multiply | Cast | Copy)));
        let Some(head) = head.enumerate().filter(|(_, kind)| matches!(kind, Some(Power | ReduceMean))).last()
        else {
            continue;
        };
        let tail = kinds[root + 1..]
            .iter()
            .take(NORM_TAIL)
            .take_while(|kind| matches!(kind, Some(Multiply | Cast | Copy)));
        marks[root - head.0 - 1..=root + tail.count()].iter_mut().for_each(|mark| mark.role = Role::Norm);
    }
}

/// Backward, such a norm has a sum and then the cube of that root, among products.
fn mark_their_gradients(kinds: &[Option<OpKind>], marks: &mut [Mark]) {
    use OpKind::*;
    let belongs =
        |kind: &&Option<OpKind>| matches!(kind, Some(Multiply | Divide | Power | ReduceSum | Cast | Copy));
    for cube in (1..kinds.len()).filter(|&at| kinds[at] == Some(Power) && kinds[at - 1] == Some(ReduceSum)) {
        let before = kinds[..cube].iter().rev().take(GRADIENT_REACH).take_while(belongs).count();
        let after = kinds[cube..].iter().take(GRADIENT_REACH).take_while(belongs).count();
        marks[cube - before..cube + after].iter_mut().for_each(|mark| mark.role = Role::Norm);
    }
}

/// A softmax between two GEMMs. A router's is followed by a top-k, and an output layer's by a loss or sampling.
fn mark_written_out_attention(kinds: &[Option<OpKind>], marks: &mut [Mark]) {
    let is_telling = |&at: &usize| {
        !matches!(marks[at].role, Role::Other | Role::Communication) || kinds[at] == Some(OpKind::Softmax)
    };
    let mut telling: Vec<usize> = (0..marks.len()).filter(is_telling).collect();
    // One softmax can be several kernels.
    telling.dedup_by(|next, one| kinds[*one] == Some(OpKind::Softmax) && kinds[*next] == kinds[*one]);
    for three in telling.windows(3).filter(|three| kinds[three[1]] == Some(OpKind::Softmax)) {
        if marks[three[0]].role == Role::Gemm && marks[three[2]].role == Role::Gemm {
            marks[three[1]].role = Role::Attention;
        }
    }
}
