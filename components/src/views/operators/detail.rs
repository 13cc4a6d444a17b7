//! One operator on one set of shapes: its figures, the spread of its calls, its pipes and its stack.

use slowstep::report::OperatorRow;
use slowstep::requests::{CheckReplay, SaveReplay};

use crate::prelude::*;

pub(super) fn detail(row: &OperatorRow) -> AnyView {
    let (mut left, mut right) = (vec![description(row)], Vec::new());
    // Without shapes there is little to describe.
    if row.shapes.is_some() { &mut right } else { &mut left }.extend(histogram(row));
    right.extend(pipes(row));
    for (title, lines) in
        [(t!("operator.kernels"), Some(row.kernels.join("\n"))), (t!("operator.stack"), row.stack.clone())]
    {
        if let Some(lines) = lines.filter(|lines| !lines.is_empty()) {
            right.extend([subheading(title), code_block(title, &lines)]);
        }
    }
    let parts = vec![
        paragraph("name full-name", &row.name.replace('`', "'")),
        timing(row),
        block("halves", vec![block("stack close", left), block("stack close", right)]),
        replay(row.name.clone()),
    ];
    block("operator", vec![card(t!("operator.title"), parts)])
}

/// The button where the package can be made, and else why it cannot. Redaction has a say in that.
fn replay(operator: String) -> AnyView {
    let (shell, asked) = (use_shell(), operator.clone());
    let refusal = remote(move || shell.options.with(|_| Some(CheckReplay { operator: asked.clone() })));
    let offer = live(move || {
        let operator = operator.clone();
        let save = move || shell.download(SaveReplay { operator: operator.clone() });
        Some(match &*refusal.get()? {
            Some(why) => note(&why.text),
            None => row(vec![button("", t!("operator.replay"), save), note(t!("operator.replay-note"))]),
        })
    });
    block("replay", vec![refusal.status(), offer])
}

fn timing(row: &OperatorRow) -> AnyView {
    let several = |us: Option<f64>| us.filter(|_| row.count > 1).map(Value::Duration);
    let bound = row
        .bound
        .as_deref()
        .map(|bound| if bound == "memory" { t!("operator.memory") } else { t!("operator.compute") });
    let pairs = vec![
        (t!("operators.calls"), Some(Value::Count(row.count))),
        (t!("column.total"), Some(Value::Duration(row.total_us))),
        (t!("column.mean"), several(Some(row.mean_us))),
        (t!("operator.min"), several(row.min_us)),
        (t!("column.max"), several(row.max_us)),
        (t!("operators.efficiency"), row.efficiency.map(Value::Ratio)),
        (t!("operator.bound"), bound.map(word)),
    ];
    figures("figures", pairs)
}

fn description(row: &OperatorRow) -> AnyView {
    let text = |text: &Option<String>| text.as_deref().map(super::labels::tensor_list);
    let if_new =
        |name: &String| (*name != row.name && !row.kernels.contains(name)).then(|| Value::Name(name.clone()));
    let mut pairs = vec![
        (t!("column.type"), if_new(&row.op_type)),
        (t!("operator.framework-op"), row.framework_op.as_ref().and_then(if_new)),
        (t!("operators.shapes"), text(&row.shapes)),
        (t!("operator.outputs"), text(&row.output_shapes)),
        (t!("operator.dtypes"), text(&row.dtypes)),
        (t!("operator.formats"), text(&row.formats)),
        (t!("operators.core"), text(&row.core)),
        (t!("operator.blocks"), row.blocks.map(|blocks| Value::Count(blocks.into()))),
        (t!("operator.flops"), row.flops.map(|flops| Value::Count(flops as u64))),
        (t!("operator.bytes"), row.bytes.map(|bytes| Value::Bytes(bytes as u64))),
        (t!("operator.intensity"), row.intensity.map(Value::Number)),
        ("TFLOP/s", row.tflops.map(Value::Number)),
        (t!("operator.bandwidth"), row.gb_per_s.map(Value::Bandwidth)),
    ];
    pairs.extend(row.counters.iter().map(|(name, mean)| (&**name, Some(Value::Number(*mean)))));
    let has_long_list = row.shapes.is_none() && row.arguments.iter().any(|one| one.dtype == "TensorList");
    block(
        "stack close",
        vec![
            figures("pairs", pairs),
            has_long_list.then(|| note(t!("operator.long-list"))).into_any(),
            row.mask_unknown.then(|| note(t!("operator.mask"))).into_any(),
            row.cost_is_upper_bound.then(|| note(t!("operator.upper-bound"))).into_any(),
        ],
    )
}

