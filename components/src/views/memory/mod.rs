//! How much room is left, what fills the device, and why it ran out.

mod curve;
mod findings;
mod peak;
mod plot;

pub(super) use findings::findings;
use slowstep::report::{Comparison, Platform, Table};

use crate::prelude::*;

const GPU_SNIPPET: &str = include_str!("../../../text/capture-memory-gpu.txt");
const ASCEND_SNIPPET: &str = include_str!("../../../text/capture-memory-ascend.txt");

#[component]
pub(super) fn Memory(report: Arc<Report>) -> impl IntoView {
    let Some(memory) = report.memory.clone().map(Arc::new) else { return how_to_record(&report) };
    let story: Vec<_> = memory.summary.iter().take(1).map(|text| paragraph("", &text.text)).collect();
    let rest = sentences("", memory.summary.get(1..).unwrap_or_default());
    view! {
        <div id="memory" class="story">{story} {rest}</div>
        {findings(&report)}
        {curve::curves(&report, &memory)}
        {peak::peak(&memory)}
        {section(t!("memory.notes"), vec![bullets(&memory.notes)])}
    }
    .into_any()
}

fn how_to_record(report: &Report) -> AnyView {
    let snippet =
        if report.coverage.platform == Some(Platform::Ascend) { ASCEND_SNIPPET } else { GPU_SNIPPET };
    card(
        t!("memory.none"),
        vec![
            paragraph("", t!("memory.record-trace")),
            paragraph("", t!("memory.record-snapshot")),
            code_block(t!("memory.snapshot"), snippet.trim_end()),
        ],
    )
}

/// Peak memory in two runs.
pub(super) fn compared(comparison: &Comparison) -> Option<AnyView> {
    comparison.memory.first()?;
    let table = DataTable::new(t!("tab.memory"), &comparison.memory)
        .column(t!("memory.figure"), |row| Value::from(row.label.clone()))
        .column(&comparison.base.label.text, |row| Value::Memory(row.base_bytes))
        .column(&comparison.new.label.text, |row| Value::Memory(row.new_bytes))
        .column(t!("compare.difference"), |row| Value::from(row.change.clone()))
        .verbatim(vec![false, true, true, true]);
    Some(card(t!("tab.memory"), vec![note(t!("memory.whole-recording")), table.view()]))
}

fn size(bytes: u64) -> String {
    show(&Value::Memory(bytes))
}

/// A line of code without its folders.
fn short_name(name: &Value) -> String {
    match name {
        Value::Stack(line) => line.rsplit(['/', '\\']).next().unwrap_or(line).to_owned(),
        _ => show(name),
    }
}

/// A cell shows a stack's first line and has the rest as its tip, so a long path cannot hide the file's name.
fn holders(table: &Table) -> AnyView {
    let mut table = table.clone();
    for cell in table.rows.iter_mut().flatten().filter(|cell| matches!(cell, Value::Stack(_))) {
        *cell = Value::Stack(format!("{}\n{}", short_name(cell), show(cell)));
    }
    report_table(&table)
}
