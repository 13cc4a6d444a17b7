//! Kernels over lists of tensors, whose inputs are the lists' members one after another, and then any scalar.

use super::{Equivalent, Kernel, Operand};

const BINARY: [&str; 7] = ["add", "sub", "mul", "div", "pow", "maximum", "minimum"];
const UNARY: [&str; 8] = ["abs", "exp", "log", "neg", "reciprocal", "sigmoid", "sqrt", "tanh"];

impl Kernel<'_> {
    pub(super) fn foreach(&self) -> Option<Equivalent> {
        let op_type = self.row.op_type.to_ascii_lowercase();
        let op_type = op_type.strip_prefix("foreach")?;
        let split = |form| Some((op_type.strip_suffix(form)?, form));
        let (name, form) =
            ["scalarlist", "scalar", "list"].into_iter().find_map(split).unwrap_or((op_type, ""));
        // How many lists it takes, and whether a scalar follows them.
        let (lists, has_scalar) = match (name, form) {
            ("addcmul" | "addcdiv", _) => (3, true),
            ("lerp", "list") => (3, false),
            ("lerp", _) | ("add" | "sub", "list") => (2, true),
            ("norm", "") => (1, true),
            (_, "list") if BINARY.contains(&name) => (2, false),
            (_, "scalar" | "scalarlist") if BINARY.contains(&name) => (1, true),
            (_, "") if UNARY.contains(&name) => (1, false),
            _ => return None,
        };
        let members = &self.row.arguments[..self.row.arguments.len() - usize::from(has_scalar)];
        let length =
            Some(members.len() / lists).filter(|length| *length > 0 && length * lists == members.len())?;
        // A cell that was cut short leaves lists that do not line up.
        if members.iter().zip(&members[length..]).any(|(one, other)| one.dims != other.dims) {
            return None;
        }
        let lists = members.chunks(length).map(|list| Operand::list(list.iter().map(Operand::recorded)));
        Some((format!("_foreach_{name}"), lists.chain(has_scalar.then(|| Operand::plain(2))).collect()))
    }
}
