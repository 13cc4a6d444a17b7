//! Draws on a canvas in CSS pixels, with the theme's colours.

use std::f64::consts::TAU;

use leptos::prelude::window;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, CssStyleDeclaration, HtmlCanvasElement};

use super::hue::Hue;

/// A generous mean width of a character, which spares measuring every label.
const CHARACTER_PIXELS: f64 = 6.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) width: f64,
    pub(crate) height: f64,
}

impl Area {
    pub(crate) fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    pub(crate) fn right(self) -> f64 {
        self.x + self.width
    }

    pub(crate) fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub(super) fn middle(self) -> (f64, f64) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub(super) fn holds(self, x: f64, y: f64) -> bool {
        (self.x..=self.right()).contains(&x) && (self.y..=self.bottom()).contains(&y)
    }
}

/// Where the pointer or the keyboard finds an id.
pub(super) type Spot = (Area, usize);

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

pub(crate) struct Painter {
    pub(crate) width: f64,
    pub(crate) height: f64,
    context: CanvasRenderingContext2d,
    style: CssStyleDeclaration,
    colours: [Option<String>; Hue::COUNT],
    filling: Option<Hue>,
    /// Topmost last.
    pub(super) spots: Vec<Spot>,
}

impl Painter {
    /// Clears the canvas and fits its pixels to the screen's.
    pub(super) fn new(canvas: &HtmlCanvasElement, width: f64, height: f64) -> Option<Self> {
        // Browsers refuse a canvas much higher than this.
        let scale = window().device_pixel_ratio().min(16_000.0 / height);
        let pixels = ((width * scale).round() as u32, (height * scale).round() as u32);
        // Setting the size allocates anew, which is too slow for every frame of a pan.
        if pixels != (canvas.width(), canvas.height()) {
            canvas.set_width(pixels.0);
            canvas.set_height(pixels.1);
        }
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.set_transform(scale, 0.0, 0.0, scale, 0.0, 0.0).ok()?;
        context.clear_rect(0.0, 0.0, width + 1.0, height + 1.0);
        context.set_global_alpha(1.0);
        let style = window().get_computed_style(canvas).ok()??;
        context.set_font(&format!("11px {}", style.get_property_value("font-family").ok()?));
        context.set_text_baseline("middle");
        Some(Self {
            width,
            height,
            context,
            style,
            colours: Default::default(),
            filling: None,
            spots: Vec::new(),
        })
    }

    fn set_hue(&mut self, hue: Hue) {
        if self.filling.replace(hue) != Some(hue) {
            let colour = self.colours[hue as usize]
                .get_or_insert_with(|| self.style.get_property_value(hue.variable()).unwrap_or_default());
            self.context.set_fill_style_str(colour);
            self.context.set_stroke_style_str(colour);
        }
    }

    /// Holds for what is drawn next.
    pub(crate) fn opacity(&self, opacity: f64) {
        self.context.set_global_alpha(opacity.clamp(0.0, 1.0));
    }

    pub(crate) fn fill(&mut self, area: Area, hue: Hue) {
        self.set_hue(hue);
        self.context.fill_rect(area.x, area.y, area.width, area.height);
    }

    pub(crate) fn outline(&mut self, area: Area, hue: Hue) {
        self.set_hue(hue);
        self.context.set_line_width(1.5);
        self.context.stroke_rect(area.x, area.y, area.width, area.height);
    }

    pub(crate) fn line(&mut self, points: &[(f64, f64)], width: f64, hue: Hue) {
        self.set_hue(hue);
        self.context.set_line_width(width);
        self.context.begin_path();
        points.iter().for_each(|(x, y)| self.context.line_to(*x, *y));
        self.context.stroke();
    }

    pub(crate) fn dot(&mut self, x: f64, y: f64, radius: f64, hue: Hue) {
        self.set_hue(hue);
        self.context.begin_path();
        if self.context.arc(x, y, radius, 0.0, TAU).is_ok() {
            self.context.fill();
        }
    }

    /// `y` is the middle of the line.
    pub(crate) fn text(&mut self, text: &str, x: f64, y: f64, align: Align, hue: Hue) {
        self.set_hue(hue);
        self.context.set_text_align(match align {
            Align::Left => "left",
            Align::Centre => "center",
            Align::Right => "right",
        });
        let _ = self.context.fill_text(text, x, y);
    }

    /// As much of `text` as fits into `area`, if that is enough to read.
    pub(crate) fn label(&mut self, text: &str, area: Area, hue: Hue) {
        if area.width < 3.0 * CHARACTER_PIXELS {
            return;
        }
        let end = overflow(text, area.width);
        let mut shown = text[..end.unwrap_or(text.len())].to_owned();
        if end.is_some() {
            shown.pop();
            shown.extend((!shown.is_empty()).then_some('…'));
        }
        self.set_hue(hue);
        self.context.set_text_align("left");
        // Capitals are wider than the mean, and the canvas narrows them to fit.
        let _ = self.context.fill_text_with_max_width(&shown, area.x, area.middle().1 + 0.5, area.width);
    }

    /// Lets the pointer and the keyboard find `id` in `area`.
    pub(crate) fn spot(&mut self, area: Area, id: usize) {
        self.spots.push((area, id));
    }

    /// Grid lines across `plot`, from zero at its foot to `top` at its head, labelled on its left.
    pub(crate) fn value_axis(&mut self, plot: Area, top: f64, label: fn(f64) -> String) {
        let step = round_step(top * 36.0 / plot.height);
        for value in (0..20).map(|index| f64::from(index) * step).take_while(|value| *value <= top) {
            let y = (plot.bottom() - value / top * plot.height).round();
            self.fill(Area::new(plot.x, y, plot.width, 1.0), Hue::Line);
            let text = if value == 0.0 { "0".to_owned() } else { label(value) };
            self.text(&text, plot.x - 8.0, y, Align::Right, Hue::Muted);
        }
    }
}

/// Where `text` would pass this many pixels, if it does.
pub(super) fn overflow(text: &str, mut width: f64) -> Option<usize> {
    let passes = |(_, character): &(usize, char)| {
        width -= CHARACTER_PIXELS * if character.len_utf8() > 2 { 1.75 } else { 1.0 };
        width < 0.0
    };
    text.char_indices().find(passes).map(|(end, _)| end)
}

/// The least of 1, 2, 5, 10, 20 and so on, or of their fractions, that reaches `least`.
pub(crate) fn round_step(least: f64) -> f64 {
    let power = 10_f64.powi(least.max(1e-9).log10().floor() as i32);
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least).unwrap_or(power * 10.0)
}
