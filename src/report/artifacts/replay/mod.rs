//! Packages that run one operator by itself, on its recorded arguments, wherever PyTorch is installed.
//!
//! The runner is the same in every package. Whatever comes from the profile is in the JSON file beside it.

mod equivalent;
mod operand;
mod signatures;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use self::operand::{Operand, is_tensor};
use super::{file, file_stem, json_file};
use crate::report::render::categories::operator_cells;
use crate::report::render::{Block, markdown};
use crate::report::{Argument, Artifact, OperatorRow, Platform, Report};
use crate::text::{Text, Value, text};

/// A package is made unasked for an operator whose inefficient calls pass this share of the computation.
const LEAST_SHARE: f64 = 0.10;
const LOW_EFFICIENCY: f64 = 0.30;
const MOST_ARGUMENT_SETS: usize = 200;

/// A call to make: PyTorch's name for the operator, and its arguments.
type Call = (String, Vec<Operand>);

fn operators(report: &Report) -> impl Iterator<Item = &OperatorRow> {
    report.computation.iter().flat_map(|computation| &computation.operators)
}

fn is_ascend(report: &Report) -> bool {
    report.coverage.platform == Some(Platform::Ascend)
}

fn call(report: &Report, operator: &OperatorRow) -> Option<Call> {
    let OperatorRow { name, arguments, .. } = operator;
    if is_ascend(report) {
        return equivalent::call(operator);
    }
    let operands = || arguments.iter().map(Operand::recorded).collect();
    // It takes the same arguments, and needs no library.
    if name == "vllm::rocm_unquantized_gemm" && !arguments.is_empty() {
        return Some(("aten::linear".to_owned(), operands()));
    }
    // PyTorch records no shapes for a long list of tensors.
    let is_lost = |list: &Argument| list.dtype == "TensorList" && list.value.is_empty();
    let is_recorded = arguments.iter().any(is_tensor) && !arguments.iter().any(is_lost);
    (is_recorded && name.contains("::")).then(|| (name.clone(), operands()))
}

/// A GPU kernel that no recorded operator launched.
fn is_bare_kernel(report: &Report, operator: &OperatorRow) -> bool {
    let has_kernels = report.computation.as_ref().is_some_and(|computation| !computation.totals_only);
    // A graph's kernels keep their own names, even inside a compiled region.
    has_kernels && !is_ascend(report) && operator.framework_op.as_ref() != Some(&operator.name)
}

/// The operators whose kernels are most worth tuning.
pub(crate) fn offered(report: &Report) -> Vec<&str> {
    let whole: f64 = operators(report).map(|operator| operator.total_us).sum();
    let mut inefficient: BTreeMap<&str, f64> = BTreeMap::new();
    let is_slow = |operator: &&OperatorRow| operator.efficiency.is_some_and(|share| share < LOW_EFFICIENCY);
    for operator in operators(report).filter(is_slow).filter(|operator| call(report, operator).is_some()) {
        // Ascend names every kernel of a graph differently, so there the type stands for the operator.
        let name = if is_ascend(report) { &operator.op_type } else { &operator.name };
        *inefficient.entry(name).or_default() += operator.total_us;
    }
    inefficient.into_iter().filter(|(_, time)| *time > whole * LEAST_SHARE).map(|(name, _)| name).collect()
}

/// What the name or type `name` of `original` has become in `redacted`, which has the same rows.
pub(crate) fn name_in<'a>(redacted: &'a Report, original: &Report, name: &'a str) -> &'a str {
    let rows = || operators(original).zip(operators(redacted)).take_while(|(a, b)| a.total_us == b.total_us);
    let by_name = rows().find(|(row, _)| row.name == name).map(|(_, row)| &row.name);
    let by_type = || rows().find(|(row, _)| row.op_type == name).map(|(_, row)| &row.op_type);
    by_name.or_else(by_type).map_or(name, String::as_str)
}

pub(crate) fn path(name: &str) -> String {
    format!("replay_packages/{}_replay_package.zip", file_stem(name))
}

/// The files in the package of the operators with this name or type.
pub(crate) fn contents(report: &Report, name: &str) -> Result<Vec<Artifact>, Text> {
    let by = |field: fn(&OperatorRow) -> &String| {
        operators(report).filter(|operator| field(operator) == name).collect()
    };
    let named: Vec<&OperatorRow> = by(|operator| &operator.name);
    let named = if named.is_empty() { by(|operator| &operator.op_type) } else { named };
    let calls = named.iter().filter_map(|&operator| Some((operator, call(report, operator)?)));
    let calls: Vec<(&OperatorRow, Call)> = calls.take(MOST_ARGUMENT_SETS).collect();
    let operator = Value::name(name);
    if calls.is_empty() {
        return Err(match named.iter().any(|operator| !operator.arguments.is_empty()) {
            _ if named.is_empty() => text!("replay.no-such-operator", operator = operator),
            true => text!("replay.not-callable", operator = operator),
            false if is_bare_kernel(report, named[0]) => text!("replay.no-call", operator = operator),
            false => text!("replay.no-shapes", operator = operator),
        });
    }
    let data = format!("{}_replay_ir.json", file_stem(name));
    let mut readme = vec![
        Block::Heading(1, text!("replay.title", operator = operator)),
        Block::Paragraph(text!("replay.purpose")),
        Block::Code(Value::word(format!("python batched_replay.py ./{data}"))),
        Block::Paragraph(text!("replay.options")),
        Block::table(text!("replay.recorded"), calls.iter().map(|(operator, _)| operator_cells(operator))),
    ];
    readme.extend(is_ascend(report).then(|| Block::Paragraph(text!("replay.ascend"))));
    Ok(vec![
        json_file(data, &calls.iter().map(|(operator, call)| entry(operator, call)).collect()),
        file("batched_replay.py", include_str!("batched_replay.py")),
        file("utils.py", include_str!("utils.py")),
        file("README.md", markdown(&readme, report.language)),
    ])
}

fn entry(operator: &OperatorRow, (name, arguments): &Call) -> Json {
    let (mut positional, mut keyword) = (Vec::new(), Vec::new());
    let mut parameters = signatures::parameters(name);
    for (index, argument) in arguments.iter().enumerate() {
        let parameter = parameters.next();
        let described = json!({
            "arg_name": parameter.map_or_else(|| format!("arg{index}"), |parameter| parameter.name.to_owned()),
            "arg_type": parameter.map_or(argument.kind.as_str(), |parameter| parameter.kind),
            "value": argument.value,
        });
        let by_keyword = parameter.map_or(!keyword.is_empty(), |parameter| parameter.by_keyword);
        if by_keyword { &mut keyword } else { &mut positional }.push(described);
    }
    json!({
        "op_name": name,
        "count": operator.count,
        "recorded_mean_us": operator.mean_us,
        "replay_ir": {"list_pos_args": positional, "list_kwargs": keyword},
    })
}
