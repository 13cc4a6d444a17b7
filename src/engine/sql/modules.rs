//! The tables of a rank's model: a typical step by module and by line, and each kernel's place.

use std::borrow::Cow;

use super::tables::Read::{self, Integer, Real, Text};
use super::tables::{Table, snake_case};
use super::view::View;
use crate::analysis::modules::{self, KernelPlace};
use crate::analysis::rank_facts::RankFacts;
use crate::analysis::scope::Scope;
use crate::analysis::selection::Selection;
use crate::engine::store::Detail;
use crate::report::{Module, Outline};

/// By module, then by line.
pub(super) type Trees = [(Vec<Module>, Outline); 2];

pub(super) fn trees(view: &View) -> Trees {
    let (digests, everything) = ([view.digest.clone()], Selection::default());
    let steady = Scope::of(&digests, None).map(|scope| scope.for_findings(&everything));
    let facts = facts(view, steady.as_ref().unwrap_or(&everything));
    let model = modules::model(&facts, view.digest.time_origin, &[], Default::default());
    model.map(|model| [model.modules, model.lines]).unwrap_or_default().map(|rows| {
        let outline = Outline::new(rows.iter().map(|row| row.depth as usize));
        (rows, outline)
    })
}

pub(super) fn places(view: &View) -> Vec<KernelPlace> {
    modules::kernel_places(&facts(view, &Selection::default()))
}

fn facts(view: &View, selection: &Selection) -> RankFacts {
    RankFacts::new(view.rank.clone(), view.activity.clone(), &view.digest.steps, selection)
}

fn row<const TREE: usize>(view: &View, index: usize) -> &Module {
    &view.trees()[TREE].0[index]
}

struct Columns<const TREE: usize>;

impl<const TREE: usize> Columns<TREE> {
    #[rustfmt::skip]
    const ALL: &'static [(&'static str, Option<Detail>, Read)] = &[
        ("id", None, Integer(|_, i| Some(i as i64))),
        ("parent_id", None, Integer(|v, i| v.trees()[TREE].1.ancestors(i).next().map(|parent| parent as i64))),
        ("depth", None, Integer(|v, i| Some(row::<TREE>(v, i).depth.into()))),
        ("kind", None, Text(|v, i| snake_case(row::<TREE>(v, i).kind))),
        ("name", None, Text(|v, i| Some(row::<TREE>(v, i).name.as_str().into()))),
        ("repeats", None, Integer(|v, i| Some(row::<TREE>(v, i).repeats.into()))),
        ("device_us", None, Real(|v, i| Some(row::<TREE>(v, i).device_us))),
        ("backward_us", None, Real(|v, i| Some(row::<TREE>(v, i).backward_us))),
        ("communication_us", None, Real(|v, i| Some(row::<TREE>(v, i).communication_us))),
        ("idle_us", None, Real(|v, i| Some(row::<TREE>(v, i).idle_us))),
        ("launches", None, Real(|v, i| Some(row::<TREE>(v, i).launches))),
        ("usual_us", None, Real(|v, i| row::<TREE>(v, i).usual_us)),
    ];
}

pub(super) const MODULES: Table = Table {
    name: "modules",
    detail: Detail::Events,
    rows: |v| v.trees()[0].0.len(),
    columns: Columns::<0>::ALL,
};

pub(super) const SOURCE_LINES: Table = Table {
    name: "source_lines",
    detail: Detail::Events,
    rows: |v| v.trees()[1].0.len(),
    columns: Columns::<1>::ALL,
};

#[rustfmt::skip]
pub(super) const KERNEL_MODULES: Table = Table { name: "kernel_modules", detail: Detail::Events, rows: |v| v.rank.kernels.len(), columns: &[
    ("id", None, Integer(|_, i| Some(i as i64))),
    ("module", None, Text(|v, i| v.places()[i].module.as_deref().map(Cow::from))),
    ("line", None, Text(|v, i| v.places()[i].line.as_deref().map(Cow::from))),
    ("backward", None, Integer(|v, i| Some(v.places()[i].is_backward.into()))),
] };
