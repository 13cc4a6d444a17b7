//! What the rows of the tree are called, and what their widths can stand for.

use slowstep::report::{Module, ModuleKind};

use crate::prelude::*;

/// A row's width, and its colour.
type Measure = (fn(&Module) -> f64, fn(&Module) -> Hue);

/// In the order of [`measures`].
pub(super) const MEASURES: [Measure; 4] = [
    (Module::total_us, hue),
    (|row| row.device_us, work_hue),
    (|row| row.idle_us, |_| Hue::Idle),
    (|row| row.launches, work_hue),
];

pub(super) fn measures() -> [&'static str; 4] {
    [t!("model.step-time"), t!("model.device"), t!("model.idle"), t!("model.launches")]
}

pub(super) fn title(row: &Module) -> String {
    let name = show(&row.title());
    match row.usual_us {
        Some(_) => t!("model.odd", name = word(name)),
        None if row.repeats > 1 => format!("{name} ×{}", row.repeats),
        None => name,
    }
}

pub(super) fn kind(kind: ModuleKind) -> &'static str {
    match kind {
        ModuleKind::Module => t!("model.kind.module"),
        ModuleKind::Range => t!("model.kind.range"),
        ModuleKind::UserFrame => t!("model.kind.user-frame"),
        ModuleKind::LibraryFrame => t!("model.kind.library-frame"),
        ModuleKind::Layer => t!("model.kind.layer"),
        ModuleKind::Category => t!("model.kind.category"),
        ModuleKind::Operator => t!("model.kind.operator"),
        ModuleKind::Kernel => t!("model.kind.kernel"),
        ModuleKind::Collective => t!("model.kind.collective"),
        ModuleKind::Copy => t!("model.kind.copy"),
        _ => t!("model.kind.part"),
    }
}

/// What most of its time is.
pub(super) fn hue(row: &Module) -> Hue {
    if row.idle_us > row.device_us { Hue::Idle } else { work_hue(row) }
}

fn work_hue(row: &Module) -> Hue {
    match () {
        () if row.communication_us > row.device_us / 2.0 => Hue::Communication,
        () if row.kind == ModuleKind::Copy => Hue::Copy,
        () => Hue::Computing,
    }
}

/// A mean over the steps need not be whole.
pub(super) fn launches(count: f64) -> Value {
    if count < 10.0 {
        Value::Number((count * 10.0).round() / 10.0)
    } else {
        Value::Count(count.round() as u64)
    }
}
