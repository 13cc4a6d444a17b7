//! The operator table. The worker filters, sorts and pages it, so its length does not matter.

use std::hash::{DefaultHasher, Hash, Hasher};

use slowstep::report::{Computation, OperatorGroup, OperatorRow};
use slowstep::requests::ListOperators;
use slowstep::{OperatorGrouping, OperatorPage, OperatorQuery, OperatorSort};

use super::chosen::Chosen;
use super::labels::category_name;
use super::overviews::share_cell;
use crate::prelude::*;

const GROUPINGS: [OperatorGrouping; 3] =
    [OperatorGrouping::Type, OperatorGrouping::Name, OperatorGrouping::Shape];
const BY_SHAPE: usize = 2;

#[derive(Clone, Copy)]
struct Controls {
    /// An index into [`GROUPINGS`].
    grouping: RwSignal<usize>,
    filter: RwSignal<String>,
    /// The type or name whose shapes are shown.
    within: RwSignal<Option<(OperatorGrouping, String)>>,
    chosen: Chosen,
    call_us: f64,
    has_shapes: bool,
    has_efficiency: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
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
    fn heading(self) -> (&'static str, &'static str, Option<OperatorSort>) {
        match self {
            Self::Name => (t!("column.name"), "text", Some(OperatorSort::Name)),
            Self::Shapes => (t!("operators.shapes"), "text", None),
            Self::Category => (t!("operators.category"), "word-column", Some(OperatorSort::Category)),
            Self::Calls => (t!("operators.calls"), "figure", Some(OperatorSort::Count)),
            Self::Total => (t!("column.total"), "figure", Some(OperatorSort::Total)),
            Self::Share => (t!("column.share"), "metered", None),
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

pub(super) fn operator_table(computation: &Computation, chosen: Chosen) -> AnyView {
    let controls = Controls {
        grouping: RwSignal::new(0),
        filter: RwSignal::default(),
        within: RwSignal::default(),
        chosen,
        call_us: computation.call_us(),
        has_shapes: computation.operators.iter().any(|row| row.shapes.is_some()),
        has_efficiency: computation.operators.iter().any(|row| row.efficiency.is_some()),
    };
    let Controls { grouping, filter, within, .. } = controls;
    let chip = live(move || {
        let (_, name) = within.get().filter(|_| grouping.get() == BY_SHAPE)?;
        Some(button("chip", &t!("operators.only", name = Value::Name(name)), move || within.set(None)))
    });
    let groupings = [t!("operators.by-type"), t!("operators.by-name"), t!("operators.by-shape")];
    let tools = vec![
        switch(t!("operators.rows"), &groupings, grouping),
        search_field(t!("operators.filter"), filter),
        chip,
    ];
    let grid = live(move || grid(controls, GROUPINGS[grouping.get()]));
    card(
        t!("tab.operators"),
        vec![
            note(t!("operators.table-note")),
            row(tools),
            block("operator-grid", vec![grid]),
            controls.has_efficiency.then(|| note(t!("operators.over-peak"))).into_any(),
        ],
    )
}

fn grid(controls: Controls, by: OperatorGrouping) -> AnyView {
    let by_shape = by == OperatorGrouping::Shape;
    let fields = fields(controls, by_shape);
    let total = fields.iter().position(|field| *field == Field::Total).unwrap_or_default();
    let (offset, sort) = (RwSignal::new(0), RwSignal::new(Some(Sort { column: total, descending: true })));
    let sorts: Vec<_> = fields.iter().map(|field| field.heading().2).collect();
    effect(move || {
        // Other rows start from the top, as a new order does.
        controls.filter.track();
        controls.within.track();
        offset.set(0);
        sort.notify();
    });
    let page = remote(move || {
        let (mut query, order) = (OperatorQuery::default(), sort.get()?);
        (query.by, query.filter, query.offset, query.limit) =
            (by, controls.filter.get(), offset.get(), SLICE_ROWS);
        (query.sort, query.ascending) = (sorts[order.column]?, !order.descending);
        match controls.within.get().filter(|_| by_shape) {
            Some((OperatorGrouping::Type, op_type)) => query.op_type = Some(op_type),
            within => query.name = within.map(|(_, name)| name),
        }
        Some(ListOperators { query })
    });
    let heading = |field: &Field| {
        let (title, class, sort) = field.heading();
        Heading { title: title.to_owned(), class, sortable: sort.is_some() }
    };
    let headings = fields.iter().map(heading).collect();
    let slice = Signal::derive(move || {
        page.get().map(|answer| slice_of(answer.0, &answer.1, &fields, controls.call_us)).unwrap_or_default()
    });
    let pick = move |id| {
        let Some(answer) = page.get_untracked() else { return };
        if let Some(row) = answer.1.rows.iter().find(|row| row_id(row) == id) {
            controls.chosen.set(Some(Arc::new(row.clone())));
        } else if let Some(group) =
            answer.1.groups.iter().find(|group| id_of(&[&group.name], group.total_us) == id)
        {
            controls.within.set(Some((by, group.name.clone())));
            controls.grouping.set(BY_SHAPE);
        }
    };
    let chosen = Signal::derive(move || controls.chosen.read().as_deref().filter(|_| by_shape).map(row_id));
    let picking = Some(Picking { chosen, pick: Arc::new(pick) });
    view! {
        {page.status()}
        <Grid label=t!("tab.operators").to_owned() headings slice offset sort picking long=true />
    }
    .into_any()
}

fn fields(controls: Controls, by_shape: bool) -> Vec<Field> {
    use Field::*;
    let is_filled = |field: &Field| match field {
        Shapes => by_shape && controls.has_shapes,
        Efficiency => controls.has_efficiency,
        _ => true,
    };
    [Name, Shapes, Category, Calls, Total, Share, Mean, Max, Efficiency]
        .into_iter()
        .filter(is_filled)
        .collect()
}

fn slice_of(offset: usize, page: &OperatorPage, fields: &[Field], call_us: f64) -> Slice {
    let line = |id, group: &OperatorGroup, shapes| Row {
        id,
        cells: fields.iter().map(|field| field.cell(group, shapes, call_us)).collect(),
    };
    let groups = page.groups.iter().map(|group| line(id_of(&[&group.name], group.total_us), group, None));
    let rows = page.rows.iter().map(|row| line(row_id(row), &as_group(row), row.shapes.as_deref()));
    Slice { total: page.total, offset, rows: groups.chain(rows).collect() }
}

fn as_group(row: &OperatorRow) -> OperatorGroup {
    let mut group = OperatorGroup::default();
    (group.name, group.category, group.count) = (row.name.clone(), row.category.clone(), row.count);
    (group.total_us, group.mean_us, group.max_us, group.efficiency) =
        (row.total_us, row.mean_us, row.max_us, row.efficiency);
    group.folded = row.folded;
    group
}

pub(super) fn row_id(row: &OperatorRow) -> usize {
    id_of(&[&row.name, row.shapes.as_deref().unwrap_or_default()], row.total_us)
}

/// The same for a row wherever sorting puts it.
fn id_of(texts: &[&str], total_us: f64) -> usize {
    let mut hasher = DefaultHasher::new();
    (texts, total_us.to_bits()).hash(&mut hasher);
    hasher.finish() as usize
}
