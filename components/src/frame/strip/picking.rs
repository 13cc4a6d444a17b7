//! Selects steps on the strip, by pointer or by keyboard, as in a list of files.

use std::ops::RangeInclusive;

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use slowstep::report::ListedStep;

use super::bars::{self, Layout};
use super::steps_of;
use crate::prelude::*;
use crate::shell::{Shell, State};

#[derive(Clone, Copy)]
struct Picking {
    shell: Shell,
    current: Memo<Selection>,
    surface: NodeRef<Div>,
    /// For each step, whether the findings cover it. It runs ahead of the report, so that quick clicks add up.
    covered: RwSignal<Vec<bool>>,
    /// The step that the keyboard is on, and the one that Shift extends a run from.
    cursor: RwSignal<usize>,
    anchor: StoredValue<Option<usize>>,
    /// The run that Enter, or letting go of the button, would select.
    pending: RwSignal<Option<RangeInclusive<usize>>>,
    /// The steps of the bar on which the held button went down.
    held: StoredValue<Option<RangeInclusive<usize>>>,
}

/// A saved report's steps can only be read.
pub(super) fn steps(current: Memo<Selection>, is_saved: bool) -> AnyView {
    let shell = use_shell();
    let (surface, covered, cursor, anchor, pending, held) = Default::default();
    let picking = Picking { shell, current, surface, covered, cursor, anchor, pending, held };
    effect(move || shell.report.with(|_| picking.follow_report()));
    // A selection that was refused or cancelled brings no new report.
    effect(move || {
        if shell.state.get() == State::Ready {
            picking.follow_report();
        }
    });
    let full_us = memo(move || with_steps(shell, bars::full_height_us));
    let draw = move |painter: &mut Painter| {
        let (full_us, outlined) = (full_us.get(), picking.pending.get());
        with_steps(shell, |steps| bars::draw(painter, steps, &picking.covered.read(), full_us, outlined));
    };
    let describe = move |place: usize| {
        let is_covered = picking.covered.read().get(place) == Some(&true);
        with_steps(shell, |steps| steps.get(place).map(|step| bars::describe(step, is_covered)))
            .unwrap_or_default()
    };
    let spoken = memo(move || describe(picking.cursor.get()).join(", "));
    let extent = memo(move || match current.get() {
        Selection { range: Some(_), .. } => t!("strip.covers-range").to_owned(),
        Selection { time_us: Some(_), .. } => t!("strip.covers-time").to_owned(),
        _ => picking.covered.with(|covered| match covered.iter().filter(|is| **is).count() {
            count if count == covered.len() => t!("strip.covers-all", all = count),
            count => t!("strip.covers", count = count, all = covered.len()),
        }),
    });
    let rank = memo(move || {
        let report = shell.report.get().filter(|report| report.coverage.ranks.len() > 1)?;
        Some(format!("{} · ", rank_name(report.typical_step.as_ref()?.rank)))
    });
    let chart = Chart::new(t!("strip.chart"), bars::HEIGHT, draw)
        .tip(move |place| untrack(|| describe(place)))
        .view();
    let covers =
        view! { {live(move || rank.get())} <span aria-live="polite">{live(move || extent.get())}</span> };
    if is_saved {
        return view! { {chart} <p class="note">{covers}</p> }.into_any();
    }
    view! {
        <div
            role="slider"
            tabindex="0"
            aria-label=t!("strip.steps")
            aria-describedby="strip-keys"
            aria-valuemin="0"
            aria-valuemax=move || picking.covered.read().len().saturating_sub(1).to_string()
            aria-valuenow=move || picking.cursor.get().to_string()
            aria-valuetext=move || spoken.get()
            node_ref=picking.surface
            on:pointerdown=move |event| picking.press(&event)
            on:pointermove=move |event| picking.drag(&event)
            on:pointerup=move |event| picking.release(&event)
            on:pointercancel=move |_| picking.abandon()
            on:blur=move |_| picking.abandon()
            on:keydown=move |event| picking.key(&event)
        >
            {chart}
        </div>
        <p class="note">
            {covers}
            " "
            <span class="by-pointer">{t!("strip.pointer")}</span>
        </p>
        <p class="by-keys">
            <span id="strip-keys">{t!("strip.keys")}</span>
            <b aria-hidden="true">{live(move || spoken.get())}</b>
        </p>
    }
    .into_any()
}

fn with_steps<T>(shell: Shell, read: impl FnOnce(&[ListedStep]) -> T) -> T {
    read(shell.report.get().as_deref().map_or(&[], steps_of))
}

