//! What callers pass to the engine and get back beside the report. The page links these without the engine.

mod error;
mod export;
mod options;
mod progress;

pub use error::Error;
pub use export::{Artifact, Format};
pub use options::Options;
pub use progress::{Progress, Stage};
