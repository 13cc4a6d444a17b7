//! The normalised tables: each column reads one value straight from the model.

use std::borrow::Cow;
use std::fmt::Debug;

use super::view::View;
use super::{memory, modules};
use crate::api::SqlTable;
use crate::engine::store::Detail;
use crate::model::{
    CallId, Collective, Counter, HostCall, KernelId, KernelSpec, Nanos, Operator, RowId, StrId, Tensor,
    all_shapes, micros,
};
use crate::text::text;

pub(super) enum Read {
    Integer(fn(&View, usize) -> Option<i64>),
    Real(fn(&View, usize) -> Option<f64>),
    Text(fn(&View, usize) -> Option<Cow<'_, str>>),
}

pub(super) struct Table {
    pub name: &'static str,
    pub detail: Detail,
    pub rows: fn(&View) -> usize,
    /// After `rank`, which every table has first. The detail is the column's own, where it is above the table's.
    pub columns: &'static [(&'static str, Option<Detail>, Read)],
}

use Read::{Integer, Real, Text};

const COUNTERS: Option<Detail> = Some(Detail::Counters);

#[rustfmt::skip]
pub(super) static TABLES: [Table; 12] = [
    Table { name: "kernels", detail: Detail::Events, rows: |v| v.rank.kernels.len(), columns: &[
        ("id", None, Integer(|_, i| Some(i as i64))),
        ("step", None, Integer(|v, i| v.step_at(kernel_start(v, i)?).map(i64::from))),
        ("name", None, Text(|v, i| string(v, spec(v, i).name))),
        ("op_type", None, Text(|v, i| string(v, spec(v, i).op_type))),
        ("category", None, Text(|v, i| Some(operator(v, i).kind.category().name().into()))),
        ("core", None, Text(|v, i| string(v, spec(v, i).core?.name))),
        ("stream", None, Integer(|v, i| v.rank.kernels.stream[i].map(i64::from))),
        ("start_us", None, Real(|v, i| since_origin(v, kernel_start(v, i)?))),
        ("duration_us", None, Real(|v, i| Some(micros(v.rank.kernels.duration[i])))),
        ("start_ns", None, Integer(kernel_start)),
        ("blocks", None, Integer(|v, i| spec(v, i).blocks.map(i64::from))),
        ("input_shapes", None, Text(|v, i| shapes(&operator(v, i).inputs))),
        ("input_dtypes", None, Text(|v, i| dtypes(v, &operator(v, i).inputs))),
        ("output_shapes", None, Text(|v, i| shapes(&operator(v, i).outputs))),
        ("launch_id", None, Integer(|v, i| call_id(v.rank.kernels.launch[i]))),
        ("matrix_ratio", COUNTERS, Real(|v, i| ratio(v, i, Counter::MatrixCompute))),
        ("matrix_load_ratio", COUNTERS, Real(|v, i| ratio(v, i, Counter::MatrixLoad))),
        ("vector_ratio", COUNTERS, Real(|v, i| ratio(v, i, Counter::VectorCompute))),
        ("vector_load_ratio", COUNTERS, Real(|v, i| ratio(v, i, Counter::VectorLoad))),
        ("vector_store_ratio", COUNTERS, Real(|v, i| ratio(v, i, Counter::VectorStore))),
    ] },
    Table { name: "collectives", detail: Detail::Events, rows: |v| v.rank.communication.collectives.len(), columns: &[
        ("step", None, Integer(|v, i| collective(v, i).step.or_else(|| v.step_at(collective(v, i).start?)).map(i64::from))),
        ("name", None, Text(|v, i| string(v, collective(v, i).name))),
        ("kind", None, Text(|v, i| snake_case(collective(v, i).kind))),
        ("group_key", None, Text(|v, i| Some(v.rank.communication.groups.get(collective(v, i).group?.index())?.key.as_str().into()))),
        ("group_name", None, Text(|v, i| v.rank.communication.groups.get(collective(v, i).group?.index())?.label.as_deref().map(Cow::from))),
        ("start_us", None, Real(|v, i| since_origin(v, collective(v, i).start?))),
        ("duration_us", None, Real(|v, i| Some(micros(collective(v, i).duration)))),
        ("start_ns", None, Integer(|v, i| collective(v, i).start)),
        ("elements", None, Integer(|v, i| collective(v, i).elements?.try_into().ok())),
        ("dtype", None, Text(|v, i| Some(format!("{:?}", collective(v, i).dtype?).to_lowercase().into()))),
        ("algorithm", None, Text(|v, i| string(v, collective(v, i).algorithm?))),
        ("retried", None, Integer(|v, i| collective(v, i).retried.map(i64::from))),
        ("relayed", None, Integer(|v, i| collective(v, i).relayed.map(i64::from))),
        ("launch_id", None, Integer(|v, i| call_id(collective(v, i).launch))),
    ] },
    Table { name: "steps", detail: Detail::Summary, rows: |v| v.digest.steps.listed().len(), columns: &[
        ("step", None, Integer(|v, i| v.digest.steps.listed()[i].id.map(i64::from))),
        ("span_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.span())))),
        ("computing_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.computing)))),
        ("exposed_communication_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.exposed_communication)))),
        ("exposed_copy_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.exposed_copy)))),
        ("free_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.free)))),
        ("communication_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.communication)))),
        ("preparing_us", None, Real(|v, i| Some(micros(v.digest.steps.listed()[i].breakdown.preparing)))),
    ] },
    Table { name: "host_calls", detail: Detail::Events, rows: |v| v.rank.host.len(), columns: &[
        ("id", None, Integer(|_, i| Some(i as i64))),
        ("parent_id", None, Integer(|v, i| call_id(call(v, i).parent))),
        ("thread", None, Integer(|v, i| Some(call(v, i).thread.into()))),
        ("name", None, Text(|v, i| string(v, call(v, i).name))),
        ("kind", None, Text(|v, i| snake_case(call(v, i).kind))),
        ("start_us", None, Real(|v, i| since_origin(v, call(v, i).start))),
        ("duration_us", None, Real(|v, i| Some(micros(call(v, i).span().duration())))),
        ("start_ns", None, Integer(|v, i| Some(call(v, i).start))),
        ("stack", None, Text(|v, i| string(v, call(v, i).stack?))),
    ] },
    Table { name: "copies", detail: Detail::Events, rows: |v| v.rank.copies.len(), columns: &[
        ("step", None, Integer(|v, i| v.step_at(v.rank.copies[i].span.start).map(i64::from))),
        ("name", None, Text(|v, i| string(v, v.rank.copies[i].name))),
        ("direction", None, Text(|v, i| snake_case(v.rank.copies[i].direction?))),
        ("bytes", None, Integer(|v, i| v.rank.copies[i].bytes?.try_into().ok())),
        ("stream", None, Integer(|v, i| v.rank.copies[i].stream.map(i64::from))),
        ("start_us", None, Real(|v, i| since_origin(v, v.rank.copies[i].span.start))),
        ("duration_us", None, Real(|v, i| Some(micros(v.rank.copies[i].span.duration())))),
        ("launch_id", None, Integer(|v, i| call_id(v.rank.copies[i].launch))),
    ] },
    Table { name: "operator_totals", detail: Detail::Events, rows: |v| v.rank.operator_totals.len(), columns: &[
        ("op_type", None, Text(|v, i| string(v, v.rank.operator_totals[i].op_type))),
        ("core", None, Text(|v, i| string(v, v.rank.operator_totals[i].core?.name))),
        ("input_shapes", None, Text(|v, i| shapes(&v.rank.operators[v.rank.operator_totals[i].operator].inputs))),
        ("calls", None, Integer(|v, i| v.rank.operator_totals[i].count.try_into().ok())),
        ("total_us", None, Real(|v, i| Some(micros(v.rank.operator_totals[i].total)))),
    ] },
    modules::MODULES,
    modules::SOURCE_LINES,
    modules::KERNEL_MODULES,
    memory::SAMPLES,
    memory::ALLOCATIONS,
    memory::COMPONENTS,
];

pub(super) fn describe() -> Vec<SqlTable> {
    let describe = |table: &Table| SqlTable {
        name: table.name.to_owned(),
        description: Some(text!(format!("sql.table.{}", table.name))),
        columns: ["rank"]
            .into_iter()
            .chain(table.columns.iter().map(|column| column.0))
            .map(str::to_owned)
            .collect(),
    };
    TABLES.iter().map(describe).collect()
}

fn spec(view: &View, kernel: usize) -> &KernelSpec {
    &view.rank.specs[view.rank.kernels.spec[kernel]]
}

fn operator(view: &View, kernel: usize) -> &Operator {
    &view.rank.operators[spec(view, kernel).operator]
}

fn kernel_start(view: &View, kernel: usize) -> Option<Nanos> {
    (!view.rank.starts_lost).then(|| view.rank.kernels.start[kernel])
}

fn collective(view: &View, index: usize) -> &Collective {
    &view.rank.communication.collectives[index]
}

fn call(view: &View, index: usize) -> HostCall {
    view.rank.host.get(CallId::from_index(index))
}

pub(super) fn call_id(call: Option<CallId>) -> Option<i64> {
    call.map(|call| call.index() as i64)
}

pub(super) fn string(view: &View, id: StrId) -> Option<Cow<'_, str>> {
    Some(view.rank.strings[id].into())
}

pub(super) fn since_origin(view: &View, time: Nanos) -> Option<f64> {
    time.checked_sub(view.digest.time_origin.unwrap_or(0)).map(micros)
}

/// Rounded, since the model keeps ratios in single precision.
fn ratio(view: &View, kernel: usize, counter: Counter) -> Option<f64> {
    view.rank
        .counters
        .get(KernelId::from_index(kernel), counter)
        .map(|ratio| (f64::from(ratio) * 1e6).round() / 1e6)
}

fn shapes(tensors: &[Tensor]) -> Option<Cow<'static, str>> {
    (!tensors.is_empty()).then(|| all_shapes(tensors).into())
}

fn dtypes(view: &View, tensors: &[Tensor]) -> Option<Cow<'static, str>> {
    let name = |tensor: &Tensor| tensor.dtype_name.map_or("", |name| &view.rank.strings[name]);
    (!tensors.is_empty()).then(|| tensors.iter().map(name).collect::<Vec<_>>().join(";").into())
}

pub(super) fn snake_case(variant: impl Debug) -> Option<Cow<'static, str>> {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    Some(name.into())
}
