//! One argument of a call, as the runner rebuilds it.

use serde_json::{Value as Json, json};

use crate::report::Argument;

#[derive(Clone)]
pub(super) struct Operand {
    /// Its type, for an operator whose signature is not known.
    pub kind: String,
    pub value: Json,
}

impl Operand {
    /// Without `strides` it is contiguous.
    pub fn tensor(dims: &[u64], strides: &[i64], dtype: &str) -> Self {
        let value = json!({"shape": dims, "dtype": dtype, "strides": strides, "init": "normal"});
        Self { kind: "Tensor".to_owned(), value }
    }

    pub fn list(members: impl Iterator<Item = Self>) -> Self {
        Self { kind: "Tensor[]".to_owned(), value: members.map(|member| member.value).collect() }
    }

    /// A number, a truth value, a list of them, or `()` for an absent argument.
    pub fn plain(value: impl Into<Json>) -> Self {
        let value = value.into();
        Self { kind: if value.is_array() { "ScalarList" } else { "Scalar" }.to_owned(), value }
    }

    pub fn recorded(argument: &Argument) -> Self {
        let Argument { dims, strides, dtype, .. } = argument;
        let value = match literal(&argument.value) {
            shapes if dtype == "TensorList" => {
                let shapes: Option<Vec<Vec<u64>>> = serde_json::from_value(shapes).ok();
                // A list's members have no recorded type.
                Self::list(shapes.iter().flatten().map(|dims| Self::tensor(dims, &[], "float"))).value
            }
            Json::Null if is_tensor(argument) => Self::tensor(dims, strides, dtype).value,
            other => other,
        };
        Self { kind: if is_tensor(argument) { "Tensor" } else { dtype }.to_owned(), value }
    }
}

pub(super) fn is_tensor(argument: &Argument) -> bool {
    !argument.dims.is_empty()
        || !matches!(argument.dtype.as_str(), "" | "Scalar" | "ScalarList" | "GenericList")
}

/// A number, a truth value or a list of them, as PyTorch prints it. Anything else counts as not recorded.
fn literal(text: &str) -> Json {
    let text = text.replace('(', "[").replace(')', "]").replace("True", "true").replace("False", "false");
    // PyTorch prints a whole float as `1.`, and JSON has no infinity.
    let text = text.replace(".,", ".0,").replace(".]", ".0]").replace(",]", "]").replace("inf", "3.4e38");
    let text = if text.ends_with('.') { text + "0" } else { text };
    serde_json::from_str(&text).ok().filter(|_| !text.contains(['"', '{'])).unwrap_or_default()
}
