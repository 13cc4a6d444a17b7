//! What is alive at the peak: by use, as a flame graph, and in tables.

use slowstep::report::{Memory, MemoryFrame, MemoryRole, RoleBytes};

use super::{holders, short_name, size};
use crate::prelude::*;

pub(super) fn peak(memory: &Arc<Memory>) -> Option<AnyView> {
    let peak = &memory.peak;
    peak.roles.first()?;
    let role = |part: &RoleBytes| {
        let figure = format!("{} ({})", size(part.bytes), percent(part.share));
        view! { {swatch(hue(part.role))} <span>{part.label.text.clone()}</span> <b>{figure}</b> }.into_any()
    };
    let moment = figures(
        "figures",
        vec![
            (t!("column.step"), peak.step.map(|step| Value::Id(step.into()))),
            (t!("memory.operator"), peak.operator.clone().map(Value::Name)),
            (t!("memory.line"), peak.line.clone().map(Value::Stack)),
        ],
    );
    let mut parts = vec![moment, list("legend", peak.roles.iter().map(role).collect()), graph(memory)];
    parts.extend(peak.tables.iter().map(holders));
    Some(card(t!("memory.at-peak"), parts))
}

fn graph(memory: &Arc<Memory>) -> AnyView {
    let frame = |frame: &MemoryFrame| Frame {
        depth: frame.depth as usize,
        weight: frame.bytes as f64,
        label: short_name(&frame.name),
        figure: format!(" · {}", size(frame.bytes)),
        hue: hue(frame.role),
        strength: if frame.depth == 0 { 1.0 } else { 0.4 },
    };
    let [chosen, zoomed] =
        ["memory.chosen", "memory.zoomed"].map(|name| remembered(name, Lasts::Selection, None));
    let (described, detailed) = (memory.clone(), memory.clone());
    let frames = memory.peak.frames.iter().map(frame).collect();
    let graph =
        flame_graph(t!("memory.flame"), frames, chosen, zoomed, move |place| describe(&described, place));
    let detail = live(move || {
        chosen.get().map(|place| paragraph("chosen-frame", &describe(&detailed, place).join(" · ")))
    });
    block("stack tight", vec![graph, detail])
}

fn describe(memory: &Memory, place: usize) -> Vec<String> {
    let lines = memory.peak.frames.get(place).map(|frame| {
        let share = Value::Ratio(frame.bytes as f64 / memory.peak_allocated_bytes.max(1) as f64);
        vec![show(&frame.name), t!("memory.of-peak", size = Value::Memory(frame.bytes), share = share)]
    });
    lines.unwrap_or_default()
}

fn hue(role: MemoryRole) -> Hue {
    match role {
        MemoryRole::Parameters => Hue::Train,
        MemoryRole::Gradients => Hue::Copy,
        MemoryRole::OptimizerState => Hue::Prefill,
        MemoryRole::Activations => Hue::Computing,
        MemoryRole::Temporaries => Hue::Host,
        MemoryRole::Kept => Hue::Transfer,
        MemoryRole::Earlier => Hue::OneOff,
        _ => Hue::Idle,
    }
}
