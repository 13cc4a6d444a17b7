//! A stretch of time, measured or else shown: what can be done with it, and where its time goes.

use slowstep::requests::SaveTrace;
use slowstep::{Measurement, RankMeasurement};

use super::axis::bounds;
use super::state::{Range, State, query, widened};
use super::sums::sums;
use crate::prelude::*;
use crate::shell::Shell;

pub(super) fn actions(state: State) -> AnyView {
    let shell = use_shell();
    let is_measured = memo(move || state.measured.read().is_some());
    let on_stretch = move |label: &str, act: fn(Shell, State, Range)| {
        let stretch = move || state.measured.get_untracked().or(state.range.get_untracked());
        button("", label, move || stretch().into_iter().for_each(|range| act(shell, state, range)))
    };
    live(move || {
        let save = on_stretch(t!("timeline.save"), |shell, state, range| {
            shell.download(SaveTrace { query: query(state.ranks.get_untracked(), Some(range)) });
        });
        row(if is_measured.get() {
            let fit = on_stretch(t!("timeline.fit"), |_, state, range| state.show(widened(range, 0.05)));
            let clear = on_stretch(t!("timeline.clear"), |_, state, _| {
                state.focus_lanes();
                state.measured.set(None);
            });
            vec![fit, on_stretch(t!("timeline.diagnose-measured"), diagnose), save, clear]
        } else {
            let measure = on_stretch(t!("timeline.measure"), |_, state, range| {
                state.focus_lanes();
                state.measure(range);
            });
            vec![measure, on_stretch(t!("timeline.diagnose"), diagnose), save]
        })
    })
}

/// A stretch is given in the target rank's own time, whichever ranks are shown.
fn diagnose(shell: Shell, _: State, (from, to): Range) {
    let Some(report) = shell.report.get_untracked() else { return };
    let target = report.target.as_ref().map(|target| target.rank);
    let mut rows = report.communication.iter().flat_map(|communication| &communication.ranks);
    let shift_us =
        rows.find(|row| Some(row.rank) == target).and_then(|row| row.clock_offset_us).unwrap_or(0.0);
    shell.go(|route| {
        let has_steps = route.selection.step.is_some() || route.selection.steps.is_some();
        // Over a few steps another rank can compute longest than over all, and the clock would change with it.
        if has_steps && report.coverage.ranks.len() > 1 {
            route.rank = target;
        }
        *route =
            route.clone().selecting(Selection::of_time((from - shift_us).floor(), (to - shift_us).ceil()));
    });
}

pub(super) fn measured(state: State) -> AnyView {
    state.measurement.view(move |measurement| {
        let Measurement { range_us, ranks, .. } = &**measurement;
        let length_us = range_us.1 - range_us.0;
        let mut pairs = bounds(*range_us);
        pairs.push((t!("timeline.length"), Some(Value::Duration(length_us))));
        let times = view! { <div role="status">{figures("figures", pairs)}</div> }.into_any();
        let splits = ranks.iter().map(|rank| split(rank, length_us)).collect();
        let head = block("stretch-head", vec![times, block("stack close", splits)]);
        block("stack close stretch", vec![head, sums(state, measurement.clone())])
    })
}

fn split(rank: &RankMeasurement, length_us: f64) -> AnyView {
    let parts = [
        Part { label: t!("part.computing"), hue: Hue::Computing, us: rank.computing_us },
        Part { label: t!("part.communication"), hue: Hue::Communication, us: rank.exposed_communication_us },
        Part { label: t!("part.copies"), hue: Hue::Copy, us: rank.exposed_copy_us },
        Part { label: t!("part.idle"), hue: Hue::Idle, us: rank.idle_us },
        Part { label: t!("timeline.unrecorded"), hue: Hue::Line, us: rank.unrecorded_us },
    ];
    let entry = |part: &Part| {
        (part.hue, part.label, format!("{} · {}", duration(part.us), percent(part.us / length_us)))
    };
    let key = legend(parts.iter().filter(|part| part.us > 0.0).map(entry));
    let bar = block("stack tight", vec![stacked_bar(&parts, length_us), key]);
    block("split", vec![paragraph("caption", &rank_name(rank.rank)), bar])
}
