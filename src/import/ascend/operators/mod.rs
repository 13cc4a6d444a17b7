//! Turns an Ascend kernel's type, shapes, data types and formats into the model's operator.

mod kinds;
mod names;
mod tensors;
mod workloads;

pub(crate) use names::{infer_type, is_standard_operator};

use self::tensors::cell;
use crate::model::{Operator, Strings};

/// The cells of a kernel's row as the profile wrote them, quotes and `N/A` included.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RawOperator<'a> {
    pub name: Option<&'a str>,
    pub op_type: Option<&'a str>,
    pub input_shapes: Option<&'a str>,
    pub input_dtypes: Option<&'a str>,
    pub input_formats: Option<&'a str>,
    pub output_shapes: Option<&'a str>,
    pub output_dtypes: Option<&'a str>,
    pub output_formats: Option<&'a str>,
}

/// Too slow for every row: call it once for each distinct signature.
pub(crate) fn operator(strings: &mut Strings, raw: &RawOperator) -> Operator {
    let (name, op_type) = (cell(raw.name), cell(raw.op_type));
    let op_type_or_guess = infer_type(op_type.or(name).unwrap_or_default());
    let kind = kinds::kind(op_type_or_guess);
    let backward = kinds::is_backward(op_type_or_guess);
    let inputs = tensors::parse(strings, raw.input_shapes, raw.input_dtypes, raw.input_formats);
    let outputs = tensors::parse(strings, raw.output_shapes, raw.output_dtypes, raw.output_formats);
    let call =
        workloads::Call { op_type: op_type_or_guess, kind, backward, inputs: &inputs, outputs: &outputs };
    let workload = call.workload(strings);
    let name = strings.intern(name.or(op_type).unwrap_or_default());
    Operator { name, kind, backward, inputs, outputs, workload }
}
