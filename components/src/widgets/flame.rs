//! A flame graph, with its root at the top. Drawing takes as long as there are frames wide enough to see.

use std::sync::Arc;

use leptos::prelude::*;
use slowstep::report::Outline;

use super::chart::Chart;
use super::controls::button;
use super::hue::Hue;
use super::layout::block;
use super::painter::{Area, Painter, overflow};
use super::text::note;
use crate::reactive::{effect, live};
use crate::words::t;

const ROW_PIXELS: f64 = 20.0;
const MOST_ROWS: usize = 24;
/// How many of a zoomed frame's callers stay above it.
const CALLERS_SHOWN: usize = 3;
/// Narrower neighbours are drawn as one faint run.
const NARROWEST_PIXELS: f64 = 2.0;
const SPECK: f64 = 0.001;

pub(crate) struct Frame {
    /// From 0. A frame follows its parent, or one of its parent's descendants.
    pub(crate) depth: usize,
    /// Its own and its descendants' together.
    pub(crate) weight: f64,
    pub(crate) label: String,
    /// Follows the label where all of it fits, since part of a number misleads.
    pub(crate) figure: String,
    pub(crate) hue: Hue,
    /// The hue's opacity.
    pub(crate) strength: f64,
}

struct Layout {
    frames: Vec<Frame>,
    outline: Outline,
}

/// A click chooses a frame, by its place in `frames`, and a second click zooms to it. `tip` describes one.
pub(crate) fn flame_graph(
    label: &str,
    frames: Vec<Frame>,
    chosen: RwSignal<Option<usize>>,
    zoomed: RwSignal<Option<usize>>,
    tip: impl Fn(usize) -> Vec<String> + 'static,
) -> AnyView {
    let layout = Arc::new(Layout { outline: Outline::new(frames.iter().map(|frame| frame.depth)), frames });
    let height = layout.rows() as f64 * ROW_PIXELS;
    let (drawn, followed) = (layout.clone(), layout);
    effect(move || {
        let is_outside = |(root, frame)| !followed.outline.branch(root).contains(&frame);
        if zoomed.get_untracked().zip(chosen.get()).is_some_and(is_outside) {
            zoomed.set(None);
        }
    });
    let pick = move |frame| {
        let leads_out = zoomed.get_untracked().is_some_and(|root| frame < root);
        if leads_out || chosen.get_untracked() == Some(frame) {
            zoomed.set(Some(frame));
        }
        chosen.set(Some(frame));
    };
    let chart = Chart::new(label, height, move |painter| drawn.draw(painter, zoomed.get(), chosen.get()));
    let reset =
        live(move || zoomed.get().map(|_| button("", t!("flame.show-all"), move || zoomed.set(None))));
    block(
        "stack tight",
        vec![chart.tip(tip).on_pick(pick).view(), block("row apart", vec![note(t!("flame.help")), reset])],
    )
}

impl Layout {
    /// Specks need no row, since zooming to them makes room.
    fn rows(&self) -> usize {
        let whole: f64 = self.outline.children(None).map(|frame| self.frames[frame].weight).sum();
        let weighty = self.frames.iter().filter(|frame| frame.weight > SPECK * whole);
        weighty.map(|frame| frame.depth + 1).max().unwrap_or(1).min(MOST_ROWS)
    }

    fn draw(&self, painter: &mut Painter, zoomed: Option<usize>, chosen: Option<usize>) {
        let mut row = Area::new(0.0, 0.0, painter.width, ROW_PIXELS - 1.0);
        let root = zoomed.filter(|&root| root < self.frames.len());
        let above = root.into_iter().flat_map(|root| [root].into_iter().chain(self.outline.ancestors(root)));
        for frame in above.take(CALLERS_SHOWN + 1).collect::<Vec<_>>().into_iter().rev() {
            self.draw_frame(painter, frame, row, chosen);
            row.y += ROW_PIXELS;
        }
        self.draw_children(painter, root, row, chosen);
    }

    /// `row` stands for the parent's weight, or for the children's if that is more.
    fn draw_children(&self, painter: &mut Painter, parent: Option<usize>, row: Area, chosen: Option<usize>) {
        let (siblings, whole) =
            (self.outline.children(parent), parent.map_or(0.0, |parent| self.frames[parent].weight));
        let whole = siblings.clone().map(|frame| self.frames[frame].weight).sum::<f64>().max(whole);
        if whole <= 0.0 || row.y >= painter.height {
            return;
        }
        let (mut x, mut drawn_to) = (row.x, row.x);
        let faint_run = |painter: &mut Painter, from: f64, to: f64| {
            if to - from >= 1.0 {
                painter.opacity(1.0);
                painter.fill(Area { x: from, width: to - from, ..row }, Hue::Line);
            }
        };
        for frame in siblings {
            let weight = self.frames[frame].weight;
            let area = Area { x, width: row.width * weight / whole, ..row };
            x = area.right();
            if area.width >= NARROWEST_PIXELS {
                faint_run(painter, drawn_to, area.x);
                drawn_to = x;
                self.draw_frame(painter, frame, area, chosen);
                self.draw_children(painter, Some(frame), Area { y: row.y + ROW_PIXELS, ..area }, chosen);
            }
        }
        faint_run(painter, drawn_to, x);
    }

    fn draw_frame(&self, painter: &mut Painter, place: usize, area: Area, chosen: Option<usize>) {
        let (frame, face) = (&self.frames[place], Area { width: area.width - 1.0, ..area });
        painter.opacity(frame.strength);
        painter.fill(face, frame.hue);
        painter.opacity(1.0);
        let ink = if frame.strength > 0.7 { frame.hue.lettering() } else { Hue::Ink };
        let room = Area { x: face.x + 4.0, width: face.width - 6.0, ..face };
        let whole = format!("{}{}", frame.label, frame.figure);
        painter.label(if overflow(&whole, room.width).is_none() { &whole } else { &frame.label }, room, ink);
        if chosen == Some(place) {
            painter.outline(
                Area::new(face.x + 0.75, face.y + 0.75, (face.width - 1.5).max(0.0), face.height - 1.5),
                Hue::Ink,
            );
        }
        painter.spot(area, place);
    }
}
