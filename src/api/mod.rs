//! What callers pass to the engine and get back beside the report. The page links these without the engine.

mod error;
mod operators;
mod options;
mod progress;
#[doc(hidden)]
pub mod requests;
mod sql;
mod timeline;
#[doc(hidden)]
pub mod what_if;

pub use crate::report::{Artifact, Format};
pub use error::Error;
pub use operators::*;
pub use options::Options;
pub use progress::{Progress, Stage};
pub use sql::*;
pub use timeline::*;
