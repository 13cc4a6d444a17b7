//! The operator table. The worker filters, sorts and pages it, so its length does not matter.

use slowstep::report::Computation;
use slowstep::requests::ListOperators;
use slowstep::{OperatorGrouping, OperatorQuery};

use super::chosen::{Chosen, row_id, scroll_to};
use super::fields::{Field, group_id, slice_of};
use super::labels::category_name;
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
    /// The column that sorts, and whether it descends.
    order: RwSignal<(Field, bool)>,
    top: RwSignal<i32>,
    chosen: Chosen,
    /// A link set the filter, and the first row that it finds is to be chosen.
    is_linked: StoredValue<bool>,
    categories: StoredValue<Vec<(String, String)>>,
    call_us: f64,
    has_shapes: bool,
    has_efficiency: bool,
}

pub(super) fn operator_table(computation: &Computation, chosen: Chosen) -> AnyView {
    let categories = computation.categories.iter().map(|group| &group.name);
    let controls = Controls {
        grouping: remembered("operators.grouping", Lasts::Files, 0),
        filter: remembered("operators.filter", Lasts::Files, String::new()),
        within: remembered("operators.within", Lasts::Files, None),
        order: remembered("operators.order", Lasts::Files, (Field::Total, true)),
        top: remembered("operators.top", Lasts::Selection, 0),
        chosen,
        is_linked: StoredValue::new(false),
        categories: StoredValue::new(
            categories.map(|name| (name.clone(), category_name(name).to_owned())).collect(),
        ),
        call_us: computation.call_us(),
        has_shapes: computation.operators.iter().any(|row| row.shapes.is_some()),
        has_efficiency: computation.operators.iter().any(|row| row.efficiency.is_some()),
    };
    follow_address(controls);
    let Controls { grouping, filter, within, top, .. } = controls;
    let chip = live(move || {
        let (_, name) = within.get().filter(|_| grouping.get() == BY_SHAPE)?;
        Some(button("chip", &t!("operators.only", name = Value::Name(name)), move || within.set(None)))
    });
    let groupings = [t!("operators.by-type"), t!("operators.by-name"), t!("operators.by-shape")];
    let group = move |index| {
        top.set(0);
        grouping.set(index);
    };
    let tools = vec![
        segmented(t!("operators.rows"), &groupings, grouping.into(), group),
        search_field(t!("operators.filter"), filter),
        chip,
    ];
    let grid = live(move || grid(controls, GROUPINGS[grouping.get()]));
    let parts = vec![
        note(t!("operators.table-note")),
        row(tools),
        block("operator-grid", vec![grid]),
        controls.has_efficiency.then(|| note(t!("operators.over-peak"))).into_any(),
    ];
    block("operator-table", vec![card(t!("tab.operators"), parts)])
}

/// The address's `find` sets the filter, and from then on follows it.
fn follow_address(controls: Controls) {
    let shell = use_shell();
    let wanted = memo(move || shell.route.read().detail::<String>("find"));
    let take = move || {
        if let Some(text) = wanted.get_untracked().filter(|text| *text != *controls.filter.read_untracked()) {
            controls.filter.set(text);
            controls.within.set(None);
            controls.top.set(0);
            controls.grouping.set(BY_SHAPE);
            controls.is_linked.set_value(true);
            scroll_to(".operator-table");
        }
    };
    take();
    on_change(move || _ = wanted.get(), take);
    let mirror = move || {
        if wanted.read_untracked().is_some() {
            shell.navigate(shell.route_now().with("find", controls.filter.get_untracked()));
        }
    };
    on_change(move || controls.filter.track(), mirror);
}

fn grid(controls: Controls, by: OperatorGrouping) -> AnyView {
    let by_shape = by == OperatorGrouping::Shape;
    let is_filled = |field: &Field| match field {
        Field::Shapes => by_shape && controls.has_shapes,
        Field::Efficiency => controls.has_efficiency,
        _ => true,
    };
    let fields: Vec<Field> = Field::ALL.into_iter().filter(is_filled).collect();
    let sort_by =
        |(field, descending)| Some(Sort { column: fields.iter().position(|own| *own == field)?, descending });
    let sort = RwSignal::new(sort_by(controls.order.get_untracked()).or(sort_by((Field::Total, true))));
    let (offset, columns) = (RwSignal::new(0), fields.clone());
    let order = memo(move || sort.get().map(|sort| (columns[sort.column], sort.descending)));
    effect(move || order.get().into_iter().for_each(|order| controls.order.set(order)));
    // Other rows start from the top, as a new order does.
    on_change(
        move || {
            controls.filter.track();
            controls.within.track();
        },
        move || {
            offset.set(0);
            sort.notify();
        },
    );
    let page = remote(move || {
        let (mut query, (field, descending)) = (OperatorQuery::default(), order.get()?);
        (query.by, query.offset, query.limit) = (by, offset.get(), SLICE_ROWS);
        (query.filter, query.category_names) = (controls.filter.get(), controls.categories.get_value());
        (query.sort, query.ascending) = (field.heading().2?, !descending);
        match controls.within.get().filter(|_| by_shape) {
            Some((OperatorGrouping::Type, op_type)) => query.op_type = Some(op_type),
            within => query.name = within.map(|(_, name)| name),
        }
        Some(ListOperators { query })
    });
    effect(move || {
        if let Some(answer) = page.get().filter(|_| by_shape && controls.is_linked.get_value()) {
            controls.is_linked.set_value(false);
            answer.1.rows.iter().take(1).for_each(|row| controls.chosen.set(Some(Arc::new(row.clone()))));
        }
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
        } else if let Some(group) = answer.1.groups.iter().find(|group| group_id(group) == id) {
            controls.within.set(Some((by, group.name.clone())));
            controls.top.set(0);
            controls.grouping.set(BY_SHAPE);
        }
    };
    let chosen = Signal::derive(move || controls.chosen.read().as_deref().filter(|_| by_shape).map(row_id));
    let (picking, top) = (Some(Picking { chosen, pick: Arc::new(pick) }), controls.top);
    view! {
        {page.status()}
        <Grid label=t!("tab.operators").to_owned() headings slice offset sort picking long=true top />
    }
    .into_any()
}
