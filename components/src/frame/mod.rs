//! What surrounds every view.

mod exports;
mod header;
mod navigation;
mod place;
mod rank_question;
mod status;
mod strip;

pub(crate) use header::{Footer, Header};
pub(crate) use navigation::Navigation;
pub(crate) use place::Place;
pub(crate) use status::{DropOverlay, Status};
pub(crate) use strip::Strip;
