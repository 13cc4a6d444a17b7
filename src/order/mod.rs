//! Sorting and searching, for every layer.

#[cfg(feature = "engine")]
mod bookmark;
mod sort;

#[cfg(feature = "engine")]
pub(crate) use bookmark::Bookmark;
pub(crate) use sort::InsertAll;
pub use sort::Order;
#[cfg(feature = "engine")]
pub(crate) use sort::sort_indices;