impl Picking {
    fn follow_report(self) {
        let Some(report) = self.shell.report.get_untracked() else { return };
        let stretch = Selection::in_report(&report).time_us;
        let is_covered = |step: &ListedStep| match stretch.zip(step.start_us) {
            Some(((from, to), start)) => start < to && from < start + step.us + step.between_us,
            None => step.selected,
        };
        let steps = steps_of(&report);
        self.covered.set(steps.iter().map(is_covered).collect());
        self.cursor.update(|cursor| *cursor = (*cursor).min(steps.len().saturating_sub(1)));
    }

    fn count(self) -> usize {
        self.covered.read_untracked().len()
    }

    /// The steps of the nearest bar, and whether the pointer is over it.
    fn under(self, event: &PointerEvent) -> Option<(RangeInclusive<usize>, bool)> {
        let bounds = self.surface.get_untracked()?.get_bounding_client_rect();
        let layout = Layout::new(self.count(), bounds.width().round());
        let x = f64::from(event.client_x()) - bounds.left() + 0.5;
        Some((layout.steps_at(x), x <= layout.width()))
    }

    fn press(self, event: &PointerEvent) {
        let Some((bar, true)) = self.under(event).filter(|_| event.button() == 0) else { return };
        // So that a drag can end beyond the strip. Without it the drag is only abandoned.
        let _ = event_target::<web_sys::Element>(event).set_pointer_capture(event.pointer_id());
        self.held.set_value(Some(bar));
        self.drag(event);
    }

    fn drag(self, event: &PointerEvent) {
        let Some((first, (last, _))) = self.held.get_value().zip(self.under(event)) else { return };
        let run = match self.anchor.get_value().filter(|_| event.shift_key()) {
            Some(anchor) => hull(&(anchor..=anchor), &last),
            None if first == last => {
                let place = untrack(|| with_steps(self.shell, |steps| bars::longest(steps, last)));
                place..=place
            }
            None => hull(&first, &last),
        };
        self.pending.set(Some(run));
    }

    fn release(self, event: &PointerEvent) {
        self.drag(event);
        let Some(run) = self.pending.get_untracked().filter(|_| self.held.read_value().is_some()) else {
            return;
        };
        if !event.shift_key() || self.anchor.read_value().is_none() {
            self.anchor.set_value(Some(*run.start()));
        }
        self.cursor.set(*run.end());
        self.abandon();
        self.select(run, event.ctrl_key() || event.meta_key());
    }

    fn abandon(self) {
        self.held.set_value(None);
        self.pending.set(None);
    }

    fn key(self, event: &KeyboardEvent) {
        let (from, last) = (self.cursor.get_untracked(), self.count().saturating_sub(1));
        let page = (last / 20).max(5);
        let to = match &*event.key() {
            // Alt and an arrow is the browser's Back or Forward.
            _ if event.alt_key() => return,
            "ArrowLeft" | "ArrowDown" => from.saturating_sub(1),
            "ArrowRight" | "ArrowUp" => from + 1,
            "PageDown" => from.saturating_sub(page),
            "PageUp" => from + page,
            "Home" => 0,
            "End" => last,
            "Enter" | " " => {
                event.prevent_default();
                let run = self.pending.get_untracked().unwrap_or(from..=from);
                return self.select(run, event.ctrl_key() || event.meta_key());
            }
            "Escape" => {
                self.abandon();
                return self.shell.pick(Selection::default());
            }
            _ => return,
        };
        event.prevent_default();
        let to = to.min(last);
        let anchor = if event.shift_key() { self.anchor.get_value().unwrap_or(from) } else { to };
        self.anchor.set_value(Some(anchor));
        self.cursor.set(to);
        self.pending.set(Some(hull(&(anchor..=anchor), &(to..=to))));
    }

    /// With `adds`, `run` joins the selected steps, or leaves them if it is among them.
    fn select(self, run: RangeInclusive<usize>, adds: bool) {
        let keeps = adds && self.current.with_untracked(|current| !current.is_empty() && !current.is_cut());
        let mut covered = if keeps { self.covered.get_untracked() } else { vec![false; self.count()] };
        let Some(own) = covered.get_mut(run) else { return };
        own.fill(own.contains(&false));
        let ids = |steps: &[ListedStep]| -> Vec<u32> {
            steps.iter().zip(&covered).filter(|(_, is)| **is).filter_map(|(step, _)| step.step).collect()
        };
        let selection = Selection::of_steps(&untrack(|| with_steps(self.shell, ids)));
        if selection != self.shell.route_now().selection {
            self.covered.set(covered);
            self.shell.pick(selection);
        }
    }
}

fn hull(one: &RangeInclusive<usize>, other: &RangeInclusive<usize>) -> RangeInclusive<usize> {
    *one.start().min(other.start())..=*one.end().max(other.end())
}
