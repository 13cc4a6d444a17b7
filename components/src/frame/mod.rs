//! What surrounds every view.

mod exports;
mod header;
mod navigation;
mod status;

pub(crate) use header::{Footer, Header};
pub(crate) use navigation::Navigation;
pub(crate) use status::{DropVeil, Status};
