//! PyTorch's spellings of operators, arguments and GPU kernels, shared by traces and TraceLens reports.

mod arguments;
mod attention;
mod batches;
mod kernels;
mod lists;
mod operators;
mod stated;
mod sweeps;
mod workload;

pub(crate) use self::kernels::function_and_operation;
use arguments::Arguments;
pub(super) use arguments::{ArgumentText, data_type};
pub(super) use attention::is_paged_attention;
pub(super) use batches::batch_lengths;
pub(super) use kernels::short_kernel_name;
pub(super) use kernels::{WHOLE_GRAPH, collective_kind, is_communication, is_xla_fusion, kernel_kind};
use operators::is_backward;
pub(super) use operators::{has_own_cost, is_view, is_wrapper, operator_kind};
pub(super) use stated::Stated;
use workload::workload;

use super::kernel_names::kind_by_words;
use crate::model::{
    BatchLengths, Capability, Framework, Hardware, OpKind, Operator, OperatorId, Producer, Profiler, Rank,
    StepId, StrId, Strings, Tensor,
};

pub(super) const KINETO: Producer = Producer {
    hardware: Hardware::Gpu,
    profiler: Profiler::Kineto,
    framework: Some(Framework::PyTorch),
    capabilities: &[Capability::FrameworkOperators, Capability::CopiesAreWork, Capability::ContinuousSteps],
};

/// The number of the profiler step that a host range marks.
pub(super) fn step_number(name: &str) -> Option<StepId> {
    name.strip_prefix("ProfilerStep#")?.trim().parse().ok()
}

/// What is known of a call besides its name and arguments.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// Stands in where the name does not say what the operator does.
    pub kernel_kind: OpKind,
    pub stated: Stated,
    pub lengths: Option<BatchLengths>,
}

/// A framework operator.
pub(super) fn named_operator(
    name: StrId,
    inputs: Vec<Tensor>,
    context: Context,
    strings: &Strings,
) -> Operator {
    let text = &strings[name];
    let known = operator_kind(text).map(|kind| match inputs.as_slice() {
        [to, from, ..] if kind == OpKind::Copy && from.dtype.is_some() && to.dtype != from.dtype => {
            OpKind::Cast
        }
        _ => kind,
    });
    let known = known.filter(|_| context.kernel_kind != OpKind::MatMulWithCommunication);
    let kind = known.unwrap_or_else(|| match context.kernel_kind {
        // A memset that prepares an operator's output says nothing about the operator.
        own @ (OpKind::Other | OpKind::Fill) => {
            let only_computes =
                |kind: &OpKind| !matches!(kind, OpKind::Communication | OpKind::MatMulWithCommunication);
            kind_by_words(text).filter(only_computes).unwrap_or(own)
        }
        own => own,
    });
    let arguments = Arguments { tensors: &inputs, strings };
    let workload =
        known.and_then(|kind| workload(text, kind, arguments, context.stated.element, context.lengths));
    let backward = is_backward(text);
    context.stated.apply(Operator { name, kind, backward, inputs, outputs: Vec::new(), workload, tf32: None })
}

/// The operator of a kernel that is known by its name alone.
pub(super) fn kernel_operator(kernel: StrId, rank: &mut Rank) -> OperatorId {
    let text = &rank.strings[kernel];
    let (kind, backward, short) = (kernel_kind(text), is_backward(text), short_kernel_name(text));
    let stated = Stated::by(text);
    let name = rank.strings.intern(&short);
    rank.operators.intern(stated.apply(Operator {
        name,
        kind,
        backward,
        inputs: Vec::new(),
        outputs: Vec::new(),
        workload: None,
        tf32: None,
    }))
}
