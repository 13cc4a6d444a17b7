//! The table of readers.

use super::format::Format;
use super::{advisor, ascend, jax, kineto, nsight, rocprof, rpd, snapshot, tracelens};

const READERS: &[&[Format]] = &[
    ascend::FORMATS,
    advisor::FORMATS,
    kineto::FORMATS,
    tracelens::FORMATS,
    snapshot::FORMATS,
    nsight::FORMATS,
    rpd::FORMATS,
    rocprof::FORMATS,
    jax::FORMATS,
];

/// A name or a content is of the first format that it matches, so the more specific ones come first.
pub(super) fn formats() -> impl DoubleEndedIterator<Item = &'static Format> + Clone {
    READERS.iter().copied().flatten()
}

#[test]
fn no_two_formats_of_a_profiler_have_the_same_precedence() {
    let places = formats().map(|format| (format.producer.profiler, format.precedence));
    assert_eq!(places.collect::<std::collections::BTreeSet<_>>().len(), formats().count());
}
