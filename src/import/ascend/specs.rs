//! Turns the text that describes a kernel into its spec, the same way for every Ascend format.

use super::operators::{infer_type, operator};
use crate::model::{Core, CoreClass, KernelSpec, Rank, SpecId, Strings};

/// A kernel as a file describes it. What the file leaves out or marks `N/A` is `None`.
#[derive(Clone, Copy, Default)]
pub(super) struct RawSpec<'a> {
    pub name: Option<&'a str>,
    pub op_type: Option<&'a str>,
    pub core: Option<&'a str>,
    pub state: Option<&'a str>,
    /// Shapes, data types and formats.
    pub inputs: [Option<&'a str>; 3],
    pub outputs: [Option<&'a str>; 3],
    pub blocks: Option<i64>,
    /// `YES` or `NO`.
    pub hf32: Option<&'a str>,
    pub from_graph: bool,
    /// The chip has one kind of core for matrix and vector work.
    pub unified: bool,
}

impl RawSpec<'_> {
    pub fn intern(&self, rank: &mut Rank) -> SpecId {
        let name = self.name.unwrap_or("(unnamed)");
        rank.types_inferred |= self.op_type.is_none();
        let op_type = self.op_type.unwrap_or_else(|| infer_type(name));
        let operator = operator(&mut rank.strings, name, op_type, [self.inputs, self.outputs]);
        let operator = operator.with_tf32(self.hf32.and_then(uses_hf32));
        rank.specs.intern(KernelSpec {
            name: rank.strings.intern(name),
            short_name: rank.strings.intern(op_type),
            op_type: rank.strings.intern(op_type),
            operator: rank.operators.intern(operator),
            core: self.core.or(core_in_name(name)).map(|name| core(&mut rank.strings, name, self.unified)),
            blocks: self.blocks.and_then(as_id).filter(|&blocks| blocks > 0),
            dynamic_shape: self.state.and_then(is_dynamic),
            from_graph: self.from_graph,
            converts_layout: false,
        })
    }
}

pub(super) fn is_dynamic(state: &str) -> Option<bool> {
    match state {
        "dynamic" | "1" => Some(true),
        "static" | "0" => Some(false),
        _ => None,
    }
}

/// Level0 records no core, but the operator library names its fallbacks, as in `aclnnIndex_IndexAiCpu_Index`.
fn core_in_name(name: &str) -> Option<&'static str> {
    name.split('_').any(|part| part.ends_with("AiCpu")).then_some("AI_CPU")
}

fn uses_hf32(cell: &str) -> Option<bool> {
    match cell.to_ascii_uppercase().as_str() {
        "YES" | "TRUE" | "1" => Some(true),
        "NO" | "FALSE" | "0" => Some(false),
        _ => None,
    }
}

/// A stream, device or step number, unless it is a placeholder.
pub(super) fn as_id(number: i64) -> Option<u32> {
    u32::try_from(number).ok().filter(|&id| id != u32::MAX)
}

/// Whether a model id says that the task was replayed from a graph.
pub(super) fn in_graph(model: Option<i64>) -> bool {
    model.and_then(as_id).is_some()
}

/// Cores that are not known here, such as CCU and DPU, keep their names.
pub(super) fn core(strings: &mut Strings, name: &str, unified: bool) -> Core {
    let class = match name.strip_prefix("KERNEL_").unwrap_or(name) {
        "AI_CORE" | "AICORE" if unified => CoreClass::Unified,
        "AI_CORE" | "AICORE" => CoreClass::Matrix,
        "AI_VECTOR_CORE" | "AI_VECTOR" | "AIVEC" | "AIV" | "AIV_SQE" => CoreClass::Vector,
        "MIX_AIC" | "MIXED_AIC" => CoreClass::MixedMatrix,
        "MIX_AIV" | "MIXED_AIV" => CoreClass::MixedVector,
        "AI_CPU" | "AICPU" => CoreClass::DeviceCpu,
        _ => CoreClass::Other,
    };
    Core { name: strings.intern(name), class }
}

/// Whether a chip family has one kind of core.
pub(super) fn has_unified_cores(family: &str) -> bool {
    ["Ascend310", "Ascend910A", "Ascend910Pro", "Ascend910Premium"].iter().any(|old| family.starts_with(old))
        || family == "Ascend910"
}

/// A collective, listed among the kernels.
pub(super) fn is_collective(name: Option<&str>, core: Option<&str>) -> bool {
    matches!(core, Some("HCCL" | "COMMUNICATION")) || name.is_some_and(|name| name.starts_with("hcom_"))
}

/// A kernel that only drives a collective. Databases file these apart, and counting them as computation
/// would make the collective look hidden.
pub(super) fn drives_collective(name: &str) -> bool {
    name.ends_with("AicpuKernel") || name.ends_with("AivKernel")
}
