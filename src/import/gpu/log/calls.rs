//! Host calls, and the NVTX and ROCTx ranges in which PyTorch names its operators.

use rustc_hash::FxHashMap;

use super::{Log, Message, MessageId, nccl};
use crate::import::gpu::calls::{Layer, call_kind};
use crate::import::gpu::recording::ArgumentsId;
use crate::import::pytorch::{ArgumentText, is_view};
use crate::model::{CallKind, StrId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::import) struct Call {
    pub name: StrId,
    pub kind: CallKind,
    pub(super) number: Number,
    pub(super) arguments: Option<ArgumentsId>,
    pub(super) message: Option<MessageId>,
}

/// What the number that comes with a call is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Correlation,
    Forward,
    Backward,
}

/// A range's text, taken apart: `aten::mm, seq = 7, op_id = 90, sizes = [[8, 16], [16, 4]], input_op_ids = [...]`.
#[derive(Clone, Copy, Default)]
pub(in crate::import) struct Range<'a> {
    pub name: &'a str,
    /// It is one of PyTorch's, which marks its operators and `record_function` ranges alike.
    pub is_pytorch: bool,
    pub sequence: Option<i64>,
    pub sizes: &'a str,
}

/// Each range's call and whether its shapes are worth keeping, by all that these follow from.
pub(super) type Known = FxHashMap<(StrId, bool, bool), (Call, bool)>;

impl<'a> Range<'a> {
    pub fn parse(text: &'a str) -> Self {
        const FIELDS: [&str; 4] = [", seq = ", ", op_id = ", ", sizes = ", ", stashed seq = "];
        let mut commas = text.match_indices(',').map(|(at, _)| text.split_at(at));
        let Some((name, rest)) = commas.find(|(_, rest)| FIELDS.iter().any(|field| rest.starts_with(field)))
        else {
            return Self { name: text, ..Self::default() };
        };
        let sequence = rest.strip_prefix(FIELDS[0]).and_then(|rest| rest.split(',').next()?.parse().ok());
        let list = rest.find('[').filter(|&at| rest[..at].ends_with(FIELDS[2])).map_or("", |at| &rest[at..]);
        // No list of sizes has a letter, and the next field starts with this one.
        let sizes = list.split('i').next().unwrap_or_default().trim_end_matches([',', ' ']);
        Self { name, is_pytorch: true, sequence, sizes }
    }

    fn layer(self) -> Layer {
        const OPERATORS: [&str; 5] =
            ["autograd::", "record_param_comms", "triton_", "CompiledFunction", "Torch-Compiled"];
        let is_word = self.name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | ':' | '.'));
        let is_dispatched = is_word && self.name.contains("::") && !self.name.starts_with("FSDP::");
        let is_operator = self.sequence.is_some()
            || is_dispatched
            || OPERATORS.iter().any(|start| self.name.starts_with(start));
        match self.name {
            name if nccl::is_call(name) => Layer::Runtime,
            name if name.starts_with("aten::") || self.is_pytorch && is_operator => Layer::Operator,
            _ => Layer::Annotation,
        }
    }
}

impl Log {
    pub fn call(&mut self, name: &str, kind: CallKind) -> Call {
        let name = self.strings.intern(name);
        Call { name, kind, number: Number::Correlation, arguments: None, message: None }
    }

    pub fn runtime_call(&mut self, name: &str) -> Call {
        self.call(name, call_kind(Layer::Runtime, name))
    }

    /// The call, and the number to add it with.
    pub fn range(&mut self, range: Range) -> (Call, Option<i64>) {
        let name = self.strings.intern(range.name);
        let classify = || {
            let (layer, is_node) =
                (range.layer(), range.name.starts_with("autograd::engine::evaluate_function"));
            let number = if is_node { Number::Backward } else { Number::Forward };
            let call =
                Call { name, kind: call_kind(layer, range.name), number, arguments: None, message: None };
            (call, layer == Layer::Operator && !is_view(range.name))
        };
        let key = (name, range.is_pytorch, range.sequence.is_some());
        let (mut call, has_shapes) = *self.ranges.entry(key).or_insert_with(classify);
        if has_shapes && !range.sizes.is_empty() {
            call.arguments =
                Some(self.arguments.intern(ArgumentText { dims: range.sizes, ..Default::default() }));
        }
        (call, range.sequence)
    }

    pub fn with_message(&mut self, call: Call, message: Message) -> Call {
        Call { message: Some(self.messages.intern(message)), ..call }
    }
}
