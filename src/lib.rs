//! Says why a training or inference step is slow.

#[cfg(feature = "engine")]
mod source;

#[cfg(feature = "engine")]
pub use source::{InputFile, ReadAt};
