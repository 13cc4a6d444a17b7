//! The parts that views are made of. They take plain data and return erased views, which keeps the page small.

mod bar;
mod chart;
mod column_widths;
mod controls;
mod flame;
mod grid;
mod heat_map;
mod hue;
mod layout;
mod painter;
mod rows;
mod table;
mod text;
mod tree;
mod walk;
mod width;

pub(crate) use bar::*;
pub(crate) use chart::*;
pub(crate) use controls::*;
pub(crate) use flame::*;
pub(crate) use grid::*;
pub(crate) use heat_map::*;
pub(crate) use hue::*;
pub(crate) use layout::*;
pub(crate) use painter::*;
pub(crate) use rows::*;
pub(crate) use table::*;
pub(crate) use text::*;
pub(crate) use tree::*;
