//! A canvas that redraws with its data, its width and the theme, and explains what the pointer or the keyboard is on.

use std::rc::Rc;

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Canvas;
use leptos::prelude::*;

use super::painter::{Painter, Spot};
use super::text::paragraph;
use super::walk::walk;
use super::width::width_of;
use crate::preferences::use_preferences;
use crate::reactive::{effect, live, memo};
use crate::words::{t, word};

pub(crate) struct Chart {
    label: String,
    height: Signal<f64>,
    draw: Box<dyn Fn(&mut Painter)>,
    tip: Rc<dyn Fn(usize) -> Vec<String>>,
    pick: Option<Rc<dyn Fn(usize)>>,
}

/// Lines of text at a point of the chart.
#[derive(Clone)]
struct Tip {
    x: f64,
    y: f64,
    lines: Vec<String>,
}

impl Chart {
    /// `label` says in words what the chart shows. `draw` runs again when a signal that it reads changes.
    pub(crate) fn new(
        label: &str,
        height: impl Into<Signal<f64>>,
        draw: impl Fn(&mut Painter) + 'static,
    ) -> Self {
        let tip = Rc::new(|_| Vec::new());
        Self { label: label.to_owned(), height: height.into(), draw: Box::new(draw), tip, pick: None }
    }

    /// What to say about a spot, its title first.
    pub(crate) fn tip(self, tip: impl Fn(usize) -> Vec<String> + 'static) -> Self {
        Self { tip: Rc::new(tip), ..self }
    }

    pub(crate) fn on_pick(self, pick: impl Fn(usize) + 'static) -> Self {
        Self { pick: Some(Rc::new(pick)), ..self }
    }

    pub(crate) fn view(self) -> AnyView {
        let Self { label, height, draw, tip: describe, pick } = self;
        let theme = use_preferences().theme;
        let canvas = NodeRef::<Canvas>::new();
        let width = width_of(canvas);
        let spots = StoredValue::new(Vec::<Spot>::new());
        let (tip, cursor) = (RwSignal::new(None::<Tip>), RwSignal::new(None::<Spot>));
        let (has_keys, spoken) = (RwSignal::new(false), RwSignal::new(String::new()));
        effect(move || {
            theme.get();
            let Some(canvas) = canvas.get().filter(|_| width.get() > 0.0) else { return };
            let Some(mut painter) = Painter::new(&canvas, width.get(), height.get()) else { return };
            draw(&mut painter);
            // Inside a control that takes the focus, such as the timeline, the keys are that control's.
            let is_inside = canvas.closest("[tabindex='0']:not(.chart)").is_ok_and(|outer| outer.is_some());
            has_keys.set(!is_inside && !painter.spots.is_empty());
            if let Some(spot) = cursor.get_untracked().filter(|spot| !painter.spots.contains(spot)) {
                cursor.set(painter.spots.iter().copied().find(|(_, id)| *id == spot.1));
                tip.set(None);
            }
            spots.set_value(painter.spots);
        });
        let has_keys = memo(move || has_keys.get());
        let explain =
            move |(x, y), id| Some(Tip { x, y, lines: describe(id) }).filter(|tip| !tip.lines.is_empty());
        let point = |event: &MouseEvent| (f64::from(event.offset_x()), f64::from(event.offset_y()));
        let spot_at = move |event: &MouseEvent| {
            let (x, y) = point(event);
            spots.read_value().iter().copied().rfind(|(area, _)| area.holds(x + 0.5, y + 0.5))
        };
        let moved = {
            let explain = explain.clone();
            move |event: MouseEvent| {
                let found = spot_at(&event).filter(|_| event.buttons() == 0);
                tip.set(found.and_then(|(_, id)| explain(point(&event), id)));
            }
        };
        let can_pick = pick.is_some();
        let choose = move |spot: Option<Spot>| pick.iter().zip(spot).for_each(|(pick, (_, id))| pick(id));
        let clicked = {
            let choose = choose.clone();
            move |event: MouseEvent| {
                cursor.set(spot_at(&event).filter(|_| has_keys.get_untracked()));
                choose(spot_at(&event));
            }
        };
        let pressed = move |event: KeyboardEvent| {
            let from = cursor.get_untracked();
            match &*event.key() {
                _ if event.alt_key() || event.ctrl_key() || event.meta_key() => return,
                "Enter" | " " => choose(from),
                "Escape" => {
                    cursor.set(None);
                    return tip.set(None);
                }
                key => {
                    let Some((area, id)) = walk(&spots.read_value(), from, key) else { return };
                    let said = explain(area.middle(), id);
                    spoken.set(said.as_ref().map(|tip| tip.lines.join(", ")).unwrap_or_default());
                    cursor.set(Some((area, id)));
                    tip.set(said);
                }
            }
            event.prevent_default();
        };
        let keys = if can_pick { t!("chart.keys-pick") } else { t!("chart.keys") };
        let name = t!("chart.name", chart = word(&label), keys = word(keys));
        let keyboard = live(move || {
            has_keys.get().then(|| {
                view! {
                    {live(move || cursor.get().map(ring))}
                    {paragraph("keys", keys)}
                    <p class="unseen" aria-live="polite">{move || spoken.get()}</p>
                }
            })
        });
        view! {
            <div
                class="chart"
                class:pickable=move || can_pick && tip.read().is_some()
                tabindex=move || has_keys.get().then_some("0")
                role=move || has_keys.get().then_some("application")
                aria-label=move || has_keys.get().then(|| name.clone())
                on:keydown=pressed
                on:blur=move |_| _ = tip.try_set(None)
            >
                <canvas
                    role="img"
                    aria-label=label
                    node_ref=canvas
                    style:height=move || format!("{}px", height.get())
                    on:mousemove=moved
                    on:mouseleave=move |_| tip.set(None)
                    on:click=clicked
                ></canvas>
                {keyboard}
                {live(move || tip.get().map(|tip| tooltip(&tip, width.get(), height.get())))}
            </div>
        }
        .into_any()
    }
}

fn ring((area, _): Spot) -> AnyView {
    let [left, top, width, height] = [area.x, area.y, area.width, area.height].map(|at| format!("{at}px"));
    view! { <i class="ring" style:left=left style:top=top style:width=width style:height=height></i> }
        .into_any()
}

/// It opens towards the middle, where there is room.
fn tooltip(tip: &Tip, width: f64, height: f64) -> AnyView {
    let shift = |far: bool| if far { "calc(-100% - 12px)" } else { "12px" };
    let (across, down) = (shift(tip.x > width / 2.0), shift(tip.y > height / 2.0));
    let place = format!("translate({}px, {}px) translate({across}, {down})", tip.x, tip.y);
    let lines: Vec<_> = tip.lines.iter().map(|line| paragraph("", line)).collect();
    view! { <div class="tip" style:transform=place>{lines}</div> }.into_any()
}
