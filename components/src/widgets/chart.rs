//! A canvas that redraws with its data, its width and the theme, and explains what the pointer is on.

use std::rc::Rc;

use leptos::ev::MouseEvent;
use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

use super::painter::{Area, Painter};
use super::text::paragraph;
use crate::preferences::use_preferences;
use crate::reactive::{effect, live, memo};

pub(crate) struct Chart {
    label: String,
    height: Signal<f64>,
    draw: Box<dyn Fn(&mut Painter)>,
    tip: Box<dyn Fn(usize) -> Vec<String>>,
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
        let tip = Box::new(|_| Vec::new());
        Self { label: label.to_owned(), height: height.into(), draw: Box::new(draw), tip, pick: None }
    }

    /// What to say about a spot, its title first.
    pub(crate) fn tip(self, tip: impl Fn(usize) -> Vec<String> + 'static) -> Self {
        Self { tip: Box::new(tip), ..self }
    }

    pub(crate) fn on_pick(self, pick: impl Fn(usize) + 'static) -> Self {
        Self { pick: Some(Rc::new(pick)), ..self }
    }

    pub(crate) fn view(self) -> AnyView {
        let Self { label, height, draw, tip: describe, pick } = self;
        let theme = use_preferences().theme;
        let canvas = NodeRef::<Canvas>::new();
        let width = width_of(canvas);
        let spots = StoredValue::new(Vec::<(Area, usize)>::new());
        let tip = RwSignal::new(None::<Tip>);
        effect(move || {
            theme.get();
            let canvas = canvas.get().filter(|_| width.get() > 0.0);
            if let Some(mut painter) =
                canvas.and_then(|canvas| Painter::new(&canvas, width.get(), height.get()))
            {
                draw(&mut painter);
                spots.set_value(painter.spots);
            }
        });
        let spot_at = move |event: &MouseEvent| {
            let (x, y) = (f64::from(event.offset_x()), f64::from(event.offset_y()));
            let spots = spots.read_value();
            spots.iter().rev().find(|(area, _)| area.holds(x + 0.5, y + 0.5)).map(|(_, id)| (x, y, *id))
        };
        let moved = move |event: MouseEvent| {
            let found = spot_at(&event).filter(|_| event.buttons() == 0);
            tip.set(
                found.map(|(x, y, id)| Tip { x, y, lines: describe(id) }).filter(|tip| !tip.lines.is_empty()),
            );
        };
        let can_pick = pick.is_some();
        let clicked = move |event: MouseEvent| {
            if let (Some(pick), Some((.., id))) = (&pick, spot_at(&event)) {
                pick(id);
            }
        };
        view! {
            <div class="chart" class:pickable=move || can_pick && tip.read().is_some()>
                <canvas
                    role="img"
                    aria-label=label
                    node_ref=canvas
                    style:height=move || format!("{}px", height.get())
                    on:mousemove=moved
                    on:mouseleave=move |_| tip.set(None)
                    on:click=clicked
                ></canvas>
                {live(move || tip.get().map(|tip| tooltip(&tip, width.get(), height.get())))}
            </div>
        }
        .into_any()
    }
}

/// It opens towards the middle, where there is room.
fn tooltip(tip: &Tip, width: f64, height: f64) -> AnyView {
    let shift = |far: bool| if far { "calc(-100% - 12px)" } else { "12px" };
    let (across, down) = (shift(tip.x > width / 2.0), shift(tip.y > height / 2.0));
    let place = format!("translate({}px, {}px) translate({across}, {down})", tip.x, tip.y);
    let lines: Vec<_> = tip.lines.iter().map(|line| paragraph("", line)).collect();
    view! { <div class="tip" style:transform=place>{lines}</div> }.into_any()
}

fn width_of(canvas: NodeRef<Canvas>) -> Memo<f64> {
    let width = RwSignal::new(0.0);
    let measure = Closure::<dyn Fn()>::new(move || {
        if let Some(Some(canvas)) = canvas.try_get_untracked() {
            width.set(f64::from(canvas.client_width()));
        }
    });
    if let Ok(observer) = ResizeObserver::new(measure.as_ref().unchecked_ref()) {
        let watch = StoredValue::new_local(Watch { observer, _listener: measure });
        canvas.on_load(move |canvas| watch.read_value().observer.observe(&canvas));
    }
    memo(move || width.get())
}

/// Ends the observation before its listener is freed.
struct Watch {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}
