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
pub(crate) use controls::{button, checkbox, link, picker, search_field, segmented, switch};
pub(crate) use grid::{Cell, Grid, Heading, Picking, Row, SLICE_ROWS, Slice, Sort};
pub(crate) use heat_map::HeatMap;
pub(crate) use hue::Hue;
pub(crate) use layout::{block, card, fold, list, row, section, subheading};
pub(crate) use painter::{Align, Area, Painter, round_step};
pub(crate) use table::{DataTable, report_table};
pub(crate) use text::{
    bullets, code_block, empty, facts, failure_text, figures, note, paragraph, prose, sentences, tag, value,
};
