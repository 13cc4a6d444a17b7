//! The parts that views are made of. They take plain data and return erased views, which keeps the page small.

mod bar;
mod chart;
mod controls;
mod grid;
mod heat_map;
mod hue;
mod layout;
mod painter;
mod table;
mod text;

pub(crate) use bar::{Part, legend, meter, stacked_bar};
pub(crate) use chart::Chart;
pub(crate) use controls::{button, checkbox, link, picker, segmented};
pub(crate) use grid::{Cell, Row};
pub(crate) use heat_map::HeatMap;
pub(crate) use hue::Hue;
pub(crate) use layout::{block, card, facts, fold, list, row, section};
pub(crate) use painter::{Align, Area, Painter};
pub(crate) use table::{DataTable, report_table};
pub(crate) use text::{empty, failure_text, note, paragraph, prose, tag, value};