fn histogram(row: &OperatorRow) -> Option<AnyView> {
    let (least, most) = row.min_us.zip(row.max_us).filter(|_| !row.histogram.is_empty())?;
    let (drawn, told) = (row.histogram.clone(), row.histogram.clone());
    let tip = move |bin: usize| {
        let edge = |bin: usize| duration(least + (most - least) * bin as f64 / told.len() as f64);
        vec![format!("{} – {}", edge(bin), edge(bin + 1)), t!("operator.bin", count = u64::from(told[bin]))]
    };
    let chart =
        Chart::new(t!("operator.histogram"), 120.0, move |painter| draw_bins(painter, &drawn, least, most));
    Some(vec![subheading(t!("operator.histogram")), chart.tip(tip).view()].into_any())
}

fn draw_bins(painter: &mut Painter, bins: &[u32], least_us: f64, most_us: f64) {
    let plot = Area::new(0.0, 16.0, painter.width, painter.height - 36.0);
    let (pitch, tallest) =
        (plot.width / bins.len() as f64, f64::from(bins.iter().copied().max().unwrap_or(0).max(1)));
    painter.fill(Area::new(plot.x, plot.bottom(), plot.width, 1.0), Hue::Line);
    for (bin, count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
        let (x, height) = (plot.x + bin as f64 * pitch, (f64::from(*count) / tallest * plot.height).max(1.5));
        painter.fill(Area::new(x + 1.0, plot.bottom() - height, pitch - 2.0, height), Hue::Computing);
        let label = show(&Value::Count((*count).into()));
        if pitch > label.len() as f64 * 7.0 {
            painter.text(&label, x + pitch / 2.0, plot.bottom() - height - 7.0, Align::Centre, Hue::Muted);
        }
        painter.spot(Area::new(x, 0.0, pitch, painter.height), bin);
    }
    painter.text(&duration(least_us), plot.x, plot.bottom() + 12.0, Align::Left, Hue::Muted);
    painter.text(&duration(most_us), plot.right(), plot.bottom() + 12.0, Align::Right, Hue::Muted);
}

fn pipes(row: &OperatorRow) -> Option<AnyView> {
    let names = [
        ("matrix_compute", t!("pipe.matrix-compute")),
        ("matrix_load", t!("pipe.matrix-load")),
        ("matrix_feed", t!("pipe.matrix-feed")),
        ("matrix_store", t!("pipe.matrix-store")),
        ("matrix_scalar", t!("pipe.matrix-scalar")),
        ("vector_compute", t!("pipe.vector-compute")),
        ("vector_load", t!("pipe.vector-load")),
        ("vector_store", t!("pipe.vector-store")),
        ("vector_scalar", t!("pipe.vector-scalar")),
    ];
    let pipe = |(key, name): (&str, &'static str)| {
        let share = *row.pipes.get(key).filter(|share| **share > 0.0)?;
        Some((name, vec![meter(share, Hue::Computing), percent(share).into_any()].into_any()))
    };
    let pipes: Vec<_> = names.into_iter().filter_map(pipe).collect();
    let parts = |pipes| {
        vec![subheading(t!("operator.pipes")), facts("pairs pipes", pipes), note(t!("operator.pipes-note"))]
    };
    (!pipes.is_empty()).then(|| parts(pipes).into_any())
}
