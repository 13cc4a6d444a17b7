//! What each category's analyzer found, and the host's operators where the device recorded nothing.

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::{Advice, CategoryAnalysis, CategoryStatus, Report, Value};

use super::chosen::{Chosen, examine};
use crate::views::verdict::priority_name;
use crate::widgets::{Cell, DataTable, block, bullets, card, facts, fold, note, paragraph, prose, tag};
use crate::words::{percent, t};

pub(super) fn analyses(report: &Arc<Report>, chosen: Chosen) -> Option<AnyView> {
    let categories = report.categories.as_ref()?;
    let mut folds = Vec::new();
    for (index, analysis) in
        categories.analyses.iter().enumerate().filter(|(_, one)| one.status != CategoryStatus::Empty)
    {
        let mut title = format!("{} · {}", analysis.label, percent(analysis.share));
        match analysis.priority {
            _ if analysis.status == CategoryStatus::Error => title += &format!(" · {}", t!("checks.error")),
            Some(priority) => title += &format!(" · {}", priority_name(priority).1),
            None => {}
        }
        let report = report.clone();
        folds.push(fold(title, move || {
            report.categories.as_ref().map(|all| in_full(&report, &all.analyses[index], chosen)).into_any()
        }));
    }
    let empty = categories.analyses.iter().filter(|analysis| analysis.status == CategoryStatus::Empty);
    let empty: Vec<Value> = empty.map(|analysis| analysis.label.clone().into()).collect();
    let parts = vec![
        note(t!("categories.note")),
        categories.unattributed.as_ref().map(|kernels| bullets(&kernels.notes)).into_any(),
        block("folds", folds),
        (!empty.is_empty()).then(|| note(&t!("categories.empty", names = empty))).into_any(),
    ];
    Some(card(t!("categories.title"), parts))
}

fn in_full(report: &Arc<Report>, analysis: &CategoryAnalysis, chosen: Chosen) -> AnyView {
    let mut parts = vec![paragraph("", &analysis.summary.text)];
    parts.extend(bottlenecks(report, analysis, chosen));
    if !analysis.parts.is_empty() {
        let mut table = DataTable::new(
            &analysis.label.text,
            &[t!("categories.part"), t!("operators.calls"), t!("column.total")],
        );
        for part in &analysis.parts {
            let values =
                [part.label.clone().into(), Value::Count(part.count), Value::Duration(part.total_us)];
            table.push(values.map(Cell::from).into());
        }
        parts.push(table.view());
    }
    parts.extend(analysis.advice.iter().map(advice));
    block("stack close", parts)
}

fn bottlenecks(report: &Arc<Report>, analysis: &CategoryAnalysis, chosen: Chosen) -> Option<AnyView> {
    let operators = &report.computation.as_ref()?.operators;
    let titles = [
        t!("column.name"),
        t!("operators.shapes"),
        t!("categories.priority"),
        t!("column.total"),
        t!("operators.efficiency"),
        t!("categories.headroom"),
        t!("categories.why"),
    ];
    let mut table = DataTable::new(&analysis.label.text, &titles);
    let mut rows = Vec::new();
    // The page has the longest operators only. The rest are in the export.
    for (found, row) in
        analysis.bottlenecks.iter().filter_map(|found| Some((found, operators.get(found.operator)?)))
    {
        let (class, priority) = priority_name(found.priority);
        table.push(vec![
            Value::Name(row.name.clone()).into(),
            row.shapes.as_deref().map(super::labels::tensor_list).into(),
            Cell::tag(class, priority),
            Value::Duration(row.total_us).into(),
            row.efficiency.map(Value::Ratio).into(),
            found.headroom_us.map(Value::Duration).into(),
            Value::from(found.reasons.clone()).into(),
        ]);
        rows.push(Arc::new(row.clone()));
    }
    rows.first()?;
    Some(block(
        "narrow-names",
        vec![table.on_pick(Signal::stored(None), move |index| examine(chosen, rows[index].clone())).view()],
    ))
}

fn advice(advice: &Advice) -> AnyView {
    let (class, priority) = priority_name(advice.priority);
    let pairs = vec![
        (
            t!("categories.seen"),
            vec![prose(&advice.symptom.text), " ".into_any(), tag(class, priority)].into_any(),
        ),
        (t!("categories.model"), prose(&advice.model.text)),
        (t!("categories.kernel"), prose(&advice.kernel.text)),
    ];
    facts("experiment", pairs)
}

pub(super) fn host_operators(report: &Report) -> Option<AnyView> {
    let operators = &report.categories.as_ref()?.host_operators;
    operators.first()?;
    let titles = [t!("column.name"), t!("operators.calls"), t!("categories.own-time"), t!("column.total")];
    let mut table = DataTable::new(t!("categories.host"), &titles);
    for operator in operators {
        let (own, total) = (Value::Duration(operator.self_us), Value::Duration(operator.total_us));
        table.push(
            [Value::Name(operator.name.clone()), Value::Count(operator.count), own, total]
                .map(Cell::from)
                .into(),
        );
    }
    Some(card(t!("categories.host"), vec![note(t!("categories.host-note")), table.view()]))
}
