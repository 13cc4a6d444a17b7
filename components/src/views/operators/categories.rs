//! What each category's analyzer found, and the host's operators where the device recorded nothing.

use slowstep::report::{Advice, CategoryAnalysis, CategoryStatus};

use super::chosen::{Chosen, examine};
use crate::prelude::*;
use crate::views::verdict::priority_name;

pub(super) fn analyses(report: &Arc<Report>, chosen: Chosen) -> Option<AnyView> {
    let categories = report.categories.as_ref()?;
    let mut folds = Vec::new();
    for (index, analysis) in
        categories.analyses.iter().enumerate().filter(|(_, one)| one.status != CategoryStatus::Empty)
    {
        let share =
            if analysis.share > 0.0 { percent(analysis.share) } else { t!("categories.no-kernels").into() };
        let mut title = format!("{} · {share}", analysis.label);
        match analysis.priority {
            _ if analysis.status == CategoryStatus::Error => title += &format!(" · {}", t!("checks.error")),
            Some(priority) => {
                title += &format!(
                    " · {}",
                    t!("categories.with-priority", level = word(priority_name(priority).1))
                );
            }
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
        let table = DataTable::new(&analysis.label.text, &analysis.parts)
            .column(t!("categories.part"), |part| Value::from(part.label.clone()))
            .column(t!("operators.calls"), |part| Value::Count(part.count))
            .column(t!("column.total"), |part| Value::Duration(part.total_us));
        parts.push(table.view());
    }
    parts.extend(analysis.advice.iter().map(advice));
    block("stack close", parts)
}

fn bottlenecks(report: &Arc<Report>, analysis: &CategoryAnalysis, chosen: Chosen) -> Option<AnyView> {
    let operators = &report.computation.as_ref()?.operators;
    // The page has the longest operators only. The rest are in the export.
    let shown: Vec<_> = analysis
        .bottlenecks
        .iter()
        .filter_map(|found| Some((found, operators.get(found.operator)?)))
        .collect();
    shown.first()?;
    let rows: Vec<_> = shown.iter().map(|&(_, row)| Arc::new(row.clone())).collect();
    let priority_cell = |(class, name)| Cell::tag(class, name);
    let table = DataTable::new(&analysis.label.text, &shown)
        .column(t!("column.name"), |(_, row)| Value::Name(row.name.clone()))
        .column(t!("operators.shapes"), |(_, row)| row.shapes.as_deref().map(super::labels::tensor_list))
        .column(t!("categories.priority"), |(found, _)| priority_cell(priority_name(found.priority)))
        .column(t!("column.total"), |(_, row)| Value::Duration(row.total_us))
        .column(t!("operators.efficiency"), |(_, row)| row.efficiency.map(Value::Ratio))
        .column(t!("categories.headroom"), |(found, _)| found.headroom_us.map(Value::Duration))
        .column(t!("categories.why"), |(found, _)| Value::from(found.reasons.clone()))
        .on_pick(Signal::stored(None), move |index| examine(chosen, rows[index].clone()));
    Some(block("narrow-names", vec![table.view()]))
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
    let table = DataTable::new(t!("categories.host"), operators)
        .column(t!("column.name"), |operator| Value::Name(operator.name.clone()))
        .column(t!("operators.calls"), |operator| Value::Count(operator.count))
        .column(t!("categories.own-time"), |operator| Value::Duration(operator.self_us))
        .column(t!("column.total"), |operator| Value::Duration(operator.total_us));
    Some(card(t!("categories.host"), vec![note(t!("categories.host-note")), table.view()]))
}
