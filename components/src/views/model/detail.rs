//! The chosen row: its figures, its source, its findings, its kernels and its place on the timeline.

use std::collections::BTreeMap;

use slowstep::report::{Module, ModuleKind};

use super::explorer::Rows;
use super::words::{kind, launches, title};
use crate::prelude::*;
use crate::views::timeline::show_on_timeline;
use crate::views::verdict::{headline, show_finding};

const MOST_KERNELS: usize = 8;

pub(super) fn detail(report: &Report, rows: &Rows, place: usize) -> AnyView {
    let (shell, Some((own, model))) = (use_shell(), rows.all.get(place).zip(report.model.as_ref())) else {
        return ().into_any();
    };
    let known = |us: f64| (us > 0.0).then_some(Value::Duration(us));
    let figures = figures(
        "figures",
        vec![
            (t!("column.share"), Some(Value::Ratio(own.total_us() / rows.total_us))),
            (t!("model.device"), Some(Value::Duration(own.device_us))),
            (t!("model.backward"), known(own.backward_us)),
            (t!("model.communication"), known(own.communication_us)),
            (t!("model.idle"), known(own.idle_us)),
            (t!("model.launches"), Some(launches(own.launches))),
        ],
    );
    let is_frame = matches!(own.kind, ModuleKind::UserFrame | ModuleKind::LibraryFrame);
    let source = own.line.as_ref().or(is_frame.then_some(&own.name));
    let spread = own.spread_us.map(|(least, most)| {
        note(&t!(
            "model.spread",
            count = u64::from(own.repeats),
            least = Value::Duration(least),
            most = Value::Duration(most)
        ))
    });
    let odd = own.usual_us.map(|usual| {
        paragraph(
            "odd",
            &t!("model.odd-note", time = Value::Duration(own.total_us()), usual = Value::Duration(usual)),
        )
    });
    let route = shell.route_now();
    let timeline = own.place_us.filter(|_| !shell.is_saved()).map(|range_us| {
        row(vec![link(
            "button primary",
            t!("model.show"),
            show_on_timeline(route.clone(), model.rank, range_us, &[]),
        )])
    });
    let findings = report.findings.iter().filter(|finding| own.findings.contains(&finding.rule));
    let findings = findings.map(|finding| {
        view! { <a href=show_finding(route.clone(), finding)>{prose(headline(finding))}</a> }.into_any()
    });
    // Operators shows the target's kernels.
    let is_target = report.target.as_ref().is_some_and(|target| target.rank == model.rank);
    let operators = Route { rank: if is_target { route.rank } else { Some(model.rank) }, ..route.clone() }
        .on(Tab::Operators);
    let operators = (is_target || !shell.is_saved()).then_some(operators);
    let titled = |heading: &str, class, items: Vec<AnyView>| {
        (!items.is_empty()).then(|| vec![subheading(heading), list(class, items)])
    };
    view! {
        <h3>{title(own)}</h3>
        {note(kind(own.kind))}
        {source.map(|line| view! { <code>{line.clone()}</code> })}
        {figures}
        {spread}
        {odd}
        {timeline}
        {titled(t!("model.findings"), "bullets", findings.collect())}
        {titled(t!("model.kernels"), "kernels", kernels(&rows.all[rows.outline.branch(place)], operators))}
    }
    .into_any()
}

fn kernels(branch: &[Module], operators: Option<Route>) -> Vec<AnyView> {
    let mut sums: BTreeMap<(&str, Option<&str>), (f64, f64)> = BTreeMap::new();
    for row in branch.iter().filter(|row| row.kind.is_work() && row.kind != ModuleKind::Operator) {
        let sum = sums.entry((&row.name, row.op_type.as_deref())).or_default();
        *sum = (sum.0 + row.device_us, sum.1 + row.launches);
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|one, other| other.1.0.total_cmp(&one.1.0));
    let line = |&((name, op_type), (us, count)): &((&str, Option<&str>), (f64, f64))| {
        let href = operators.clone().zip(op_type).map(|(route, op_type)| route.with("find", op_type).href());
        let times = format!("{} × {}", show(&launches(count)), duration(us / count.max(f64::MIN_POSITIVE)));
        view! { <a class="name" href=href title=name.to_owned()>{name.to_owned()}</a><b title=times>{duration(us)}</b> }.into_any()
    };
    let more = sums
        .len()
        .checked_sub(MOST_KERNELS)
        .filter(|&more| more > 0)
        .map(|count| note(&t!("model.more-kernels", count = count)));
    sums.iter().take(MOST_KERNELS).map(line).chain(more).collect()
}
