//! The colour and the name of each kind of event.

use slowstep::BarKind;

use super::layout::{PATH, PYTHON, has_track};
use super::state::State;
use crate::prelude::*;

pub(super) fn hue(kind: BarKind) -> Hue {
    match kind {
        BarKind::Stall => Hue::Muted,
        BarKind::Kernel => Hue::Computing,
        BarKind::Copy => Hue::Copy,
        BarKind::Collective => Hue::Communication,
        BarKind::Wait => Hue::Waiting,
        BarKind::Transfer => Hue::Transfer,
        BarKind::Idle => Hue::Idle,
        BarKind::Path => Hue::Launch,
        BarKind::Module => Hue::Module,
        BarKind::Python => Hue::Python,
        BarKind::Library => Hue::Library,
        _ => Hue::Host,
    }
}

pub(super) fn name(kind: BarKind) -> &'static str {
    match kind {
        BarKind::Stall => t!("timeline.stall"),
        BarKind::Kernel => t!("timeline.kernel"),
        BarKind::Copy => t!("timeline.copy"),
        BarKind::Collective => t!("timeline.collective"),
        BarKind::Wait => t!("timeline.wait"),
        BarKind::Transfer => t!("part.transfer"),
        BarKind::Idle => t!("part.idle"),
        BarKind::Path => t!("timeline.launch"),
        BarKind::Module => t!("timeline.module"),
        BarKind::Python => t!("timeline.own-code"),
        BarKind::Library => t!("timeline.library"),
        _ => t!("timeline.host"),
    }
}

/// The legend, for the tracks that are shown.
pub(super) fn key(state: State) -> AnyView {
    use BarKind::*;
    const BY_TRACK: [(&str, &[BarKind]); 9] = [
        ("timeline.thread", &[Host, Stall]),
        (PATH, &[Host, Path]),
        ("timeline.stream", &[Kernel, Copy]),
        ("timeline.device", &[Kernel, Copy]),
        ("timeline.collectives", &[Collective]),
        ("timeline.tasks", &[Wait, Transfer]),
        ("timeline.idle", &[Idle]),
        ("timeline.modules", &[Module]),
        (PYTHON, &[Python, Library]),
    ];
    let kinds = memo(move || {
        let Some(timeline) = state.drawn.get() else { return Vec::new() };
        let is_shown = |key: &str| has_track(&timeline, key) && (key != PYTHON || state.python.get());
        let mut shown = Vec::new();
        for kind in BY_TRACK.iter().filter(|(key, _)| is_shown(key)).flat_map(|(_, kinds)| *kinds) {
            shown.extend((!shown.contains(kind)).then_some(*kind));
        }
        shown
    });
    live(move || legend(kinds.get().into_iter().map(|kind| (hue(kind), name(kind), String::new()))))
}
