//! Says why a training or inference step is slow, from its Ascend NPU or GPU profile.
//!
//! ```no_run
//! use slowstep::{Analysis, InputFile, Options};
//!
//! let files = InputFile::find("profile".as_ref())?;
//! let analysis = Analysis::open(files, &Options::default())?;
//! for finding in &analysis.report().findings {
//!     println!("{}: {}", finding.rule, finding.title);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Without the `engine` feature only the types of [`report`] and of the requests remain.

#[cfg(feature = "engine")]
mod analysis;
mod api;
#[cfg(feature = "engine")]
mod engine;
mod finding;
#[cfg(feature = "engine")]
mod import;
#[cfg(feature = "engine")]
mod model;
pub mod report;
#[cfg(feature = "engine")]
mod rules;
#[cfg(feature = "engine")]
mod source;
mod text;

pub use api::*;
#[cfg(feature = "engine")]
pub use engine::*;
#[cfg(fuzzing)]
pub use source::fuzzing;
#[cfg(feature = "engine")]
pub use source::{InputFile, ReadAt};
pub use text::Language;
#[doc(hidden)]
pub use text::fill_template;
