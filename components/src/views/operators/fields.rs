//! The operator table's columns.

use slowstep::report::{OperatorGroup, OperatorRow};
use slowstep::{OperatorPage, OperatorSort};

use super::chosen::row_id;
use super::labels::category_name;
use super::overviews::share_cell;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Name,
    Shapes,
    Category,
    Calls,
    Total,
    Share,
    Mean,
    Max,
    Efficiency,
}

impl Field {
    pub(super) const ALL: [Self; 9] = [
        Self::Name,
        Self::Shapes,
        Self::Total,
        Self::Share,
        Self::Calls,
        Self::Mean,
        Self::Max,
        Self::Efficiency,
        Self::Category,
    ];

    pub(super) fn heading(self) -> (&'static str, &'static str, Option<OperatorSort>) {
        match self {
            Self::Name => (t!("column.name"), "text", Some(OperatorSort::Name)),
            Self::Shapes => (t!("operators.shapes"), "text", None),
            Self::Category => (t!("operators.category"), "word-column", Some(OperatorSort::Category)),
            Self::Calls => (t!("operators.calls"), "figure", Some(OperatorSort::Count)),
            Self::Total => (t!("column.total"), "figure", Some(OperatorSort::Total)),
            Self::Share => (t!("column.share"), "metered", Some(OperatorSort::Total)),
            Self::Mean => (t!("column.mean"), "figure", Some(OperatorSort::Mean)),
            Self::Max => (t!("column.max"), "figure", Some(OperatorSort::Max)),
            Self::Efficiency => (t!("operators.efficiency"), "figure", Some(OperatorSort::Efficiency)),
        }
    }

    fn cell(self, group: &OperatorGroup, shapes: Option<&str>, call_us: f64) -> Cell {
        match self {
            Self::Name => Value::Name(group.name.clone()).into(),
            Self::Shapes if group.folded > 0 => {
                word(t!("operators.other-shapes", count = group.folded)).into()
            }
            Self::Shapes => shapes.map(super::labels::tensor_list).into(),
            Self::Category => word(category_name(&group.category)).into(),
            Self::Calls => Value::Count(group.count).into(),
            Self::Total => Value::Duration(group.total_us).into(),
            Self::Share => share_cell(group.total_us, call_us),
            Self::Mean => Value::Duration(group.mean_us).into(),
            Self::Max => group.max_us.map(Value::Duration).into(),
            Self::Efficiency => group.efficiency.map(Value::Ratio).into(),
        }
    }
}

pub(super) fn slice_of(offset: usize, page: &OperatorPage, fields: &[Field], call_us: f64) -> Slice {
    let line = |id, group: &OperatorGroup, shapes| Row {
        id,
        cells: fields.iter().map(|field| field.cell(group, shapes, call_us)).collect(),
    };
    let groups = page.groups.iter().map(|group| line(group_id(group), group, None));
    let rows = page.rows.iter().map(|row| line(row_id(row), &as_group(row), row.shapes.as_deref()));
    Slice { total: page.total, offset, rows: groups.chain(rows).collect() }
}

pub(super) fn group_id(group: &OperatorGroup) -> usize {
    Row::id_of((&group.name, group.total_us.to_bits()))
}

fn as_group(row: &OperatorRow) -> OperatorGroup {
    let mut group = OperatorGroup::default();
    (group.name, group.category, group.count) = (row.name.clone(), row.category.clone(), row.count);
    (group.total_us, group.mean_us, group.max_us, group.efficiency) =
        (row.total_us, row.mean_us, row.max_us, row.efficiency);
    group.folded = row.folded;
    group
}
